// Package listfile is the form in which a snapshot is stored: a Kubernetes List in YAML,
// with one extra top-level field, "podfit", for what is known besides the objects.
package listfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v2"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

// The format number rises when a reader of the previous format would misread a file. A file is written in the oldest format that
// can hold it.
const (
	firstFormat = 1
	// eventsFormat adds Events, policies' bindings and other projects' objects. An older reader would ignore them, and so report a
	// failing workload as healthy.
	eventsFormat = 2
	// partialFormat adds Header.Partial. An older reader would ignore it, and so call an object missing that was only left out.
	// Header.ListedIn needs no new format, since a reader that ignores it only knows less.
	partialFormat = 3
)

// Header is the value of the field "podfit".
type Header struct {
	Format        int    `json:"format"`
	ServerVersion string `json:"serverVersion,omitempty"`
	// Listed names the kinds of which the file holds every object.
	Listed []string `json:"listed,omitempty"`
	// ListedIn gives, for a kind, the namespaces in which the file holds every object of it.
	ListedIn map[string][]string `json:"listedIn,omitempty"`
	// Partial names the kinds of which the file is known to leave objects out.
	Partial  []string  `json:"partial,omitempty"`
	Warnings []warning `json:"warnings,omitempty"`
}

// Listable are the kinds that a Header may name.
var Listable = slices.Concat(store.Kinds, thirdparty.Kinds(), workload.Custom(), []*store.Kind{thirdparty.ConfigMaps.Kind})

// nameOf returns a kind's name in a Header. A custom kind gets its group too, since its name alone may be ambiguous.
func nameOf(kind *store.Kind) string {
	if kind.Typed() {
		return kind.Kind
	}
	return kind.GroupKind().String()
}

type warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func newHeader(objects store.Store, facts store.Facts) Header {
	header := Header{Format: firstFormat, ServerVersion: facts.ServerVersion, ListedIn: map[string][]string{}}
	if events := store.KindFor[*v1.Event](); facts.Listed[events] || objects.Len(events) > 0 ||
		len(store.KindsIn(objects)) > len(store.Kinds) {
		header.Format = eventsFormat
	}
	for _, kind := range Listable {
		if facts.Listed[kind] {
			header.Listed = append(header.Listed, nameOf(kind))
		}
		if facts.Partial[kind] {
			header.Format, header.Partial = partialFormat, append(header.Partial, nameOf(kind))
		}
	}
	for list, whole := range facts.ListedIn {
		if name := nameOf(list.Kind); whole {
			header.ListedIn[name] = append(header.ListedIn[name], list.Namespace)
		}
	}
	for _, namespaces := range header.ListedIn {
		slices.Sort(namespaces)
	}
	for _, w := range facts.Warnings {
		header.Warnings = append(header.Warnings, warning{w.Code, w.Message})
	}
	return header
}

// Facts returns what the header records. Kinds that only a later podfit holds are passed over.
func (h Header) Facts() (store.Facts, error) {
	if h.Format < firstFormat || h.Format > partialFormat {
		return store.Facts{}, fmt.Errorf("podfit.format is %d, and this podfit reads formats %d to %d; "+
			"upgrade it or capture the cluster again", h.Format, firstFormat, partialFormat)
	}
	facts := store.Facts{ServerVersion: h.ServerVersion, MayBeRedacted: true, Listed: kindsNamed(h.Listed), Partial: kindsNamed(h.Partial)}
	facts.ListedIn = map[store.KindIn]bool{}
	for _, kind := range Listable {
		for _, namespace := range h.ListedIn[nameOf(kind)] {
			facts.ListedIn[store.KindIn{Kind: kind, Namespace: namespace}] = true
		}
	}
	for _, w := range h.Warnings {
		facts.Warnings = append(facts.Warnings, store.Warning{Code: w.Code, Message: w.Message})
	}
	return facts, nil
}

func kindsNamed(names []string) map[*store.Kind]bool {
	kinds := map[*store.Kind]bool{}
	for _, kind := range Listable {
		if slices.Contains(names, nameOf(kind)) {
			kinds[kind] = true
		}
	}
	return kinds
}

// Write prints the objects by kind, namespace and name. The List's kind comes last, as in
// kubectl's output, so that a reader can tell a file that was cut short.
func Write(w io.Writer, objects store.Store, facts store.Facts) error {
	out := bufio.NewWriter(w)
	head := struct {
		APIVersion string `json:"apiVersion"`
		Podfit     Header `json:"podfit"`
	}{"v1", newHeader(objects, facts)}
	if err := writeYAML(out, "", head); err != nil {
		return err
	}
	itemsKey, end := "items:\n", "items: []\nkind: List\n"
	for _, kind := range store.KindsIn(objects) {
		for obj := range objects.Objects(kind, "") {
			if obj.GetObjectKind().GroupVersionKind().Kind == "" { // as in one that a simulation has made
				obj = store.Copy(obj)
				obj.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
			}
			if err := writeYAML(out, itemsKey, []store.Object{obj}); err != nil {
				return fmt.Errorf("%s: %w", store.KindAndName(obj), err)
			}
			itemsKey, end = "", "kind: List\n"
		}
	}
	if _, err := out.WriteString(end); err != nil {
		return err
	}
	return out.Flush()
}

// writeYAML avoids sigs.k8s.io/yaml, which parses the JSON as YAML and so fails on some
// control characters and changes others.
func writeYAML[T any](w io.Writer, prefix string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	var tree any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&tree); err != nil {
		return err
	}
	if text, err = yaml.Marshal(tree); err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s", prefix, text)
	return err
}
