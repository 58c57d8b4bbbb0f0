package remedy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/predicates"
)

func TestRewriteRequirement(t *testing.T) {
	in := func(key, value string) v1.NodeSelectorRequirement {
		return v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{value}}
	}
	requiring := func(all ...v1.NodeSelectorRequirement) *v1.PodSpec {
		required := &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{{MatchExpressions: all}}}
		return &v1.PodSpec{Affinity: &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}}
	}
	typo := predicates.LabelMismatch{
		Source: predicates.FromNodeAffinity, Key: "disk", Operator: v1.NodeSelectorOpIn, Wanted: []string{"sdd"},
	}
	meant := typo
	meant.Wanted = []string{"ssd"}

	spec := requiring(in("disk", "sdd"), in("zone", "a"))
	rewriteRequirement(spec, typo, &meant)
	assert.Equal(t, requiring(in("disk", "ssd"), in("zone", "a")), spec, "replaced")

	spec = requiring(in("disk", "sdd"), in("zone", "a"))
	rewriteRequirement(spec, typo, nil)
	assert.Equal(t, requiring(in("zone", "a")), spec, "dropped")

	spec = requiring(in("disk", "sdd"))
	rewriteRequirement(spec, typo, nil)
	assert.Nil(t, spec.Affinity, "an empty term would match no node")

	spec, typo.Source = &v1.PodSpec{NodeSelector: map[string]string{"disk": "sdd"}}, predicates.FromNodeSelector
	rewriteRequirement(spec, typo, &meant)
	assert.Equal(t, map[string]string{"disk": "ssd"}, spec.NodeSelector)
}
