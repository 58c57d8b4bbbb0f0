package workload

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/xslices"
)

// customKind is a workload kind that a Definition specifies. This file reads its objects, customcontroller.go makes their pods,
// and customupdate.go says what a change does.
type customKind struct {
	plain
	Definition
	api *store.Kind
}

// unknownImage stands for one that the controller supplies.
const unknownImage = "unknown"

func (k *customKind) API() *store.Kind { return k.api }

func (k *customKind) Traits() Traits { return Traits{Ends: k.Ends} }

func (k *customKind) PodSets(obj store.Object) []PodSet {
	return k.podSets(fieldsOf(obj, decodeLeniently))
}

func (k *customKind) podSets(root cursor) (sets []PodSet) {
	add := func(c cursor, f setFields, name string) {
		if c.holds(f.SkipIf) {
			return
		}
		if given, _ := get[string](c, f.NameFrom); given != "" {
			name = given
		}
		if slices.ContainsFunc(sets, func(earlier PodSet) bool { return earlier.Name == name }) {
			name += "-" + strconv.Itoa(len(sets))
		}
		set := k.podSet(c, f, name)
		set.fromController = k.setSettings(root, c, f, set)
		sets = append(sets, set)
	}
	for _, f := range k.Definition.PodSets {
		base := root.within(f.Within)
		if f.Each == "" && (base.has(f.Template) || base.has(f.TemplateFrom)) {
			add(base, f, f.Name)
		}
		for key, item := range base.items(f.Each) {
			if value, at := item.find(f.Template); value == nil {
				root.err = cmp.Or(root.err, fmt.Errorf("%s: is missing", at))
			}
			add(item, f, key)
		}
	}
	return sets
}

func (k *customKind) podSet(c cursor, f setFields, name string) PodSet {
	template, _ := get[v1.PodTemplateSpec](c, f.Template)
	for i, container := range Containers(&template.Spec) {
		if k.Partial {
			container.Name = cmp.Or(container.Name, "container-"+strconv.Itoa(i))
			container.Image = cmp.Or(strings.TrimSpace(container.Image), unknownImage)
		}
	}
	set := PodSet{Name: name, Meta: &template.ObjectMeta, Spec: &template.Spec, controllerLabels: labels.Merge(f.Labels, nil)}
	_, set.Path = c.find(f.Template)
	if f.NameLabel != "" {
		set.controllerLabels[f.NameLabel] = name
	}
	if ref, isRef := get[v1.ObjectReference](c, f.TemplateFrom); isRef {
		set.TemplateRef = Owner{ref.GroupVersionKind().Group, ref.Kind, ref.Name}
	}
	claims, hasClaims := get[[]v1.PersistentVolumeClaim](c, f.Claims)
	if hasClaims {
		set.Claims = &claims
	}
	size, own, plainCount := countOf(c, f.Count)
	if set.size = &size; plainCount != "" {
		set.Count = &own
	}
	was, wasCount, wasClaims := template.DeepCopy(), own, slices.Clone(claims)
	for i := range claims {
		wasClaims[i] = *claims[i].DeepCopy()
	}
	set.save = func() {
		update(c, f.Template, was, &template)
		update(c, f.Claims, wasClaims, claims)
		update(c, plainCount, wasCount, own)
	}
	return set
}

// setSettings are the fields of a pod set outside its template.
type setSettings struct {
	initContainers, containers []v1.Container
	priorityClass              string
	gangMinimum                int
	// groups is the number of them, and exclusiveBy the topology key of which each takes a domain, or "".
	groups      int
	exclusiveBy string
}

// setSettings takes the cursor of the object, and that of the set.
func (k *customKind) setSettings(root, c cursor, f setFields, set PodSet) (s setSettings) {
	base := root.within(f.Within)
	for _, a := range f.Adds {
		container := v1.Container{Name: a.Name, Resources: *a.Resources.DeepCopy()}
		if own, given := get[v1.ResourceRequirements](base, a.ResourcesFrom); given {
			container.Resources = own
		}
		switch {
		case base.holding(a.If) < len(a.If) || a.To != "" && a.To != set.Name || ContainerNamed(set.Spec, a.Name) != nil:
		case a.Init:
			s.initContainers = append(s.initContainers, container)
		default:
			s.containers = append(s.containers, container)
		}
	}
	s.priorityClass, _ = get[string](root, k.PriorityClass)
	if s.gangMinimum = set.Size(); k.Gang != nil {
		if n, given := c.count(k.Gang.SetMinimum); given {
			s.gangMinimum = int(n)
		}
	}
	if g := k.Groups; g != nil {
		s.groups, _, _ = countOf(c, f.Count[:min(1, len(f.Count))])
		key := path("[" + g.Exclusive + "]")
		if g.SetAnnotations != "" && g.Exclusive != "" {
			s.exclusiveBy, _ = get[string](c, g.SetAnnotations+key)
		}
		if g.Exclusive != "" {
			ofObject, _ := get[string](root, "metadata.annotations"+key)
			s.exclusiveBy = cmp.Or(s.exclusiveBy, ofObject, set.Meta.Annotations[g.Exclusive])
		}
	}
	return s
}

// countOf returns the product of the factors, and the first one's value if it is set. It returns that factor's field only if the
// field alone gives the product, so that a fix can edit it.
func countOf(c cursor, factors []factor) (size int, value *int32, field path) {
	size = 1
	for i, f := range factors {
		n, present := c.count(f.Field)
		if !present {
			n = ptr.Deref(f.Default, 1)
		} else if i == 0 {
			value = new(n)
		}
		written := n
		for _, bound := range f.AtLeast {
			least, _ := c.count(bound)
			n = max(n, least)
		}
		if most, limited := c.count(f.AtMost); limited {
			n = min(n, most)
		}
		if c.has(f.LessOneIf) {
			n = max(0, n-1)
		}
		if i == 0 && n == written && !strings.Contains(string(f.Field), "annotations") {
			field = f.Field
		} else if n != 1 {
			field = ""
		}
		size = min(size*int(n), math.MaxInt32)
	}
	return size, value, field
}

// settings are the fields of a custom workload outside its pod sets.
type settings struct {
	suspended, ended bool
	failure          string
	strategy         strategy
	addsVolumes      bool
	// gaps are those of Definition.Unmodelled whose criteria hold.
	gaps        []gapFields
	gangMinimum int32
	queue       string
}

var endConditions = []string{"Succeeded", "Complete", "Completed", "Failed", "Terminated", "Aborted"}

func (k *customKind) settings(root cursor) (s settings) {
	s.suspended, _ = get[bool](root, k.Suspend)
	if k.Ends {
		conditions, _ := get[thirdparty.Conditions](root, "status.conditions")
		phase, _ := get[string](root, k.Phase)
		for _, c := range append(conditions, metav1.Condition{Type: phase, Status: metav1.ConditionTrue}) {
			if c.Status == metav1.ConditionTrue && slices.Contains(endConditions, c.Type) {
				if s.ended = true; c.Type == "Failed" {
					s.failure = cmp.Or(c.Message, c.Reason, "it has failed")
				}
			}
		}
	}
	s.strategy, s.addsVolumes = k.strategy(root), root.holding(k.AddsVolumes) > 0
	s.gaps = xslices.Filter(k.Unmodelled, func(g gapFields) bool { return root.holding(g.If) == len(g.If) })
	if k.Gang != nil {
		s.gangMinimum, _ = root.count(k.Gang.Minimum)
		s.queue, _ = get[string](root, k.Gang.Queue)
	}
	return s
}

func (k *customKind) Status(obj store.Object) Status {
	s := k.settings(fieldsOf(obj, decodeLeniently))
	status := Status{Ended: s.ended, Failure: s.failure, current: allIf(obj.GetGeneration() <= 1)}
	for _, set := range k.PodSets(obj) {
		if !s.ended {
			status.Enough += set.Size()
		}
	}
	return status
}

func (k *customKind) Controls(obj store.Object) Controls {
	root := fieldsOf(obj, decodeLeniently)
	controls := Controls{Resume: func() {}}
	if suspended, _ := get[bool](root, k.Suspend); suspended {
		resume := func() { update(root, k.Suspend, true, false) }
		controls = Controls{Resume: resume, Admit: resume, SuspendField: string(k.Suspend)}
	}
	switch s := k.strategy(root); {
	case s.onDelete:
		controls.RollAll = func() { obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{rollAllAnnotation: "true"})) }
	case s.maxUnavailable != "":
		controls.MakeWay, controls.MakeWayField = func() { update(root, s.maxUnavailable, 0, 1) }, string(s.maxUnavailable)
	}
	return controls
}

// CheckFields returns an error for the first field of a custom workload that has the wrong type. decode gets true if the templates
// are complete pod templates, in which an unknown field is a mistake.
func CheckFields(obj store.Object, decode func(whole bool) Decode) error {
	k, isCustom := Of(obj).(*customKind)
	if !isCustom {
		return nil
	}
	sets, rest := fieldsOf(obj, decode(!k.Partial)), fieldsOf(obj, decode(false))
	k.podSets(sets)
	k.settings(rest)
	return cmp.Or(sets.err, rest.err)
}

// DropUnreadFields removes, in place, the fields of a custom workload that podfit does not read, except for slim.CommonFields.
func DropUnreadFields(obj store.Object) {
	if k, isCustom := Of(obj).(*customKind); isCustom {
		root := fieldsOf(obj, decodeLeniently)
		k.podSets(root)
		k.settings(root)
		k.fixedFields(root)
		for _, field := range slim.CommonFields {
			root.read[field] = true
		}
		root.prune(root.fields, "")
	}
}
