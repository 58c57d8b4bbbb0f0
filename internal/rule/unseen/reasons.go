package unseen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
)

// This file says what each of the scheduler's reasons means, and which of them matters most.

// explainer words one reason.
type explainer struct {
	obstacle message.Obstacle
	need     coverage.Need
	explain  func(pod, message.Reason) diagnose.Diagnosis
}

// explainers has the reasons of the nodes that got furthest first. Those are the nodes that the pod is meant for, since the scheduler
// stops at a node's first failure.
var explainers = []explainer{
	{message.NoNodes, coverage.NeedsNodes, fixed("NoNodes", "The scheduler knows of no node at all.",
		"add nodes or, if machines are running, read in their kubelet's log why they do not join: kubectl get nodes")},
	{message.ClaimMissing, coverage.NeedsStorage, pod.claimMissing},
	{message.ClaimDeleting, coverage.NeedsStorage, fixed("ClaimMissing", "A claim that it mounts is being deleted.",
		"delete the pods that still mount that claim, which hold up its deletion, then create the claim again")},
	{message.VolumeMissing, coverage.NeedsStorage, fixed("ClaimUnbound", "One of its claims is bound to a PersistentVolume that does not exist.",
		"create that PersistentVolume again, or delete the claim and create it again, which gives an empty volume")},
	{message.ClaimUnbound, coverage.NeedsStorage, pod.claimUnbound},
	{message.BindingTimeout, coverage.NeedsStorage, fixed("WaitingOnProvisioner",
		"The scheduler has chosen a node, and the provisioner has not made the pod's volume in time.",
		"check that the CSI driver of the claim's StorageClass is installed and may create volumes; the claim's Events say: kubectl describe pvc")},
	{message.Features, coverage.NeedsAll, fixed("FeatureUndeclared", "The kubelet of %s does not declare a feature that the pod needs.",
		"turn that feature on in the kubelets or upgrade them, or do without it in the pod")},
	{message.Devices, coverage.NeedsAll, fixed("DevicesUnavailable", "Its ResourceClaims cannot be allocated on %s.",
		"check that the claims and their DeviceClass exist, and that the driver publishes free devices: kubectl get resourceclaims,resourceslices -A")},
	{message.AntiAffinity, coverage.NeedsOtherPods, pod.antiAffinity},
	{message.Repelled, coverage.NeedsOtherPods, fixed("RepelledByPod", "A pod that runs on or near %s has an anti-affinity to this pod's labels.",
		"add a node or, if that pod is an older replica, let it go first by maxUnavailable 1; otherwise make its anti-affinity preferred")},
	{message.Affinity, coverage.NeedsOtherPods, fixed("AffinityUnmet", "Its pod affinity needs a pod that does not run on or near %s.",
		"start the pod that it must run near, or correct the term's labels, namespaces and topologyKey")},
	{message.EitherAffinity, coverage.NeedsOtherPods, pod.antiAffinity},
	{message.SpreadLabelMissing, coverage.NeedsNodes, fixed("TopologyLabelMissing", "The topologyKey of its topology spread is not a label of %s.",
		"give the nodes that label, or correct the topologyKey: kubectl get nodes --show-labels")},
	{message.Spread, coverage.NeedsOtherPods, fixed("SpreadHeldDown",
		"On %s it would break the maxSkew of its topology spread. It must go where there are fewest replicas, and no node there takes it.",
		"add or free a node in the zone with the fewest replicas, or make the spread ScheduleAnyway")},
	{message.VolumeElsewhere, coverage.NeedsStorage, pod.volumeElsewhere},
	{message.NoStorage, coverage.NeedsStorage, fixed("NoVolumeForNode", "Its CSI driver reports too little free storage for its claim on %s.",
		"free or add storage there, or ask for a smaller volume: kubectl get csistoragecapacities -A")},
	{message.NoVolumeForNode, coverage.NeedsStorage, fixed("NoVolumeForNode",
		"Its claim waits for the pod, and on %s no Available PersistentVolume suits it and its StorageClass can make none.",
		"create a PersistentVolume with the claim's class, size and access modes, and a nodeAffinity that names a node which the pod can use; "+
			"or use a StorageClass that has a provisioner")},
	{message.AttachLimit, coverage.NeedsStorage, fixed("AttachLimitReached", "No more volumes can be attached to %s.",
		"add a node, or use an instance type that attaches more volumes")},
	{message.VolumeInUse, coverage.NeedsStorage, fixed("VolumeInUse", "One of its volumes may be used by only one pod, and another pod uses it.",
		"give each pod a claim of its own or, if the other is an older replica, use the Recreate strategy")},
	{message.Insufficient, coverage.NeedsNodes, pod.insufficient},
	{message.PodSlots, coverage.NeedsNodes, fixed("NodesFull", "The limit on the number of pods is reached on %s, however much cpu and memory is free.",
		"add a node, or raise the kubelet's maxPods; where that follows from the IP addresses of the instance type, use a larger one")},
	{message.HostPort, coverage.NeedsOtherPods, pod.hostPort},
	{message.Selector, coverage.NeedsPod, pod.selector},
	{message.Taint, coverage.NeedsNodes, pod.taint},
	{message.Cordon, coverage.NeedsNodes, pod.cordon},
	{message.Gang, coverage.NeedsAll, fixed("GangUnschedulable", "Its group of pods starts only together, and not enough of them fit or exist.",
		"add room for the whole group or lower its minimum, and check its queue's limits: kubectl describe podgroups -A")},
	{"", coverage.NeedsAll, pod.unknownReason},
	{message.OtherNode, coverage.NeedsPod, fixed("LabelMismatch", "It is tied to one node, as a DaemonSet's pod is, which rules out %s.", "")},
}

// fixed returns an explainer whose words need nothing but the nodes, for which the sentence may have a %s.
func fixed(code diagnose.Code, sentence, advice string) func(pod, message.Reason) diagnose.Diagnosis {
	return func(p pod, r message.Reason) diagnose.Diagnosis {
		return found(code, "%s", strings.Replace(sentence, "%s", p.nodesOf(r), 1)).Advise("%s", advice)
	}
}

func found(code diagnose.Code, format string, args ...any) diagnose.Diagnosis {
	return diagnose.Found(code, diagnose.RankQueue, format, args...)
}

// reasons explains each, the one that matters most first, and returns what it would take to check that one.
// claimsExplained is set if a finding says why a claim has no volume.
func (p pod) reasons(claimsExplained bool) (all []diagnose.Diagnosis, need coverage.Need) {
	const mostAdvised = 2
	advised := sets.New[message.Obstacle]()
	for _, r := range p.Reasons {
		e := explainers[positionOf(r)]
		aboutClaims := r.Obstacle == message.ClaimUnbound || r.Obstacle == message.BindingTimeout || r.Obstacle == message.NoVolumeForNode ||
			r.Obstacle == message.ClaimMissing
		if aboutClaims && claimsExplained {
			continue
		}
		d := e.explain(p, r)
		if len(all) == 0 {
			if need = e.need; r.Obstacle == message.Selector && len(p.wantedLabels()) > 0 {
				need = coverage.NeedsNodes
			}
		} else {
			d.Rank = diagnose.RankSecondary
		}
		if advised.Has(r.Obstacle) && r.Obstacle != message.Taint || len(all) >= mostAdvised || r.Obstacle == message.Selector && p.selectorLeavesNodes() ||
			len(all) > 0 && p.Reasons[0].Obstacle == message.Taint && p.wantsControlPlane() {
			d = d.Advise("")
		}
		advised.Insert(r.Obstacle)
		all = append(all, d.Keyed("recorded-reason", d.Summary))
	}
	return all, need
}

func positionOf(r message.Reason) int {
	return slices.IndexFunc(explainers, func(e explainer) bool { return e.obstacle == r.Obstacle })
}

// inOrder puts first the reason of the nodes that got furthest, unless as many nodes are out of service. It joins those that mean the same.
func (p pod) inOrder() []message.Reason {
	const mostReasons = 12
	var reasons []message.Reason
	for _, r := range p.Reasons {
		same := func(other message.Reason) bool {
			return r.Obstacle != "" && other.Obstacle == r.Obstacle && other.Name == r.Name && other.Value == r.Value
		}
		if i := slices.IndexFunc(reasons, same); i >= 0 {
			reasons[i].Nodes += r.Nodes
		} else if r.Obstacle != message.EitherAffinity || !p.has(message.Affinity, message.AntiAffinity, message.Repelled) {
			reasons = append(reasons, r)
		}
	}
	turn := func(r message.Reason) int {
		switch isTaint := r.Obstacle == message.Taint; {
		case isTaint && (r.Name == "" || convention.IsControlPlane(v1.Taint{Key: r.Name})) && p.wantsControlPlane():
			return -1
		case isTaint && convention.IsControlPlane(v1.Taint{Key: r.Name}), p.cordonsControlPlane(r):
			return len(explainers)
		}
		return positionOf(r)
	}
	slices.SortStableFunc(reasons, func(a, b message.Reason) int {
		return cmp.Or(cmp.Compare(turn(a), turn(b)), cmp.Compare(b.Nodes, a.Nodes))
	})
	if i := slices.IndexFunc(reasons, isOutOfService); i > 0 && reasons[0].Nodes > 0 && !p.cordonsControlPlane(reasons[i]) &&
		(reasons[i].Nodes >= reasons[0].Nodes || reasons[0].Obstacle == message.Selector && p.isPinned()) {
		reasons = slices.Concat(reasons[i:i+1], reasons[:i], reasons[i+1:])
	}
	return reasons[:min(mostReasons, len(reasons))]
}

// selectorLeavesNodes reports whether some nodes got past the pod's selector, which then does what it is meant to.
func (p pod) selectorLeavesNodes() bool {
	return slices.ContainsFunc(p.Reasons, func(r message.Reason) bool {
		return positionOf(r) < positionOf(message.Reason{Obstacle: message.Selector})
	})
}

func isOutOfService(r message.Reason) bool {
	return r.Obstacle == message.Cordon || r.Obstacle == message.Taint && convention.IsTransient(v1.Taint{Key: r.Name})
}

// isPinned reports whether the pod can run on only one node.
func (p pod) isPinned() bool {
	return p.Traits().PerNode || p.Pod.Spec.NodeSelector[v1.LabelHostname] != ""
}

func (p pod) has(obstacles ...message.Obstacle) bool {
	return slices.ContainsFunc(p.Reasons, func(r message.Reason) bool { return slices.Contains(obstacles, r.Obstacle) })
}

// nodesOf words the nodes of a reason, as in "2 of the 3 nodes". It names them if the input shows which they are.
func (p pod) nodesOf(r message.Reason) string {
	switch named, total := p.namesOf(r), p.Nodes; {
	case len(named) > 0:
		return prose.Few(named)
	case r.Nodes == 0:
		return "the nodes"
	case r.Nodes == 1 && total == 1:
		return "the only node"
	case r.Nodes == 2 && total == 2:
		return "both nodes"
	case r.Nodes == total:
		return fmt.Sprintf("all %d nodes", total)
	case r.Nodes < total:
		return fmt.Sprintf("%d of the %d nodes", r.Nodes, total)
	}
	return prose.Count(r.Nodes, "node")
}

// namesOf returns the nodes of a reason, or nil unless the input shows just as many as it counts.
func (p pod) namesOf(r message.Reason) []string {
	nodes := p.PodContext.Nodes
	if r.Nodes != p.Nodes {
		nodes = xslices.Filter(nodes, func(node *v1.Node) bool { return showsReason(node, r) })
	}
	if len(nodes) != r.Nodes || slices.ContainsFunc(nodes, func(node *v1.Node) bool { return coverage.Named(node.Name) == "" }) {
		return nil
	}
	return xslices.Map(nodes, (*v1.Node).GetName)
}

// showsReason reports whether a node's status, role or taints show that it has a cordon or a taint.
func showsReason(node *v1.Node, r message.Reason) bool {
	switch {
	case r.Obstacle != message.Taint:
		return r.Obstacle == message.Cordon && node.Spec.Unschedulable
	case r.Name == v1.TaintNodeNotReady || r.Name == v1.TaintNodeUnreachable:
		return observed.NotReady(node) != nil
	case !coverage.ObjectShows(node, coverage.Taints):
		return controlPlaneRole(node) != "" && convention.IsControlPlane(v1.Taint{Key: r.Name})
	}
	return slices.ContainsFunc(node.Spec.Taints, func(t v1.Taint) bool { return t.Key == r.Name })
}

func (p pod) unknownReason(r message.Reason) diagnose.Diagnosis {
	return found("RejectedByPlugin", "The scheduler says %s of %s, which is no reason that podfit knows.", prose.Quote("", r.Text), p.nodesOf(r)).
		Advise("search the log of %s for the pod's name", cmp.Or(p.record.Reporter, "its scheduler"))
}
