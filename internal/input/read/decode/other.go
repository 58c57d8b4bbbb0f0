package decode

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

// Other is an object of a kind that podfit reads only if another object calls for it, such as a policy's binding or a WorkloadKind.
type Other struct {
	metav1.PartialObjectMetadata
	// File is where it was read, if anywhere.
	File string `json:"-"`
	text jsontext.Value
}

func newOther(text jsontext.Value, declared metav1.TypeMeta) *Other {
	other := &Other{PartialObjectMetadata: loosely[metav1.PartialObjectMetadata](text), text: text.Clone()}
	other.TypeMeta, other.ManagedFields, other.Annotations = declared, nil, nil
	return other
}

// DeepCopyObject keeps the text.
func (o *Other) DeepCopyObject() runtime.Object { return &Other{*o.DeepCopy(), o.File, o.text} }

// as decodes the object, in the namespace that it has now.
func (o *Other) as(kind *store.Kind, mode Mode) (store.Object, error) {
	var found Found
	if err := New(mode).objectOf(kind, o.text, o.TypeMeta, Place{}, &found); err != nil && o.File != "" {
		return nil, &fault.FileError{File: o.File, Err: err}
	} else if err != nil {
		return nil, err
	}
	if o.Namespace != "" {
		found.Objects[0].SetNamespace(o.Namespace)
	}
	return found.Objects[0], nil
}

// MayMatter reports whether an object of a kind may be Wanted. That leaves out Secrets, and the rest of Kubernetes' own kinds.
func MayMatter(kind schema.GroupVersionKind) bool {
	return kind == thirdparty.ConfigMaps.GroupVersionKind ||
		strings.Contains(kind.Group, ".") && !scheme.IsGroupRegistered(kind.Group) && kind.Kind != "CustomResourceDefinition"
}

// Wanted decodes the others that a snapshot of objects needs: custom workloads, cluster-autoscaler's status, and the parameters of
// admission policies.
func Wanted(objects store.Store, others []*Other) (Found, error) {
	found := Found{Facts: store.Facts{Listed: map[*store.Kind]bool{}}}
	parameters, defined := thirdparty.Parameters(objects), workload.DefinedKinds(objects)
	for _, other := range others {
		declared := other.GroupVersionKind()
		isConfigMap := declared == thirdparty.ConfigMaps.GroupVersionKind
		// Every namespace has this ConfigMap, so a dump that has it is assumed to have all ConfigMaps.
		if isConfigMap && other.Name == "kube-root-ca.crt" {
			found.Facts.Listed[thirdparty.ConfigMaps.Kind] = true
		}
		names := func(p thirdparty.Parameter) bool { return p.Kind.GroupKind() == declared.GroupKind() && p.Names(other) }
		kind := other.workloadKind(defined)
		if isConfigMap && other.Name == thirdparty.AutoscalerStatus || MayMatter(declared) && slices.ContainsFunc(parameters, names) {
			plural, _ := meta.UnsafeGuessKindToResource(declared)
			kind = cmp.Or(kind, store.UntypedKind(declared, plural.Resource, isConfigMap || other.Namespace != "", ""))
		}
		if kind != nil {
			obj, err := other.as(kind, Snapshot)
			if err != nil {
				return Found{}, err
			}
			found.Objects = append(found.Objects, obj)
		}
	}
	return found, nil
}
