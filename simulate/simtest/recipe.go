package simtest

import (
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// recipe is the steps that make an object. Adding one leaves the original alone,
// so a builder can be the base of several others.
type recipe[T any] []func(*T) error

func (r recipe[T]) try(step func(*T) error) recipe[T] { return append(slices.Clip(r), step) }

func (r recipe[T]) then(step func(*T)) recipe[T] {
	return r.try(func(object *T) error {
		step(object)
		return nil
	})
}

func (r recipe[T]) build(t testing.TB, object *T) *T {
	t.Helper()
	for _, step := range r {
		must(t, step(object))
	}
	return object
}

func setAmount(list *v1.ResourceList, name v1.ResourceName, amount string) error {
	quantity, err := resource.ParseQuantity(amount)
	if err != nil {
		return fmt.Errorf("%s: %q is not a quantity such as 2, 500m or 4Gi", name, amount)
	}
	if *list == nil {
		*list = v1.ResourceList{}
	}
	(*list)[name] = quantity
	return nil
}
