package unseen

import (
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// This file is about a Pending pod whose Events the text does not show.

// withoutEvents names the likeliest cause if one stands out, and otherwise lists the suspects. Either way it asks for the Events.
func (p pod) withoutEvents() diagnose.Diagnosis {
	command := remedy.DescribePod(p.Pod)
	if cause, step := p.likeliestCause(); cause != "" {
		sentence := "The text has no message, but the likeliest cause is that " + cause + "."
		return found("Unseen", "%s", sentence).SharedAs("%s", sentence).Keyed("likeliest-cause", cause).
			AdviseOnly("%s; the pod's Events say whether that is the cause: %s", step, command)
	}
	return found("Unseen", "The text shows that it is Pending, but not why.%s", p.suspects()).Keyed("no-events").
		SharedAs("The text shows that they are Pending, but not why.").AdviseOnly("run podfit again, and add to its input the output of: %s", command)
}

// likeliestCause returns a clause and a step, or "" unless one suspect stands out.
func (p pod) likeliestCause() (cause, step string) {
	isReady := func(node *v1.Node) bool { return observed.NotReady(node) == nil }
	// Nearly every chart selects an operating system, and the nodes have it.
	selects := slices.ContainsFunc(p.unmetRequirements(), func(r v1.NodeSelectorRequirement) bool { return !strings.HasSuffix(r.Key, "/os") })
	attracts := len(*diagnose.PodTerms(&p.Pod.Spec, predicates.OwnAffinity)) > 0
	repels := len(*diagnose.PodTerms(&p.Pod.Spec, predicates.OwnAntiAffinity)) > 0
	switch {
	case convention.IsClusterDNS(p.Pod.Name) && !slices.ContainsFunc(p.PodContext.Nodes, isReady):
		return "the cluster has no CNI network plugin yet: its DNS pods stay Pending until one makes the nodes ready",
			"install a CNI network plugin, if there is none"
	case len(p.claimNames()) > 0 || p.hasOwnScheduler():
	case selects && !attracts && !repels:
		wanted := prose.Few(p.wantedLabels())
		return "no node has " + wanted, "give " + wanted + " to a node, or correct what the pod asks for"
	case attracts && !selects && !repels:
		return "no running pod matches its required pod affinity", "start the pod that it must run near, or correct the term's labels"
	case repels && !selects && !attracts:
		return "its required pod anti-affinity leaves no node, as when there are more replicas than nodes or zones",
			"add a node for each further replica, or make the anti-affinity preferred"
	}
	return "", ""
}

func (p pod) hasOwnScheduler() bool {
	return p.Pod.Spec.SchedulerName != "" && p.Pod.Spec.SchedulerName != v1.DefaultSchedulerName
}

// suspects returns a sentence after a space that lists what in the pod's spec may keep it Pending.
func (p pod) suspects() string {
	if convention.IsClusterDNS(p.Pod.Name) {
		return " If the nodes were not yet ready then, it waited for a CNI network plugin. Its Events say whether that is why."
	}
	var all []string
	spec := &p.Pod.Spec
	if p.hasOwnScheduler() {
		all = append(all, "its scheduler, "+spec.SchedulerName)
	}
	if wanted := p.wantedLabels(); len(wanted) > 0 {
		all = append(all, "its need for a node with "+prose.Few(wanted))
	}
	if claims := p.claimNames(); len(claims) > 0 {
		all = append(all, prose.Pick(len(claims), "its claim ", "its claims ")+prose.Few(claims))
	}
	if len(*diagnose.PodTerms(spec, predicates.OwnAffinity))+len(*diagnose.PodTerms(spec, predicates.OwnAntiAffinity))+len(spec.TopologySpreadConstraints) > 0 {
		all = append(all, "its affinity or topology spread")
	}
	requests := resourcehelpers.PodRequests(p.Pod, resourcehelpers.PodResourcesOptions{})
	if amounts := xslices.Map(slices.Sorted(maps.Keys(requests)), func(name v1.ResourceName) string {
		return prose.Amount(requests[name]) + " " + string(name)
	}); len(amounts) > 0 {
		all = append(all, "its request for "+prose.Few(amounts))
	}
	if len(all) == 0 {
		return " Usually the nodes are full, tainted or not ready, or a claim has no volume. Its Events say which."
	}
	return " It may be " + strings.Join(all, "; ") + "; or a node's taint. Its Events say which."
}
