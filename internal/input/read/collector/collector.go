// Package collector knows the layouts of the bundles that collectors write. From a path it tells which kind a file holds, whether
// that is a whole list, and which files hold no state of the cluster.
package collector

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// Holds says what a collector puts in a file.
type Holds int

const (
	// Some objects, of a kind of which it may leave others out.
	Some Holds = iota
	// Each object of the kind gets a file. Nothing shows that none is missing.
	Each
	// List is the whole list of the kind, within the file's namespace if the kind has namespaces.
	List
	// Errors are the reasons why it could not list the kind.
	Errors
)

// File is what a path says of a file.
type File struct {
	// Root is zero if the path is no collector's. Kind is then only a guess.
	Root Root
	// Kind is nil if the path names none that podfit keeps.
	Kind      *store.Kind
	Namespace string
	Holds     Holds
	// Raw is set if people use such a path too. The collector's file is a list as the API server sends it, and not as kubectl get does.
	Raw bool
}

// Root is the folder that one collector wrote.
type Root struct {
	collector *collector
	folder    string
}

type collector struct {
	rows []row
	// aside matches the paths below the root that may quote objects, but hold no state of the cluster.
	aside *regexp.Regexp
	// nullAsText is set if it writes the text "null" for every null and every empty string.
	nullAsText bool
	// masks is set if it overwrites values that may be private, such as those of a node's own labels.
	masks bool
}

type row struct {
	pattern *regexp.Regexp
	holds   Holds
	isRaw   bool
}

var placeholders = strings.NewReplacer(
	".", `\.`, "*", `[^/]*`, "{kind}", `(?P<kind>[a-z][a-z.-]*)`, "{group}", `(?P<group>[a-z0-9.-]+)`, "{ns}", `(?P<ns>[a-z0-9-]+)`)

func at(pattern string, holds Holds) row {
	return row{pattern: regexp.MustCompile("/" + placeholders.Replace(pattern) + "$"), holds: holds}
}

func (r row) raw() row {
	r.isRaw = true
	return r
}

// anchored matches a pattern from the start of any name in a path to its end.
func anchored(pattern string) *regexp.Regexp { return regexp.MustCompile("/(" + pattern + ")$") }

// Locate reads a path, which begins with a slash.
func Locate(name string) File {
	for _, c := range collectors {
		for _, r := range c.rows {
			if file, ok := r.match(c, name); ok {
				return file
			}
		}
	}
	return File{Kind: guessKind(name)}
}

func (r row) match(c *collector, name string) (File, bool) {
	found := r.pattern.FindStringSubmatch(name)
	if found == nil {
		return File{}, false
	}
	part := func(placeholder string) string {
		if i := r.pattern.SubexpIndex(placeholder); i >= 0 {
			return found[i]
		}
		return ""
	}
	file := File{Root: Root{c, strings.TrimSuffix(name, found[0])}, Namespace: part("ns"), Holds: r.holds, Raw: r.isRaw}
	if part("kind") == "" {
		return file, true
	}
	if file.Kind = kindSpelt(part("kind"), part("group")); file.Kind == nil {
		return File{}, false
	}
	if !file.Kind.Namespaced {
		file.Namespace = ""
	} else if file.Namespace == "" && file.Holds == List {
		file.Holds = Some // of whichever namespace was current
	}
	return file, true
}

var kept = slices.Concat(store.Kinds, thirdparty.Kinds())

func kindSpelt(word, group string) *store.Kind {
	if word = plain(word); group != "" && group != "core" {
		word += "." + group
	}
	return first(kept, func(k *store.Kind) bool { return k.SpeltAs(word) })
}

// guessKind reads the kind off a name such as pods/default.json or nodes.json.
func guessKind(name string) *store.Kind {
	folder, base := path.Split(name)
	stem, _, _ := strings.Cut(base, ".")
	folder, stem = plain(path.Base(folder)), plain(stem)
	// Only a namespaced kind has a folder, with a file for each namespace.
	if kind := first(store.Kinds, func(k *store.Kind) bool { return k.Resource == folder && k.Namespaced }); kind != nil {
		return kind
	}
	return first(store.Kinds, func(k *store.Kind) bool { return k.Resource == stem })
}

func plain(word string) string {
	word = strings.ReplaceAll(word, "-", "")
	if resource, ok := nicknames[word]; ok {
		return resource
	}
	return word
}

func first(kinds []*store.Kind, matches func(*store.Kind) bool) *store.Kind {
	if i := slices.IndexFunc(kinds, matches); i >= 0 {
		return kinds[i]
	}
	return nil
}

// Known reports whether a root is some collector's.
func (r Root) Known() bool { return r.collector != nil }

// WritesNullAsText reports whether the text "null" in the root's files stands for no value.
func (r Root) WritesNullAsText() bool { return r.Known() && r.collector.nullAsText }

// Masks reports whether some values in the root's objects are overwritten.
func (r Root) Masks() bool { return r.Known() && r.collector.masks }

// Has reports whether a path lies below the root.
func (r Root) Has(name string) bool { return strings.HasPrefix(name, r.folder+"/") }

// SetsAside reports whether a file is one of the root's logs, or something else that holds no state of the cluster.
func (r Root) SetsAside(name string) bool {
	if !r.Has(name) || r.collector.aside == nil {
		return false
	}
	found := r.collector.aside.FindStringIndex(name[len(r.folder):])
	return found != nil && found[0] == 0
}

// MayBeAside reports whether SetsAside could be true of a path that ends in name, for a root that is yet to be found.
func MayBeAside(name string) bool {
	return slices.ContainsFunc(collectors, func(c *collector) bool { return c.aside != nil && c.aside.MatchString(name) })
}
