package rule

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/predicates"
)

// This file chooses, of all that the rules say about nodes, what a person should read.

// findings returns each once, ranked. They include those of further simulations once these have run.
func (s *PodContext) findings() []Diagnosis {
	findings := slices.Clone(s.diagnoses())
	if len(contradictionsOf(s)) == 0 {
		findings = append(findings, nodeFindings(s)...)
	}
	return distinct(append(findings, s.simulated...))
}

// contradictionsOf returns the faults that hold whatever nodes there are, and so make the nodes' own beside the point.
func contradictionsOf(s *PodContext) []Diagnosis {
	return where(s.diagnoses(), func(d Diagnosis) bool { return d.rank == rankContradiction })
}

// inReportOrder returns a class's diagnoses in the order of telling.
func inReportOrder(s *PodContext, c *NodeSet) []Diagnosis {
	all := s.diagnosesOn(c)
	return append(where(all, func(d Diagnosis) bool { return !d.reportLast }), where(all, func(d Diagnosis) bool { return d.reportLast })...)
}

// nodeFindings explains why no node fits.
func nodeFindings(s *PodContext) []Diagnosis {
	if len(s.candidates) == 0 || s.ofNodes != nil {
		return s.ofNodes
	}
	var findings []Diagnosis
	for _, c := range s.candidates {
		// Nodes that fail for the same kind of reason add nothing that the matrix does not show.
		findings = append(findings, where(inReportOrder(s, c), func(d Diagnosis) bool {
			return !slices.ContainsFunc(findings, func(earlier Diagnosis) bool { return earlier.Code == d.Code })
		})...)
	}
	type conflictIn matrixID
	conflict := cached(s.ClusterContext, conflictIn{&s.matrix[0], len(s.matrix)}, func() []Diagnosis { return rulesConflict(s) })
	s.ofNodes = slices.Concat(nearestNodes(s), findings, conflict)
	return s.ofNodes
}

// nearestFirst lists the nodes in focus, beginning with the one that the first finding names.
func nearestFirst(s *PodContext) []string {
	first := s.candidates[0]
	nodes := nodeNames(where(s.candidates, first.failsLike))
	if i := slices.IndexFunc(first.rejections, func(b rejection) bool { return b.Shortage != nil }); i >= 0 {
		named := summarizeShortage(s, first, i).roomiest
		nodes = append([]string{named}, where(nodes, func(node string) bool { return node != named })...)
	}
	return append(nodes, nodeNames(where(s.candidates, func(c *NodeSet) bool { return !first.failsLike(c) }))...)
}

// nearestNodes names them and all that blocks them, unless one cause says it all.
func nearestNodes(s *PodContext) []Diagnosis {
	var briefs []string
	for _, d := range inReportOrder(s, s.candidates[0]) {
		if d.brief != "" && !slices.Contains(briefs, d.brief) {
			briefs = append(briefs, d.brief)
		}
	}
	nodes := nodeNames(where(s.candidates, s.candidates[0].failsLike))
	there, tie := prose.Few(nodes), volumeTie(s)
	things := "two things keep"
	if len(briefs) > 2 {
		things = fmt.Sprintf("%d things keep", len(briefs))
	}
	var text string
	switch {
	case len(briefs) == 0 || len(briefs) == 1 && tie == "":
		return nil
	case len(briefs) == 1:
		text = fmt.Sprintf("%s to %s, where it is stopped by %s", tie, there, briefs[0])
	case tie != "":
		text = fmt.Sprintf("%s to %s, and %s it off: %s", tie, there, things, prose.List(briefs))
	default:
		text = fmt.Sprintf("%s it off %s, the nearest %s: %s",
			prose.Sentence(things), there, prose.Pick(len(nodes), "node", "nodes"), prose.List(briefs))
	}
	d := found("NearestNodes", rankOverview, "%s.", text)
	d.symptom = true
	return d.asList()
}

// volumeTie begins a sentence about the volume that leaves the pod only the nodes in focus, if one does.
func volumeTie(s *PodContext) string {
	reachable := where(s.nodeSets, func(c *NodeSet) bool { return c.unreachableClaims() == 0 })
	if s.candidates[0].unreachableClaims() > 0 || len(reachable) != len(s.candidates) {
		return ""
	}
	for _, c := range s.nodeSets {
		for _, problem := range c.claimProblems() {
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

// rulesConflict finds the smallest set of rules that each leave nodes, and leave none together.
func rulesConflict(s *PodContext) []Diagnosis {
	// That the control plane is tainted is no news.
	controlPlane := sets.New(nodeNames(where(s.nodeSets, func(c *NodeSet) bool {
		return c.reservedLevel() == 2 && len(c.taints()) == 1 && !slices.Contains(s.candidates, c)
	}))...)
	table := layout.Fold(s.matrix)
	for i := range table.Rows {
		table.Rows[i].Nodes = slices.DeleteFunc(table.Rows[i].Nodes, controlPlane.Has)
	}
	table.Rows = where(table.Rows, func(row layout.TableRow) bool { return len(row.Nodes) > 0 })
	columns := fewestColumnsThatLeaveNoNode(table)
	if len(columns) < 2 || volumeTie(s) != "" {
		return nil
	}
	var parts []string
	for _, column := range columns {
		var left []string
		for _, row := range table.Rows {
			if row.Cells[column] == layout.Pass {
				left = append(left, row.Nodes...)
			}
		}
		slices.Sort(left)
		parts = append(parts, fmt.Sprintf("%s (passed by %s)", table.Columns[column], prose.Few(left)))
	}
	return found("RulesConflict", rankNote, "These rules each leave nodes, but none together: %s.", prose.List(parts)).asList()
}

func fewestColumnsThatLeaveNoNode(table layout.Table) (fewest []int) {
	const mostColumns = 12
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
		if (fewest == nil || len(columns) < len(fewest)) && !slices.ContainsFunc(table.Rows, passes) {
			fewest = columns
		}
	}
	return fewest
}
