package karpenter

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	quota "k8s.io/apiserver/pkg/quota/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/cloudprovider"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// This file says which instance types there are: those of a file, or else those of the snapshot's nodes.

// entry is one instance type in the JSON form of Karpenter's kwok provider.
type entry struct {
	Name             string          `json:"name"`
	Architecture     string          `json:"architecture"`
	OperatingSystems []string        `json:"operatingSystems"`
	Resources        v1.ResourceList `json:"resources"`
	Offerings        []offering      `json:"offerings"`
	// Allocatable and Labels are podfit's additions, which kwok passes over.
	Allocatable v1.ResourceList `json:"allocatable"`
	Labels      labels.Set      `json:"labels"`
	// ofNode is set if Labels are those of a node of the type.
	ofNode bool
}

type offering struct {
	Price        float64                      `json:"price"`
	Requirements []v1.NodeSelectorRequirement `json:"requirements"`
}

// kwokOverhead is what that provider keeps back of every node.
var kwokOverhead = v1.ResourceList{v1.ResourceCPU: resource.MustParse("100m"), v1.ResourceMemory: resource.MustParse("10Mi")}

// architectures has the names that EC2 gives.
var architectures = map[string]string{"x86_64": "amd64", "aarch64": "arm64", "": "amd64"}

func readCatalogue(file []byte) ([]*cloudprovider.InstanceType, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), file)
	if err != nil {
		return nil, err
	}
	var items []json.RawMessage
	if err := json.Unmarshal(text, &items); errors.As(err, new(*json.SyntaxError)) {
		return nil, fmt.Errorf("not valid JSON: %w", err)
	} else if len(items) == 0 {
		return nil, errors.New("it must be a JSON array of one or more instance types")
	}
	types := make([]*cloudprovider.InstanceType, len(items))
	for i, item := range items {
		var e entry
		if err := cmp.Or(decode.Fields(item, &e), e.check()); err != nil {
			return nil, fmt.Errorf("instance type %d (%s): %w", i+1, e.Name, err)
		}
		types[i] = e.instanceType()
	}
	return completed(types), nil
}

func (e *entry) check() error {
	switch {
	case e.Name == "":
		return errors.New("it has no name")
	case e.Resources.Cpu().Sign() <= 0 || e.Resources.Memory().Sign() <= 0:
		return errors.New("resources must give cpu and memory")
	case len(e.Offerings) == 0:
		return errors.New("it has no offerings")
	}
	for i, o := range e.Offerings {
		for _, r := range o.Requirements {
			if r.Operator != v1.NodeSelectorOpIn || len(r.Values) == 0 {
				return fmt.Errorf("offerings[%d]: the requirement on %q must have the operator In and a value", i, r.Key)
			}
		}
	}
	return nil
}

func (e *entry) instanceType() *cloudprovider.InstanceType {
	capacity := v1.ResourceList{v1.ResourcePods: resource.MustParse("110")}
	maps.Copy(capacity, e.Resources)
	overhead := kwokOverhead
	if e.Allocatable != nil {
		overhead = quota.Mask(quota.SubtractWithNonNegativeResult(capacity, e.Allocatable), quota.ResourceNames(e.Allocatable))
	}
	t := &cloudprovider.InstanceType{Name: e.Name, Capacity: capacity, Overhead: &cloudprovider.InstanceTypeOverhead{KubeReserved: overhead}}
	own, absent := e.providerLabels(capacity)
	own[v1.LabelInstanceTypeStable], own[v1.LabelArchStable] = e.Name, cmp.Or(architectures[e.Architecture], e.Architecture)
	t.Requirements = scheduling.NewLabelRequirements(own)
	for _, key := range absent {
		t.Requirements[key] = scheduling.NewRequirement(key, v1.NodeSelectorOpDoesNotExist)
	}
	if len(e.OperatingSystems) == 0 {
		e.OperatingSystems = []string{string(v1.Linux)}
	}
	offered := map[string][]string{v1.LabelOSStable: e.OperatingSystems}
	for _, o := range e.Offerings {
		for _, r := range o.Requirements {
			offered[r.Key] = append(offered[r.Key], r.Values...)
		}
		// An offering with a label that Karpenter does not know would suit no pool.
		known := slices.DeleteFunc(slices.Clone(o.Requirements), func(r v1.NodeSelectorRequirement) bool {
			return !karpv1.WellKnownLabels.Has(r.Key)
		})
		t.Offerings = append(t.Offerings, &cloudprovider.Offering{
			Price: o.Price, Available: true, Requirements: scheduling.NewNodeSelectorRequirements(known...),
		})
	}
	for key, values := range offered {
		t.Requirements[key] = scheduling.NewRequirement(key, v1.NodeSelectorOpIn, values...)
	}
	return t
}

// typesIn returns the catalogue or, without one, the types that Karpenter has launched. Each of those is
// taken to be sold in all of their zones, on demand and as spot, at a price that follows its cpu.
func (l *launcher) typesIn(objects store.Store) (types []*cloudprovider.InstanceType) {
	if l.catalogue != nil {
		return l.catalogue
	}
	entries, zones := map[string]*entry{}, sets.New[string]()
	see := func(own labels.Set, capacity, allocatable v1.ResourceList) {
		name := own[v1.LabelInstanceTypeStable]
		if name == "" || !own.Has(karpv1.NodePoolLabelKey) || capacity.Cpu().IsZero() {
			return
		}
		if zones.Insert(own[v1.LabelTopologyZone]); entries[name] != nil {
			return
		}
		entries[name] = &entry{
			Name: name, Architecture: own[v1.LabelArchStable], OperatingSystems: []string{cmp.Or(own[v1.LabelOSStable], string(v1.Linux))},
			Resources: capacity, Allocatable: allocatable, Labels: maps.Clone(own), ofNode: true,
		}
		maps.DeleteFunc(entries[name].Labels, func(key, _ string) bool { return !providerLabels.Has(key) || strings.HasSuffix(key, "-id") })
	}
	for node := range store.All[*v1.Node](objects) {
		see(node.Labels, node.Status.Capacity, node.Status.Allocatable)
	}
	for claim := range objects.Objects(thirdparty.NodeClaims.Kind, "") {
		if own := claim.GetLabels(); entries[own[v1.LabelInstanceTypeStable]] == nil {
			status := thirdparty.NodeClaims.Read(claim).Status
			see(own, status.Capacity, status.Allocatable)
		}
	}
	sold := []v1.NodeSelectorRequirement{{
		Key: karpv1.CapacityTypeLabelKey, Operator: v1.NodeSelectorOpIn, Values: []string{karpv1.CapacityTypeOnDemand, karpv1.CapacityTypeSpot},
	}}
	if zones.Delete("").Len() > 0 {
		sold = append(sold, v1.NodeSelectorRequirement{Key: v1.LabelTopologyZone, Operator: v1.NodeSelectorOpIn, Values: sets.List(zones)})
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		entries[name].Offerings = []offering{{entries[name].Resources.Cpu().AsApproximateFloat64(), sold}}
		types = append(types, entries[name].instanceType())
	}
	return completed(types)
}

// describes reports whether any type has a label.
func describes(types []*cloudprovider.InstanceType, key string) bool {
	return slices.ContainsFunc(types, func(t *cloudprovider.InstanceType) bool {
		return t.Requirements.Has(key) && t.Requirements[key].Len() > 0
	})
}

// completed has the types that do not give one of the providers' labels lack it, if another gives it.
func completed(types []*cloudprovider.InstanceType) []*cloudprovider.InstanceType {
	return lacking(types, slices.DeleteFunc(sets.List(providerLabels), func(key string) bool { return !describes(types, key) }))
}

// isUnknown reports whether a label is a provider's, and some of the completed types may or may not have it.
func isUnknown(types []*cloudprovider.InstanceType, key string) bool {
	silent := func(t *cloudprovider.InstanceType) bool { return !t.Requirements.Has(key) }
	return providerLabels.Has(key) && (len(types) == 0 || slices.ContainsFunc(types, silent))
}

// lacking returns the types, of which each that says nothing of some labels now says that it lacks them.
// Karpenter would take it to have any value.
func lacking(types []*cloudprovider.InstanceType, keys []string) []*cloudprovider.InstanceType {
	if len(keys) == 0 {
		return types
	}
	own := make([]*cloudprovider.InstanceType, len(types))
	for i, t := range types {
		own[i] = &cloudprovider.InstanceType{
			Name: t.Name, Capacity: t.Capacity, Overhead: t.Overhead, Offerings: t.Offerings, Requirements: maps.Clone(t.Requirements),
		}
		for _, key := range keys {
			if !t.Requirements.Has(key) {
				own[i].Requirements.Add(scheduling.NewRequirement(key, v1.NodeSelectorOpDoesNotExist))
			}
		}
	}
	return own
}

// valuesOf returns what some types offer for a label.
func valuesOf(types []*cloudprovider.InstanceType, key string) []string {
	values := sets.New[string]()
	for _, t := range types {
		values.Insert(t.Requirements.Get(key).Values()...)
	}
	return sets.List(values)
}
