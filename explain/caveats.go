package explain

import (
	"slices"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// This file chooses the warnings that people read. JSON has them all.

// caveats are a report's warnings as people read them.
type caveats struct {
	Lines []string
	// Commands has the one that saves a snapshot without those gaps, if that would help.
	Commands []string
}

const saveLead = store.SaveLead

func caveatsOf(r *Report) caveats {
	var warnings []store.Warning
	open := r.whatIsOpen()
	for _, warning := range r.Warnings {
		if r.inFull && !coverage.MeansText(warning.Code) || open.dependsOn(warning) {
			warnings = append(warnings, store.Warning(warning))
		}
	}
	lines, commands := store.Digest(warnings)
	return caveats{lines, commands}
}

// openness is the ways in which an answer could turn out otherwise.
type openness struct {
	// passes is set if some pod is said to run, as it is or after a fix. allClear is set if no subject fails.
	passes, allClear bool
	// needsOthers is set if a pod fails by a rule that more pods could satisfy.
	needsOthers bool
	// inOtherWords is set if a message is printed that the cluster may word otherwise, and that it has not confirmed.
	inOtherWords bool
	// told is set if a finding of each subject says what a text hides.
	told bool
}

func (r *Report) whatIsOpen() openness {
	o := openness{passes: len(r.Subjects) == 0, allClear: r.OK(), told: len(r.Subjects) > 0}
	for i := range r.Subjects {
		s := &r.Subjects[i]
		has := func(codes ...Code) bool {
			return slices.ContainsFunc(s.Findings, func(f Finding) bool { return slices.Contains(codes, f.Code) })
		}
		o.passes = o.passes || s.OK || slices.ContainsFunc(s.Fixes, func(f Fix) bool { return f.Kind != Manual }) ||
			slices.ContainsFunc(s.Pods, func(pod simulate.PodResult) bool { return pod.Placed() })
		o.needsOthers = o.needsOthers || has(AffinityUnmet, SpreadHeldDown, MessageDiffers, GangShort)
		o.inOtherWords = o.inOtherWords || has(MessageDiffers)
		o.told = o.told && has(Unseen)
	}
	return o
}

// dependsOn reports whether what a warning is about could change the answer.
func (o openness) dependsOn(w snapshot.Warning) bool {
	switch w.Code {
	case simulate.WarningVersionOutOfRange:
		return o.inOtherWords
	case store.NoPods, store.PartialNamespaces, store.PodsMissing:
		return o.passes || o.needsOthers
	case store.Unchecked, store.AdmissionNotRun:
		return o.passes
	case store.KindMissing:
		return o.allClear || w.Message != coverage.NoWorkloads
	}
	return !o.told || !coverage.MeansText(w.Code)
}
