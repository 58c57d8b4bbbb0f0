package decode

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/neighbour"
	"github.com/podfit/podfit/internal/store"
)

// Other is an object of a kind that plays a part only if another object says so.
type Other struct {
	metav1.PartialObjectMetadata
	text jsontext.Value
}

func newOther(text jsontext.Value, declared metav1.TypeMeta) *Other {
	other := &Other{loosely[metav1.PartialObjectMetadata](text), text.Clone()}
	other.TypeMeta, other.ManagedFields, other.Annotations = declared, nil, nil
	return other
}

// DeepCopyObject keeps the text.
func (o *Other) DeepCopyObject() runtime.Object { return &Other{*o.DeepCopy(), o.text} }

// as decodes the object, in the namespace that it has now.
func (o *Other) as(kind *store.Kind, mode Mode) (store.Object, error) {
	var found Found
	if err := New(mode).objectOf(kind, o.text, o.TypeMeta, Place{}, &found); err != nil {
		return nil, err
	}
	if o.Namespace != "" {
		found.Objects[0].SetNamespace(o.Namespace)
	}
	return found.Objects[0], nil
}

// MayMatter reports whether an object of a kind may be Wanted. That leaves out Secrets, and the rest of Kubernetes' own kinds.
func MayMatter(kind schema.GroupVersionKind) bool {
	return kind == neighbour.ConfigMaps.GroupVersionKind ||
		strings.Contains(kind.Group, ".") && !scheme.IsGroupRegistered(kind.Group) && kind.Kind != "CustomResourceDefinition"
}

// Wanted returns those of the others that play a part beside some objects: cluster-autoscaler's
// status, and the parameters of admission policies.
func Wanted(objects store.Store, others []*Other) (Found, error) {
	found := Found{Facts: store.Facts{Listed: map[*store.Kind]bool{}}}
	parameters := neighbour.Parameters(objects)
	for _, other := range others {
		declared := other.GroupVersionKind()
		isConfigMap := declared == neighbour.ConfigMaps.GroupVersionKind
		// Every namespace has this one, so whoever saved it saved them all.
		if isConfigMap && other.Name == "kube-root-ca.crt" {
			found.Facts.Listed[neighbour.ConfigMaps.Kind] = true
		}
		names := func(p neighbour.Parameter) bool { return p.Kind.GroupKind() == declared.GroupKind() && p.Names(other) }
		if isConfigMap && other.Name == neighbour.AutoscalerStatus || MayMatter(declared) && slices.ContainsFunc(parameters, names) {
			plural, _ := meta.UnsafeGuessKindToResource(declared)
			obj, err := other.as(store.UntypedKind(declared, plural.Resource, isConfigMap || other.Namespace != "", ""), Snapshot)
			if err != nil {
				return Found{}, err
			}
			found.Objects = append(found.Objects, obj)
		}
	}
	return found, nil
}

// checkUntyped holds an object that has no Go type against the fields that podfit reads of it.
func checkUntyped(obj *store.Untyped) error {
	text, err := json.Marshal(obj.Object, json.Deterministic(true))
	if err != nil {
		return err
	}
	for _, fields := range []any{&metav1.PartialObjectMetadata{}, neighbour.FieldsOf(obj.Of)} {
		if fields != nil && err == nil {
			err = fieldError(text, json.Unmarshal(text, fields, plain))
		}
	}
	return err
}
