package admission

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// reference is a field of the pod spec that names another object.
type reference struct {
	field string
	// set writes a name into the field. An empty name clears it.
	set                  func(spec *v1.PodSpec, name string)
	createCost, dropCost fix.Cost
	// minimal returns the smallest valid object of the kind, and a warning to print with it.
	minimal func(metav1.ObjectMeta) (obj store.Object, caution string)
}

// references has the field for each kind that a pod spec can name.
var references = map[string]reference{
	"ServiceAccount": {
		field: "serviceAccountName", createCost: fix.CostSupply, dropCost: fix.CostLoosen,
		set: func(spec *v1.PodSpec, name string) { spec.ServiceAccountName, spec.DeprecatedServiceAccount = name, "" },
		minimal: func(meta metav1.ObjectMeta) (store.Object, string) {
			return &v1.ServiceAccount{ObjectMeta: meta}, "The new account has no role bindings yet."
		},
	},
	"PriorityClass": {
		field: "priorityClassName", createCost: fix.CostAdjust, dropCost: fix.CostTrim,
		set: func(spec *v1.PodSpec, name string) { spec.PriorityClassName = name },
		minimal: func(meta metav1.ObjectMeta) (store.Object, string) {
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
		minimal: func(meta metav1.ObjectMeta) (store.Object, string) {
			return &nodev1.RuntimeClass{ObjectMeta: meta, Handler: strings.ReplaceAll(meta.Name, ".", "-")},
				"The handler of RuntimeClass " + meta.Name + " must be one that the nodes' container runtime has."
		},
	},
}

// MissingObject explains a pod whose namespace, ServiceAccount, PriorityClass or RuntimeClass does not exist.
func MissingObject(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	missing := refusal.Evidence.Missing
	if missing == nil {
		return nil
	}
	ref, inPodSpec := references[missing.Kind]
	if !inPodSpec && missing.Kind != "Namespace" || refusal.Code == predicates.Update {
		return nil
	}
	hint := remedy.SimilarObjectHint(s, missing.Kind, missing.Name)
	d := diagnose.Found("ObjectMissing", diagnose.RankRefusal, "%s%s, so no pod is created.", missing, hint).
		Keyed("object-missing", missing.Kind, missing.Namespace, missing.Name)
	if refusal.Code == predicates.Recorded {
		// The input may show too little for a trial to prove anything.
		d = d.Cite(s.RecordOf(simulate.StageCreate, "", "")).Advise("create %s %s, or correct that name in the pod template", missing.Kind, missing.Name)
	}
	meta := metav1.ObjectMeta{Namespace: missing.Namespace, Name: missing.Name}
	create := fix.ToCluster("create", fix.CostSupply, missing.Kind, missing.Name).Saying("create %s %s", missing.Kind, missing.Name)
	if missing.Namespace != "" {
		create.Summary += " in namespace " + missing.Namespace
	}
	if !inPodSpec {
		return d.At("metadata.namespace").WithRemedy(func() fix.Choice {
			return fix.Choice{create.Doing(fix.Creating(&v1.Namespace{ObjectMeta: meta}))}
		}).AsList()
	}
	return d.At(s.FieldPath(ref.field)).WithRemedy(func() fix.Choice {
		obj, caution := ref.minimal(meta)
		create.Cost = ref.createCost
		drop := fix.ToWorkload("drop-reference", ref.dropCost, ref.field, missing.Name).Saying("remove %s %s", ref.field, missing.Name)
		return fix.Choice{
			create.Doing(fix.Creating(obj)).Warning("%s", caution),
			s.EditPodSpec(drop, func(spec *v1.PodSpec) { ref.set(spec, "") }),
		}
	}).AsList()
}

// MissingParameter explains a policy that refuses pods because the object that its binding names does not exist.
func MissingParameter(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	parameter := observed.MissingParameter(s.Objects, s.Subject.Namespace, refusal.Message)
	if parameter == nil || parameter.Name == "" {
		return nil
	}
	binding, kind, where := parameter.Binding.GetName(), parameter.Kind.Kind, ""
	if parameter.Namespace != "" {
		where = " in namespace " + parameter.Namespace
	}
	d := diagnose.Found("PolicyDenied", diagnose.RankRefusal, "The policy binding %s refuses its pods, because its parameter, %s %s%s, does not exist.",
		binding, kind, parameter.Name, where).Keyed("parameter-missing", binding).
		Advise("create %s %s%s, or correct the paramRef of binding %s", kind, parameter.Name, where, binding)
	if refusal.Code == predicates.Recorded {
		d = d.Cite(s.RecordOf(simulate.StageCreate, "", ""))
	}
	meant := nearmiss.Closest(parameter.Name, xslices.Map(parameter.Candidates(s.Objects, s.Subject.Namespace), store.Object.GetName))
	if d.NoFix = meant == ""; d.NoFix {
		return d.AsList()
	}
	return d.WithRemedy(func() fix.Choice {
		step := fix.ToCluster("correct-parameter", fix.CostTypo, binding, meant).Saying("set the paramRef of binding %s to %s", binding, meant)
		return fix.Choice{step.Doing(fix.Changing(parameter.Binding, func(own store.Object) {
			switch own := own.(type) {
			case *admissionv1.ValidatingAdmissionPolicyBinding:
				own.Spec.ParamRef.Name = meant
			case *admissionv1.MutatingAdmissionPolicyBinding:
				own.Spec.ParamRef.Name = meant
			}
		}))}
	}).AsList()
}
