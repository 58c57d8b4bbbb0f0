package explain

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/pools"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// mostFixes is the number of alternatives offered.
const mostFixes = 3

// findFixes searches from a stuck subject. What it applies to try a plan is manifests.
func (s *survey) findFixes(ctx context.Context, start *blockage, manifests []runtime.Object, excused map[int]bool, subjects int) ([]Fix, error) {
	// Large clusters get fewer simulations, so that the time per subject stays about level.
	budget := s.budget
	if budget == 0 {
		budget = min(240, max(16, 12_000/max(1, len(s.nodes)))) * subjects
	}
	search := &search{survey: s, ctx: ctx, manifests: manifests, excused: excused, budget: budget, trials: map[string]*trial{}}
	var fixes []Fix
	manual := len(start.manualFixes())
	for i, p := range search.alternatives(start) {
		// What a person should look into comes before a last resort.
		if i > 0 && p.harmful() && i+manual >= mostFixes {
			break
		}
		fix, err := describe(p, search.trials[p.key()])
		if err != nil {
			return nil, err
		}
		fixes = append(fixes, fix)
	}
	return fixes, ctx.Err()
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

// manualFixes are what only a person can do, and podfit cannot simulate.
func (b *blockage) manualFixes() []Fix {
	var fixes []Fix
	advise := func(format string, args ...any) {
		text := fmt.Sprintf(format, args...)
		if !slices.ContainsFunc(fixes, func(f Fix) bool { return f.Steps[0] == text }) {
			fixes = append(fixes, Fix{Summary: sentence(text), Kind: Manual, Steps: []string{text}, Changes: []Change{}})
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
			if problem.Fault == predicates.ClaimUnbound && problem.Provisioner != "" && problem.Volume == "" {
				advise("check that %s is running, and read the events of claim %s", problem.Provisioner, problem.Claim)
			}
		}
	}
	return fixes
}

// needsAPerson reports whether no change to an object could make the subject run.
func (b *blockage) needsAPerson() bool {
	return b.result == nil && b.subject.Hold != simulate.NoMatchingNode && len(b.subject.Refusals) == 0 || b.awaitsVictims() || len(b.nodes) == 0 ||
		b.result != nil && b.result.Kubelet != nil && b.result.Kubelet.Container != ""
}
