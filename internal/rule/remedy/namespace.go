package remedy

import (
	"maps"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/sched/labelcheck"
	"github.com/podfit/podfit/predicates"
)

// changeNamespaceSelector proposes to correct a mistaken key of a namespace's node selector, or else to remove the key.
func changeNamespaceSelector(
	s *diagnose.PodContext, ofNamespace admit.Selector, m, meant predicates.LabelMismatch, kind labelcheck.Mistake,
) fix.Step {
	switch {
	case kind != labelcheck.NoMistake:
		step := fix.ToCluster("correct-namespace", fix.CostTypo, s.Subject.Namespace, m.Key)
		return replaceSelectorKey(s, step, ofNamespace, m.Key, labels.Set{meant.Key: meant.Wanted[0]})
	case !s.MetByAnyNode(m) || len(ConflictingRequirements(s, m)) > 0:
		return WidenNamespaceSelector(s, ofNamespace, m.Key, fix.CostUndo)
	}
	return WidenNamespaceSelector(s, ofNamespace, m.Key, fix.CostLoosen+10) // the namespace's own nodes are full
}

// WidenNamespaceSelector proposes to remove a key from the node selector of the subject's namespace.
func WidenNamespaceSelector(s *diagnose.PodContext, ofNamespace admit.Selector, key string, cost fix.Cost) fix.Step {
	step := fix.ToCluster("widen-namespace", cost, s.Subject.Namespace, key).
		Warning("Every new pod in %s may then use nodes that the selector kept it off. Ask the cluster's administrator.",
			s.Subject.Namespace)
	return replaceSelectorKey(s, step, ofNamespace, key, nil)
}

// replaceSelectorKey makes a step replace one key of a namespace's node selector with some labels, or with none.
func replaceSelectorKey(s *diagnose.PodContext, step fix.Step, ofNamespace admit.Selector, key string, with labels.Set) fix.Step {
	was, _ := labels.ConvertSelectorToLabelsMap(ofNamespace.Text)
	rewrite := func(selector labels.Set) labels.Set {
		selector = maps.Clone(selector)
		delete(selector, key)
		return labels.Merge(selector, with)
	}
	text := rewrite(was).String()
	step = step.In("selector", s.Subject.Namespace, key).
		Saying("set the annotation %s of namespace %s to %q", ofNamespace.Annotation, s.Subject.Namespace, text).
		Doing(fix.Changing(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Subject.Namespace}}, func(namespace *v1.Namespace) {
			metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, ofNamespace.Annotation, text)
		}))
	return RecreatePendingPods(s, step, func(pod *v1.Pod) bool {
		value, has := pod.Spec.NodeSelector[key]
		if has = has && value == was[key] && pod.Namespace == s.Subject.Namespace; has {
			pod.Spec.NodeSelector = rewrite(pod.Spec.NodeSelector)
		}
		return has
	})
}
