package decode

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/listfile"
	"github.com/podfit/podfit/internal/store"
)

const maxListDepth = 8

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
	return fmt.Errorf("%s is just %s, not a Kubernetes object", place, valueInWords(value))
}

// optional reports whether the value may well be something other than an object.
func (p Place) optional() bool { return p.Incidental && !strings.HasSuffix(p.List.Kind, "List") }

func (d *Decoder) items(array jsontext.Value, place Place, found *Found) error {
	var items []jsontext.Value
	if err := json.Unmarshal(array, &items, plain); err != nil {
		return err
	}
	if place.depth++; place.depth > maxListDepth {
		return fault.Errorf(fault.ErrLimit, "%s: lists are nested deeper than the limit of %d", place, maxListDepth)
	}
	place.InList, place.AwaitsKind = true, false
	var first error
	for i, item := range items {
		place.item = i + 1
		// In a bundle, one damaged item does not cost the others.
		if first = cmp.Or(first, d.value(item, place, found)); first != nil && (d.mode == Manifest || !place.Incidental) {
			break
		}
	}
	return first
}

// outline holds the members that tell what a document is, when its type does not.
type outline struct {
	Metadata jsontext.Value `json:"metadata"`
	Spec     jsontext.Value `json:"spec"`
	Status   jsontext.Value `json:"status"`
	Items    jsontext.Value `json:"items"`
	Podfit   jsontext.Value `json:"podfit"`
	// SelfLink and InternalItems are from Kubernetes' internal types.
	SelfLink      jsontext.Value `json:"selfLink"`
	InternalItems jsontext.Value `json:"Items"`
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
	case o.SelfLink != nil && declared.Kind == "" && d.mode == Snapshot && inLink(loosely[string](o.SelfLink)).kind != nil:
		return d.internal(value, o, place, found)
	case o.Items.Kind() == '[' || o.Items.Kind() == 'n':
		return d.list(o, declared, place, found)
	case declared.Kind == "List" && declared.APIVersion == "v1":
		return fmt.Errorf("%s is a List with no sequence of items", place)
	case declared.Kind == "Status" && declared.APIVersion == "v1":
		return failedRequest(loosely[metav1.Status](value), found)
	case declared.Kind == "":
		return d.kindless(value, o, declared, place, found)
	case o.Metadata == nil && place.optional() && (declared.APIVersion == "" || declared.Kind == "Config" && d.mode == Snapshot):
		return nil // some tool's settings, or a kubeconfig
	}
	return d.object(value, declared, place, found)
}

// failedRequest returns an error for a Status that the API server sent instead of a list, unless it only says that the kind is not
// served.
func failedRequest(status metav1.Status, found *Found) error {
	if found.Kubernetes = true; status.Status != metav1.StatusFailure || status.Reason == metav1.StatusReasonNotFound {
		return nil
	}
	return fmt.Errorf("%w (%.200q), so the dump is incomplete", ErrRequestFailed, status.Message)
}

// ErrRequestFailed is the error for such a Status.
var ErrRequestFailed = errors.New("this is an error from the API server")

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
	found.Events = found.Events || kind == store.KindFor[*v1.Event]()
	if isList && !place.InList {
		found.ListOf = kind
	}
	if loosely[metav1.ListMeta](o.Metadata).Continue != "" && kind != nil {
		found.PageOf = kind
		found.warn(store.PartialList, "the %s is one page of a longer list; fetch it without a limit", declared.Kind)
	} else if isList && kind != nil && kind.GroupVersion() == declared.GroupVersionKind().GroupVersion() && !place.InList {
		found.AllOf = kind
	}
	if link := o.link(); declared.Kind == "" && link.kind != nil && link.list {
		found.addLinkedList(link.kind)
	}
	place.List = declared
	return d.items(o.Items, place, found)
}
