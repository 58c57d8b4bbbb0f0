package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// rank orders findings: what stops a pod first, and what is most surely a mistake, leads.
type rank int

const (
	rankOutage rank = iota
	rankHold
	rankRefusal
	rankQueue
	rankContradiction
	rankOverview
	rankMistake
	rankRule
	rankBystander
	rankSymptom
	rankTrap
	rankNote
)

// cause is a finding on its way to the report.
type cause struct {
	Finding
	rank rank
	// brief is a noun phrase for it, for a sentence that lists what blocks a node.
	brief string
}

func found(code Code, r rank, format string, args ...any) cause {
	severity := Cause
	switch r {
	case rankTrap:
		severity = Trap
	case rankNote:
		severity = Note
	}
	return cause{Finding: Finding{Code: code, Severity: severity, Summary: fmt.Sprintf(format, args...)}, rank: r}
}

func (c cause) at(field string) cause {
	c.Field = field
	return c
}

func (c cause) briefly(format string, args ...any) cause {
	c.brief = fmt.Sprintf(format, args...)
	return c
}

func sentence(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func findingsOf(causes []cause) []Finding {
	slices.SortStableFunc(causes, byRank)
	findings := []Finding{}
	for _, c := range causes {
		if !slices.Contains(findings, c.Finding) {
			findings = append(findings, c.Finding)
		}
	}
	return findings
}

func (b *blockage) causes() []cause {
	return slices.Concat(b.controllerCauses(), b.refusalCauses(), b.queueCauses(), b.nodeCauses(), b.otherPodsCauses(), b.traps())
}

// otherPodsCauses adds the leading cause of the subject's pods that fail in other ways.
func (b *blockage) otherPodsCauses() []cause {
	const most = 3
	var causes []cause
	for _, group := range layout.Groups(b.subject) {
		if pod := group.First; pod != b.result && pod.Verdict == simulate.Unschedulable && len(causes) < most {
			other := b.about(pod).nodeCauses()
			if slices.SortStableFunc(other, byRank); len(other) > 0 && other[0].Severity == Cause {
				causes = append(causes, found(other[0].Code, rankBystander, "%s: %s", pod.Name, other[0].Summary).at(other[0].Field))
			}
		}
	}
	return causes
}

func byRank(a, b cause) int { return cmp.Compare(a.rank, b.rank) }

// nodeCauses explains why no node fits.
func (b *blockage) nodeCauses() []cause {
	if len(b.focus) == 0 {
		return nil
	}
	if contradictions := b.contradictions(); len(contradictions) > 0 {
		return contradictions
	}
	var causes, nearest []cause
	for i, c := range b.focus {
		own := slices.Concat(b.labelCauses(c), b.taintCauses(c), b.volumeCauses(c), b.resourceCauses(c), b.spreadCauses(c), b.affinityCauses(c), b.otherCauses(c))
		if i == 0 {
			nearest = own
		}
		// Nodes that fail for the same kind of reason add nothing that the matrix does not show.
		earlier := causes
		causes = append(causes, slices.DeleteFunc(slices.Clone(own), func(c cause) bool {
			return slices.ContainsFunc(earlier, func(e cause) bool { return e.Code == c.Code })
		})...)
	}
	return slices.Concat(b.overview(nearest), causes, b.ruleConflict())
}

// overview names the nearest nodes and all that blocks them, unless one cause says it all.
func (b *blockage) overview(nearest []cause) []cause {
	var briefs []string
	for _, c := range nearest {
		if c.brief != "" && !slices.Contains(briefs, c.brief) {
			briefs = append(briefs, c.brief)
		}
	}
	first := b.focus[0]
	nodes := names(b.focus, func(c *class) bool {
		return slices.EqualFunc(c.blockers, first.blockers, func(x, y blocker) bool { return x.Reason == y.Reason })
	})
	there, tie := prose.Few(nodes), b.tie()
	things := "two things keep"
	if len(briefs) > 2 {
		things = fmt.Sprintf("%d things keep", len(briefs))
	}
	switch {
	case len(briefs) == 0 || len(briefs) == 1 && tie == "":
		return nil
	case len(briefs) == 1:
		return []cause{found(NearestNodes, rankOverview, "%s to %s, where it is stopped by %s.", tie, there, briefs[0])}
	case tie != "":
		return []cause{found(NearestNodes, rankOverview, "%s to %s, and %s it off: %s.", tie, there, things, prose.List(briefs))}
	}
	return []cause{found(NearestNodes, rankOverview, "%s it off %s, the nearest %s: %s.", sentence(things), there, prose.Pick(len(nodes), "node", "nodes"), prose.List(briefs))}
}

// tie begins a sentence about the volume that leaves the pod only the nodes in focus, if one does.
func (b *blockage) tie() string {
	if b.focus[0].unreachable() > 0 || len(names(b.classes, func(c *class) bool { return c.unreachable() == 0 })) != len(names(b.focus, everyClass)) {
		return ""
	}
	for _, c := range b.classes {
		for _, problem := range c.claims() {
			switch problem.Fault {
			case predicates.ClaimElsewhere, predicates.ClaimOtherNode:
				return "Its volume ties it"
			case predicates.ClaimTopology:
				return "The allowedTopologies of class " + problem.Class + " tie it"
			}
		}
	}
	return ""
}

// ruleConflict finds the smallest set of rules that each leave nodes, and leave none together.
func (b *blockage) ruleConflict() []cause {
	const mostColumns = 12
	table := layout.Fold(b.matrix)
	// That the control plane is tainted is no news.
	controlPlane := names(b.classes, func(c *class) bool { return c.reserved() == 2 && len(c.taints()) == 1 && !slices.Contains(b.focus, c) })
	for i := range table.Rows {
		table.Rows[i].Nodes = slices.DeleteFunc(table.Rows[i].Nodes, func(node string) bool { return slices.Contains(controlPlane, node) })
	}
	table.Rows = slices.DeleteFunc(table.Rows, func(row layout.TableRow) bool { return len(row.Nodes) == 0 })
	var smallest []int
	for set := 1; set < 1<<min(mostColumns, len(table.Columns)); set++ {
		var columns []int
		for i := range table.Columns {
			if set&(1<<i) != 0 {
				columns = append(columns, i)
			}
		}
		passes := func(row layout.TableRow) bool {
			return !slices.ContainsFunc(columns, func(i int) bool { return row.Cells[i] != layout.Pass })
		}
		if (smallest == nil || len(columns) < len(smallest)) && !slices.ContainsFunc(table.Rows, passes) {
			smallest = columns
		}
	}
	if len(smallest) < 2 || b.tie() != "" {
		return nil
	}
	var parts []string
	for _, column := range smallest {
		var left []string
		for _, row := range table.Rows {
			if row.Cells[column] == layout.Pass {
				left = append(left, row.Nodes...)
			}
		}
		slices.Sort(left)
		parts = append(parts, fmt.Sprintf("%s (passed by %s)", table.Columns[column], prose.Few(left)))
	}
	return []cause{found(RulesConflict, rankNote, "These rules each leave nodes, but none together: %s.", prose.List(parts))}
}

// queueCauses explains what happens to a pod before and after the filters.
func (b *blockage) queueCauses() []cause {
	causes := slices.Concat(b.preemptionNote(), b.messageComparison())
	if b.result == nil {
		return causes
	}
	if gates := b.pod.Spec.SchedulingGates; len(gates) > 0 {
		var gateNames []string
		for _, gate := range gates {
			gateNames = append(gateNames, gate.Name)
		}
		causes = append(causes, found(SchedulingGated, rankQueue, "The scheduler will not look at it until the scheduling %s %s %s removed.",
			prose.Pick(len(gates), "gate", "gates"), prose.List(gateNames), prose.Pick(len(gates), "is", "are")).at(b.field("schedulingGates")))
	}
	switch {
	case b.result.Verdict == simulate.NoScheduler:
		causes = append(causes, found(UnknownScheduler, rankQueue, "The default scheduler ignores it: %s. If that scheduler does run, pass its configuration.", b.result.Detail).at(b.field("schedulerName")))
	case b.result.Verdict == simulate.Error:
		causes = append(causes, found(SchedulerError, rankQueue, "A scheduler plugin fails on it: %s.", strings.TrimSuffix(b.result.Message, ".")))
	case b.result.Verdict == simulate.Unschedulable && len(b.result.Matrix) == 0:
		causes = append(causes, found(NoNodes, rankQueue, "There is no Node object: no worker has joined the cluster, or the snapshot leaves them out."))
	case b.couldHavePreempted():
		causes = append(causes, found(Preemption, rankNote, "Pods of lower priority are in the way, but its preemptionPolicy is Never, so it evicts none.").at(b.field("priorityClassName")))
	case b.awaitsVictims():
		causes = append(causes, found(AwaitingVictims, rankQueue, "It has preempted pods on %s and is waiting for them to terminate.", b.pod.Status.NominatedNodeName))
	}
	return causes
}

func (b *blockage) couldHavePreempted() bool {
	return strings.HasSuffix(b.result.Message, "preemptionPolicy=Never.") && slices.ContainsFunc(b.focus, func(c *class) bool {
		return c.blockers[0].Preemptible && slices.ContainsFunc(b.podsOn()[c.node.Name], func(other *v1.Pod) bool {
			live, _ := b.objects.Twin(other).(*v1.Pod)
			return live != nil && corehelpers.PodPriority(live) < corehelpers.PodPriority(b.pod)
		})
	})
}

func (b *blockage) awaitsVictims() bool {
	return b.result != nil && strings.HasSuffix(b.result.Message, "a terminating pod on the nominated node.")
}

func (b *blockage) preemptionNote() []cause {
	var victims, nodes []string
	for _, result := range b.subject.Pods {
		if victims = append(victims, result.Victims...); len(result.Victims) > 0 && !slices.Contains(nodes, result.Node) {
			nodes = append(nodes, result.Node)
		}
	}
	if victims = slices.Compact(slices.Sorted(slices.Values(victims))); len(victims) == 0 {
		return nil
	}
	text := fmt.Sprintf("It runs only by evicting %s from %s", prose.Few(victims), prose.Few(nodes))
	if budget := b.brokenBudget(victims); budget != "" {
		text += ", although PodDisruptionBudget " + budget + " allows no disruption: preemption only prefers to respect budgets"
	}
	return []cause{found(Preemption, rankTrap, "%s.", text).at(b.field("priorityClassName"))}
}

// messageComparison holds the real scheduler's message, where a dump has it, against podfit's.
func (b *blockage) messageComparison() []cause {
	i := slices.IndexFunc(b.subject.Pods, func(r simulate.PodResult) bool {
		return r.Recorded != "" && r.Recorded != r.Message && r.Verdict != simulate.Bound
	})
	if i < 0 {
		return nil
	}
	result := b.subject.Pods[i]
	var recordedNodes int
	_, err := fmt.Sscanf(result.Recorded, "0/%d nodes are available", &recordedNodes)
	filters := func(message string) string {
		before, _, _ := strings.Cut(message, ". ")
		return strings.TrimSuffix(before, ".")
	}
	hint := "the message may be stale, or the snapshot may lack pods or volumes"
	switch {
	case result.Verdict == simulate.NoScheduler || err != nil && result.Message != "":
		hint = "a custom scheduler or plugin probably wrote it"
	case err == nil && recordedNodes != len(b.nodes):
		hint = fmt.Sprintf("it counts %s and the snapshot has %d, so it is stale or the snapshot is incomplete", prose.Count(recordedNodes, "node"), len(b.nodes))
	case filters(result.Recorded) == filters(result.Message):
		hint = "only the preemption part differs, which suggests another Kubernetes release than " + b.outcome.KubernetesVersion
	case result.Placed():
		hint = "the message may be stale, the snapshot may lack pods, or the scheduler may have rules of its own"
	}
	return []cause{found(MessageDiffers, rankNote, "The real scheduler said otherwise of %s (%s): %q", result.Name, hint, result.Recorded)}
}

func (b *blockage) otherCauses(c *class) []cause {
	var causes []cause
	for _, blocker := range c.blockers {
		switch {
		case len(blocker.Ports) > 0:
			causes = append(causes, b.portCause(blocker.Ports[0]))
		case len(blocker.Devices) > 0:
			causes = append(causes, b.deviceCause(c, blocker.Devices[0]))
		case len(blocker.Features) > 0:
			causes = append(causes, found(FeatureUndeclared, rankRule, "The pod uses %s, which the kubelet of %s does not declare.", prose.List(blocker.Features), c.node.Name).
				briefly("the undeclared feature %s", blocker.Features[0]))
		case len(blocker.Facts()) == 0:
			causes = append(causes, found(RejectedByPlugin, rankRule, "Plugin %s rejects %s: %s.", blocker.Predicate, c.node.Name, blocker.Reason).briefly("plugin %s", blocker.Predicate))
		}
	}
	return causes
}

func (b *blockage) portCause(first predicates.PortConflict) cause {
	var held []string
	for _, c := range b.focus {
		for _, blocker := range c.blockers {
			if len(blocker.Ports) > 0 {
				held = append(held, fmt.Sprintf("%d by %s on %s", blocker.Ports[0].Port, blocker.Ports[0].Holder, c.node.Name))
			}
		}
	}
	lead, field := "Its host ports are taken", "containers[].ports"
	if b.pod.Spec.HostNetwork {
		lead, field = "With hostNetwork every container port is a host port, and they are taken", "hostNetwork"
	}
	return found(HostPortTaken, rankRule, "%s: %s.", lead, prose.Few(held)).at(b.field(field)).briefly("the taken host port %d", first.Port)
}

func (b *blockage) deviceCause(c *class, first predicates.DeviceShortage) cause {
	text := sentence(first.String())
	if first.Fault == predicates.DeviceTooFew && len(first.Taints) == 0 {
		total := first
		total.InClass, total.Matching, total.Free = 0, 0, 0
		for _, other := range b.focus {
			for _, blocker := range other.blockers {
				if len(blocker.Devices) > 0 {
					total.InClass += blocker.Devices[0].InClass * len(other.rows)
					total.Matching += blocker.Devices[0].Matching * len(other.rows)
					total.Free += blocker.Devices[0].Free * len(other.rows)
				}
			}
		}
		if total.InClass == 0 {
			return found(DevicesUnavailable, rankRule, "No node that it can use publishes a device of class %s in a ResourceSlice.", first.Class).at(b.field("resourceClaims")).briefly("its device request")
		}
		text = fmt.Sprintf("Each pod needs %s of class %s on one node; of the %d on its nodes, %d match its selectors and %d of those are free",
			prose.Count(first.Wanted, "device"), first.Class, total.InClass, total.Matching, total.Free)
	} else if first.Fault == predicates.DeviceClassMissing {
		text += b.elsewhere("DeviceClass", first.Class)
	} else if first.Request != "" || first.Fault == predicates.DeviceElsewhere || first.Fault == predicates.DeviceNotServed {
		text = fmt.Sprintf("On %s, %s", c.node.Name, first)
	} else if first.Fault == predicates.DeviceTemplateMissing {
		text += b.elsewhere("ResourceClaimTemplate", first.Claim) + ", so no claim is made and the scheduler holds the pod back"
	}
	return found(DevicesUnavailable, rankRule, "%s.", text).at(b.field("resourceClaims")).briefly("its device request")
}
