package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/snapshot"
)

// This file bounds the search for fixes, by work and by the caller's word.

// Cut is why a subject's search for fixes did not run to its end.
type Cut string

// The cuts.
const (
	OutOfWork Cut = "OutOfWork" // the limit of WithWorkLimit was reached
	Stopped   Cut = "Stopped"   // the context of WithSearchUntil ended; findings that take a simulation may be missing too
)

// WarningCutShort is the code of the warning that names the subjects that have a Cut.
const WarningCutShort = "CutShort"

// WarningFixNotTried is the code of the warning that quotes an error in the trial of a fix. The other fixes stand.
const WarningFixNotTried = "FixNotTried"

const defaultWork = 150_000_000

// endingWith returns a context that also ends when another does, which may be nil.
func endingWith(ctx, other context.Context) (_ context.Context, release func()) {
	if other == nil {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	unwatch := context.AfterFunc(other, cancel)
	if other.Err() != nil {
		cancel()
	}
	return ctx, func() {
		unwatch()
		cancel()
	}
}

// stopped reports whether an error means only that the caller has ended the search.
func (e *explainer) stopped(err error) bool {
	return e.until != nil && e.until.Err() != nil && errors.Is(err, context.Canceled)
}

// effort is what one task of the search may spend, and what cut it short.
type effort struct {
	fix.Allowance
	stopped bool
}

func (e *effort) cut() Cut {
	switch {
	case e.stopped:
		return Stopped
	case e.RanOut:
		return OutOfWork
	}
	return ""
}

// inWaves runs tasks on all cores. Those of a wave get equal shares of the work that is left, and what they do not spend
// goes to the next, so no share depends on which task ends first.
func (e *explainer) inWaves(ctx context.Context, tasks int, do func(task int, share *effort) error) error {
	const wave = 32
	for first := 0; first < tasks; first += wave {
		shares := make([]effort, min(wave, tasks-first))
		each := max(0, e.work) / len(shares)
		if err := fault.Each(ctx, len(shares), func(ctx context.Context, i int) error {
			shares[i].Left = each
			return cmp.Or(do(first+i, &shares[i]), ctx.Err())
		}); err != nil {
			return err
		}
		for _, share := range shares {
			e.work -= each - share.Left
			e.failedTrial = cmp.Or(e.failedTrial, share.Failure)
		}
	}
	return nil
}

func (e *explainer) warningsOfCuts() (warnings []snapshot.Warning) {
	for _, why := range []struct {
		cut  Cut
		text string
	}{
		{OutOfWork, "The search for fixes reached its limit of work before it had finished with %s. Ask about fewer at a time."},
		{Stopped, "The search for fixes was stopped before it had finished with %s."},
	} {
		var names []string
		for i := range e.subjects {
			if s := &e.subjects[i]; s.CutShort == why.cut {
				names = append(names, s.Kind+" "+path.Join(s.Namespace, s.Name))
			}
		}
		if len(names) > 0 {
			warnings = append(warnings, snapshot.Warning{Code: WarningCutShort, Message: fmt.Sprintf(why.text, prose.Few(names))})
		}
	}
	if e.failedTrial != nil {
		message, _, _ := strings.Cut("A fix could not be tried, and was left out: "+e.failedTrial.Error(), "\n") // a panic's stack follows
		warnings = append(warnings, snapshot.Warning{Code: WarningFixNotTried, Message: message})
	}
	return warnings
}
