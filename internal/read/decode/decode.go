// Package decode turns one JSON value, an object or a list of them, into the typed objects
// of a snapshot or a manifest.
package decode

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/listfile"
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

const maxListDepth = 8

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
	// Incidental is set in a file that nobody named, which need not hold objects.
	Incidental bool
	// Guess is the kind that the file's name suggests, for objects that give none.
	Guess *store.Kind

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

// Found is what a value held.
type Found struct {
	Objects []store.Object
	// Warnings are about the value itself, while Facts are what it records.
	Warnings []store.Warning
	Facts    store.Facts
	// Kubernetes is set if there was any Kubernetes object, kept or not.
	Kubernetes bool
	// List is set if the value was a list.
	List bool
	// AllOf is the kind of a typed list that has no further pages.
	AllOf *store.Kind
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

// Decode returns what a value holds. It keeps no reference to value.
func (d *Decoder) Decode(value []byte, place Place) (Found, error) {
	var found Found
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
	case declared.Kind == "" && place.AwaitsKind:
		return ErrAwaitsKind
	case declared.Kind == "" && implied.Kind != "", declared.APIVersion == "" && declared.Kind == implied.Kind:
		declared = implied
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
	if kind == nil || kind.GroupVersionKind != implied.GroupVersionKind() {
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

// loosely decodes a part of a document that may be anybody's. What does not fit is left zero.
func loosely[T any](value jsontext.Value) (decoded T) {
	_ = json.Unmarshal(value, &decoded, plain)
	return decoded
}

func (d *Decoder) notObject(value jsontext.Value, place Place, found *Found) error {
	if value.Kind() == '[' {
		place.List = metav1.TypeMeta{}
		return d.items(value, place, found)
	}
	if err := json.Unmarshal(value, new(jsontext.Value), plain); err != nil {
		return err
	}
	if value.Kind() == 'n' || place.optional() {
		return nil
	}
	return fmt.Errorf("%s is just %s, not a Kubernetes object", place, describeValue(value))
}

// optional reports whether the value may well be something other than an object.
func (p Place) optional() bool { return p.Incidental && !strings.HasSuffix(p.List.Kind, "List") }

func (d *Decoder) items(array jsontext.Value, place Place, found *Found) error {
	var items []jsontext.Value
	if err := json.Unmarshal(array, &items, plain); err != nil {
		return err
	}
	if place.depth++; place.depth > maxListDepth && !place.optional() {
		return fmt.Errorf("%s: lists are nested deeper than the limit of %d", place, maxListDepth)
	} else if place.depth > maxListDepth {
		return nil
	}
	place.InList, place.AwaitsKind = true, false
	for i, item := range items {
		place.item = i + 1
		if err := d.value(item, place, found); err != nil {
			return err
		}
	}
	return nil
}

// outline holds the members that tell what a document is, when its type does not.
type outline struct {
	Metadata jsontext.Value `json:"metadata"`
	Spec     jsontext.Value `json:"spec"`
	Items    jsontext.Value `json:"items"`
	Podfit   jsontext.Value `json:"podfit"`
	// Info is from a support bundle's cluster_version.json, ServerVersion from "kubectl version".
	Info          jsontext.Value `json:"info"`
	ServerVersion jsontext.Value `json:"serverVersion"`
}

// other takes a list, an object of a kind that is not kept, or one that lacks its type.
func (d *Decoder) other(value jsontext.Value, declared metav1.TypeMeta, place Place, found *Found) error {
	var o outline
	if err := json.Unmarshal(value, &o, plain); err != nil {
		return err
	}
	switch {
	case o.Items.Kind() == '[' || o.Items.Kind() == 'n':
		return d.list(o, declared, place, found)
	case declared.Kind == "List" && declared.APIVersion == "v1":
		return fmt.Errorf("%s is a List with no sequence of items", place)
	case declared.Kind == "":
		return d.kindless(value, o, declared, place, found)
	case declared.APIVersion == "" && o.Metadata == nil && place.optional():
		return nil
	}
	return d.object(value, declared, place, found)
}

func (d *Decoder) list(o outline, declared metav1.TypeMeta, place Place, found *Found) error {
	if declared.Kind == "" && declared.APIVersion != "" {
		return fmt.Errorf("the list at line %d has no kind; kubectl prints that last, so the file "+
			"was probably cut short; save it again", place.Line)
	}
	if o.Podfit != nil && d.mode == Snapshot {
		var header listfile.Header
		if err := json.Unmarshal(o.Podfit, &header, plain); err != nil {
			return fmt.Errorf("podfit.%w", fieldError(o.Podfit, err))
		}
		facts, err := header.Facts()
		if err != nil {
			return err
		}
		found.Facts = facts
	}
	itemKind, isList := strings.CutSuffix(declared.Kind, "List")
	found.Kubernetes, found.List = found.Kubernetes || isList, found.List || isList
	kind := store.KindNamed(itemKind)
	if loosely[metav1.ListMeta](o.Metadata).Continue != "" && kind != nil {
		found.warn("partial-list", "the %s is one page of a longer list; fetch it without a limit", declared.Kind)
	} else if isList && kind != nil && kind.GroupVersion() == declared.GroupVersionKind().GroupVersion() && !place.InList {
		found.AllOf = kind
	}
	place.List = declared
	return d.items(o.Items, place, found)
}

func (d *Decoder) kindless(value jsontext.Value, o outline, declared metav1.TypeMeta, place Place, found *Found) error {
	type version struct {
		GitVersion string `json:"gitVersion"`
	}
	for _, member := range []jsontext.Value{o.Info, o.ServerVersion} {
		if v := loosely[version](member).GitVersion; v != "" && d.mode == Snapshot {
			found.Facts.ServerVersion = v
			return nil
		}
	}
	meta := loosely[metav1.ObjectMeta](o.Metadata)
	if guess := place.Guess; guess != nil && declared.APIVersion == "" && place.List.Kind == "" && meta.UID != "" {
		return d.object(value, metav1.TypeMeta{APIVersion: guess.GroupVersion().String(), Kind: guess.Kind}, place, found)
	}
	lostItsKind := declared.APIVersion != "" && (o.Metadata != nil || o.Spec != nil) ||
		meta.Name != "" && o.Spec != nil && !place.InList
	switch {
	case place.optional() && !lostItsKind:
		return nil
	case meta.Name != "":
		return fmt.Errorf("%s (%s) has no kind", place, meta.Name)
	}
	return fmt.Errorf("%s has no kind", place)
}
