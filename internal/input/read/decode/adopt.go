package decode

import (
	"encoding/json"
	"errors"
	"reflect"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/store"
)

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

func (d *Decoder) adopt(obj runtime.Object, found *Found) error {
	if value := reflect.ValueOf(obj); obj == nil || value.Kind() == reflect.Pointer && value.IsNil() {
		return errors.New("an object is nil")
	}
	if store.KindOf(obj) != nil {
		return d.accept(obj.DeepCopyObject().(store.Object), nil, Place{}, found)
	}
	switch obj.(type) {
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
	types, _, err := scheme.ObjectKinds(obj)
	if runtime.IsNotRegisteredError(err) {
		return nil
	} else if err != nil {
		return err
	}
	kind := store.KindNamed(types[0].Kind)
	if kind == nil {
		return nil
	}
	converted, err := convert(obj.DeepCopyObject(), kind)
	if err != nil {
		return err
	}
	return d.accept(converted, nil, Place{}, found)
}
