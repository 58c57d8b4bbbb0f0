package read

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"github.com/podfit/podfit/internal/input/read/collector"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/input/read/describe"
	"github.com/podfit/podfit/internal/input/read/split"
	"github.com/podfit/podfit/internal/input/read/ticket"
	"github.com/podfit/podfit/internal/store"
)

// sniffBytes is how much of a file's start is kept, to tell what it is if it does not parse.
const sniffBytes = 4 << 10

// file is a text that is being read.
type file struct {
	entry
	input *input
	start []byte
	// place is what the path says of it.
	place collector.File
	// lenient is set if damage to it need not end the load. The input decides that once it has been read.
	lenient bool
	// waits is set if it may turn out to be a log or the like, so that what it gives is held until the input has been read.
	waits bool

	// kubernetes is set once it gave a Kubernetes object, and useful as for an input.
	kubernetes, useful bool
	// dumped is set once it gave a description, or an object that was saved from a cluster.
	dumped bool
	lists  fileLists
	// skip is set once any of it was passed over.
	skip *skip
}

func newFile(e entry, in *input, head []byte, mode decode.Mode) *file {
	f := &file{entry: e, input: in, start: bytes.Clone(head[:min(len(head), sniffBytes)]), place: collector.Locate(e.path())}
	f.lenient = e.incidental() && mode == decode.Snapshot
	f.waits = f.lenient && collector.MayBeAside(unpacked("/"+e.inner))
	return f
}

// form is how a text is read.
type form int

const (
	asObjects form = iota
	asDescriptions
	// asTicket is a named file that a person has put together.
	asTicket
	// asProse is searched for descriptions, which are read, and for objects, which are not.
	asProse
	// asQuoted is searched for both, and neither is read.
	asQuoted
	// asErrors is a collector's report of what it could not list.
	asErrors
	asBinary
)

// preamble matches the lines that may come ahead of a document.
const preamble = `^(\s*(#.*|---|%YAML .*|(Pulled|Digest|Warning|WARNING): .*|[IW]\d{4} .*)[\r\n])*\s*`

var (
	mentionsType     = regexp.MustCompile(`\b(apiVersion|kind)["']?\s*:`)
	mentionsMetadata = regexp.MustCompile(`"(metadata|selfLink)"`)
	// opensAsObjects is stricter, for files whose names promise nothing.
	opensAsObjects = regexp.MustCompile(preamble + `(\[\s*)?(\{\s*)?"?(apiVersion|kind|metadata|items|selfLink)"?\s*:`)
	// opensAsOutput is stricter still, for files that are named like logs. It leaves out an object on one line, as a program logs it.
	opensAsOutput = regexp.MustCompile(preamble + `((\{\s*\n\s*")?(apiVersion|kind)"?:|\{.{0,40}("kind": ?"\w*List"|"items":)|Name:\s)`)
	opensAsData   = regexp.MustCompile(preamble + `([{\[]|(#.*)?$)`)
)

// formOf tells a snapshot's file by its name and its head, which is as much of it as a buffer holds.
func (f *file) formOf(head []byte) form {
	opens := opensAsObjects.Match(f.text())
	if !f.incidental() {
		if describe.In(head) || !isData(f.name) && isTicket(head, opens) {
			return asTicket
		}
		return asObjects
	}
	switch data := isData(f.inner); {
	case f.place.Holds == collector.Errors:
		return asErrors
	case bytes.IndexByte(f.start, 0) >= 0 && !data && !opens:
		return asBinary
	case split.OpensWithLog(head):
		return asObjects
	case isSpare(f.inner) || f.isLog() && !opensAsOutput.Match(f.start):
		return asQuoted
	case data && (opens || surveyOf(head).description == 0):
		return asObjects
	case describe.In(head):
		return asDescriptions
	case opens || f.place.Holds == collector.List:
		return asObjects
	}
	return asProse
}

// isTicket tells a ticket from a dump or a manifest, however damaged. opens is set if it begins like one of those.
func isTicket(head []byte, opens bool) bool {
	switch {
	case bytes.IndexByte(head, 0) >= 0 || split.OpensWithLog(head) || bytes.Contains(head, []byte("\n==== START logs")):
		return false
	case ticket.HasPastedOutput(head):
		return true
	case opens || opensAsData.Match(head) && !ticket.HasProse(head):
		return false
	}
	return !mentionsType.Match(head) || ticket.HasProse(head) && !failureText.Match(head)
}

// isLog goes by the name, unless a collector's layout says that the file holds objects.
func (f *file) isLog() bool { return isLog(f.inner) && (!f.place.Root.Known() || f.place.Kind == nil) }

// text is the start without NUL bytes, so that UTF-16 without its mark can be recognised.
func (f *file) text() []byte { return bytes.ReplaceAll(f.start, []byte{0}, nil) }

// failure returns an error if a file of a dump holds an error message from kubectl instead of objects, since the dump is then
// incomplete.
func (f *file) failure() error {
	if (isData(f.name) || f.place.Kind != nil) && failureText.Match(f.start) && !nothingToList.Match(f.start) {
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
	if f.incidental() && !f.looksLikeObjects(piece) && !errors.Is(err, decode.ErrLostItsKind) {
		return nil
	}
	return f.wrap(cmp.Or(mistakenInput(f.start), err))
}

func (f *file) looksLikeObjects(piece []byte) bool {
	start := f.text()
	return mentionsType.Match(start) || mentionsType.Match(piece) || f.place.Kind != nil && mentionsMetadata.Match(start)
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
	instead := "; save the objects with: " + store.CaptureCommand
	switch failure := failureText.FindSubmatch(start); {
	case describe.In(start):
		return errors.New("this is the output of kubectl describe, which can stand for a cluster but not for a manifest")
	case tableText.Match(start):
		return errors.New("this is a table printed by kubectl get, which leaves out too much to go by" + instead)
	case failure != nil:
		return fmt.Errorf("this is a message from kubectl (%.160q)%s", failure[1], instead)
	case bytes.IndexByte(start, 0) >= 0:
		return errors.New("this is not YAML or JSON in UTF-8, nor in UTF-16 with a byte-order mark, nor an archive that podfit opens")
	}
	return nil
}
