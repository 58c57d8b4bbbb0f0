package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/pkg/apis/core/v1/helper"

	"github.com/podfit/podfit/internal/grid"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file words a plan, for text, Markdown and HTML.

// planView is what a person reads of a plan.
type planView struct {
	Title, Verdict string
	OK             bool
	// Before comes ahead of the table, and After behind it.
	Before, After []string
	Heading       [2]string
	Rows          []planRow
	// More says what is left out.
	More     string
	Warnings []string

	inFull bool
}

// planRow is the steps that end alike.
type planRow struct {
	Targets []string
	OK      bool
	// Results has a line for each reason or, unless the plan is in full, for one.
	Results []string
	Label   string
}

// So many rows, hazards and kinds of new nodes fit a screen.
const shownSteps, shownHazards, shownAdditions = 12, 4, 5

func viewOf(p *Plan) *planView {
	v := &planView{OK: p.OK(), inFull: p.inFull}
	failing := len(xslices.Filter(p.Steps, func(s Step) bool { return !s.OK }))
	switch p.Kind {
	case Outages:
		v.Title, v.Heading = "Losing any one node or zone", [2]string{"Lost", "Would stay down"}
		v.Verdict = fmt.Sprintf("%d of %s would leave a pod down.", failing, prose.Count(len(p.Steps), "outage"))
		if failing == 0 {
			v.Verdict = fmt.Sprintf("Every pod would run again after each of %s.", prose.Count(len(p.Steps), "outage"))
		}
		v.addRows(p.Steps, "nothing")
		v.After = slices.Concat(survivalOf(p), downOf(p))
	case Upgrade:
		v.Title, v.Heading = "Replacing the nodes in the order of their names, with a surge of "+fmt.Sprint(p.Surge), [2]string{"Drained", "Stuck"}
		v.Verdict = fmt.Sprintf("%d of %s would leave a pod without a node, or never end.", failing, prose.Count(len(p.Steps), "drain"))
		if failing == 0 {
			v.Verdict = fmt.Sprintf("%d of %s can be replaced.", len(p.Steps), prose.Count(len(p.Steps), "node"))
		}
		if v.Before = p.Hazards; len(v.Before) > shownHazards && !p.inFull {
			v.Before = append(slices.Clip(v.Before[:shownHazards-1]), fmt.Sprintf("And %d more like those.", len(v.Before)-shownHazards+1))
		}
		v.addRows(p.Steps, "nothing")
		v.After = slices.Concat(surgeOf(p), downOf(p))
	default:
		v.Title, v.Heading = "The nodes that can go", [2]string{"Stays", "Reason"}
		v.wordShrink(p)
	}
	if p.Selector != "" {
		v.Title += ", among the nodes with " + p.Selector
	}
	if p.CutShort {
		v.Verdict = "The time ran out. So far: " + v.Verdict
	} else if !p.TiesTried {
		v.After = append(v.After, "The real scheduler breaks ties at random, and only one of its choices was tried.")
	}
	v.shorten(p)
	// A plan shows no message, so a report with no subject has the same warnings.
	report := &Report{KubernetesVersion: p.KubernetesVersion, Scope: &p.Scope, Warnings: p.Warnings, Question: simulate.QuestionInspect}
	v.Title, v.Warnings = scopeLine(report, v.Title), caveatsOf(report).Lines
	return v
}

func (v *planView) wordShrink(p *Plan) {
	v.Verdict = "No node can go."
	if len(p.Steps) > 0 {
		var amounts []string
		for _, name := range slices.Sorted(maps.Keys(p.Freed)) {
			if q := p.Freed[name]; !q.IsZero() && (name == v1.ResourceCPU || name == v1.ResourceMemory || helper.IsExtendedResourceName(name)) {
				amounts = append(amounts, prose.Amount(q)+" "+string(name))
			}
		}
		v.Verdict = fmt.Sprintf("%d of %s can go, with %s.", len(p.Steps), prose.Count(len(p.Steps)+len(p.Stays), "node"), prose.List(amounts))
		order := xslices.Map(p.Steps, Step.name)
		if most := 2 * shownSteps; len(order) > most && !p.inFull {
			order = append(order[:most], fmt.Sprintf("%d more", len(order)-most))
		}
		v.Before = []string{"Drain and delete them one at a time, in this order: " + prose.List(order) + "."}
	}
	v.addRows(p.Stays, "")
	if v.After = downOf(p); !p.Least && !p.CutShort {
		v.After = append(v.After, "Another choice or order of nodes might let more go.")
	}
}

func (s Step) name() string {
	if s.Zone {
		return "zone " + s.Target
	}
	return s.Target
}

// addRows joins the steps that end alike. Those that are OK come last, in one row.
func (v *planView) addRows(steps []Step, ifOK string) {
	for _, ok := range []bool{false, true} {
		for _, step := range xslices.Filter(steps, func(s Step) bool { return s.OK == ok }) {
			results := []string{ifOK}
			if !ok {
				results = v.resultsOf(step)
			}
			i := slices.IndexFunc(v.Rows, func(row planRow) bool { return slices.Equal(row.Results, results) })
			if i < 0 {
				i, v.Rows = len(v.Rows), append(v.Rows, planRow{OK: ok, Results: results})
			}
			v.Rows[i].Targets = append(v.Rows[i].Targets, step.name())
		}
	}
}

func surgeOf(p *Plan) []string {
	switch {
	case p.Remedy == nil:
		return nil
	case p.Remedy.Surge == 0:
		return []string{"A larger surge does not give all of those pods a node either."}
	case len(p.Hazards) > 0:
		return []string{fmt.Sprintf("Fix (simulated): with a surge of %d, no step lacks room. What is named at the top still blocks.", p.Remedy.Surge)}
	}
	return []string{fmt.Sprintf("Fix (simulated): with a surge of %d, no step lacks room.", p.Remedy.Surge)}
}

// resultsOf names the workloads that a step leaves short, by reason.
func (v *planView) resultsOf(step Step) (lines []string) {
	if step.Reason != "" {
		return []string{step.Reason}
	}
	subjects := step.Subjects
	name := func(s StepSubject) string { return s.Namespace + "/" + s.Name }
	for len(subjects) > 0 {
		why := subjects[0].Why
		line := prose.List(xslices.Map(xslices.Filter(subjects, func(s StepSubject) bool { return s.Why == why }), name)) + ": " + why
		if !v.inFull && len(subjects) > 1 {
			line, subjects = fmt.Sprintf("%s: %s (+%d more)", name(subjects[0]), why, len(subjects)-1), nil
		}
		if step.DependsOnTies {
			line += " (depends on ties)"
		}
		lines, subjects = append(lines, line), xslices.Filter(subjects, func(s StepSubject) bool { return s.Why != why })
	}
	return lines
}

// shorten keeps the rows that fit a screen, the last among them, and labels them.
func (v *planView) shorten(p *Plan) {
	if len(v.Rows) == 1 && v.Rows[0].OK {
		v.Rows = nil
	}
	if len(v.Rows) > shownSteps && !v.inFull {
		hidden := 0
		for _, row := range v.Rows[shownSteps-1 : len(v.Rows)-1] {
			hidden += len(row.Targets)
		}
		v.Rows, v.More = slices.Delete(v.Rows, shownSteps-1, len(v.Rows)-1), fmt.Sprintf("The table leaves out %d more. --all prints them, and every workload.", hidden)
	} else if !v.inFull && slices.ContainsFunc(slices.Concat(p.Steps, p.Stays), func(s Step) bool { return len(s.Subjects) > 1 }) {
		v.More = "--all prints every workload."
	}
	for i, row := range v.Rows {
		if v.Rows[i].Label = grid.Nodes(row.Targets, len(row.Targets)); v.inFull {
			v.Rows[i].Label = strings.Join(row.Targets, ", ")
		} else if row.OK && len(row.Targets) > 3 {
			v.Rows[i].Label = fmt.Sprintf("the other %d", len(row.Targets))
		}
	}
}

func downOf(p *Plan) []string {
	down := sets.New[string]()
	for _, step := range p.Steps {
		if step.OK || p.Kind == Outages {
			down.Insert(step.Down...)
		}
	}
	names := xslices.Map(sets.List(down), func(ref string) string { return ref[strings.Index(ref, " ")+1:] })
	if len(names) == 0 {
		return nil
	} else if p.inFull {
		return []string{"Down until a replacement starts: " + prose.List(names) + "."}
	}
	return []string{"Down until a replacement starts: " + prose.Few(names) + "."}
}

func survivalOf(p *Plan) (sentences []string) {
	r := p.Remedy
	if r == nil {
		return nil
	}
	var additions, actions []string
	for i, nodes := range r.Add {
		text := fmt.Sprintf("%d like %s", nodes.Count, nodes.Like)
		if i == 0 {
			text = prose.Count(nodes.Count, "node") + " like " + nodes.Like
		}
		if !slices.ContainsFunc(p.Nodes, func(n PlanNode) bool { return n.Name == nodes.Like && n.Zone == nodes.Zone }) {
			text += " but in zone " + nodes.Zone
		}
		additions = append(additions, text)
	}
	if len(additions) > shownAdditions && !p.inFull {
		total := 0
		for _, nodes := range r.Add {
			total += nodes.Count
		}
		actions = append(actions, fmt.Sprintf("add %d nodes of %d kinds, which --all lists", total, len(additions)))
	} else if len(additions) > 0 {
		actions = append(actions, "add "+prose.List(additions))
	}
	if r.OutOfService {
		actions = append(actions, "once a lost node is surely off, taint it "+v1.TaintNodeOutOfService+":NoExecute so that its pods are replaced")
	}
	if len(actions) == 0 {
		return []string{"More nodes like the present ones would not help."}
	}
	fix := "Fix (simulated): " + strings.Join(actions, ". Also, ") + "."
	if !r.Minimal && len(r.Add) > 0 {
		fix += " Fewer nodes may do."
	}
	if len(r.Unmended) == 0 {
		return []string{fix + " Every pod would then run again after each outage."}
	}
	example := r.Unmended[0].Subjects[0]
	return []string{fix, fmt.Sprintf("Even so, losing %s leaves a pod down. For example, %s/%s: %s.",
		prose.AnyOf(xslices.Map(r.Unmended, Step.name)), example.Namespace, example.Name, example.Why)}
}
