package diagnose

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/grid"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// This file chooses, of all that the rules say about nodes, what a person should read.

// Findings returns the diagnoses that have a code, ranked and each once. Those of Rule.Simulated are there once they have run.
func (s *PodContext) Findings() []Diagnosis {
	findings := slices.Clone(s.diagnoses())
	if len(ContradictionsOf(s)) == 0 {
		findings = append(findings, nodeFindings(s)...)
	}
	return distinct(append(findings, s.simulated...))
}

// ContradictionsOf returns the faults that hold whatever nodes there are. If there are any, the nodes are not discussed.
func ContradictionsOf(s *PodContext) []Diagnosis {
	return xslices.Filter(s.diagnoses(), func(d Diagnosis) bool { return d.Rank == RankContradiction })
}

// inReportOrder returns a node set's diagnoses in the order in which the report gives them.
func inReportOrder(s *PodContext, c *NodeSet) []Diagnosis {
	all := s.diagnosesOn(c)
	first := xslices.Filter(all, func(d Diagnosis) bool { return !d.reportLast })
	return append(first, xslices.Filter(all, func(d Diagnosis) bool { return d.reportLast })...)
}

// nodeFindings explains why no node fits.
func nodeFindings(s *PodContext) []Diagnosis {
	if len(s.Candidates) == 0 || s.ofNodes != nil {
		return s.ofNodes
	}
	var findings []Diagnosis
	for _, c := range s.Candidates {
		// Nodes that fail for the same kind of reason add nothing that the matrix does not show.
		for _, d := range xslices.Filter(inReportOrder(s, c), func(d Diagnosis) bool {
			return !slices.ContainsFunc(findings, func(earlier Diagnosis) bool { return earlier.Code == d.Code })
		}) {
			d.Nodes = xslices.Filter(s.Candidates, c.failsLike)
			findings = append(findings, d)
		}
	}
	type conflictIn matrixID
	conflict := Cached(s.ClusterContext, conflictIn{&s.matrix[0], len(s.matrix)}, func() []Diagnosis { return rulesConflict(s) })
	s.ofNodes = slices.Concat(nearestNodes(s), findings, conflict)
	return s.ofNodes
}

// nearestFirst lists the candidate nodes, beginning with the one that the first finding names.
func nearestFirst(s *PodContext) []string {
	first := s.Candidates[0]
	nodes := NodeNames(xslices.Filter(s.Candidates, first.failsLike))
	if i := slices.IndexFunc(first.Rejections, func(b Rejection) bool { return b.Shortage != nil }); i >= 0 {
		named := SummarizeShortage(s, first, i).MostFree
		nodes = append([]string{named}, xslices.Filter(nodes, func(node string) bool { return node != named })...)
	}
	return append(nodes, NodeNames(xslices.Filter(s.Candidates, func(c *NodeSet) bool { return !first.failsLike(c) }))...)
}

// nearestNodes names the candidate nodes and all that keeps the pod off them, unless one finding says it all.
func nearestNodes(s *PodContext) []Diagnosis {
	var briefs []string
	for _, d := range inReportOrder(s, s.Candidates[0]) {
		if d.brief != "" && !slices.Contains(briefs, d.brief) {
			briefs = append(briefs, d.brief)
		}
	}
	nodes := NodeNames(xslices.Filter(s.Candidates, s.Candidates[0].failsLike))
	lead, them := volumeTie(s), prose.Pick(len(nodes), "that node", "each of them")
	if len(briefs) == 0 || len(briefs) == 1 && lead == "" {
		return nil
	} else if lead == "" && len(s.matrix) == 1 && s.Traits().PerNode {
		lead = "Its pod must run on " + nodes[0]
	} else if lead == "" {
		lead = fmt.Sprintf("No node fits. %s %s closest", prose.Few(nodes), prose.Pick(len(nodes), "comes", "come"))
	} else {
		lead += " " + prose.Few(nodes)
	}
	text := lead
	if len(briefs) > 1 {
		text = prose.Enumerate(fmt.Sprintf("%s, and %s things keep the pod off %s", lead, prose.Number(len(briefs)), them), briefs)
	}
	d := Found("NearestNodes", RankOverview, "%s.", text)
	d.Symptom, d.Nodes = true, xslices.Filter(s.Candidates, s.Candidates[0].failsLike)
	d.Evidence = xslices.Map(s.Candidates[0].Rejections, func(r Rejection) predicates.Evidence { return r.Evidence })
	return d.AsList()
}

// volumeTie begins a sentence about the volume that leaves the pod only the candidate nodes. It returns "" if none does.
func volumeTie(s *PodContext) string {
	reachable := xslices.Filter(s.NodeSets, func(c *NodeSet) bool { return c.unreachableClaims() == 0 })
	if s.Candidates[0].unreachableClaims() > 0 || len(reachable) != len(s.Candidates) {
		return ""
	}
	for _, c := range s.NodeSets {
		for _, problem := range c.ClaimProblems() {
			switch problem.Fault {
			case predicates.ClaimElsewhere, predicates.ClaimOtherNode:
				return "Its volume can be used only on"
			case predicates.ClaimTopology:
				return "The allowedTopologies of StorageClass " + problem.Class + " allow its volume only on"
			}
		}
	}
	return ""
}

// rulesConflict finds the smallest set of rules that each leave nodes, and leave none together.
func rulesConflict(s *PodContext) []Diagnosis {
	// The control plane's taint is expected, so its nodes are left out.
	controlPlane := sets.New(NodeNames(xslices.Filter(s.NodeSets, func(c *NodeSet) bool {
		return s.keptForControlPlane(c) > 0 && !slices.Contains(s.Candidates, c)
	}))...)
	table := layout.Fold(s.matrix)
	for i := range table.Rows {
		table.Rows[i].Nodes = slices.DeleteFunc(table.Rows[i].Nodes, controlPlane.Has)
	}
	table.Rows = xslices.Filter(table.Rows, func(row grid.TableRow) bool { return len(row.Nodes) > 0 })
	columns := fewestColumnsThatLeaveNoNode(table)
	if len(columns) < 2 || volumeTie(s) != "" {
		return nil
	}
	rules, all := xslices.Map(columns, func(i int) string { return table.Columns[i] }), "both"
	if len(rules) > 2 {
		all = "all " + prose.Number(len(rules))
	}
	return Found("RulesConflict", RankNote, "Each of the rules on %s leaves some nodes, but no node passes %s. %s comes closest.",
		prose.List(rules), all, nearestFirst(s)[0]).AsList()
}

func fewestColumnsThatLeaveNoNode(table grid.Table) (fewest []int) {
	const mostColumns = 12
	for set := 1; set < 1<<min(mostColumns, len(table.Columns)); set++ {
		var columns []int
		for i := range table.Columns {
			if set&(1<<i) != 0 {
				columns = append(columns, i)
			}
		}
		passes := func(row grid.TableRow) bool {
			return !slices.ContainsFunc(columns, func(i int) bool { return row.Cells[i] != grid.Pass })
		}
		if (fewest == nil || len(columns) < len(fewest)) && !slices.ContainsFunc(table.Rows, passes) {
			fewest = columns
		}
	}
	return fewest
}
