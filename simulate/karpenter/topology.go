package karpenter

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	"k8s.io/utils/ptr"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	provisioning "sigs.k8s.io/karpenter/pkg/controllers/provisioning/scheduling"
	"sigs.k8s.io/karpenter/pkg/controllers/state"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
)

// This file tells Karpenter where the pods are that bear on the waiting ones.

// topology counts the running pods that the waiting ones spread among, seek or shun, and those that shun them.
func (q *question) topology(pools []*karpv1.NodePool, pods []*v1.Pod) (*provisioning.Topology, *state.Cluster, error) {
	known, keys := state.NewCluster(clock.RealClock{}, q.client, nil), topologyKeys(pods...)
	var nodes []*state.StateNode
	for node := range store.All[*v1.Node](q.Objects) {
		nodes = append(nodes, &state.StateNode{Node: node})
	}
	for _, pod := range shunningWidely(q.Objects) {
		keys = keys.Union(topologyKeys(pod))
		if node := store.Get[*v1.Node](q.Objects, "", pod.Spec.NodeName); node != nil {
			host := &v1.Node{ObjectMeta: node.ObjectMeta, Spec: v1.NodeSpec{ProviderID: node.Name}}
			host.Labels = labels.Merge(node.Labels, labels.Set{karpv1.NodePoolLabelKey: ""})
			bare := *pod
			bare.Spec.Volumes = nil
			if err := cmp.Or(known.UpdateNode(q.ctx, host), known.UpdatePod(q.ctx, &bare)); err != nil {
				return nil, nil, err
			}
		}
	}
	// Karpenter lists the domains of every label of every type. It reads only those of the keys.
	offered, types := map[string][]*cloudprovider.InstanceType{}, distinctIn(q.types, sets.List(keys))
	for _, pool := range pools {
		offered[pool.Name] = types
	}
	topology, err := provisioning.NewTopology(q.ctx, q.client, known, nodes, pools, offered, pods)
	return topology, known, err
}

// shunningWidely returns the pods with a required anti-affinity that reaches beyond their own node. No other can bear on a new node.
func shunningWidely(objects store.Store) []*v1.Pod {
	type key struct{}
	isWide := func(term v1.PodAffinityTerm) bool { return term.TopologyKey != v1.LabelHostname }
	return store.Indexed(objects, key{}, store.KindsNamed("Pod"), func() (pods []*v1.Pod) {
		for pod := range store.All[*v1.Pod](objects) {
			if a := pod.Spec.Affinity; a != nil && a.PodAntiAffinity != nil && !store.Finished(pod) &&
				slices.ContainsFunc(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, isWide) {
				pods = append(pods, pod)
			}
		}
		return pods
	})
}

// topologyKeys returns those of the pods' spread constraints, affinities and anti-affinities, required or preferred.
func topologyKeys(pods ...*v1.Pod) sets.Set[string] {
	keys := sets.New[string]()
	for _, pod := range pods {
		for _, c := range pod.Spec.TopologySpreadConstraints {
			keys.Insert(c.TopologyKey)
		}
		a := ptr.Deref(pod.Spec.Affinity, v1.Affinity{})
		for _, own := range []v1.PodAffinity{ptr.Deref(a.PodAffinity, v1.PodAffinity{}), v1.PodAffinity(ptr.Deref(a.PodAntiAffinity, v1.PodAntiAffinity{}))} {
			for _, term := range own.RequiredDuringSchedulingIgnoredDuringExecution {
				keys.Insert(term.TopologyKey)
			}
			for _, term := range own.PreferredDuringSchedulingIgnoredDuringExecution {
				keys.Insert(term.PodAffinityTerm.TopologyKey)
			}
		}
	}
	return keys
}

// distinctIn returns one type for each combination of values that the types have for some labels.
func distinctIn(types []*cloudprovider.InstanceType, keys []string) []*cloudprovider.InstanceType {
	seen := sets.New[string]()
	return xslices.Filter(types, func(t *cloudprovider.InstanceType) bool {
		values := ""
		for _, key := range keys {
			if t.Requirements.Has(key) {
				values += fmt.Sprintln(t.Requirements.Get(key).NodeSelectorRequirement())
			}
		}
		known := seen.Has(values)
		seen.Insert(values)
		return !known
	})
}
