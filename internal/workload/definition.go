package workload

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/store"
)

// This file builds custom kinds from definitions: those in kinds.yaml, a user's, and a default for objects shaped like a Deployment.

// Definitions is the kind WorkloadKind, by which a user adds a custom kind. The spec of each object is a Definition.
var Definitions = store.UntypedKind(schema.GroupVersionKind{Group: "podfit", Version: "v1", Kind: "WorkloadKind"},
	"workloadkinds", false, "")

// Definition says where a custom kind keeps its pod templates, counts and settings. docs/workloads.md explains each field.
type Definition struct {
	APIVersion string      `json:"apiVersion"`
	Kind       string      `json:"kind"`
	ShortName  string      `json:"shortName"`
	PodSets    []setFields `json:"podSets"`
	Partial    bool        `json:"partial"`
	Suspend    path        `json:"suspend"`
	Ends       bool        `json:"ends"`
	Phase      path        `json:"phase"`
	Rolling    []path      `json:"rolling"`
	Alongside  []path      `json:"alongside"`
	OwnerLabel string      `json:"ownerLabel"`
	HashLabel  string      `json:"hashLabel"`
	Gang       *gangFields `json:"gang"`
}

// setFields locates one pod set or, with Each, one for each item of a list or a mapping. The other paths then start at the item.
type setFields struct {
	Each         path       `json:"each"`
	Name         string     `json:"name"`
	NameFrom     path       `json:"nameFrom"`
	NameLabel    string     `json:"nameLabel"`
	Labels       labels.Set `json:"labels"`
	Template     path       `json:"template"`
	TemplateFrom path       `json:"templateFrom"`
	Claims       path       `json:"claims"`
	SkipIf       path       `json:"skipIf"`
	Count        []factor   `json:"count"`
}

// factor is one of the numbers that are multiplied to give a set's number of pods.
type factor struct {
	Field     path   `json:"field"`
	Default   *int32 `json:"default"`
	AtLeast   []path `json:"atLeast"`
	AtMost    path   `json:"atMost"`
	LessOneIf path   `json:"lessOneIf"`
}

// gangFields is for a controller that puts its pods into a PodGroup of Volcano's.
type gangFields struct {
	// Always is set if it does so whether or not the template names that scheduler.
	Always  bool `json:"always"`
	Minimum path `json:"minimum"`
	Queue   path `json:"queue"`
}

//go:embed kinds.yaml
var bundledDefinitions []byte

func readBundledKinds() (all []Kind) {
	var definitions []Definition
	text, err := yaml.YAMLToJSON(bundledDefinitions)
	utilruntime.Must(err)
	utilruntime.Must(json.Unmarshal(text, &definitions, json.RejectUnknownMembers(true)))
	for _, d := range definitions {
		all = append(all, &customKind{Definition: d, api: d.api()})
	}
	return all
}

// api returns a store.Kind that carries the definition, so that an object can be read without a registry.
func (d Definition) api() *store.Kind {
	text, err := json.Marshal(d, json.Deterministic(true))
	utilruntime.Must(err)
	gvk := schema.FromAPIVersionAndKind(d.APIVersion, d.Kind)
	plural, _ := meta.UnsafeGuessKindToResource(gvk)
	return store.UntypedKind(gvk, plural.Resource, true, d.ShortName).WithDefinition(string(text))
}

var customKinds sync.Map

func customKindOf(api *store.Kind) Kind {
	kind, known := customKinds.Load(api)
	if !known {
		own := &customKind{api: api}
		utilruntime.Must(json.Unmarshal([]byte(api.Definition), &own.Definition))
		kind, _ = customKinds.LoadOrStore(api, own)
	}
	return kind.(Kind)
}

// ReadDefinition returns the kind that a WorkloadKind object defines. decode must refuse unknown fields.
func ReadDefinition(obj store.Object, decode Decode) (*store.Kind, error) {
	root := fieldsOf(obj, decode)
	d, _ := get[Definition](root, "spec")
	name := schema.FromAPIVersionAndKind(d.APIVersion, d.Kind).GroupKind()
	switch {
	case root.err != nil:
		return nil, root.err
	case d.Kind == "" || !strings.Contains(name.Group, "."):
		return nil, errors.New("spec must give the apiVersion and the kind of a custom resource")
	case Named(name) != nil:
		return nil, fmt.Errorf("podfit describes %s already", name)
	case len(d.PodSets) == 0 || slices.ContainsFunc(d.PodSets, func(s setFields) bool { return s.Template == "" }):
		return nil, errors.New("spec.podSets must have an item, and each must give a template")
	}
	return d.api(), nil
}

// DefinedKinds returns the kinds that the WorkloadKind objects in a store define.
func DefinedKinds(objects store.Store) map[schema.GroupKind]*store.Kind {
	all := map[schema.GroupKind]*store.Kind{}
	for obj := range objects.Objects(Definitions, "") {
		kind, err := ReadDefinition(obj, decodeLeniently)
		utilruntime.Must(err) // reading has checked it
		all[kind.GroupKind()] = kind
	}
	return all
}

// LikeDeployment returns the kind for an object that has a pod template and either replicas or a selector.
func LikeDeployment(kind schema.GroupVersionKind) *store.Kind {
	return Definition{
		APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Partial: true,
		Rolling: []path{"spec.strategy.rollingUpdate", "spec.updateStrategy.rollingUpdate"},
		PodSets: []setFields{{Template: "spec.template", Claims: "spec.volumeClaimTemplates", Count: []factor{{Field: "spec.replicas"}}}},
	}.api()
}
