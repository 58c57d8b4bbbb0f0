package decode

import (
	stdjson "encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/store"
)

// This file takes values that give no kind. A collector that is written with client-go's typed clients saves its objects so.

// ErrLostItsKind is the error for a value that is clearly meant as an object, but has no kind.
var ErrLostItsKind = errors.New("has no kind")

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
	dumped := meta.UID != "" && d.mode == Snapshot
	if declared.APIVersion == "" && place.List.Kind == "" {
		kind := place.Guess
		if meta.UID == "" && (!place.Collected || meta.Name == "" || d.mode == Manifest) {
			kind = nil
		}
		if link := o.link(); link.valid && dumped && (kind == nil || !place.Collected) {
			if kind = link.kind; kind == nil {
				return nil
			}
		} else if kind == nil && dumped {
			kind = kindByFields(value, o)
		}
		if kind != nil {
			return d.object(value, metav1.TypeMeta{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind}, place, found)
		}
	}
	lostItsKind := declared.APIVersion != "" && (o.Metadata != nil || o.Spec != nil) ||
		meta.Name+meta.GenerateName != "" && o.Spec != nil && (!place.InList || dumped)
	switch {
	case place.optional() && !lostItsKind:
		return nil
	case meta.Name != "":
		return fmt.Errorf("%s (%s) %w", place, meta.Name, ErrLostItsKind)
	}
	return fmt.Errorf("%s %w", place, ErrLostItsKind)
}

// link is what a selfLink says. Objects and lists had one up to Kubernetes 1.19.
type link struct {
	valid, list bool
	// kind is nil if it is not kept.
	kind *store.Kind
}

var selfLink = regexp.MustCompile(`^/(?:api|apis/([^/]+))/v\w+/(?:namespaces/[^/]+/)?([a-z]+)(/[^/]+)?$`)

func inLink(text string) link {
	found := selfLink.FindStringSubmatch(text)
	if found == nil {
		return link{}
	}
	group, resource, l := found[1], found[2], link{valid: true, list: found[3] == ""}
	matches := func(k *store.Kind) bool { return k.Resource == resource && (k.Group == group || group == "extensions") }
	if i := slices.IndexFunc(store.Kinds, matches); i >= 0 {
		l.kind = store.Kinds[i]
	}
	return l
}

func (o outline) link() link { return inLink(loosely[string](membersOf(o.Metadata)["selfLink"])) }

func (f *Found) addLinkedList(kind *store.Kind) {
	f.Kubernetes, f.List, f.ListOf, f.AllOf = true, true, kind, kind
	f.Events = f.Events || kind == store.KindFor[*v1.Event]()
}

// internal takes an object or a list in Kubernetes' internal types, as old releases of kubectl cluster-info dump print them. Those
// types have no JSON names, so the keys are Go's, and the metadata stands at the top.
func (d *Decoder) internal(value jsontext.Value, o outline, place Place, found *Found) error {
	link := inLink(loosely[string](o.SelfLink))
	if link.list {
		found.addLinkedList(link.kind)
		if o.InternalItems == nil {
			return fmt.Errorf("%s is a list with no sequence of items", place)
		}
		return d.items(o.InternalItems, place, found)
	}
	internal, err := scheme.New(link.kind.GroupKind().WithVersion(runtime.APIVersionInternal))
	if err == nil {
		err = stdjson.Unmarshal(value, internal)
	}
	obj := link.kind.New()
	if err == nil {
		err = scheme.Convert(internal, obj, nil)
	}
	if err != nil {
		return fmt.Errorf("%s (%s): %w", place, link.kind.Kind, err)
	}
	return d.accept(obj, nil, place, found)
}

// kindByFields knows the kinds that have a field which no other has. It returns nil for the rest.
func kindByFields(value jsontext.Value, o outline) *store.Kind {
	switch status := membersOf(o.Status); {
	case membersOf(o.Spec)["containers"] != nil && status["phase"] != nil:
		return store.KindFor[*v1.Pod]()
	case status["nodeInfo"] != nil && status["allocatable"] != nil:
		return store.KindFor[*v1.Node]()
	case membersOf(value)["involvedObject"] != nil:
		return store.KindFor[*v1.Event]()
	}
	return nil
}
