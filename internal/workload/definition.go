package workload

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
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
	APIVersion    string      `json:"apiVersion"`
	Kind          string      `json:"kind"`
	ShortName     string      `json:"shortName"`
	PodSets       []setFields `json:"podSets"`
	Partial       bool        `json:"partial"`
	Suspend       path        `json:"suspend"`
	Ends          bool        `json:"ends"`
	Phase         path        `json:"phase"`
	OwnerLabel    string      `json:"ownerLabel"`
	HashLabel     string      `json:"hashLabel"`
	AddsVolumes   []criterion `json:"addsVolumes"`
	PriorityClass path        `json:"priorityClass"`

	Recreate       []criterion     `json:"recreate"`
	OnDelete       []criterion     `json:"onDelete"`
	Alongside      []criterion     `json:"alongside"`
	Rolling        []path          `json:"rolling"`
	RollingDefault *rollingDefault `json:"rollingDefault"`
	Fixed          immutableFields `json:"immutable"`

	Groups     *groupFields `json:"groups"`
	Gang       *gangFields  `json:"gang"`
	Unmodelled []gapFields  `json:"unmodelled"`
}

// setFields locates one pod set or, with Each, one for each item of a list or a mapping. The other paths then start at the item.
type setFields struct {
	// Within is where Each, or else the other paths, start.
	Within       path       `json:"within"`
	Each         path       `json:"each"`
	Name         string     `json:"name"`
	NameFrom     path       `json:"nameFrom"`
	NameLabel    string     `json:"nameLabel"`
	Labels       labels.Set `json:"labels"`
	Template     path       `json:"template"`
	TemplateFrom path       `json:"templateFrom"`
	Claims       path       `json:"claims"`
	SkipIf       criterion  `json:"skipIf"`
	Count        []factor   `json:"count"`
	Adds         []addition `json:"adds"`
}

// addition is a container that the controller gives the pods of a set. Its paths start at the set's Within.
type addition struct {
	Name string `json:"name"`
	Init bool   `json:"init"`
	// To is the name of the one set that gets it, or "".
	To            string                  `json:"to"`
	If            []criterion             `json:"if"`
	Resources     v1.ResourceRequirements `json:"resources"`
	ResourcesFrom path                    `json:"resourcesFrom"`
}

// rollingDefault is for a kind that rolls even if its objects do not say so.
type rollingDefault struct {
	MaxSurge       intstr.IntOrString `json:"maxSurge"`
	MaxUnavailable intstr.IntOrString `json:"maxUnavailable"`
	// UnlessOneIsSet makes either default zero once the other is set to more than that.
	UnlessOneIsSet bool `json:"unlessOneIsSet"`
}

// immutableFields are those that an update may not change.
type immutableFields struct {
	Templates bool   `json:"templates"`
	Counts    bool   `json:"counts"`
	Fields    []path `json:"fields"`
	// Ignored is set if the server takes such an update, and the controller goes on without it.
	Ignored bool `json:"ignored"`
}

// groupFields is for a controller whose first count is of groups of pods.
type groupFields struct {
	// AcrossSets is set if a group has pods of every set. Such a group is replaced as one.
	AcrossSets bool `json:"acrossSets"`
	// IndexLabel numbers a pod's group within the workload, and KeyLabel tells it from every other group.
	IndexLabel string `json:"indexLabel"`
	KeyLabel   string `json:"keyLabel"`
	// Exclusive is the annotation that names a topology key, of which each group gets a domain to itself.
	Exclusive string `json:"exclusive"`
	// SetAnnotations is where a pod set may have that annotation too.
	SetAnnotations path `json:"setAnnotations"`
	// AllNamespaces and PriorityLabel say which other groups count: those of any namespace, and only those of the same priority.
	AllNamespaces bool   `json:"allNamespaces"`
	PriorityLabel string `json:"priorityLabel"`
}

// gapFields is a Gap, and when it applies.
type gapFields struct {
	If        []criterion `json:"if"`
	OnUpdate  bool        `json:"onUpdate"`
	WithQuota bool        `json:"withQuota"`
	What      string      `json:"what"`
	Doubts    Doubt       `json:"doubts"`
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
	// SetMinimum is where a pod set has its part of the minimum, if Minimum is absent.
	SetMinimum path `json:"setMinimum"`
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
	case d.Groups != nil && (d.Groups.IndexLabel == "" || d.Groups.KeyLabel == ""):
		return nil, errors.New("spec.groups must give an indexLabel and a keyLabel")
	case slices.ContainsFunc(d.Unmodelled, func(g gapFields) bool {
		return g.What == "" || !slices.Contains([]Doubt{DoubtsPass, DoubtsFailure, DoubtsBoth}, g.Doubts)
	}):
		return nil, errors.New(`each item of spec.unmodelled must say what, and its doubts can only be "failure" or "both"`)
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
		Rolling:    []path{"spec.strategy.rollingUpdate", "spec.updateStrategy.rollingUpdate"},
		PodSets:    []setFields{{Template: "spec.template", Claims: "spec.volumeClaimTemplates", Count: []factor{{Field: "spec.replicas"}}}},
		Unmodelled: []gapFields{{What: "podfit does not know its controller, and took it to make pods as a Deployment does. A WorkloadKind can say so"}},
	}.api()
}
