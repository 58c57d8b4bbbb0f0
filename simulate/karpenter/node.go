package karpenter

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"
)

// This file makes the node that a provider would launch for a claim.

// cheapestOffering returns the first of those with the lowest price that meet some requirements, or nil.
func cheapestOffering(t *cloudprovider.InstanceType, requirements scheduling.Requirements) *cloudprovider.Offering {
	offerings := t.Offerings.Compatible(requirements)
	if len(offerings) == 0 {
		return nil
	}
	return slices.MinFunc(offerings, func(a, b *cloudprovider.Offering) int { return cmp.Compare(a.Price, b.Price) })
}

// cheapest takes types that each have such an offering. Ties break by name.
func cheapest(types []*cloudprovider.InstanceType, requirements scheduling.Requirements) *cloudprovider.InstanceType {
	return slices.MinFunc(types, func(a, b *cloudprovider.InstanceType) int {
		return cmp.Or(cmp.Compare(cheapestOffering(a, requirements).Price, cheapestOffering(b, requirements).Price), cmp.Compare(a.Name, b.Name))
	})
}

func nodeOf(requirements scheduling.Requirements, taints []v1.Taint, t *cloudprovider.InstanceType) *v1.Node {
	all := scheduling.NewRequirements(slices.Concat(requirements.Values(), t.Requirements.Values(),
		cheapestOffering(t, requirements).Requirements.Values())...)
	node := &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{}},
		Spec:       v1.NodeSpec{Taints: taints},
		Status:     v1.NodeStatus{Capacity: t.Capacity.DeepCopy(), Allocatable: t.Allocatable().DeepCopy()},
	}
	for key, requirement := range all {
		if value, has := valueFor(requirement); has && key != v1.LabelHostname {
			node.Labels[key] = value
		}
	}
	for alias, key := range karpv1.NormalizedLabels {
		if value, has := node.Labels[key]; has {
			node.Labels[alias] = value
		}
	}
	return node
}

// valueFor returns the first value that meets a requirement, where Karpenter would take any.
func valueFor(r *scheduling.Requirement) (string, bool) {
	candidates := slices.Sorted(slices.Values(r.Values()))
	if r.Operator() != v1.NodeSelectorOpIn {
		candidates = append(r.NodeSelectorRequirement().Values, "0")
	}
	i := slices.IndexFunc(candidates, r.Has)
	if i < 0 {
		return "", false
	}
	return candidates[i], true
}
