// Package decode turns one JSON value, an object or a list of them, into the typed objects
// of a snapshot or a manifest.
package decode

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/store"
)

// Mode says what the objects are for.
type Mode int

const (
	// Snapshot objects are checked leniently, placed in a namespace and slimmed.
	Snapshot Mode = iota
	// Manifest objects are checked as the API server would, and left as written.
	Manifest
)

// Place says where a value was found.
type Place struct {
	// Line is where the value, or the document around it, begins. It is 0 if there is no text.
	Line int
	// List is the type of the list that holds the value, as far as it is known.
	List metav1.TypeMeta
	// InList is set for an item of a list or an element of an array.
	InList bool
	// AwaitsKind is set while the list may yet say its kind, after its items.
	AwaitsKind bool
	// Incidental is set for a file that was found in a folder or archive, and so need not hold objects.
	Incidental bool
	// Guess is the kind that the file's name suggests, for objects that give none.
	Guess *store.Kind
	// Collected is set if the file's path is a collector's, so that Guess is certain.
	Collected bool
	// NullAsText is set if that collector writes the text "null" for no value.
	NullAsText bool

	item, depth int // item counts from 1 within the document
}

func (p Place) String() string {
	switch {
	case p.Line == 0:
		return "an object"
	case p.item > 0:
		return fmt.Sprintf("item %d of the list at line %d", p.item, p.Line)
	}
	return fmt.Sprintf("the object at line %d", p.Line)
}

// ErrAwaitsKind asks for an item to be decoded again once its list's kind is known.
var ErrAwaitsKind = errors.New("the item's kind depends on its list's")

// Found is the result of decoding a value.
type Found struct {
	Objects []store.Object
	// Others are all other manifests, or those other objects of a snapshot that may be Wanted.
	Others []*Other
	// Warnings are problems in the value. Facts are what it records about the cluster.
	Warnings []store.Warning
	Facts    store.Facts
	// Kubernetes is set if there was any Kubernetes object, kept or not.
	Kubernetes bool
	// Events is set if there was any Event, kept or not.
	Events bool
	// List is set if the value was a list.
	List bool
	// ListOf is the kind of a typed list, in whichever version. AllOf is the same if the version is the one that podfit keeps, and
	// the list has no further pages. PageOf is the same if it has.
	ListOf, AllOf, PageOf *store.Kind
	// Masked is set if the objects come from a collector that overwrites some of their values.
	Masked bool
	// LeftOut are the kinds of the dumped objects whose version cannot be read.
	LeftOut []*store.Kind
}

// Manifests returns the objects, and then the others: all of them, or else those that run pods.
func (f *Found) Manifests(others bool) (all []runtime.Object) {
	for _, obj := range f.Objects {
		all = append(all, obj)
	}
	for _, other := range f.Others {
		if others || other.RunsPods() {
			all = append(all, other)
		}
	}
	return all
}

func (f *Found) warn(code, format string, args ...any) {
	f.Warnings = append(f.Warnings, store.Warning{Code: code, Message: fmt.Sprintf(format, args...)})
}

// Decoder decodes values one at a time. In Snapshot mode its objects share equal parts.
type Decoder struct {
	mode    Mode
	options json.Options

	tokens jsontext.Decoder
	input  bytes.Buffer
}

// New returns a Decoder.
func New(mode Mode) *Decoder {
	if mode == Manifest {
		return &Decoder{mode: mode, options: plain}
	}
	return &Decoder{mode: mode, options: sharing()}
}

// jsonText matches a text in JSON, with the colon that follows if it is a key.
var jsonText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?:\s*:)?`)

func unquoteNull(text []byte) []byte {
	if string(text) == `"null"` {
		return []byte("null")
	}
	return text
}

// Decode returns what a value holds. It keeps no reference to value.
func (d *Decoder) Decode(value []byte, place Place) (Found, error) {
	var found Found
	if place.NullAsText && bytes.Contains(value, []byte(`"null"`)) {
		value = jsonText.ReplaceAllFunc(value, unquoteNull)
	}
	err := d.value(value, place, &found)
	var syntax *jsontext.SyntacticError
	if errors.As(err, &syntax) {
		err = syntaxError(value, syntax)
	}
	return found, err
}

func (d *Decoder) value(value jsontext.Value, place Place, found *Found) error {
	if value.Kind() != '{' {
		return d.notObject(value, place, found)
	}
	implied := metav1.TypeMeta{APIVersion: place.List.APIVersion, Kind: strings.TrimSuffix(place.List.Kind, "List")}
	if implied.Kind == place.List.Kind {
		implied.Kind = ""
	}
	if obj := d.asImplied(value, implied); obj != nil {
		return d.accept(obj, value, place, found)
	}
	declared := d.TypeOf(value)
	switch {
	case place.AwaitsKind && (declared.Kind == "" || declared.APIVersion == ""):
		return ErrAwaitsKind
	case implied.Kind != "" && (declared.Kind == "" || declared.Kind == implied.Kind):
		declared = metav1.TypeMeta{APIVersion: cmp.Or(declared.APIVersion, implied.APIVersion), Kind: implied.Kind}
	}
	if declared.APIVersion != "" && store.KindNamed(declared.Kind) != nil {
		return d.object(value, declared, place, found)
	}
	return d.other(value, declared, place, found)
}

// asImplied decodes an item of a typed list without first searching it for a kind that it
// rarely has. It returns nil if that does not work out.
func (d *Decoder) asImplied(value []byte, implied metav1.TypeMeta) store.Object {
	kind := store.KindNamed(implied.Kind)
	if kind == nil || kind.GroupVersionKind != implied.GroupVersionKind() || kind == store.KindFor[*v1.Event]() {
		return nil
	}
	obj := kind.New()
	if json.Unmarshal(value, obj, d.options) != nil {
		return nil
	}
	if own := obj.GetObjectKind().(*metav1.TypeMeta); *own != implied && *own != (metav1.TypeMeta{}) {
		return nil
	}
	return obj
}

// TypeOf reads as much of an object as it takes to find its apiVersion and kind. What is
// missing or damaged stays empty.
func (d *Decoder) TypeOf(value []byte) (declared metav1.TypeMeta) {
	d.input = *bytes.NewBuffer(value)
	d.tokens.Reset(&d.input, plain)
	if open, err := d.tokens.ReadToken(); err != nil || open.Kind() != '{' {
		return declared
	}
	for declared.APIVersion == "" || declared.Kind == "" {
		name, err := d.tokens.ReadToken()
		if err != nil || name.Kind() != '"' {
			break
		}
		key := name.String()
		member, err := d.tokens.ReadValue()
		switch {
		case err != nil:
			return declared
		case key == "apiVersion":
			declared.APIVersion = loosely[string](member)
		case key == "kind":
			declared.Kind = loosely[string](member)
		}
	}
	return declared
}

// loosely decodes a value that may have any shape. What does not fit T is left zero.
func loosely[T any](value jsontext.Value) (decoded T) {
	_ = json.Unmarshal(value, &decoded, plain)
	return decoded
}
