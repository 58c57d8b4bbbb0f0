package decode

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	// Package apiserver installs the other groups of store.Kinds.
	_ "k8s.io/kubernetes/pkg/apis/admissionregistration/install"
	_ "k8s.io/kubernetes/pkg/apis/coordination/install"
	_ "k8s.io/kubernetes/pkg/apis/events/install"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

var scheme = legacyscheme.Scheme

// workloadAPIs are where kinds that make pods live. Kubernetes all but never adds to them,
// so a kind that they lack is a typing error.
var workloadAPIs = []string{"v1", "apps/v1", "batch/v1"}

// resolve returns the kind to read an object as, or nil to pass it over. The error says
// why an object that was probably meant to count cannot be read.
func resolve(declared metav1.TypeMeta, mode Mode) (*store.Kind, error) {
	kind, given := store.KindNamed(declared.Kind), declared.GroupVersionKind()
	if custom := workload.Named(given.GroupKind()); custom != nil && !custom.API().Typed() {
		return custom.API(), nil
	} else if custom := thirdparty.Named(given.GroupKind()); custom != nil {
		return custom, nil
	} else if given == workload.Definitions.GroupVersionKind {
		return workload.Definitions, nil
	}
	if kind == nil {
		if slices.Contains(workloadAPIs, declared.APIVersion) && !scheme.Recognizes(given) {
			return nil, fmt.Errorf("%s has no kind %q", declared.APIVersion, declared.Kind)
		}
		return nil, nil
	}
	switch isEvent := kind == store.KindFor[*v1.Event](); {
	case isEvent && mode == Manifest:
		return nil, nil
	case isEvent && given.Group == eventsv1.GroupName && scheme.Recognizes(given):
		return kind, nil
	case given == kind.GroupVersionKind, declared.APIVersion == "" && mode == Snapshot:
		return kind, nil
	case declared.APIVersion == "":
		return nil, fmt.Errorf("apiVersion is missing; use %s", kind.GroupVersion())
	case isThirdParty(given.Group, kind):
		return nil, nil
	case given.Group == kind.Group && given.Version != runtime.APIVersionInternal && scheme.Recognizes(given) &&
		(mode == Snapshot || !slices.Contains(workloadAPIs, kind.GroupVersion().String())):
		return kind, nil
	}
	return nil, fmt.Errorf("apiVersion %q is misspelt, removed or not supported; use %s", declared.APIVersion, kind.GroupVersion())
}

// isThirdParty reports whether a group is somebody else's, with its own kind of that name.
// A custom resource's group always has a dot.
func isThirdParty(group string, kind *store.Kind) bool {
	return strings.Contains(group, ".") && group != kind.Group && group != kind.Group+".k8s.io" &&
		!scheme.IsGroupRegistered(group)
}

// convert changes an object's API version, and applies no defaults. The two may share memory.
func convert(obj runtime.Object, kind *store.Kind) (store.Object, error) {
	internal, err := scheme.New(kind.GroupKind().WithVersion(runtime.APIVersionInternal))
	if err != nil {
		return nil, err
	}
	if err := scheme.Convert(obj, internal, nil); err != nil {
		return nil, err
	}
	converted := kind.New()
	return converted, scheme.Convert(internal, converted, nil)
}
