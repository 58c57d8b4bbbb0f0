package autoscale

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubernetes/pkg/util/taints"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

// ClusterAutoscalerLeastPriority is cluster-autoscaler's default. It adds no node for a pod below that.
const ClusterAutoscalerLeastPriority = -10

type clusterAutoscaler struct{}

func (clusterAutoscaler) Traits() Traits {
	return Traits{Name: "cluster-autoscaler", GroupNoun: "node group", LeastPriority: ClusterAutoscalerLeastPriority, NeedsTemplate: true}
}

func (clusterAutoscaler) Launcher() Launcher { return nil }

func (clusterAutoscaler) Present(objects store.Store, records *observed.Index) bool {
	recorded, _ := records.NodeGroups()
	return len(recorded) > 0 || len(machineGroups(objects)) > 0
}

func (clusterAutoscaler) Warnings(objects store.Store, records *observed.Index) (warnings store.Warnings) {
	_, err := records.NodeGroups()
	all := []error{err}
	for _, g := range machineGroups(objects) {
		all = append(all, g.unreadable)
	}
	for _, err := range all {
		if err != nil {
			warnings.Add(store.UnsupportedType, "A node group could not be read: %s.", err)
		}
	}
	return warnings
}

// Groups ties the groups to their nodes. The autoscaler's status names them as the cloud does, and no node says which it is in.
func (a clusterAutoscaler) Groups(objects store.Store, records *observed.Index) (groups []*Group) {
	recorded, _ := records.NodeGroups()
	templates := map[string][]*v1.Node{}
	for _, machines := range machineGroups(objects) {
		if !slices.ContainsFunc(recorded, func(g observed.NodeGroup) bool { return g.Name == machines.Name }) {
			recorded = append(slices.Clip(recorded), machines.NodeGroup)
		}
		templates[machines.Name] = machines.templates
	}
	if len(recorded) == 0 {
		return nil
	}
	members, added := map[string][]*v1.Node{}, map[string]int{}
	for node := range store.All[*v1.Node](objects) {
		if name := node.Annotations[GroupAnnotation]; name != "" {
			added[name]++
		} else if name := groupOf(node, recorded); name != "" {
			members[name] = append(members[name], node)
		}
	}
	limit, atLimit := records.NodeLimit()
	for _, own := range recorded {
		g := &Group{Name: own.Name, Autoscaler: a, Limits: count(own.Max), Used: count(own.Size + added[own.Name]), Failure: own.Failure}
		if g.Pools = pools.Group(members[g.Name], nil); len(g.Pools) == 0 {
			g.Pools = pools.Group(nil, templates[g.Name])
		}
		if g.Failure != nil {
			g.HaltReason = "is not being scaled up"
		} else if atLimit != nil && objects.Len(store.KindFor[*v1.Node]()) >= limit {
			g.HaltReason, g.Failure = "gets no more nodes, since the cluster is at the autoscaler's limit of "+prose.Count(limit, "node"), atLimit
		}
		groups = append(groups, g)
	}
	return groups
}

// groupOf returns the group that a node is plainly in, or "". Clouds name a group after its pool and
// often its zone, and some name nodes after their group.
func groupOf(node *v1.Node, groups []observed.NodeGroup) string {
	if node.Labels[thirdparty.NodePoolLabel] != "" {
		return ""
	}
	best, bestScore := "", 0
	for _, g := range groups {
		base, score := strings.TrimSuffix(path.Base(g.Name), "-grp"), 0
		namedAfter := strings.HasPrefix(node.Name, base) || strings.HasPrefix(node.Annotations["cluster.x-k8s.io/owner-name"], base)
		switch {
		case g.Size == 0:
		case namedAfter:
			score = 3000 + len(base)
		case Mentions(g.Name, pools.NameOf(node)):
			// Of "eks-gpu-1" and "eks-gpu-spot-1", the shorter is pool gpu's.
			if score = 1000 - len(base); Mentions(g.Name, pools.Zone(node)) {
				score += 1000
			}
		}
		if score > bestScore {
			best, bestScore = g.Name, score
		}
	}
	return best
}

// Mentions reports whether a group's name has another name, which may be empty, as whole words.
func Mentions(group, name string) bool {
	spaced := strings.NewReplacer("-", " ", "_", " ", "/", " ")
	return name != "" && strings.Contains(" "+spaced.Replace(group)+" ", " "+spaced.Replace(name)+" ")
}

// machineGroup is one of Cluster API's that its annotations hand to the autoscaler.
type machineGroup struct {
	observed.NodeGroup
	// templates has the node that its annotations describe, if they do.
	templates []*v1.Node
	// unreadable is about an annotation that does not parse.
	unreadable error
}

const (
	maxSizeAnnotation  = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"
	capacityAnnotation = "capacity.cluster-autoscaler.kubernetes.io/"
)

func machineGroups(objects store.Store) (groups []machineGroup) {
	for _, kind := range thirdparty.MachineGroups {
		for obj := range objects.Objects(kind.Kind, "") {
			limit, scaled := obj.GetAnnotations()[maxSizeAnnotation]
			if !scaled || workload.OwnerOf(obj).Kind == "MachineDeployment" {
				continue
			}
			g := machineGroup{NodeGroup: observed.NodeGroup{Name: kind.Kind.Kind + "/" + store.Name(obj), Size: kind.Read(obj).Spec.Replicas}}
			var badSize, badTemplate error
			if g.Max, badSize = strconv.Atoi(limit); badSize != nil {
				badSize = fmt.Errorf("%s is %q, not a number", maxSizeAnnotation, limit)
			}
			g.templates, badTemplate = templateOf(obj)
			if err := cmp.Or(badSize, badTemplate); err != nil {
				g.unreadable = fmt.Errorf("%s: the annotation %w", store.KindAndName(obj), err)
			}
			groups = append(groups, g)
		}
	}
	return groups
}

// templateOf returns none unless both cpu and memory are given, as the autoscaler demands.
func templateOf(obj store.Object) ([]*v1.Node, error) {
	given := func(key string) string { return obj.GetAnnotations()[capacityAnnotation+key] }
	if given("cpu") == "" || given("memory") == "" {
		return nil, nil
	}
	capacity := v1.ResourceList{v1.ResourcePods: resource.MustParse("110")}
	for _, each := range [][2]string{
		{"cpu", "cpu"}, {"memory", "memory"}, {"ephemeral-disk", "ephemeral-storage"}, {"maxPods", "pods"}, {"gpu-count", given("gpu-type")},
	} {
		if text := given(each[0]); text != "" && each[1] != "" {
			amount, err := resource.ParseQuantity(text)
			if err != nil {
				return nil, fmt.Errorf("%s is %q, not a quantity", capacityAnnotation+each[0], text)
			}
			capacity[v1.ResourceName(each[1])] = amount
		}
	}
	own, err := labels.ConvertSelectorToLabelsMap(given("labels"))
	if err != nil {
		return nil, fmt.Errorf("%slabels: %w", capacityAnnotation, err)
	}
	node := &v1.Node{Status: v1.NodeStatus{Capacity: capacity, Allocatable: capacity}}
	node.Name, node.Labels = obj.GetName(), labels.Merge(labels.Set{v1.LabelOSStable: "linux", v1.LabelArchStable: "amd64"}, own)
	if node.Spec.Taints, _, err = taints.ParseTaints(strings.FieldsFunc(given("taints"), func(r rune) bool { return r == ',' })); err != nil {
		return nil, fmt.Errorf("%staints: %w", capacityAnnotation, err)
	}
	return []*v1.Node{node}, nil
}
