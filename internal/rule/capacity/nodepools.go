package capacity

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	resourcehelpers "k8s.io/component-helpers/resource"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/autoscale/pools"
	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/sched/labelcheck"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/predicates"
)

// This file words what Karpenter's scheduler makes of a pod in each NodePool, and proposes what would change that.

// poolAnswer is one pool's answer to the stuck pod.
type poolAnswer struct {
	Pool
	// Diagnosis has no code for a pool that helps, and for one whose new node only a filter of the scheduler would reject.
	diagnose.Diagnosis
	// obstacles counts what is in the way.
	obstacles int
	// possible is the node that an autoscaler could add, if there is one.
	possible *possibleNode
}

// nodePoolAnswers has an answer for each group whose autoscaler's own scheduler is at hand.
func nodePoolAnswers(ctx context.Context, s *diagnose.PodContext) (answers []poolAnswer, err error) {
	if s.Traits().PerNode {
		return nil, nil
	}
	for launcher, groups := range autoscale.Launchers(s.Groups()) {
		demand := autoscale.Demand{Objects: s.Objects, Pools: groups, Pods: waitingPods(s), LostZones: s.Scope.LostZones}
		for _, g := range groups {
			verdict, err := launcher.Judge(ctx, demand, g)
			if err != nil {
				return nil, fmt.Errorf("asking %s about %s in %s: %w", g.Autoscaler.Traits().Name, store.KindAndName(s.Pod), g, err)
			}
			answers = append(answers, nodePoolAnswer(s, g, verdict))
		}
	}
	return answers, nil
}

// waitingPods returns a copy of the stuck pod for each that waits for the same cause.
func waitingPods(s *diagnose.PodContext) (pods []*v1.Pod) {
	// Past so many, a limit is raised in several steps.
	const mostPods = 500
	for _, other := range s.WithSameCause() {
		for range min(other.Unplaced(), mostPods-len(pods)) {
			replica := *other.Pod
			replica.UID = types.UID(fmt.Sprintf("%s-%04d", replica.UID, len(pods)))
			pods = append(pods, &replica)
		}
	}
	return pods
}

func nodePoolAnswer(s *diagnose.PodContext, g *autoscale.Group, v autoscale.Verdict) poolAnswer {
	o := poolAnswer{Pool: Pool{Name: g.Name, Label: thirdparty.NodePoolLabel, Nodes: g.Size(), Autoscaler: g.Autoscaler.Traits().Name}}
	var clauses []string
	var choices []func() fix.Choice
	stop := func(reason, clause string, choice func() fix.Choice) {
		o.Reason, clauses, choices = cmp.Or(o.Reason, reason), append(clauses, clause), append(choices, choice)
	}
	for _, taint := range v.Taints {
		stop(PoolTainted, "has the taint "+taint.ToString()+", which the pod does not tolerate", func() fix.Choice {
			return tolerateGroupTaint(s, g, taint, v)
		})
	}
	for _, c := range v.Conflicts {
		reason := PoolLacksLabel
		if strings.HasSuffix(c.Wanted.Key, "zone") {
			reason = PoolWrongZone
		}
		stop(reason, conflictClause(c), func() fix.Choice { return resolveConflict(s, g, c, v.Allow) })
	}
	if short := v.Shortage; short != nil {
		stop(PoolTooSmall, shortageClause(short), func() fix.Choice { return append(allowInGroup(g, v.Allow), fitLargestType(s, short)...) })
	}
	if v.Refusal != "" {
		stop(PoolOtherRule, "launches none, in Karpenter's words: "+prose.Quote("", v.Refusal), func() fix.Choice {
			return allowInGroup(g, v.Allow)
		})
	}
	switch {
	case len(clauses) > 0:
		o.Diagnosis = diagnose.Found("PoolRefuses", diagnose.RankSupply, "%s %s.", g, strings.Join(clauses, "; and it ")).
			Keyed("node-pool-refuses", factsOf(g, v)...)
	case g.HaltReason != "":
		o.Reason, o.Diagnosis = PoolHalted, halted(s, g)
	case len(v.Limits) > 0:
		o.Reason, o.Diagnosis = PoolAtLimit, atLimit(g, v.Limits, v.Type)
	case v.Node == nil:
		o.Reason, o.Diagnosis = PoolUnknown, diagnose.Found("PoolUnseen", diagnose.RankSecondary,
			"Nothing that podfit can check stops %s, but its size is unknown: "+
				"the snapshot does not say %s.", g, v.Unknown).Keyed("instance-types-unknown", g.Name, v.Unknown).
			Advise("if %s has a type for it, nothing need change; check with --instance-types", g)
	default:
		o.Helps, o.InstanceType = true, v.Node.Labels[v1.LabelInstanceTypeStable]
		o.possible = &possibleNode{g, o.InstanceType}
		if zone := pools.Zone(v.Node); zone != "" {
			o.Zones = []string{zone}
		}
		return o
	}
	if len(v.Limits) > 0 {
		choices = append(choices, func() fix.Choice { return fix.Choice{raiseLimits(g, v.Limits)} })
	}
	o.Detail, o.obstacles = strings.TrimSuffix(cmp.Or(o.Common, o.Summary), "."), 2*len(clauses)+min(1, len(v.Limits))
	if slices.ContainsFunc(v.Taints, func(t v1.Taint) bool { return len(predicates.RequestParts(&s.Pod.Spec, v1.ResourceName(t.Key))) > 0 }) {
		o.obstacles-- // the pool is named after the device that the pod wants
	}
	if g.HaltReason == "" {
		o.Diagnosis = withPoolRemedies(o.Diagnosis, choices, v.Unknown == "")
	}
	return o
}

// factsOf identifies what stands in the way of a node.
func factsOf(g *autoscale.Group, v autoscale.Verdict) []string {
	facts := []string{g.Name, v.Refusal}
	for _, taint := range v.Taints {
		facts = append(facts, taint.ToString())
	}
	for _, c := range v.Conflicts {
		facts = append(facts, c.Wanted.Requirement(), c.Offered, strconv.FormatBool(c.Wanted.Source == ""))
	}
	if short := v.Shortage; short != nil && short.Allocatable.IsZero() {
		facts = append(facts, string(short.Resource))
	} else if short != nil {
		facts = append(facts, string(short.Resource), short.Type, prose.Amount(short.Requested), prose.Amount(short.Overhead))
	}
	return facts
}

// withPoolRemedies offers the steps as plans, or as advice where no known instance type could verify them.
func withPoolRemedies(d diagnose.Diagnosis, choices []func() fix.Choice, verifiable bool) diagnose.Diagnosis {
	plans := func() []fix.Plan {
		made := make([]fix.Choice, len(choices))
		for i, choice := range choices {
			made[i] = choice()
		}
		return fix.Combine(made)
	}
	if verifiable {
		d.WholePlans = plans
	} else if all := plans(); len(all) > 0 {
		var steps []string
		for _, step := range all[0] {
			steps = append(steps, step.Summary)
		}
		d = d.Advise("%s; with --instance-types podfit can check that a type then fits", prose.List(steps))
	}
	return d
}

func conflictClause(c autoscale.Conflict) string {
	who := "the pod selects"
	if c.Wanted.Source == "" {
		who = "the pod's volume needs"
	}
	if c.Offered == "" {
		return fmt.Sprintf("gives its nodes no label %s, and %s %s", c.Wanted.Key, who, c.Wanted.Requirement())
	}
	return fmt.Sprintf("allows only %s, and %s %s", c.Offered, who, c.Wanted.Requirement())
}

func shortageClause(short *autoscale.Shortage) string {
	if short.Allocatable.IsZero() {
		return fmt.Sprintf("allows no instance type with %s", short.Resource)
	}
	text := fmt.Sprintf("allows no instance type with room for %s %s: the largest, %s, has %s allocatable",
		prose.Amount(short.Requested), short.Resource, short.Type, prose.Amount(short.Allocatable))
	if n := len(short.DaemonSets); n > 0 && short.Requested.Cmp(short.Allocatable) <= 0 {
		text += fmt.Sprintf(", and %s %s %s %s of that", prose.Pick(n, "DaemonSet", "DaemonSets"), prose.Few(short.DaemonSets),
			prose.Pick(n, "takes", "take"), prose.Amount(short.Overhead))
	}
	return text
}

// tolerateGroupTaint proposes to tolerate a pool's taint. That is cheap if the pod selects the pool, or asks for its hardware.
func tolerateGroupTaint(s *diagnose.PodContext, g *autoscale.Group, taint v1.Taint, v autoscale.Verdict) fix.Choice {
	belongs := false
	for name := range resourcehelpers.PodRequests(s.Pod, resourcehelpers.PodResourcesOptions{}) {
		belongs = belongs || helper.IsExtendedResourceName(name) && v.Shortage == nil
	}
	own := labels.Merge(g.NodePool.Spec.Template.Metadata.Labels, labels.Set{thirdparty.NodePoolLabel: g.Name})
	for key, value := range s.Pod.Spec.NodeSelector {
		belongs = belongs || own[key] == value
	}
	switch {
	case labelcheck.FindNearToleration(s.WrittenTolerations(), taint) != nil:
		return fix.Choice{remedy.Tolerate(s, taint, fix.CostTypo)}
	case belongs:
		return fix.Choice{remedy.Tolerate(s, taint, fix.CostTolerate)}
	}
	return fix.Choice{remedy.Tolerate(s, taint, fix.CostLoosen+10).Warning("That taint keeps %s for other pods.", g)}
}

// resolveConflict proposes that the pool allow what the pod wants, or that the pod want less.
func resolveConflict(s *diagnose.PodContext, g *autoscale.Group, c autoscale.Conflict, allow labels.Set) fix.Choice {
	m := c.Wanted
	var choice fix.Choice
	if remedy.InPodSpec(m) && len(s.Candidates) > 0 {
		meant, kind := s.Correction(m, s.Candidates[0].Node)
		if choice = remedy.ChangeSelector(s, s.Candidates[0], m, meant, kind); kind != labelcheck.NoMistake {
			return choice
		}
	}
	_, fixed := g.NodePool.Spec.Template.Metadata.Labels[m.Key]
	if len(allow) == 0 && m.Operator == v1.NodeSelectorOpIn && !fixed && m.Key != thirdparty.NodePoolLabel && m.Key != v1.LabelOSStable &&
		(c.Offered != "" || convention.Settable(&v1.Node{}, m.Key)) {
		allow = labels.Set{m.Key: m.Wanted[0]}
	}
	return append(allowInGroup(g, allow), choice...)
}

// allowInGroup proposes that a pool's requirements allow some labels, of which there may be none.
func allowInGroup(g *autoscale.Group, allow labels.Set) fix.Choice {
	if len(allow) == 0 {
		return nil
	}
	step := fix.ToCapacity("widen-pool", fix.CostNode+5, g.Name, allow.String()).
		Saying("allow %s in %s", prose.List(strings.Split(allow.String(), ",")), g).
		Warning("Karpenter may then launch such nodes for any pod that can use %s.", g)
	return fix.Choice{step.Doing(fix.Changing(g.Object, func(pool store.Object) {
		requirements := thirdparty.NodePools.Read(pool).Spec.Template.Spec.Requirements
		for _, key := range slices.Sorted(maps.Keys(allow)) {
			requirements = widenRequirements(requirements, key, allow[key])
		}
		thirdparty.Set(pool, requirements, "spec", "template", "spec", "requirements")
	}))}
}

// widenRequirements returns requirements that a label meets.
func widenRequirements(requirements []thirdparty.Requirement, key, value string) (next []thirdparty.Requirement) {
	if !slices.ContainsFunc(requirements, func(r thirdparty.Requirement) bool { return r.Key == key }) {
		return append(requirements, thirdparty.Requirement{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{value}})
	}
	next = []thirdparty.Requirement{}
	for _, r := range requirements {
		switch {
		case r.Key != key || labelcheck.ValueMeets(value, v1.NodeSelectorRequirement{Key: key, Operator: r.Operator, Values: r.Values}):
		case r.Operator == v1.NodeSelectorOpIn:
			r.Values = append(r.Values, value)
		case r.Operator == v1.NodeSelectorOpNotIn && len(r.Values) > 1:
			r.Values = slices.DeleteFunc(r.Values, func(other string) bool { return other == value })
		default:
			continue
		}
		next = append(next, r)
	}
	return next
}

// fitLargestType proposes a request that the largest instance type has room for.
func fitLargestType(s *diagnose.PodContext, short *autoscale.Shortage) fix.Choice {
	name := short.Resource
	room := units.Of(name, short.Allocatable) - units.Of(name, short.Overhead)
	if room <= 0 {
		return nil
	}
	return remedy.LowerTotal(s, remedy.Request(name), remedy.RoundDown(name, remedy.LessHeadroom(name, room)))
}
