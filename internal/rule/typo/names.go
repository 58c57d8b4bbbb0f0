package typo

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/rule/storage"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file finds the name that was probably meant.

// name is a value that must be one of the existing ones. text may be nil.
func name(field string, text *string, existing func() []string) value {
	if text == nil {
		return value{}
	}
	written := *text
	return value{field: field, text: written, set: func(to string) { *text = to }, readings: func() []string {
		if all := existing(); !slices.Contains(all, written) {
			return slices.DeleteFunc([]string{nearmiss.Closest(written, all)}, func(meant string) bool { return meant == "" })
		}
		return nil
	}}
}

// entry is name for the value of a label or an annotation.
func entry(field string, entries map[string]string, key string, existing func() []string) value {
	v := name(field, new(entries[key]), existing)
	v.set = func(to string) { entries[key] = to }
	return v
}

func told(values ...value) []value {
	for i := range values {
		values[i].told = true
	}
	return values
}

// object is name for that of an object.
func (r reader) object(field, kindName string, text *string) value {
	kind := store.KindNamed(kindName)
	return name(field, text, func() []string {
		if r.Objects.Get(kind, r.namespaceFor(kind), *text) != nil {
			return nil
		}
		return r.namesOf(kind)()
	})
}

func (r reader) namespaceFor(kind *store.Kind) string {
	if kind.Namespaced {
		return r.Subject.Namespace
	}
	return ""
}

func (r reader) namesOf(kind *store.Kind) func() []string {
	return func() []string {
		return xslices.Map(slices.Collect(r.Objects.Objects(kind, r.namespaceFor(kind))), store.Object.GetName)
	}
}

// claimsUnless returns the claims that the pod could mount in place of one that does not exist.
func (r reader) claimsUnless(written string) func() []string {
	return func() []string {
		if r.ClaimNamed(written) != nil {
			return nil
		}
		return storage.MountableClaims(r.PodContext)
	}
}

func (r reader) namespaces() []string {
	return slices.Concat(r.namesOf(store.KindNamed("Namespace"))(), coverage.NamespacesWithPods(r.Objects), []string{r.Subject.Namespace})
}

func (r reader) queue(labels map[string]string) value {
	return entry("its LocalQueue", labels, thirdparty.QueueLabel, r.namesOf(thirdparty.LocalQueues.Kind))
}

// schedulers returns none unless no scheduler takes the pod.
func (r reader) schedulers() []string {
	if !r.HasVerdict(simulate.NoScheduler) {
		return nil
	}
	return []string{v1.DefaultSchedulerName, thirdparty.VolcanoScheduler}
}

// nodeKey is a value that must be the key of a node label.
func (r reader) nodeKey(field string, key *string) value {
	v := name(field, key, nil)
	v.readings = func() (meant []string) {
		for _, nodes := range r.Candidates {
			if key := r.IntendedKey(v.text, nodes.Node); key != "" && len(r.NodeLabels()[v.text]) == 0 {
				meant = xslices.AppendNew(meant, key)
			}
		}
		return meant
	}
	return v
}

func (r reader) topologyKey(key *string) value { return told(r.nodeKey("the topology key", key))[0] }

func (r reader) nodeLabel(field string, key *string, values []string) []value {
	all := []value{r.nodeKey("a key of "+field, key)}
	for i := range values {
		all = append(all, name("the value of "+*key+" in "+field, &values[i], func() []string { return r.NodeLabels()[*key] }))
	}
	return all
}

// labelsOfAll returns a function that gives the values of each label on the objects of a kind that the subject could select.
func labelsOfAll(r reader, kind *store.Kind) func() map[string][]string {
	type key struct {
		kind      *store.Kind
		namespace string
	}
	return func() map[string][]string {
		return diagnose.Once(r.ClusterContext, key{kind, r.namespaceFor(kind)}, func() map[string][]string {
			found, all := map[string]sets.Set[string]{}, map[string][]string{}
			for obj := range r.Objects.Objects(kind, r.namespaceFor(kind)) {
				for label, value := range obj.GetLabels() {
					if found[label] == nil {
						found[label] = sets.New[string]()
					}
					found[label].Insert(value)
				}
			}
			for label, values := range found {
				all[label] = sets.List(values)
			}
			return all
		})
	}
}

// selector returns the keys and values of a label selector, which may be nil.
func selector(field string, s *metav1.LabelSelector, existing func() map[string][]string) (all []value) {
	if s == nil {
		return nil
	}
	keys := func() []string { return slices.Sorted(maps.Keys(existing())) }
	for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
		own := name("a key of "+field, new(key), keys)
		own.set = func(to string) {
			s.MatchLabels[to] = s.MatchLabels[key]
			delete(s.MatchLabels, key)
		}
		all = append(all, own, entry("the label "+key+" of "+field, s.MatchLabels, key, func() []string { return existing()[key] }))
	}
	for i, r := range s.MatchExpressions {
		all = append(all, name("a key of "+field, &s.MatchExpressions[i].Key, keys))
		for j := range r.Values {
			all = append(all, name("the label "+r.Key+" of "+field, &r.Values[j], func() []string { return existing()[r.Key] }))
		}
	}
	return all
}
