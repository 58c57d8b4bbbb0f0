package autoscale

import (
	"cmp"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	quota "k8s.io/apiserver/pkg/quota/v1"

	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// Karpenter is that autoscaler's name.
const Karpenter = "Karpenter"

type karpenter struct {
	// launcher is nil unless the caller has opted in to Karpenter's code.
	launcher Launcher
}

func (karpenter) Traits() Traits {
	return Traits{
		Name: Karpenter, GroupNoun: "NodePool", GroupLabel: thirdparty.NodePoolLabel, LeastPriority: math.MinInt32,
		Config: thirdparty.NodePools.Kind, LimitsField: []string{"spec", "limits"},
	}
}

func (k karpenter) Launcher() Launcher { return k.launcher }

func (karpenter) Present(objects store.Store, _ *observed.Index) bool {
	return objects.Len(thirdparty.NodePools.Kind) > 0
}

func (k karpenter) Warnings(objects store.Store, records *observed.Index) (warnings store.Warnings) {
	absent := sets.New[string]()
	for name := range membersByPool(objects) {
		if objects.Get(thirdparty.NodePools.Kind, "", name) == nil {
			absent.Insert(name)
		}
	}
	if absent.Len() > 0 {
		warnings.Add(store.KindMissing, "The snapshot lacks NodePool %s, so podfit cannot tell what Karpenter would launch. "+
			"Add to it the output of: kubectl get nodepools,nodeclaims -o yaml", prose.Few(sets.List(absent)))
	} else if k.Present(objects, records) && k.launcher == nil {
		warnings.Add(store.NotModelled, "Karpenter's scheduler was not run: each NodePool was held against its limits and the nodes "+
			"that it has, and not its requirements. The package simulate/karpenter runs it.")
	}
	return warnings
}

// Groups returns the NodePools, the heaviest first.
func (k karpenter) Groups(objects store.Store, records *observed.Index) (groups []*Group) {
	if objects.Len(thirdparty.NodePools.Kind) == 0 {
		return nil
	}
	members, loaded := membersByPool(objects), membersByPool(records.Objects())
	for obj, own := range thirdparty.NodePools.In(objects, "") {
		launches := records.Launches()[obj.GetName()]
		g := &Group{Name: obj.GetName(), Autoscaler: k, Object: obj, NodePool: &own, Limits: own.Spec.Limits}
		starting, seen := sets.New[string](), v1.ResourceList{}
		for _, claim := range launches.UnderWay {
			status := thirdparty.NodeClaims.Read(claim).Status
			// A node that takes pods is no longer on its way, whatever its claim says.
			node := store.Get[*v1.Node](objects, "", status.NodeName)
			if node == nil {
				seen = quota.Add(seen, weightOf(status.Capacity))
			} else if len(node.Spec.Taints) <= len(own.Spec.Template.Spec.Taints) {
				continue
			}
			g.UnderWay = append(g.UnderWay, claim.GetName())
			starting.Insert(status.NodeName)
		}
		for _, node := range loaded[g.Name] {
			seen = quota.Add(seen, weightOf(pools.Capacity(node)))
		}
		// Its status also counts the nodes that the snapshot lacks.
		g.Used = quota.SubtractWithNonNegativeResult(own.Status.Resources, seen)
		var nodes []*v1.Node
		for _, node := range members[g.Name] {
			if !starting.Has(node.Name) {
				g.Used, nodes = quota.Add(g.Used, weightOf(pools.Capacity(node))), append(nodes, node)
			}
		}
		g.Pools = pools.Group(nodes, nil)
		g.HaltReason, g.Failure = haltOf(obj, &own, launches.Failure)
		// A pool with conditions has had the verdict of the cluster's own release.
		if g.HaltReason == "" && len(own.Status.Conditions) == 0 && k.launcher != nil {
			if err := k.launcher.Validate(g); err != nil {
				g.HaltReason = "fails Karpenter's validation: " + prose.Quote("", err.Error())
			}
		}
		groups = append(groups, g)
	}
	slices.SortStableFunc(groups, func(a, b *Group) int { return cmp.Compare(b.NodePool.Spec.Weight, a.NodePool.Spec.Weight) })
	return groups
}

func membersByPool(objects store.Store) map[string][]*v1.Node {
	members := map[string][]*v1.Node{}
	for node := range store.All[*v1.Node](objects) {
		if pool := node.Labels[thirdparty.NodePoolLabel]; pool != "" {
			members[pool] = append(members[pool], node)
		}
	}
	return members
}

// haltOf takes a pool with no conditions, as one in a manifest has, to become ready.
func haltOf(obj store.Object, own *thirdparty.NodePool, launch *observed.Failure) (string, *observed.Failure) {
	recorded := func(c metav1.Condition) *observed.Failure {
		return &observed.Failure{
			Stage: observed.ScaleUp, About: obj, Condition: c.Type, Reason: c.Reason, Message: c.Message, At: c.LastTransitionTime.Time,
		}
	}
	conditions := own.Status.Conditions
	switch {
	case obj.GetDeletionTimestamp() != nil:
		return "is being deleted", nil
	case own.Spec.Replicas != nil:
		return "has a fixed number of replicas, and does not grow for pods", nil
	case conditions.Of("Ready").Type != "" && conditions.Of("Ready").Status != metav1.ConditionTrue:
		// The condition that it sums up says more.
		i := slices.IndexFunc(conditions, func(c metav1.Condition) bool { return c.Status == metav1.ConditionFalse && c.Type != "Ready" })
		if i < 0 {
			return "is not ready", recorded(conditions.Of("Ready"))
		}
		return "is not ready", recorded(conditions[i])
	case launch != nil:
		return "fails to bring up nodes", launch
	case conditions.Of("NodeRegistrationHealthy").Status == metav1.ConditionFalse:
		return "fails to bring up nodes", recorded(conditions.Of("NodeRegistrationHealthy"))
	}
	return "", nil
}
