package read

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file records the files of a folder or archive that were not read in full, and words the warning about them.

// skip is one such file.
type skip struct {
	entry
	sighting
	// err is the first reason.
	err error
	// damage is set if the file was read and failed, as opposed to one that was never meant to be read.
	damage bool
	// inPart is set if some of it was read.
	inPart bool
}

// damaged returns the error if it ends the load. Otherwise it notes the error, with what was seen in the damaged text.
func (f *file) damaged(err error, seen sighting) error {
	if !f.lenient {
		return f.wrap(err)
	}
	if kind := f.place.Kind; kind != nil {
		seen.add(kind)
		seen.unknown, seen.cut = false, false
	}
	if f.skip == nil {
		f.skip = &skip{entry: f.entry}
	}
	if !f.skip.damage {
		f.skip.err, f.skip.damage = f.wrap(err), true
	}
	f.skip.sighting, f.lists.broken = f.skip.and(seen), true
	return nil
}

func (f *file) intact() bool { return f.skip == nil || !f.skip.damage }

// passOver notes the objects and descriptions, if any, in a text that is not read.
func (f *file) passOver(seen sighting) {
	// A program may log an object. A list or a description shows that somebody saved kubectl's output.
	if !seen.found() || f.isLog() && !seen.list && seen.description == 0 {
		return
	}
	reason := seen.where()
	if isSpare(f.inner) {
		reason = "it is hidden, or named like a backup or a sample"
	}
	seen.unknown = seen.description > 0
	f.leaveOut(reason, seen)
}

func (f *file) leaveOut(reason string, seen sighting) {
	if f.skip == nil {
		f.skip = &skip{entry: f.entry, err: f.wrap(errors.New(reason))}
	}
	f.skip.sighting = f.skip.and(seen)
}

// losesState reports whether the objects in the file were the cluster's, and not old copies or examples.
func (s skip) losesState() bool { return s.damage || s.dumped && !isSpare(s.inner) }

// unrelated reports whether the file's only fault is an object with no kind, and nothing suggests that it is of a kind that is kept.
func (s skip) unrelated() bool {
	return errors.Is(s.err, decode.ErrLostItsKind) && len(s.kinds) == 0 && !s.unknown
}

// missesOf names what an answer may miss without a text.
func missesOf(s sighting) (what []string) {
	anything := s.unknown || s.cut
	if anything || slices.Contains(s.kinds, store.KindFor[*v1.Pod]()) {
		what = append(what, "pods")
	}
	if anything || slices.Contains(s.kinds, store.KindFor[*v1.Node]()) {
		what = append(what, "nodes")
	}
	isWorkload := func(k *store.Kind) bool {
		return slices.Contains(workload.Controllers(), k) || slices.Contains(workload.Custom(), k)
	}
	if anything || slices.ContainsFunc(s.kinds, isWorkload) {
		what = append(what, "workloads")
	}
	return what
}

// reason is the error without the file's name and without advice.
func (s skip) reason() string {
	err := s.err
	if located := new(*fault.FileError); errors.As(err, located) {
		err = (*located).Err
	}
	reason, _, _ := strings.Cut(err.Error(), "; ")
	const longest = 140
	if runes := []rune(reason); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return reason
}

// warningOf makes one warning of all the skips. It gives the reason for the one that matters most.
func warningOf(skips []skip) store.Warning {
	weight := func(s skip) int { return min(len(missesOf(s.sighting)), 1) + min(len(s.kinds), 1) }
	slices.SortStableFunc(skips, func(a, b skip) int { return weight(b) - weight(a) })
	var all sighting
	var names []string
	for _, s := range skips {
		all, names = all.and(s.sighting), append(names, s.inner)
	}
	first, extent := skips[0], ""
	if first.inPart {
		extent = " in part"
	}
	message := fmt.Sprintf("%s was skipped%s (%s)", first.name, extent, first.reason())
	if others := names[1:]; len(others) > 0 {
		message += fmt.Sprintf(", as %s %s", prose.Pick(len(others), "was", "were"), prose.Few(others))
	}
	if what := missesOf(all); len(what) > 0 {
		message += ", so the answer may miss some " + prose.AnyOf(what)
	}
	return store.Warning{Code: store.SkippedFile, Message: message}
}

// requirePods returns the error of a damaged file or an unread list of pods, if no other file shows any. The answer would be that
// nothing waits.
func requirePods(skips []skip, objects store.Store, facts store.Facts) error {
	pods := store.KindFor[*v1.Pod]()
	if objects.Len(pods) > 0 || facts.Listed[pods] {
		return nil
	}
	for _, s := range skips {
		if (s.damage || s.losesState() && s.list) && (s.cut || slices.Contains(s.kinds, pods)) {
			return s.err
		}
	}
	return nil
}
