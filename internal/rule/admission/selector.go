package admission

import (
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/simulate"
)

// SelectorRefusal explains a pod whose nodeSelector conflicts with the node selector of its namespace.
func SelectorRefusal(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	ofNamespace := admit.SelectorOf(s.Objects, s.Subject.Namespace)
	selector, _ := labels.ConvertSelectorToLabelsMap(ofNamespace.Text) // a selector that does not parse conflicts with nothing
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		value, has := s.WrittenSpec().NodeSelector[key]
		if refusal.Code != ofNamespace.Plugin || !has || value == selector[key] {
			continue
		}
		d := diagnose.Found("Refused", diagnose.RankRefusal,
			"It selects %s=%s. %s selects %[1]s=%[4]s for all its pods, so the API server refuses them.",
			key, value, remedy.SelectorOrigin(s, ofNamespace), selector[key]).
			Keyed("namespace-selector-conflict", s.Subject.Namespace, ofNamespace.Annotation, key, value, selector[key])
		return d.At(s.FieldPath("nodeSelector")).WithRemedy(func() fix.Choice {
			drop := fix.ToWorkload("drop-requirement", fix.CostLoosen, key, value).Saying("drop the requirement %s=%s", key, value)
			return fix.Choice{
				remedy.WidenNamespaceSelector(s, ofNamespace, key, fix.CostCluster),
				s.EditPodSpec(drop, func(spec *v1.PodSpec) { delete(spec.NodeSelector, key) }),
			}
		}).AsList()
	}
	return nil
}
