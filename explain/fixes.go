package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/pools"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// mostFixes is the number of alternatives offered.
const mostFixes = 3

type verifiedFixes struct {
	fixes []Fix
	// lastResort is set if they only run the pod without something that it asked for.
	lastResort bool
}

// findFixes searches from a stuck subject. What it applies to try a plan is manifests.
func (s *survey) findFixes(ctx context.Context, start *blockage, manifests []runtime.Object, excused map[int]bool, subjects int) (verified verifiedFixes, err error) {
	// Large clusters get fewer simulations, so that the time per subject stays about level.
	budget := s.budget
	if budget == 0 {
		budget = min(240, max(16, 12_000/max(1, len(s.nodes)))) * subjects
	}
	search := &search{survey: s, ctx: ctx, manifests: manifests, excused: excused, budget: budget, trials: map[string]*trial{}}
	manual := len(start.manualFixes())
	for i, p := range search.alternatives(start) {
		// A fix that does harm is worth its space only when there is little else to offer.
		if i > 0 && p.harmful() && i+manual >= 2 {
			break
		}
		fix, err := describe(p, search.trials[p.key()])
		if err != nil {
			return verifiedFixes{}, err
		}
		verified.fixes, verified.lastResort = append(verified.fixes, fix), p.lastResort()
	}
	return verified, ctx.Err()
}

func describe(p plan, proof *trial) (Fix, error) {
	changes, cautions, err := proof.draft.changes()
	if err != nil {
		return Fix{}, err
	}
	fix := Fix{Kind: p.kind(), Verified: true, Steps: p.wording(), Changes: changes}
	fix.Summary = sentence(strings.Join(fix.Steps, "; "))
	var nodes, victims []string
	for _, subject := range proof.outcome.Subjects {
		for _, pod := range subject.Pods {
			if victims = append(victims, pod.Victims...); pod.Placed() {
				nodes = append(nodes, pod.Node)
			}
		}
		if len(subject.MustDelete) > 0 {
			cautions = append(cautions, fmt.Sprintf("Then delete %s, which the controller will not replace by itself.", prose.Few(subject.MustDelete)))
		}
	}
	for _, warning := range proof.outcome.Warnings {
		if warning.Code == "Unchecked" {
			cautions = append(cautions, "It also relies on a reference that went unchecked: see the warnings.")
			break
		}
	}
	fix.Result = "every pod runs"
	if len(nodes) > 0 {
		fix.Result = "runs on " + prose.Few(slices.Compact(slices.Sorted(slices.Values(nodes))))
	}
	if len(victims) > 0 {
		fix.Result += ", evicting " + prose.Few(victims)
	}
	for _, s := range p {
		for _, caution := range s.cautions {
			if !slices.Contains(fix.Cautions, caution) {
				fix.Cautions = append(fix.Cautions, caution)
			}
		}
	}
	fix.Cautions = append(fix.Cautions, cautions...)
	return fix, nil
}

// wording returns the steps in words, with the new nodes of a pool counted together.
func (p plan) wording() []string {
	var texts []string
	for i, s := range p {
		samePool := func(other step) bool { return other.pool != nil && other.pool.place == s.pool.place }
		if s.pool == nil {
			texts = append(texts, s.summary)
			continue
		} else if slices.ContainsFunc(p[:i], samePool) {
			continue
		}
		var zones []string
		for _, other := range p {
			if samePool(other) {
				zones = append(zones, other.pool.zone)
			}
		}
		text := fmt.Sprintf("add %s %s", prose.Count(len(zones), "node"), strings.Replace(s.pool.place, "in pool", "to pool", 1))
		if zones = slices.Compact(slices.Sorted(slices.Values(zones))); zones[0] != "" && !strings.Contains(text, zones[0]) {
			text += ", in " + prose.List(zones)
		}
		texts = append(texts, text)
	}
	return texts
}

func manualFix(text string) Fix {
	return Fix{Summary: sentence(text), Kind: Manual, Steps: []string{text}, Changes: []Change{}}
}

const provisionerAdvice = "check that %s is running, and read the events of claim %s"

// manualFixes are what only a person can do, and podfit cannot simulate.
func (b *blockage) manualFixes() []Fix {
	var fixes []Fix
	advise := func(format string, args ...any) {
		text := fmt.Sprintf(format, args...)
		if !slices.ContainsFunc(fixes, func(f Fix) bool { return f.Steps[0] == text }) {
			fixes = append(fixes, manualFix(text))
		}
	}
	if outage := b.subject.Outage; outage != nil {
		advise("look at %s: its pod or static manifest, its logs and its lease in kube-system", outage.Component)
	}
	if b.result == nil {
		return fixes
	}
	switch wait := b.result.Kubelet; {
	case wait != nil && wait.Container != "":
		advise("see the pod's events for why container %s is in %s; scheduling is not the problem", wait.Container, wait.Reason)
	case len(b.result.Provisioning) > 0:
		advise(provisionerAdvice, b.provisionerOf(b.result.Provisioning[0]), b.result.Provisioning[0])
	case b.awaitsVictims():
		advise("wait for the preempted pods on %s to terminate", b.pod.Status.NominatedNodeName)
	case b.result.Verdict == simulate.NoScheduler:
		advise("install or start the scheduler %s", b.pod.Spec.SchedulerName)
	case len(b.nodes) == 0:
		advise("create worker nodes, or repair whatever stops them from joining")
	case b.subject.WaitingOn != "" && b.result.Verdict == simulate.NotCreated && len(b.subject.Refusals) == 0:
		advise("find out why %s is not ready", b.subject.WaitingOn)
	}
	for _, c := range b.focus {
		for _, taint := range c.taints() {
			if _, miss := b.nearToleration(taint); pools.Ailment(taint) != "" && miss == "" && len(fixes) == 0 {
				advise("repair %s, which is %s; the taint then goes by itself", c.node.Name, pools.Ailment(taint))
			}
		}
		for _, problem := range c.claims() {
			if awaitsProvisioner(problem) {
				advise(provisionerAdvice, problem.Provisioner, problem.Claim)
			} else if problem.Fault == predicates.ClaimDeleting {
				advise("find out what holds up the deletion of claim %s, usually a pod that still mounts it, then create the claim again", problem.Claim)
			}
		}
		for _, x := range c.blockers {
			if len(x.AttachLimits) > 0 && x.AttachLimits[0].NotInstalled {
				advise("install the CSI driver %s on the nodes", x.AttachLimits[0].Driver)
			} else if len(x.Devices) > 0 && x.Devices[0].Class != "" && x.Devices[0].InClass == 0 && !store.Has[*resourcev1.ResourceSlice](b.objects) {
				advise("install or start the DRA driver behind DeviceClass %s", x.Devices[0].Class)
			} else if x.Shortage != nil && strings.Contains(string(x.Shortage.Resource), "/") && !b.offered()[x.Shortage.Resource] && b.intendedResource(x.Shortage.Resource) == "" {
				advise("check that the device plugin for %s runs on the nodes that have the hardware", x.Shortage.Resource)
			}
		}
	}
	return fixes
}

func awaitsProvisioner(p predicates.ClaimProblem) bool {
	return p.Fault == predicates.ClaimUnbound && p.Provisioner != "" && p.Volume == ""
}

// needsRepair reports whether something is broken, so that a change would only work around it.
func (b *blockage) needsRepair() bool {
	return b.subject.Outage != nil && b.subject.Outage.Confidence != simulate.Possible || len(b.focus) > 0 && !slices.ContainsFunc(b.focus, func(c *class) bool {
		sick := slices.ContainsFunc(c.taints(), func(t v1.Taint) bool { return pools.Ailment(t) != "" })
		return !sick && !slices.ContainsFunc(c.claims(), awaitsProvisioner)
	})
}

// needsAPerson reports whether no change to an object could make the subject run.
func (b *blockage) needsAPerson() bool {
	if b.result == nil {
		return b.subject.Hold != simulate.NoMatchingNode && len(b.refusals()) == 0
	}
	return b.awaitsVictims() || len(b.nodes) == 0 || len(b.result.Provisioning) > 0 || b.result.Kubelet != nil && b.result.Kubelet.Container != ""
}
