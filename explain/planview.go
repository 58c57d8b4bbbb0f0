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
	// Before comes ahead of the table, and After behind the reasons.
	Before, After []string
	Heading       [2]string
	Rows          []planRow
	// Reasons are those that the rows refer to by number, from 1.
	Reasons []string
	// More says what is left out.
	More     string
	Warnings []string

	// unshown counts the reasons that got no number.
	unshown sets.Set[string]
	inFull  bool
}

// planRow is the steps that end alike.
type planRow struct {
	Targets []string
	OK      bool
	Result  string
	Label   string
}

// So many rows, reasons and hazards fit a screen.
const shownSteps, shownReasons, shownHazards = 12, 5, 4

func viewOf(p *Plan) *planView {
	v := &planView{OK: p.OK(), unshown: sets.New[string](), inFull: p.inFull}
	failing := len(xslices.Filter(p.Steps, func(s Step) bool { return !s.OK }))
	switch p.Kind {
	case Outages:
		v.Title, v.Heading = "Losing any one node or zone", [2]string{"Lost", "Would stay down"}
		v.Verdict = fmt.Sprintf("%d of %s would leave a pod down.", failing, prose.Count(len(p.Steps), "outage"))
		if failing == 0 {
			v.Verdict = fmt.Sprintf("Every pod would run again after each of %s.", prose.Count(len(p.Steps), "outage"))
		}
		v.addRows(p.Steps, "nothing")
		v.After = slices.Concat(newNodesOf(p), downOf(p))
	case Upgrade:
		v.Title, v.Heading = "Replacing the nodes in turn, with a surge of "+fmt.Sprint(p.Surge), [2]string{"Node", "Blocked by"}
		v.Verdict = fmt.Sprintf("%d of %s cannot be replaced.", failing, prose.Count(len(p.Steps), "node"))
		if failing == 0 {
			v.Verdict = fmt.Sprintf("%s can be replaced.", prose.Count(len(p.Steps), "node"))
		}
		if v.Before = p.Hazards; len(v.Before) > shownHazards && !p.inFull {
			v.Before = append(slices.Clip(v.Before[:shownHazards-1]), fmt.Sprintf("And %d more like those.", len(v.Before)-shownHazards+1))
		}
		v.addRows(p.Steps, "nothing")
		v.After = slices.Concat(surgeOf(p), downOf(p))
	default:
		v.Title, v.Heading = "The nodes that can go", [2]string{"Stays", "Because"}
		v.wordShrink(p)
	}
	if p.CutShort {
		v.Verdict = "The time ran out. So far: " + v.Verdict
	} else if !p.TiesTried {
		v.After = append(v.After, "The real scheduler breaks ties at random, and only one of its choices was tried.")
	}
	v.shorten()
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
			result := ifOK
			if !ok {
				result = v.resultOf(step)
			}
			i := slices.IndexFunc(v.Rows, func(row planRow) bool { return row.Result == result })
			if i < 0 {
				i, v.Rows = len(v.Rows), append(v.Rows, planRow{OK: ok, Result: result})
			}
			v.Rows[i].Targets = append(v.Rows[i].Targets, step.name())
		}
	}
}

// resultOf names the workloads that a step leaves short, each with the number of its reason.
func (v *planView) resultOf(step Step) string {
	if step.Reason != "" {
		return step.Reason
	}
	subjects := step.Subjects
	if !v.inFull {
		subjects = subjects[:min(2, len(subjects))]
	}
	var names []string
	for _, s := range subjects {
		name := s.Namespace + "/" + s.Name
		if !slices.Contains(v.Reasons, s.Why) && (len(v.Reasons) < shownReasons || v.inFull) {
			v.Reasons = append(v.Reasons, s.Why)
		}
		if i := slices.Index(v.Reasons, s.Why); i >= 0 {
			name += fmt.Sprintf(" (%d)", i+1)
		} else {
			v.unshown.Insert(s.Why)
		}
		names = append(names, name)
	}
	if more := len(step.Subjects) - len(subjects); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	if step.DependsOnTies {
		return prose.List(names) + ", under some of the scheduler's choices"
	}
	return prose.List(names)
}

// shorten keeps the rows that fit a screen, the last among them, and labels them.
func (v *planView) shorten() {
	var left []string
	if len(v.Rows) > shownSteps && !v.inFull {
		hidden := 0
		for _, row := range v.Rows[shownSteps-1 : len(v.Rows)-1] {
			hidden += len(row.Targets)
		}
		v.Rows, left = slices.Delete(v.Rows, shownSteps-1, len(v.Rows)-1), append(left, fmt.Sprintf("%d more that fail", hidden))
	}
	if len(v.unshown) > 0 {
		left = append(left, "the other reasons")
	}
	for i, row := range v.Rows {
		if v.Rows[i].Label = grid.Nodes(row.Targets, len(row.Targets)); v.inFull {
			v.Rows[i].Label = strings.Join(row.Targets, ", ")
		}
	}
	if len(left) > 0 {
		v.More = "--all also prints " + prose.List(left) + "."
	}
}

func downOf(p *Plan) []string {
	down := sets.New[string]()
	for _, step := range p.Steps {
		if step.OK || p.Kind == Outages {
			down.Insert(step.Down...)
		}
	}
	if len(down) == 0 {
		return nil
	}
	names := prose.Few(sets.List(down))
	if p.inFull {
		names = prose.List(sets.List(down))
	}
	return []string{"With no ready pod until the replacement starts: " + names + "."}
}

func surgeOf(p *Plan) []string {
	switch {
	case p.Remedy == nil:
		return nil
	case p.Remedy.Surge == 0:
		return []string{"A larger surge does not give those pods a node either."}
	case len(p.Hazards) > 0:
		return []string{fmt.Sprintf("Fix (simulated): with a surge of %d, no step lacks room. What is named at the top still blocks.", p.Remedy.Surge)}
	}
	return []string{fmt.Sprintf("Fix (simulated): with a surge of %d, no step lacks room.", p.Remedy.Surge)}
}

func newNodesOf(p *Plan) (sentences []string) {
	if p.Remedy == nil {
		return nil
	}
	var additions []string
	for _, node := range p.Nodes {
		count := len(xslices.Filter(p.Remedy.Add, func(like string) bool { return like == node.Name }))
		if count == 0 {
			continue
		}
		text := prose.Count(count, "node") + " like " + node.Name
		if node.Pool != "" {
			text = prose.Count(count, "node") + " to pool " + node.Pool
		}
		if node.Zone != "" {
			text += " in zone " + node.Zone
		}
		additions = append(additions, text)
	}
	unmended := p.Remedy.Unmended
	if len(additions) == 0 {
		return []string{"More nodes like the present ones would not help."}
	}
	sentence := "Fix (simulated): add " + prose.List(additions) + "."
	if !p.Remedy.Minimal {
		sentence += " Fewer may do."
	}
	if len(unmended) == 0 {
		return []string{sentence + " Every pod would then run again after each outage."}
	}
	return []string{sentence + " Losing " + prose.AnyOf(unmended) + " would still leave a pod down, which more nodes like the present ones do not help."}
}
