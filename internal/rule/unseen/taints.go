package unseen

import (
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	v1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/sched/labelcheck"
	"github.com/podfit/podfit/internal/xslices"
)

// This file explains the reasons that come from a node's taints and cordon.

// have returns the nodes of a reason as the start of a sentence, with one of two verbs.
func (p pod) have(r message.Reason, one, many string) string {
	nodes := p.nodesOf(r)
	if len(p.namesOf(r)) == 0 {
		nodes = prose.Sentence(nodes)
	}
	return nodes + " " + prose.Pick(r.Nodes, one, many)
}

// those returns the nodes of a reason for a step.
func (p pod) those(r message.Reason) string {
	if named := p.namesOf(r); len(named) > 0 {
		return prose.Few(named)
	}
	return prose.Pick(r.Nodes, "that node", "those nodes")
}

// cordonsControlPlane reports whether a reason is the cordon by which some installers keep pods to the workers.
func (p pod) cordonsControlPlane(r message.Reason) bool {
	if r.Obstacle != message.Cordon || p.wantsControlPlane() {
		return false
	}
	named := p.namesOf(r)
	return len(named) > 0 && !slices.ContainsFunc(named, func(name string) bool { return !p.IsSparedControlPlane(p.NodeNamed(name)) })
}

func (p pod) cordon(r message.Reason) diagnose.Diagnosis {
	if p.cordonsControlPlane(r) {
		return found("NodeCordoned", "%s the control plane, and cordoned, which keeps ordinary pods to the workers.", p.have(r, "is", "are"))
	}
	for _, node := range p.PodContext.Nodes {
		if showsReason(node, r) && observed.NotReady(node) != nil {
			return found("NodeCordoned", "%s cordoned (SchedulingDisabled), and %s is not ready either.", p.have(r, "is", "are"), node.Name).
				Advise("%s, and then uncordon it", convention.RepairOf(v1.Taint{Key: v1.TaintNodeNotReady}, node.Name))
		}
	}
	command := ". This shows which: kubectl get nodes"
	if named := p.namesOf(r); len(named) > 0 {
		command = ": kubectl uncordon " + shellescape.QuoteCommand(named)
	}
	return found("NodeCordoned", "%s cordoned (SchedulingDisabled), as after a drain or during an upgrade.", p.have(r, "is", "are")).
		Advise("uncordon %s, unless maintenance is still under way%s", p.those(r), command)
}

func (p pod) taint(r message.Reason) diagnose.Diagnosis {
	if r.Name == "" {
		return p.unnamedTaint(r)
	}
	return p.namedTaint(r, v1.Taint{Key: r.Name, Value: r.Value})
}

// namedTaint says what a taint means, and whether to tolerate it. The message does not give its effect.
func (p pod) namedTaint(r message.Reason, taint v1.Taint) diagnose.Diagnosis {
	has, text := p.have(r, "has", "have"), strings.TrimSuffix(taint.ToString(), ":")
	switch nearMiss := p.nearToleration(taint); {
	case taint.Key == v1.TaintNodeUnschedulable:
		return p.cordon(r)
	case convention.IsTransient(taint):
		return p.lifecycleTaint(r, taint)
	case nearMiss != nil:
		return found("TolerationNearMiss", "%s the taint %s, and the pod's toleration %s.", has, text, nearMiss).
			Advise("correct the %s of that toleration, so that it matches %s", nearMiss.Field, text)
	case convention.IsControlPlane(taint) && len(p.Reasons) > 1 && p.wantsControlPlane():
		return found("UntoleratedTaint", "It is meant for the control plane, and does not tolerate the taint %s of %s.", taint.Key, p.nodesOf(r)).
			Advise("tolerate %s%s, or have the pod run on a worker instead", taint.Key, p.andSelectItsLabel(taint.Key))
	case convention.IsControlPlane(taint) && len(p.Reasons) > 1:
		return found("UntoleratedTaint", "%s the control plane's taint, which keeps ordinary pods to the workers.", has)
	case convention.IsControlPlane(taint) && (r.Nodes < p.Nodes || p.Nodes == 0):
		// This is only a part of the message, and the rest may be about the workers.
		return found("UntoleratedTaint", "%s the taint %s, which keeps ordinary pods off the control plane. The text does not say why no worker takes it.",
			has, taint.Key).Advise("if there is no worker, join one or remove that taint; otherwise add the whole message: %s", remedy.DescribePod(p.Pod))
	case convention.IsControlPlane(taint):
		return found("UntoleratedTaint", "%s the taint %s, which keeps ordinary pods off the control plane, and there is no worker.", has, taint.Key).
			Advise("join a worker node or, if the cluster is meant to have none, remove the taint: kubectl taint nodes --all %s", shellescape.Quote(taint.Key+"-"))
	case convention.IsForAddons(taint):
		return found("UntoleratedTaint", "%s the taint %s, which keeps them for the cluster's own add-ons.", has, text).
			Advise("add a node pool without that taint; tolerate it only if the pod is such an add-on")
	}
	return found("UntoleratedTaint", "%s the taint %s, which the pod does not tolerate. Such a taint reserves a node for certain pods.", has, text).
		Advise("if the pod is meant for %s, give it a toleration for %s; otherwise give it a node without that taint", p.those(r), text)
}

// controlPlaneRole returns the label that shows a node to be the control plane's, or "".
func controlPlaneRole(node *v1.Node) (role string) {
	for key := range node.Labels {
		if convention.IsControlPlane(v1.Taint{Key: key}) && role != nearmiss.ControlPlane {
			role = key
		}
	}
	return role
}

// wantsControlPlane reports whether the pod or its volume asks for the control plane's role, or for one of its nodes by name.
func (p pod) wantsControlPlane() bool {
	return slices.ContainsFunc(append(p.requirements(), diagnose.VolumeRequirements(p.tiedVolume())...), func(r v1.NodeSelectorRequirement) bool {
		names := func(value string) bool {
			if node := p.NodeNamed(value); node != nil {
				return controlPlaneRole(node) != ""
			}
			return strings.Contains(value, "master") || strings.Contains(value, "control")
		}
		asks := r.Operator == v1.NodeSelectorOpIn || r.Operator == v1.NodeSelectorOpExists
		return asks && (convention.IsControlPlane(v1.Taint{Key: r.Key}) || r.Key == v1.LabelHostname && slices.ContainsFunc(r.Values, names))
	})
}

// andSelectItsLabel continues a step, if the pod selects the label that the key of the control plane's taint has replaced.
func (p pod) andSelectItsLabel(key string) string {
	for _, r := range p.requirements() {
		if nearmiss.Successor(r.Key) == key {
			return " and select that label instead of the retired " + r.Key
		}
	}
	return ""
}

func (p pod) nearToleration(taint v1.Taint) *labelcheck.NearToleration {
	taint.Effect = v1.TaintEffectNoSchedule
	if corehelpers.TolerationsTolerateTaint(klog.Background(), p.Pod.Spec.Tolerations, &taint, false) {
		return nil // its effect is another, or the pod has been changed since
	}
	return labelcheck.FindNearToleration(p.Pod.Spec.Tolerations, taint)
}

func (p pod) lifecycleTaint(r message.Reason, taint v1.Taint) diagnose.Diagnosis {
	lifecycle := convention.LifecycleOf(taint)
	d := found("UnhealthyNode", "%s %s (taint %s). Do not tolerate that taint: it is the node that needs attention.",
		p.have(r, "is", "are"), lifecycle.State(), taint.Key)
	if lifecycle.Stage == convention.Leaving {
		return d.Advise("wait for the nodes that replace %s, or add one", p.those(r))
	}
	for _, node := range p.PodContext.Nodes {
		record := p.RecordFrom(observed.NotReady(node))
		if cause := diagnose.CauseOf(record); cause.Explains() && showsReason(node, r) {
			names := message.Names{Node: coverage.Named(node.Name)}
			return found("UnhealthyNode", "%s not ready: %s.", p.have(r, "is", "are"), cause.Meaning(names)).Advise("%s", cause.Step(names))
		}
	}
	step := convention.RepairOf(taint, p.those(r))
	if taint.Key == v1.TaintNodeNotReady && r.Nodes == p.Nodes {
		step = "on a new cluster, install a CNI network plugin; otherwise " + step
	}
	if taint.Key == v1.TaintNodeNotReady {
		step += ". The Ready condition says what is missing: kubectl describe nodes"
	}
	return d.Advise("%s", step)
}

// unnamedTaint is for the releases whose message does not say which taint it is.
func (p pod) unnamedTaint(r message.Reason) diagnose.Diagnosis {
	var shown []v1.Taint
	for _, node := range p.PodContext.Nodes {
		taints := xslices.Filter(node.Spec.Taints, func(t v1.Taint) bool { return t.Effect != v1.TaintEffectPreferNoSchedule })
		if observed.NotReady(node) != nil {
			taints = []v1.Taint{{Key: v1.TaintNodeNotReady}}
		} else if role := controlPlaneRole(node); role != "" && !coverage.ObjectShows(node, coverage.Taints) {
			taints = []v1.Taint{{Key: role}}
		}
		shown = append(shown, taints[:min(1, len(taints))]...)
	}
	// Beside any other, the control plane's taint is not the one to explain.
	if others := xslices.Filter(shown, func(t v1.Taint) bool { return !convention.IsControlPlane(t) }); len(others) > 0 {
		r.Name, r.Nodes = others[0].Key, min(r.Nodes, len(xslices.Filter(others, func(t v1.Taint) bool { return t.Key == others[0].Key })))
		return p.namedTaint(r, v1.Taint{Key: others[0].Key, Value: others[0].Value})
	} else if len(shown) > 0 && len(shown) >= r.Nodes {
		r.Name = shown[0].Key
		return p.namedTaint(r, shown[0])
	}
	return found("UntoleratedTaint", "%s a taint that the pod does not tolerate, and the message does not say which. Usually it is the "+
		"control plane's, or that of a node which is not ready or short of disk, or one that reserves the node.", p.have(r, "has", "have")).
		Advise("see which it is; repair a node that has a node.kubernetes.io taint, and tolerate another only if the pod is meant for that node: " +
			"kubectl get nodes -o custom-columns=NAME:.metadata.name,TAINTS:.spec.taints")
}
