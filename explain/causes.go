package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
