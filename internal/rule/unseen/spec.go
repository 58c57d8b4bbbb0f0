package unseen

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/sched/labelcheck"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// This file joins a reason with the part of the pod's spec that it is about.

func (p pod) insufficient(r message.Reason) diagnose.Diagnosis {
	name := v1.ResourceName(r.Name)
	requested, known := resourcehelpers.PodRequests(p.Pod, resourcehelpers.PodResourcesOptions{})[name]
	amount, nodes := "", p.nodesOf(r)
	if known {
		amount = " (" + prose.Amount(requested) + ")"
	}
	shown := p.roomiest(name)
	switch {
	case helper.IsExtendedResourceName(name) && shown != nil && new(shown.Status.Allocatable[name]).IsZero():
		return found("LargerThanAnyNode", "It requests %s%s, and %s has none allocatable: the hardware or its device plugin is missing.",
			name, amount, cmp.Or(coverage.Named(shown.Name), "the node shown")).
			Advise("install or repair the driver and the device plugin for %s, or add a node that has it", name)
	case helper.IsExtendedResourceName(name):
		return found("NodesFull", "It requests more %s%s than is free on %s. Either no device plugin advertises any there, or other pods hold it all.",
			name, amount, nodes).
			Advise("if the nodes' Allocatable lacks %s, install or repair its driver and device plugin, or add a node that has it; "+
				"otherwise free some or request fewer: kubectl describe nodes", name)
	case strings.HasPrefix(r.Name, v1.ResourceHugePagesPrefix):
		return found("NodesFull", "It requests more %s%s than is free on %s. A node has none unless they are reserved for it.", name, amount, nodes).
			Advise("reserve enough %s on a node and restart its kubelet, or request fewer", name)
	}
	d := found("NodesFull", "It requests more %s%s than is free on %s.", name, amount, nodes)
	if shown != nil && !p.Coverage().HidesSomePods() {
		d.Summary += fmt.Sprintf(" %s has %s free, of %s.",
			cmp.Or(coverage.Named(shown.Name), "The node shown"), prose.Amount(p.freeOn(shown, name)), prose.Amount(shown.Status.Allocatable[name]))
	}
	if first := slices.IndexFunc(p.Reasons, func(other message.Reason) bool { return other.Obstacle == r.Obstacle }); p.Reasons[first] == r {
		d.Summary += " What counts is the sum of the pods' requests, not their limits or what they really use."
	}
	var short []string
	for _, other := range p.Reasons {
		if other.Obstacle == message.Insufficient && !strings.Contains(other.Name, "/") {
			short = append(short, other.Name)
		}
	}
	if p.isPinned() || p.has(message.OtherNode) {
		return d.Advise("move other pods off the one node that it can use, or lower its %s request", prose.Few(short))
	}
	return d.Advise("add a node or use larger ones, or lower the %s requests of this pod or of others that ask for more than they use", prose.Few(short))
}

// roomiest returns the worker with the most of a resource free, of those whose resources the input shows. It may return nil.
func (p pod) roomiest(name v1.ResourceName) *v1.Node {
	shown := xslices.Filter(p.PodContext.Nodes, func(node *v1.Node) bool {
		return coverage.ObjectShows(node, coverage.Allocatable) && !slices.ContainsFunc(node.Spec.Taints, convention.IsControlPlane)
	})
	if len(shown) == 0 || p.shows(coverage.Specs) {
		return nil
	}
	return slices.MaxFunc(shown, func(a, b *v1.Node) int { return new(p.freeOn(a, name)).Cmp(p.freeOn(b, name)) })
}

func (p pod) freeOn(node *v1.Node, name v1.ResourceName) resource.Quantity {
	free := node.Status.Allocatable
	for _, pod := range p.PodsOn()[node.Name] {
		free = quotav1.SubtractWithNonNegativeResult(free, resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{}))
	}
	return free[name]
}

func (p pod) selector(r message.Reason) diagnose.Diagnosis {
	wanted := p.wantedLabels()
	if len(wanted) == 0 {
		what := "nodeSelector or node affinity"
		if p.shows(coverage.Selector) {
			what = "node affinity"
		}
		return found("LabelMismatch", "Its %s does not match the labels of %s.%s", what, p.nodesOf(r), p.orItsNodesFailEarlier()).
			Advise("give a node the labels that it asks for, or correct its %s: kubectl get nodes --show-labels", what)
	}
	d := found("LabelMismatch", "It needs a node with %s, which rules out %s.%s", prose.Few(wanted), p.nodesOf(r), p.orItsNodesFailEarlier())
	for _, wants := range p.requirements() {
		for _, node := range p.PodContext.Nodes {
			if meant := p.IntendedKey(wants.Key, node); meant != "" && coverage.ObjectShows(node, coverage.Labels) {
				d.Code, d.Summary = "LabelNearMiss", fmt.Sprintf("%s %s has the label %s, which was probably meant.", d.Summary, node.Name, meant)
				return d.Advise("select %s instead of %s", meant, wants.Key)
			}
		}
	}
	step := "give " + prose.Few(wanted) + " to the node that it should run on, or add such a node; if the pod asks for the wrong label, correct that"
	if slices.ContainsFunc(p.requirements(), func(r v1.NodeSelectorRequirement) bool { return convention.StatesAFact(r.Key) }) {
		step = "add a node with " + prose.Few(wanted) + " or, if the pod asks for the wrong value, correct that"
	}
	command := "kubectl get nodes --show-labels"
	if slices.ContainsFunc(p.PodContext.Nodes, func(node *v1.Node) bool { return coverage.ObjectShows(node, coverage.Labels) }) {
		command = ""
	}
	return d.Advise("%s", remedy.WithCommand(step, command))
}

// requirements are the pod's nodeSelector, and the first term of its required node affinity.
func (p pod) requirements() (all []v1.NodeSelectorRequirement) {
	for _, key := range slices.Sorted(maps.Keys(p.Pod.Spec.NodeSelector)) {
		all = append(all, v1.NodeSelectorRequirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{p.Pod.Spec.NodeSelector[key]}})
	}
	if a := p.Pod.Spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		if terms := a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms; len(terms) > 0 {
			all = append(all, terms[0].MatchExpressions...)
		}
	}
	return all
}

// unmetRequirements are those that no node is shown to meet.
func (p pod) unmetRequirements() []v1.NodeSelectorRequirement {
	return xslices.Filter(p.requirements(), func(r v1.NodeSelectorRequirement) bool {
		return !slices.ContainsFunc(p.PodContext.Nodes, func(node *v1.Node) bool {
			value, has := node.Labels[r.Key]
			return has && labelcheck.ValueMeets(value, r)
		})
	})
}

// wantedLabels words the requirements. It leaves out what a node is shown to have, unless that leaves nothing.
func (p pod) wantedLabels() []string {
	all := p.requirements()
	if unmet := p.unmetRequirements(); len(unmet) > 0 {
		all = unmet
	}
	return xslices.Map(all, diagnose.DescribeRequirement)
}

// orItsNodesFailEarlier returns a sentence after a space if some nodes were never compared with the selector, or else "".
func (p pod) orItsNodesFailEarlier() string {
	if p.Reasons[0].Obstacle == message.Selector && slices.ContainsFunc(p.Reasons, func(r message.Reason) bool {
		return r.Obstacle == message.Cordon && !p.cordonsControlPlane(r) || r.Obstacle == message.Taint && !convention.IsControlPlane(v1.Taint{Key: r.Name})
	}) {
		return " The nodes that it is meant for may be those that are tainted or cordoned."
	}
	return ""
}

func (p pod) hostPort(r message.Reason) diagnose.Diagnosis {
	var ports []string
	for _, c := range workload.Containers(&p.Pod.Spec) {
		for _, port := range c.Ports {
			if port.HostPort > 0 {
				ports = append(ports, strconv.Itoa(int(port.HostPort)))
			}
		}
	}
	what := "A host port that it needs"
	if len(ports) > 0 {
		what = "Its host port " + prose.AnyOf(ports)
	}
	return found("HostPortTaken", "%s is taken by another pod on %s. With hostPort or hostNetwork, only one such pod fits on a node.", what, p.nodesOf(r)).
		Advise("remove the other pod that has the port (an older replica goes first with maxUnavailable 1), or do without hostPort and " +
			"hostNetwork, or run no more replicas than there are nodes")
}

func (p pod) antiAffinity(r message.Reason) diagnose.Diagnosis {
	rule := "Its pod anti-affinity"
	if r.Obstacle == message.EitherAffinity && len(*diagnose.PodTerms(&p.Pod.Spec, predicates.OwnAntiAffinity)) == 0 {
		rule = "Its pod affinity or anti-affinity"
	}
	return found("AntiAffinityUnmet", "%s rules out %s. Usually it allows one replica for each node or zone, and each has one already.", rule, p.nodesOf(r)).
		Advise("add a node for each further replica, or make the anti-affinity preferred; in a rollout, set maxUnavailable to 1 so that an old pod makes way")
}

func (p pod) volumeElsewhere(r message.Reason) diagnose.Diagnosis {
	d := found("VolumeUnreachable", "Its volume is tied to a zone or a node, which rules out %s.", p.nodesOf(r)).
		Advise("add or free a node where the volume is, and make the StorageClass WaitForFirstConsumer for new claims; " +
			"the volume's Node Affinity says where: kubectl describe pv")
	if pv := p.tiedVolume(); pv != nil {
		needs := prose.List(xslices.Map(diagnose.VolumeRequirements(pv), diagnose.DescribeRequirement))
		d = found("VolumeUnreachable", "Its volume %s needs a node with %s, which rules out %s.", pv.Name, needs, p.nodesOf(r)).
			Advise("add or free a node with %s or, if that is not where the data is, create volume %s again with the right nodeAffinity", needs, pv.Name)
	}
	if len(p.Reasons) > 1 {
		d.Summary += " Any node that can reach it fails for one of the other reasons."
	}
	return d
}

// tiedVolume returns a volume of the pod that has a node affinity, or else the only such volume that a text shows. It may return nil.
func (p pod) tiedVolume() *v1.PersistentVolume {
	for _, claim := range volumes.Claims(p.Objects, p.Pod) {
		if pv := store.Get[*v1.PersistentVolume](p.Objects, "", claim.Spec.VolumeName); len(diagnose.VolumeRequirements(pv)) > 0 {
			return pv
		}
	}
	if all := store.List[*v1.PersistentVolume](p.Supplied, ""); len(all) == 1 && !p.shows(coverage.Specs) && len(diagnose.VolumeRequirements(all[0])) > 0 {
		return all[0]
	}
	return nil
}
