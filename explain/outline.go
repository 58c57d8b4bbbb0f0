package explain

import (
	"fmt"
	"slices"

	"github.com/podfit/podfit/internal/grid"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// This file words the parts of a report that text, Markdown and HTML share.

// overview is the title of a whole report.
func overview(r *Report) string {
	failing := 0
	for i := range r.Subjects {
		if !r.Subjects[i].OK {
			failing++
		}
	}
	switch total := len(r.Subjects); {
	case total == 0:
		return nothingToReport(r)
	case failing == 0 && r.warns(simulate.WarningUnknownChange):
		return fmt.Sprintf("%s checked, with a warning", prose.Count(total, "workload"))
	case failing == 0:
		return fmt.Sprintf("%s checked, no problem", prose.Count(total, "workload"))
	default:
		return fmt.Sprintf("%d of %s %s a problem", failing, prose.Count(total, "workload"), prose.Pick(failing, "has", "have"))
	}
}

// aboutRoom are the causes that tempt a reader to add nodes.
var aboutRoom = []Code{
	LargerThanAnyNode, NodesFull, FragmentedRoom, MoreReplicasThanDomains, SpreadHeldDown, AttachLimitReached, HostPortTaken,
}

// worthReading leaves out the notes that would not change the reader's next step.
func worthReading(s *Subject) []Finding {
	tempted := slices.ContainsFunc(s.Findings, func(f Finding) bool { return slices.Contains(aboutRoom, f.Code) })
	addsNodes := slices.ContainsFunc(s.Fixes, func(f Fix) bool { return f.Kind == AddCapacity })
	corrected := len(s.Fixes) > 0 && s.Fixes[0].Verified && !s.Fixes[0].TradeOff && s.Fixes[0].Kind != AddCapacity
	slipped := slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.Code == UnitSlip && f.Severity == Cause })
	elsewhere := len(s.Fixes) > 0 && s.Fixes[0].For != "" || slices.ContainsFunc(s.Findings, func(f Finding) bool {
		return f.Code == SupplierStuck || f.Code == Generated || f.Code == LabelNearMiss
	})
	// The nodes that there are matter little to a pod that is meant for a new one.
	autoscaled := len(s.Findings) > 0 && slices.Contains([]Code{AwaitingNodes, PoolRefuses, PoolLimitReached}, s.Findings[0].Code)
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f Finding) bool {
		switch f.Code {
		case UntoleratedTaint, LabelOnNoNode:
			return autoscaled
		case ScaleUpHelps:
			return addsNodes || corrected
		case ScaleUpCannotHelp:
			return !tempted || corrected || slipped || elsewhere || len(s.Fixes) > 0 && s.Fixes[0].Kind == Manual && !s.Fixes[0].TradeOff
		case LargerThanAnyNode, NearestNodes:
			return slipped || autoscaled
		case RulesConflict:
			return slices.ContainsFunc(s.Fixes, func(f Fix) bool { return f.Verified })
		}
		return false
	})
}

// findingsOf returns those to print, and the number of further ones that are worth reading.
func (r *Report) findingsOf(s *Subject) (shown []Finding, more int) {
	if r.inFull {
		return s.Findings, 0
	}
	shown = worthReading(s)
	return shown[:min(shownFindings, len(shown))], max(0, len(shown)-shownFindings)
}

// changesOf returns those of a fix to print, and the number of further ones.
func (r *Report) changesOf(fix Fix, most int) (shown []Change, more int) {
	shown = slices.DeleteFunc(slices.Clone(fix.Changes), func(c Change) bool { return c.Command == "" && len(c.Edits) == 0 })
	if r.inFull || len(shown) <= most {
		return shown, 0
	}
	return shown[:most], len(shown) - most
}

// editsLead says where a change's edits are made.
func editsLead(c Change) string {
	switch {
	case c.Manager == nil:
		return fmt.Sprintf("in the manifest of %s %s:", c.Kind, c.Name)
	case c.Manager.Tool == "":
		return fmt.Sprintf("its controller should then write this into %s %s (do not edit that yourself):", c.Kind, c.Name)
	}
	return fmt.Sprintf("in the source of %s %s:", c.Kind, c.Name)
}

// ownRefusals leaves out the recorded ones, which a finding quotes.
func ownRefusals(s *Subject) []simulate.Refusal {
	return slices.DeleteFunc(slices.Clone(s.Refusals), func(r simulate.Refusal) bool { return r.Code == predicates.Recorded })
}

func refusalsLead(s *Subject) string {
	return prose.Pick(len(ownRefusals(s)), "The API server refuses:", "The API server refuses, with the first of these:")
}

// passage is what is said about pods that fare alike.
type passage struct {
	Sentence, Message string
	Matrix            []simulate.Row
	// Nearest are the nodes that the findings speak of.
	Nearest []string
	// Blocked is set if the matrix shows why the pods cannot run.
	Blocked bool
	// recorded stands in for the Matrix of a pod that could not be simulated.
	recorded []simulate.RecordedReason
}

// passages tells of at most mostStuck groups of pods that cannot run, and of all that can.
func passages(s *Subject, mostStuck int) []passage {
	var all []passage
	for i, group := range layout.Groups(&s.Subject) {
		if pod := group.First; pod.Verdict == simulate.Unknown && pod.Recorded != "" {
			all = append(all, passage{Message: pod.Recorded, Blocked: true, recorded: pod.RecordedReasons})
		} else if group.First.Fate != "" || group.First.Verdict == simulate.Unknown || needsNoPassage(s, group) {
			continue // a finding tells of them
		} else if group.First.Placed() || i < mostStuck {
			all = append(all, passageOf(s, group))
		} else if i == mostStuck {
			all = append(all, passage{Sentence: "Other pods fail in other ways; the JSON report lists them all."})
		}
	}
	if s.Hold == simulate.NoMatchingNode {
		all = append(all, passage{Matrix: s.SkippedNodes, Nearest: nearestOf(s, ""), Blocked: len(s.SkippedNodes) > 0})
	}
	if len(s.NewNodes) > 0 && s.OK {
		all = append(all, passage{Sentence: prose.Sentence(layout.NewNodes(s.NewNodes)) + "."})
	}
	if confirmation := layout.Confirmation(&s.Subject); confirmation != "" {
		all = append(all, passage{Sentence: confirmation})
	}
	return all
}

// needsNoPassage reports whether a group is all of a subject's waiting pods, and those have their nodes or their gates in the cluster.
func needsNoPassage(s *Subject, group layout.Group) bool {
	pod := group.First
	return len(s.Pods) == len(group.Pods) && s.Pending != nil && (pod.Verdict == simulate.Bound && !pod.Placed() || pod.Verdict == simulate.Gated && pod.Matrix == nil)
}

func nearestOf(s *Subject, pod string) []string {
	if i := slices.IndexFunc(s.Nearest, func(n Nearest) bool { return pod == "" || slices.Contains(n.Pods, pod) }); i >= 0 {
		return s.Nearest[i].Nodes
	}
	return nil
}

// Table folds the passage's matrix.
func (p passage) Table() grid.Table {
	if p.recorded != nil {
		return layout.FoldRecorded(p.recorded)
	}
	return layout.Fold(p.Matrix, p.Nearest...)
}

func passageOf(s *Subject, group layout.Group) passage {
	pod := group.First
	p := passage{Sentence: group.Sentence(), Matrix: group.Matrix, Nearest: nearestOf(s, pod.Name)}
	if pod.Verdict != simulate.Gated {
		p.Message = pod.Message
	}
	if pod.Placed() || pod.Verdict == simulate.Schedulable || len(p.Matrix) == 0 {
		return p
	}
	p.Blocked = !slices.ContainsFunc(p.Matrix, func(row simulate.Row) bool { return len(row.Rejections) == 0 })
	switch {
	case pod.Verdict == simulate.Unschedulable || pod.Verdict == simulate.Error:
	case p.Blocked && pod.Verdict == simulate.Gated && s.Queue == nil && s.Gang == nil && (pod.Pod == nil || len(pod.Pod.Spec.SchedulingGates) == 0):
		// The matrix shows the very thing that holds it.
	case p.Blocked && pod.Verdict == simulate.Bound:
		p.Sentence += " That node does not fit:"
	case p.Blocked:
		p.Sentence += " Even " + onceLifted(s, pod) + ", no node would fit:"
	case pod.Verdict != simulate.Bound && len(layout.Matrix(pod)) == len(pod.Matrix):
		p.Sentence += fmt.Sprintf(" %s, %s room: %s.", prose.Sentence(onceLifted(s, pod)),
			prose.Pick(len(pod.Feasible()), "one node has", fmt.Sprintf("%d nodes have", len(pod.Feasible()))), prose.Few(pod.Feasible()))
	}
	return p
}

// onceLifted is a clause about the end of what holds a pod before it is scheduled.
func onceLifted(s *Subject, pod *simulate.PodResult) string {
	switch {
	case s.Queue != nil:
		return "once the queue admits the workload"
	case len(s.Refusals) > 0 && len(s.Refusals[0].Evidence.Quotas) > 0:
		return "once the quota allows more"
	case pod.Verdict == simulate.NotCreated || pod.Verdict == simulate.Gated:
		return "once that is solved"
	}
	return "with the default scheduler"
}

// coveredBy returns an earlier subject whose fixes were verified for this one too, or nil.
// Equal fixes are not enough: two workloads may each need a new node.
func (r *Report) coveredBy(s *Subject, earlier []*Subject) *Subject {
	var fellows []SubjectRef
	for _, cause := range r.Causes {
		if cause.SharedFixes && slices.Contains(cause.Subjects, s.ref()) {
			fellows = cause.Subjects
		}
	}
	i := slices.IndexFunc(earlier, func(other *Subject) bool {
		return other.SharedFixes && s.SharedFixes || len(fellows) > 0 && other.ref() == fellows[0]
	})
	if i < 0 || !slices.EqualFunc(earlier[i].Fixes, s.Fixes, func(a, b Fix) bool { return a.Summary == b.Summary }) {
		return nil
	}
	return earlier[i]
}

func sharedFixNote(by *Subject) string {
	return fmt.Sprintf("The fix for %s %s above covers this too.", by.Kind, by.Name)
}

func trapsOf(s *Subject) []Finding {
	return slices.DeleteFunc(slices.Clone(s.Findings), func(f Finding) bool { return f.Severity != Trap && f.Code != ScalerMaximum })
}
