package question

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
)

// warnOfGuesses asks the question again with each guessed admission plugin the other way, and warns of those that matter.
func warnOfGuesses(ctx context.Context, answer *Answer) (warnings store.Warnings, _ error) {
	s, mode := answer.Session, answer.Session.Mode()
	if mode.Trial {
		return nil, nil
	}
	mode.Trial = true
	for _, mode.InvertedPlugin = range slices.Sorted(slices.Values(answer.Notes.Guessed)) {
		other, err := Ask(ctx, s.InMode(mode), answer.Question)
		if err != nil {
			return nil, err
		}
		differing := firstToDiffer(answer.Subjects, other.Subjects)
		if differing == "" {
			continue
		}
		guess, state, otherwise := s.AdmissionPlugin(mode.InvertedPlugin), "off", "With"
		if guess.On {
			state, otherwise = "on", "Without"
		}
		warnings.Add(store.AdmissionGuessed, "The admission plugin %s was taken to be %s, since %s. %s it, %s. "+
			"Say which are on with --admission-plugins.", mode.InvertedPlugin, state, cmp.Or(guess.Basis, "nothing shows that it is on"),
			otherwise, differing)
	}
	return warnings, nil
}

// firstToDiffer says how one of the subjects fares in another answer, or returns "" if all fare the same.
func firstToDiffer(subjects, others []sim.Subject) string {
	running := func(s *sim.Subject) int {
		return s.Running + len(xslices.Filter(s.Pods, func(r sim.PodResult) bool { return r.Placed() })) + ptr.Deref(s.Headroom, 0)
	}
	own := map[sim.Ref]*sim.Subject{}
	for i := range subjects {
		own[subjects[i].Ref] = &subjects[i]
	}
	for i := range others {
		if other, s := &others[i], own[others[i].Ref]; s == nil || s.OK != other.OK || running(s) != running(other) {
			return fmt.Sprintf("%s of %s %s/%s could run", prose.Count(running(other), "pod"), other.Kind, other.Namespace, other.Name)
		}
	}
	return ""
}
