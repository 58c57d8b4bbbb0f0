package decode

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
)

// object decodes a value that has a kind, or skips it if the kind is not kept.
func (d *Decoder) object(value jsontext.Value, declared metav1.TypeMeta, place Place, found *Found) error {
	found.Kubernetes = true
	kind, unreadable := resolve(declared, d.mode)
	if kind == nil {
		// A duplicate key may hide a second object inside one that is passed over.
		if err := json.Unmarshal(value, new(jsontext.Value), plain); err != nil {
			return err
		}
		if unreadable != nil && d.mode == Manifest {
			return fmt.Errorf("%s: %w", identify(value, declared.Kind, place), unreadable)
		}
		if d.mode == Manifest || MayMatter(declared.GroupVersionKind()) {
			found.Others = append(found.Others, newOther(value, declared))
		} else if unreadable != nil {
			found.warn(store.UnsupportedType, "%s was left out: %v", identify(value, declared.Kind, place), unreadable)
			if kind := store.KindNamed(declared.Kind); kind != nil && loosely[metav1.PartialObjectMetadata](value).UID != "" {
				found.LeftOut = append(found.LeftOut, kind)
			}
		}
		return nil
	}
	err := d.objectOf(kind, value, declared, place, found)
	if err != nil && kind == store.KindFor[*v1.Event]() && value.IsValid(plain) {
		// Any controller may write an Event, so a malformed one must not fail the whole load.
		found.warn(store.UnsupportedType, "an Event was left out: %v", err)
		return nil
	}
	return err
}

func (d *Decoder) objectOf(kind *store.Kind, value jsontext.Value, declared metav1.TypeMeta, place Place, found *Found) error {
	if kind.Typed() && declared.APIVersion != "" && declared.GroupVersionKind() != kind.GroupVersionKind {
		return d.converted(value, declared, place, found)
	}
	obj := kind.New()
	if err := d.unmarshal(value, obj); err != nil {
		return fmt.Errorf("%s: %w", identify(value, kind.Kind, place), err)
	}
	if declared.APIVersion != "" {
		obj.GetObjectKind().SetGroupVersionKind(declared.GroupVersionKind())
	}
	return d.accept(obj, value, place, found)
}

func (d *Decoder) unmarshal(value jsontext.Value, obj runtime.Object) error {
	if json.Unmarshal(value, obj, d.options) == nil {
		return nil
	}
	// An error within a shared value does not know its place in the object.
	reflect.ValueOf(obj).Elem().SetZero()
	return fieldError(value, json.Unmarshal(value, obj, plain))
}

// converted decodes an object in another version of its API. Unknown fields are reported even in a dump, because a field that the
// version has since lost may change the meaning.
func (d *Decoder) converted(value jsontext.Value, declared metav1.TypeMeta, place Place, found *Found) error {
	older, err := scheme.New(declared.GroupVersionKind())
	if err == nil {
		err = d.unmarshal(value, older)
	}
	if err == nil {
		err = d.unknownFields(value, older, declared.Kind, place, found)
	}
	var obj store.Object
	if err == nil {
		obj, err = convert(older, store.KindNamed(declared.Kind))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", identify(value, declared.Kind, place), err)
	}
	return d.accept(obj, nil, place, found)
}

// accept checks and keeps an object. Its text, if given, is searched for unknown fields.
func (d *Decoder) accept(obj store.Object, text jsontext.Value, place Place, found *Found) error {
	found.Kubernetes = true
	kind := store.KindOf(obj)
	if text != nil && kind.Typed() && (d.mode == Manifest || !store.Stored(obj)) {
		if err := d.unknownFields(text, obj, kind.Kind, place, found); err != nil {
			return fmt.Errorf("%s: %w", identify(text, kind.Kind, place), err)
		}
	}
	if untyped, ok := obj.(*store.Untyped); ok {
		if err := d.checkUntyped(untyped); err != nil {
			return fmt.Errorf("%s: %w", store.KindAndName(obj), err)
		}
	}
	if obj.GetName() == "" && (d.mode == Snapshot || obj.GetGenerateName() == "") {
		return fmt.Errorf("%s is a %s with no metadata.name", place, kind.Kind)
	}
	if kind.Typed() || obj.GetObjectKind().GroupVersionKind().Version == "" {
		obj.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	}
	if d.mode == Manifest {
		if err := apiserver.Check(obj); err != nil {
			return err
		}
	} else {
		if !kind.Namespaced {
			obj.SetNamespace("")
		} else if obj.GetNamespace() == "" {
			obj.SetNamespace(metav1.NamespaceDefault)
		}
		if lease, ok := obj.(*coordinationv1.Lease); ok && !leaseMatters(lease) {
			return nil
		}
		if event, ok := obj.(*v1.Event); ok {
			if found.Events = true; !observed.IsRelevant(event) {
				return nil
			}
		}
		slim.Load(obj)
	}
	if err := Check(obj); err != nil {
		return err
	}
	found.Objects = append(found.Objects, obj)
	return nil
}

// leaseMatters picks the leases that show whether the control plane is alive, and the
// nodes' leases, which date the dump.
func leaseMatters(lease *coordinationv1.Lease) bool {
	return lease.Namespace == v1.NamespaceNodeLease || lease.Namespace == metav1.NamespaceSystem &&
		(lease.Name == "kube-scheduler" || lease.Name == "kube-controller-manager")
}

// unknownFields warns of the members of text that obj has no field for. In a manifest they
// are an error.
func (d *Decoder) unknownFields(text jsontext.Value, obj runtime.Object, kind string, place Place, found *Found) error {
	fresh := func() runtime.Object { return reflect.New(reflect.TypeOf(obj).Elem()).Interface().(runtime.Object) }
	if json.Unmarshal(text, fresh(), plain, json.RejectUnknownMembers(true)) == nil {
		return nil
	}
	// The API server's decoder is slower, but it goes on past the first.
	unknown, err := kjson.UnmarshalStrict(text, fresh(), kjson.DisallowUnknownFields)
	if err != nil || len(unknown) == 0 {
		return err
	}
	problems := make([]string, len(unknown))
	for i, problem := range unknown {
		problems[i] = problem.Error()
	}
	if d.mode == Manifest {
		return errors.New(strings.Join(problems, ", "))
	}
	found.warn(store.UnknownField, "%s: ignored %s", identify(text, kind, place), strings.Join(problems, ", "))
	return nil
}
