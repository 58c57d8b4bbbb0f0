package read

import (
	"slices"

	"github.com/podfit/podfit/internal/input/read/collector"
)

// input is one of the caller's paths. Whether it is a bundle or a folder of fixtures shows only once all of it has been read.
type input struct {
	name string
	// kubernetes is set once the input gave any Kubernetes object. useful is set once it gave an object that a snapshot keeps, or
	// a list, even an empty one.
	kubernetes, useful bool
	// others is set once it gave something that may turn out to be wanted.
	others bool
	// dumped is set once an undamaged file gave something that was saved from a cluster, and capture once podfit had written one.
	dumped, capture bool

	// roots are the collectors' folders in it.
	roots   []collector.Root
	lists   inputLists
	skips   []skip
	waiting []waiting
	// queues is set once objects wait. All later ones then wait too, because of two equal names the one read last counts.
	queues bool
}

// waiting is something that a file gave, held until it is known whether a collector's layout sets the file aside.
type waiting struct {
	path   string
	handOn func()
}

func newInput(name string) *input { return &input{name: name, lists: inputLists{known: newFacts()}} }

func (in *input) setsAside(path string) bool {
	return slices.ContainsFunc(in.roots, func(root collector.Root) bool { return root.SetsAside(path) })
}

// addRoot takes a file whose pieces have all been decoded, even one that waits.
func (in *input) addRoot(f *file) {
	if f.intact() && f.confirmsCollector() && !slices.Contains(in.roots, f.place.Root) {
		in.roots = append(in.roots, f.place.Root)
	}
}

// addFile takes such a file once it is known to count.
func (in *input) addFile(f *file) {
	in.kubernetes, in.useful = in.kubernetes || f.kubernetes, in.useful || f.useful
	in.dumped = in.dumped || f.dumped && f.intact()
	in.lists.add(f)
	if f.skip != nil {
		f.skip.inPart = f.useful
		in.skips = append(in.skips, *f.skip)
	}
}

// addUnreadable takes a file, folder or archive that could not be opened or unpacked.
func (in *input) addUnreadable(e entry, err error) {
	f := &file{entry: e, input: in, place: collector.Locate(e.path()), lenient: true}
	_ = f.damaged(err, sighting{unknown: true}) // nil for a lenient file
	in.skips = append(in.skips, *f.skip)
}

// settle decides what the skipped files mean. In a bundle they are warnings. Among fixtures a damaged one is an error, since its
// author can mend it and a test must not pass without it.
func (in *input) settle() error {
	for _, w := range in.waiting {
		if !in.setsAside(w.path) {
			w.handOn()
		}
	}
	in.waiting = nil
	in.skips = slices.DeleteFunc(in.skips, func(s skip) bool {
		// A collector saves many kinds that podfit has no use for.
		collected := slices.ContainsFunc(in.roots, func(root collector.Root) bool { return root.Has(s.path()) })
		return in.setsAside(s.path()) || collected && s.unrelated()
	})
	bundle := len(in.roots) > 0 || in.dumped && !in.capture
	for i := range in.skips {
		s := &in.skips[i]
		if s.damage && !bundle {
			if isPlain(s.inner) || !in.useful || s.dumped {
				return s.err
			}
			s.damage = false // It has no fixture's name, so it is a template or the like.
		}
		if s.losesState() {
			in.lists.lose(s.sighting)
		}
	}
	return nil
}
