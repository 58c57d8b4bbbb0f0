package rule

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// reference is a field of the pod that names an object.
type reference struct {
	field string
	// set points it at a name, or clears it.
	set                  func(spec *v1.PodSpec, name string)
	createCost, dropCost fix.Cost
	// blank returns the least object of the kind, and what to know about it.
	blank func(metav1.ObjectMeta) (obj store.Object, caution string)
}

// references is by the kind that is named.
var references = map[string]reference{
	"ServiceAccount": {
		field: "serviceAccountName", createCost: fix.CostSupply, dropCost: fix.CostLoosen,
		set: func(spec *v1.PodSpec, name string) { spec.ServiceAccountName, spec.DeprecatedServiceAccount = name, "" },
		blank: func(meta metav1.ObjectMeta) (store.Object, string) {
			return &v1.ServiceAccount{ObjectMeta: meta}, "The new account has no role bindings yet."
		},
	},
	"PriorityClass": {
		field: "priorityClassName", createCost: fix.CostAdjust, dropCost: fix.CostTrim,
		set: func(spec *v1.PodSpec, name string) { spec.PriorityClassName = name },
		blank: func(meta metav1.ObjectMeta) (store.Object, string) {
			return &schedulingv1.PriorityClass{ObjectMeta: meta},
				"PriorityClass " + meta.Name + " was simulated with the value 0. Give it the one intended."
		},
	},
	"RuntimeClass": {
		field: "runtimeClassName", createCost: fix.CostAdjust, dropCost: fix.CostLoosen,
		set: func(spec *v1.PodSpec, name string) {
			if spec.RuntimeClassName = nil; name != "" {
				spec.RuntimeClassName = &name
			}
		},
		blank: func(meta metav1.ObjectMeta) (store.Object, string) {
			return &nodev1.RuntimeClass{ObjectMeta: meta, Handler: strings.ReplaceAll(meta.Name, ".", "-")},
				"The handler of RuntimeClass " + meta.Name + " must be one that the nodes' container runtime has."
		},
	},
}

func missingObject(s *PodContext, refusal simulate.Refusal) []Diagnosis {
	missing := refusal.Evidence.Missing
	if missing == nil {
		return nil
	}
	d := found("ObjectMissing", rankRefusal, "%s%s, so no pod is created.", missing, similarObjectHint(s, missing.Kind, missing.Name))
	meta := metav1.ObjectMeta{Namespace: missing.Namespace, Name: missing.Name}
	create := fix.ToCluster("create", fix.CostSupply, missing.Kind, missing.Name).Saying("create %s %s", missing.Kind, missing.Name)
	ref, inPod := references[missing.Kind]
	if !inPod {
		return d.at("metadata.namespace").withRemedy(func() fix.Choice {
			return fix.Choice{create.Doing(fix.Creating(&v1.Namespace{ObjectMeta: meta}))}
		}).asList()
	}
	return d.at(s.fieldPath(ref.field)).withRemedy(func() fix.Choice {
		obj, caution := ref.blank(meta)
		create.Cost = ref.createCost
		drop := fix.ToWorkload("drop-reference", ref.dropCost, ref.field, missing.Name).Saying("remove %s %s", ref.field, missing.Name)
		options := fix.Choice{
			create.Doing(fix.Creating(obj)).Warning("%s", caution),
			s.editPodSpec(drop, func(spec *v1.PodSpec) { ref.set(spec, "") }),
		}
		if meant := similarName(s, missing.Kind, missing.Name); meant != "" {
			correct := fix.ToWorkload("correct-reference", fix.CostTypo, ref.field, meant).Saying("set %s to %s", ref.field, meant)
			options = append(options, s.editPodSpec(correct, func(spec *v1.PodSpec) { ref.set(spec, meant) }))
		}
		return options
	}).asList()
}

// similarObjectHint says, as an aside, where an object of a missing one's name or a similar name is.
func similarObjectHint(s *PodContext, kind, name string) string {
	if similar := similarName(s, kind, name); similar != "" {
		return fmt.Sprintf(" (%s does)", similar)
	}
	if twin := findInAnyNamespace(s, kind, name); twin != nil {
		return fmt.Sprintf(" (there is one in namespace %s)", twin.GetNamespace())
	}
	return ""
}

func similarName(s *PodContext, kind, name string) string {
	return nearmiss.Closest(name, namesOf(s, kind))
}

// namesOf lists the objects of a kind that the subject could refer to.
func namesOf(s *PodContext, kindName string) []string {
	kind, namespace := store.KindNamed(kindName), ""
	if kind.Namespaced {
		namespace = s.subject.Namespace
	}
	var names []string
	for obj := range s.objects.Objects(kind, namespace) {
		names = append(names, obj.GetName())
	}
	return names
}

// findInAnyNamespace returns an object with a name in any namespace, or nil.
func findInAnyNamespace(s *PodContext, kind, name string) store.Object {
	for obj := range s.objects.Objects(store.KindNamed(kind), "") {
		if obj.GetName() == name {
			return obj
		}
	}
	return nil
}
