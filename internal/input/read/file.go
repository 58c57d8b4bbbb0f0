package read

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/input/read/describe"
	"github.com/podfit/podfit/internal/store"
)

// sniffBytes is how much of a file's start is kept, to tell what it is if it does not parse.
const sniffBytes = 4 << 10

// file is a text that is being read.
type file struct {
	entry
	input *input
	start []byte
	guess *store.Kind
	// kubernetes is set once the file gave a Kubernetes object.
	kubernetes bool
}

var (
	mentionsType = regexp.MustCompile(`\b(apiVersion|kind)["']?\s*:`)
	// opensWithType is stricter, for files whose names promise nothing.
	opensWithType = regexp.MustCompile(`^(\s*(#.*|---)[\r\n])*\s*(\{\s*")?(apiVersion|kind)"?:`)
)

// worthReading rules out notes and logs in a folder, which may quote an object.
func (f *file) worthReading() bool {
	return !f.incidental || isData(f.name) || opensWithType.Match(f.start)
}

// failure returns an error if a file of a dump holds an error message from kubectl instead of objects, since the dump is then
// incomplete.
func (f *file) failure() error {
	if (isData(f.name) || f.guess != nil) && failureText.Match(f.start) && !nothingToList.Match(f.start) {
		return mistakenInput(f.start)
	}
	return nil
}

var loneCR = regexp.MustCompile(`\r[^\r\n]`)

// hasDescriptionsWithCR reports whether a text is kubectl describe output whose lines end in CR alone.
func hasDescriptionsWithCR(text []byte) bool {
	return loneCR.Match(text) && describe.In(bytes.ReplaceAll(text, []byte("\r"), []byte("\n")))
}

// errorFor returns the error to report for a damaged piece of the file. It returns nil for a file that was only found in a folder
// or archive, and does not seem to hold objects.
func (f *file) errorFor(err error, piece []byte) error {
	if f.kubernetes {
		return f.wrap(err)
	}
	if f.incidental && !f.looksLikeObjects(piece) && !errors.Is(err, decode.ErrLostItsKind) {
		return nil
	}
	return f.wrap(cmp.Or(mistakenInput(f.start), err))
}

func (f *file) looksLikeObjects(piece []byte) bool {
	start := bytes.ReplaceAll(f.start, []byte{0}, nil) // UTF-16 without its mark
	return mentionsType.Match(start) || mentionsType.Match(piece) || f.guess != nil && bytes.Contains(start, []byte(`"metadata"`))
}

var (
	tableText   = regexp.MustCompile(`(?m)^(NAMESPACE|NAME|LAST SEEN) {2,}[A-Z]`)
	failureText = regexp.MustCompile(`^\s*(?:(?:Warning:|[EW]\d{4} ).*\s+)*` +
		`((?:error: \S|Error from server|No resources found|The connection to the server|Unable to connect).*\S)`)
	// nothingToList matches kubectl's messages that there are no such objects.
	nothingToList = regexp.MustCompile(`No resources found|server doesn't have a resource type|Error from server \(NotFound\)`)
)

// mistakenInput returns an error with advice if the text is a common mistake for objects, such as a table.
func mistakenInput(start []byte) error {
	instead := "; save the objects with: " + store.SaveCommand(false)
	switch failure := failureText.FindSubmatch(start); {
	case describe.In(start):
		return errors.New("this is the output of kubectl describe, which can stand for a cluster but not for a manifest")
	case tableText.Match(start):
		return errors.New("this is a table printed by kubectl get, which leaves out too much to go by" + instead)
	case failure != nil:
		return fmt.Errorf("this is a message from kubectl (%.160q)%s", failure[1], instead)
	case bytes.IndexByte(start, 0) >= 0:
		return errors.New("this is not YAML or JSON in UTF-8, nor in UTF-16 with a byte-order mark, nor a gzip, tar or zip archive")
	}
	return nil
}

// bundleNames are the support bundle's names that are not the kind's plural.
var bundleNames = map[string]string{"pvs": "persistentvolumes", "pvcs": "persistentvolumeclaims", "resourcequota": "resourcequotas"}

// guessKind reads the kind off a name such as pods/default.json or nodes.json. Older
// support bundles hold bare arrays of objects that do not give theirs.
func guessKind(name string) *store.Kind {
	dir, base := path.Split(strings.ReplaceAll(filepath.ToSlash(name), ":", "/"))
	stem, _, _ := strings.Cut(base, ".")
	for i, word := range []string{path.Base(dir), stem} {
		resource := strings.ReplaceAll(word, "-", "")
		if plural, ok := bundleNames[resource]; ok {
			resource = plural
		}
		// Only a namespaced kind has a folder, with a file for each namespace.
		matches := func(k *store.Kind) bool { return k.Resource == resource && (k.Namespaced || i > 0) }
		if at := slices.IndexFunc(store.Kinds, matches); at >= 0 {
			return store.Kinds[at]
		}
	}
	return nil
}
