package decode

import (
	"cmp"
	"encoding/json"
	"errors"
	"path"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

// AdoptBeside is Adopt for objects that are added to a store. Its result includes the Others that are then Wanted.
func AdoptBeside(present store.Store, objects ...runtime.Object) (Found, error) {
	found, err := Adopt(objects...)
	if err != nil || len(found.Others) == 0 {
		return found, err
	}
	wanted, err := Wanted(present.With(found.Objects...), found.Others)
	found.Objects = append(found.Objects, wanted.Objects...)
	return found, err
}

// Adopt returns copies of Go objects, treated as a snapshot treats those that it reads.
// They may be typed, in any served version, or unstructured, or lists of either.
func Adopt(objects ...runtime.Object) (Found, error) {
	var found Found
	d := Decoder{mode: Snapshot, options: plain}
	for _, obj := range objects {
		if err := d.adopt(obj, &found); err != nil {
			return Found{}, err
		}
	}
	return found, nil
}

// Flatten returns each manifest as an object that a store holds or as an *Other. It takes
// what Adopt takes. One that has either form already is returned itself.
func Flatten(supplied []runtime.Object) ([]runtime.Object, error) {
	var manifests []runtime.Object
	for _, obj := range supplied {
		if _, isOther := obj.(*Other); !isNil(obj) && (isOther || store.KindOf(obj) != nil) {
			manifests = append(manifests, obj)
			continue
		}
		var found Found
		if err := New(Manifest).adopt(obj, &found); err != nil {
			return nil, err
		}
		if content, ok := obj.(*unstructured.Unstructured); ok && content.GetKind() == "" {
			return nil, errors.New("a manifest is unstructured and has no kind")
		}
		manifests = append(manifests, found.Manifests(true)...)
	}
	return manifests, nil
}

// Manifests is Flatten, and also decodes the Others that are custom workloads: those shaped like a Deployment, and those that a
// WorkloadKind in supplied or in present defines.
func Manifests(present store.Store, supplied []runtime.Object) ([]runtime.Object, error) {
	manifests, err := Flatten(supplied)
	if err != nil {
		return nil, err
	}
	for _, m := range manifests {
		if store.KindOf(m) == workload.Definitions {
			present = present.With(m.(store.Object))
		}
	}
	defined := workload.DefinedKinds(present)
	for i, m := range manifests {
		other, isOther := m.(*Other)
		if !isOther {
			continue
		}
		if kind := other.workloadKind(defined); kind != nil {
			if manifests[i], err = other.as(kind, Manifest); err != nil {
				return nil, err
			}
		}
	}
	return manifests, nil
}

// kindByGoType guesses the kind of a typed object that has no TypeMeta, and whose Go package podfit does not import. The package's
// path must contain the first word of the kind's group. Among kinds of one name, the one with the most words of its group in the
// path wins. The path's last element is the version.
func kindByGoType(obj runtime.Object) (declared schema.GroupVersionKind) {
	goType, most := reflect.Indirect(reflect.ValueOf(obj)).Type(), 0
	absent := func(word string) bool { return !strings.Contains(goType.PkgPath(), word) }
	for _, kind := range slices.Concat(workload.Custom(), thirdparty.Kinds()) {
		words := strings.Split(kind.Group, ".")
		if kind.Kind != goType.Name() || absent(words[0]) || scheme.Recognizes(kind.GroupVersionKind) {
			continue
		} else if n := len(slices.DeleteFunc(words, absent)); n > most {
			declared, most = kind.GroupKind().WithVersion(path.Base(goType.PkgPath())), n
		}
	}
	return declared
}

func isNil(obj runtime.Object) bool {
	value := reflect.ValueOf(obj)
	return obj == nil || value.Kind() == reflect.Pointer && value.IsNil()
}

func (d *Decoder) adopt(obj runtime.Object, found *Found) error {
	if isNil(obj) {
		return errors.New("an object is nil")
	}
	if store.KindOf(obj) != nil {
		return d.accept(obj.DeepCopyObject().(store.Object), nil, Place{}, found)
	}
	switch obj := obj.(type) {
	case *Other:
		found.Others = append(found.Others, obj)
		return nil
	case runtime.Unstructured, *runtime.Unknown:
		text, err := json.Marshal(obj)
		if err != nil {
			return err
		}
		return d.value(text, Place{}, found)
	}
	if meta.IsListType(obj) {
		items, err := meta.ExtractList(obj)
		for i := 0; i < len(items) && err == nil; i++ {
			err = d.adopt(items[i], found)
		}
		return err
	}
	declared := obj.GetObjectKind().GroupVersionKind()
	types, _, err := scheme.ObjectKinds(obj)
	if err == nil {
		declared = types[0]
	} else if !runtime.IsNotRegisteredError(err) {
		return err
	}
	declared = cmp.Or(declared, kindByGoType(obj))
	kind := store.KindNamed(declared.Kind)
	if kind == nil || err != nil {
		if declared.Empty() || d.mode == Snapshot && !MayMatter(declared) && thirdparty.Named(declared.GroupKind()) == nil {
			return nil
		}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			return err
		}
		untyped := &unstructured.Unstructured{Object: fields}
		untyped.SetGroupVersionKind(declared)
		return d.adopt(untyped, found)
	}
	converted, err := convert(obj.DeepCopyObject(), kind)
	if err != nil {
		return err
	}
	return d.accept(converted, nil, Place{}, found)
}
