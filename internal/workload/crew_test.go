package workload

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/podfit/podfit/internal/store"
)

// This file is all that a further kind takes. A Crew is a custom resource with no Go type, and
// has a pod set for each of its roles:
//
//	spec:
//	  roles:
//	  - {name: head, replicas: 1, template: {...}}
type crew struct{ plain }

func init() { kinds = append(kinds, crew{}) }

var crews = store.UntypedKind(schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Crew"}, "crews", true, "cw")

type role struct {
	Name     string             `json:"name"`
	Replicas *int32             `json:"replicas,omitempty"`
	Template v1.PodTemplateSpec `json:"template"`
}

func (crew) API() *store.Kind { return crews }

func (crew) PodSets(obj store.Object) []PodSet {
	var sets []PodSet
	field, _, err := unstructured.NestedFieldNoCopy(obj.(*store.Untyped).Object, "spec", "roles")
	utilruntime.Must(err)
	roles, _ := field.([]any)
	for i := range roles {
		var r role
		utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(roles[i].(map[string]any), &r))
		set := templateSet(&r.Template, nil, &r.Replicas)
		set.Name, set.Path = r.Name, fmt.Sprintf("spec.roles[%d].template", i)
		set.save = func() {
			roles[i], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&r)
			utilruntime.Must(err)
		}
		sets = append(sets, set)
	}
	return sets
}

func (crew) Controller(obj store.Object, owners *Owners) (*Workload, error) {
	return keepReplicas(obj, owners), nil
}
