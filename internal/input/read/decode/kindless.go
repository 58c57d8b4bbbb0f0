package decode

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
		if linked, told := kindInLink(meta.SelfLink); told && dumped && (kind == nil || !place.Collected) {
			if kind = linked; kind == nil {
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

var selfLink = regexp.MustCompile(`^/(?:api|apis/([^/]+))/v\w+/(?:namespaces/[^/]+/)?([a-z]+)/[^/]+$`)

// kindInLink reads the selfLink that objects had up to Kubernetes 1.19. The kind is nil if it is not kept.
func kindInLink(link string) (kind *store.Kind, told bool) {
	found := selfLink.FindStringSubmatch(link)
	if found == nil {
		return nil, false
	}
	group, resource := found[1], found[2]
	matches := func(k *store.Kind) bool { return k.Resource == resource && (k.Group == group || group == "extensions") }
	if i := slices.IndexFunc(store.Kinds, matches); i >= 0 {
		return store.Kinds[i], true
	}
	return nil, true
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
