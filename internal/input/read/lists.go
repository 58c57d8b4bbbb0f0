package read

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/podfit/podfit/internal/input/read/collector"
	"github.com/podfit/podfit/internal/input/read/split"
	"github.com/podfit/podfit/internal/store"
)

// This file works out which of an input's lists are whole, and of which kinds it leaves objects out.

func newFacts() store.Facts {
	return store.Facts{Listed: map[*store.Kind]bool{}, ListedIn: map[store.KindIn]bool{}, Partial: map[*store.Kind]bool{}}
}

// fileLists is what one file shows of that.
type fileLists struct {
	// typed are its lists that name their kind, in order.
	typed []typedList
	// some is set if it has any list, and untyped if one is a List, as kubectl get prints.
	some, untyped bool
	// strays is set if it has an object of another kind or namespace than its path says.
	strays bool
	// lost are the kinds of which it has only a page, or objects that cannot be read.
	lost []*store.Kind
	// broken is set if some of it did not parse, and endsEarly if it is a dump that breaks off between lists.
	broken, endsEarly bool
	// failed is set if it is a collector's report that the kind could not be listed.
	failed bool
}

type typedList struct {
	kind *store.Kind
	// namespace is that of all its objects, or "".
	namespace   string
	clusterWide bool
}

func (f *file) noteLists(j *job) {
	l, found := j.list, j.found
	for _, obj := range found.Objects {
		l.manyNamespaces = l.manyNamespaces || l.namespace != "" && l.namespace != obj.GetNamespace()
		l.namespace = obj.GetNamespace()
		f.lists.strays = f.lists.strays || f.place.Kind != nil && store.KindOf(obj) != f.place.Kind ||
			f.place.Namespace != "" && obj.GetNamespace() != f.place.Namespace
	}
	if f.lists.lost = append(f.lists.lost, found.LeftOut...); found.PageOf != nil {
		f.lists.lost = append(f.lists.lost, found.PageOf)
	}
	if j.piece.Role == split.Item {
		return
	}
	// Go prints an empty array as null.
	f.lists.some = f.lists.some || found.List || j.piece.Role == split.Tail || string(bytes.TrimSpace(j.piece.Text)) == "null"
	f.lists.untyped = f.lists.untyped || found.List && found.ListOf == nil
	if kind := found.ListOf; kind != nil && j.err == nil {
		// A list that shows one namespace, or none, may have been asked for just that one.
		typed := typedList{kind: kind}
		typed.clusterWide = found.AllOf != nil && found.Facts.Listed == nil && (!kind.Namespaced || l.manyNamespaces)
		if !l.manyNamespaces {
			typed.namespace = l.namespace
		}
		f.lists.typed = append(f.lists.typed, typed)
	}
}

// fitsPlace reports whether a file has a collector's path, and holds nothing that the collector would not put there.
func (f *file) fitsPlace() bool {
	return f.place.Root.Known() && !f.lists.strays && (!f.place.Raw || !f.lists.untyped && f.lists.some)
}

// confirmsCollector reports whether a file shows that its collector wrote the folder. A path alone may be chance.
func (f *file) confirmsCollector() bool {
	return f.fitsPlace() && (f.dumped || f.place.Holds == collector.List && f.lists.some && !f.place.Raw)
}

// inputLists is what all the files of one input show.
type inputLists struct {
	known store.Facts
	// claims hold only if their collector is confirmed.
	claims []claim
	// lost are the kinds of which something could not be read.
	lost []*store.Kind
	// selective is set if the input is known to hold no more than the lists that it shows.
	selective bool
}

// claim is a file that holds what its path says. For a list that is not whole, complete is false.
type claim struct {
	collector.File
	complete bool
}

func (l *inputLists) add(f *file) {
	l.lost = append(l.lost, f.lists.lost...)
	for _, list := range f.lists.typed {
		if list.clusterWide {
			l.known.Listed[list.kind] = true
		}
	}
	if !f.lists.broken {
		l.addDump(f.lists)
	}
	if f.lists.endsEarly {
		l.lost, l.selective = append(l.lost, collector.DumpOrder...), true
	}
	if f.lists.failed {
		l.lost = append(l.lost, f.place.Kind)
	}
	switch c := (claim{File: f.place}); {
	case c.Holds == collector.List:
		c.complete = f.fitsPlace() && f.lists.some && !f.lists.broken && f.skip == nil && len(f.lists.lost) == 0
		l.claims = append(l.claims, c)
	case c.Holds == collector.Each && f.useful && !slices.Contains(l.claims, c):
		l.claims = append(l.claims, c)
	}
}

// addDump finds the lists that kubectl cluster-info dump prints for each namespace. The empty ones take its name from the others.
func (l *inputLists) addDump(file fileLists) {
	order := collector.DumpOrder
	for i := 0; i+len(order) <= len(file.typed); i++ {
		run := file.typed[i : i+len(order)]
		if !slices.EqualFunc(run, order, func(list typedList, kind *store.Kind) bool { return list.kind == kind && !list.clusterWide }) {
			continue
		}
		l.selective = true
		namespace := ""
		for _, list := range run {
			namespace = cmp.Or(namespace, list.namespace)
		}
		for _, list := range run {
			if namespace != "" && cmp.Or(list.namespace, namespace) == namespace && !slices.Contains(file.lost, list.kind) {
				l.known.ListedIn[store.KindIn{Kind: list.kind, Namespace: namespace}] = true
			}
		}
	}
}

// lose takes what was seen in a file that was skipped.
func (l *inputLists) lose(seen sighting) {
	l.lost, l.selective = append(l.lost, seen.kinds...), l.selective || seen.cut
}

// facts returns the outcome, given the collectors that were confirmed. A collector leaves out every kind of which it has no list.
func (l *inputLists) facts(roots []collector.Root) store.Facts {
	facts, saved := l.known, map[*store.Kind]bool{}
	for _, c := range l.claims {
		switch {
		case !slices.Contains(roots, c.Root):
		case c.Holds == collector.Each:
			saved[c.Kind] = true
		case !c.complete:
			facts.Partial[c.Kind] = true
		case c.Kind.Namespaced:
			facts.ListedIn[store.KindIn{Kind: c.Kind, Namespace: c.Namespace}] = true
		default:
			facts.Listed[c.Kind] = true
		}
	}
	for list := range facts.ListedIn {
		saved[list.Kind] = true
	}
	for _, kind := range store.Kinds {
		if facts.Listed[kind] {
			delete(facts.Partial, kind)
		} else if !saved[kind] && (l.selective || len(roots) > 0) {
			facts.Partial[kind] = true
		}
	}
	for _, kind := range l.lost {
		delete(facts.Listed, kind)
		facts.Partial[kind] = true
	}
	return facts
}
