package decode

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

// Check validates an object's selectors, keywords and amounts. Decoding does this itself. The error names the object.
func Check(obj store.Object) error {
	if err := check(obj); err != nil {
		return fmt.Errorf("%s: %w", store.KindAndName(obj), err)
	}
	return nil
}

// check rejects the selectors and keywords that no API server would have stored. The scheduler would silently treat them as
// matching nothing.
func check(obj store.Object) error {
	c := checker{stored: store.Stored(obj)}
	spec := field.NewPath("spec")
	for _, set := range workload.PodSets(obj) {
		c.labels(set.Selector, spec.Child("selector"))
		c.pod(set.Spec, field.NewPath(set.Field("")))
		if set.Spec.NodeName == "" || !c.stored {
			c.requests(set.Spec, field.NewPath(set.Field("")))
		}
		if set.Count != nil && ptr.Deref(*set.Count, 0) < 0 {
			c.errs = append(c.errs, field.Invalid(spec, **set.Count, "the number of replicas cannot be negative"))
		}
	}
	switch obj := obj.(type) {
	case *store.Untyped:
		c.errs = append(c.errs, thirdparty.Validate(obj)...)
	case *v1.Pod:
		keyword(&c, obj.Status.Phase, phases, field.NewPath("status", "phase"))
	case *v1.Node:
		c.amounts(obj.Status.Allocatable, nil, field.NewPath("status", "allocatable"))
		for i, taint := range obj.Spec.Taints {
			keyword(&c, taint.Effect, effects[1:], spec.Child("taints").Index(i).Child("effect"))
		}
	case *policyv1.PodDisruptionBudget:
		c.labels(obj.Spec.Selector, spec.Child("selector"))
	case *v1.PersistentVolumeClaim:
		c.labels(obj.Spec.Selector, spec.Child("selector"))
	case *v1.PersistentVolume:
		if affinity := obj.Spec.NodeAffinity; affinity != nil {
			c.nodes(affinity.Required, spec.Child("nodeAffinity", "required"))
		}
	case *storagev1.CSIStorageCapacity:
		c.labels(obj.NodeTopology, field.NewPath("nodeTopology"))
	case *resourcev1.ResourceSlice:
		c.nodes(obj.Spec.NodeSelector, spec.Child("nodeSelector"))
		for i := range obj.Spec.Devices {
			c.nodes(obj.Spec.Devices[i].NodeSelector, spec.Child("devices").Index(i).Child("nodeSelector"))
		}
	case *resourcev1.ResourceClaim:
		if allocation := obj.Status.Allocation; allocation != nil {
			c.nodes(allocation.NodeSelector, field.NewPath("status", "allocation", "nodeSelector"))
		}
	}
	if len(c.errs) == 0 {
		return nil
	}
	return &apiserver.InvalidError{Fields: c.errs, Err: c.errs.ToAggregate()}
}

type checker struct {
	// stored is set for a dumped object. It allows invalid label values, which earlier releases accepted, and keywords that a
	// later release may have added.
	stored bool
	errs   field.ErrorList
}

const (
	required  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferred = "preferredDuringSchedulingIgnoredDuringExecution"
)

var (
	effects   = []v1.TaintEffect{"", v1.TaintEffectNoSchedule, v1.TaintEffectPreferNoSchedule, v1.TaintEffectNoExecute}
	operators = []v1.TolerationOperator{"", v1.TolerationOpEqual, v1.TolerationOpExists, v1.TolerationOpLt, v1.TolerationOpGt}
	actions   = []v1.UnsatisfiableConstraintAction{v1.DoNotSchedule, v1.ScheduleAnyway}
	phases    = []v1.PodPhase{"", v1.PodPending, v1.PodRunning, v1.PodSucceeded, v1.PodFailed, v1.PodUnknown}
)

func keyword[T ~string](c *checker, value T, known []T, path *field.Path) {
	if slices.Contains(known, value) {
		return
	}
	misspells := func(word T) bool { return strings.EqualFold(strings.Trim(string(value), " ."), string(word)) }
	if !c.stored || slices.ContainsFunc(known, misspells) {
		c.errs = append(c.errs, field.NotSupported(path, value, known))
	}
}

func (c *checker) pod(spec *v1.PodSpec, path *field.Path) {
	for i, toleration := range spec.Tolerations {
		path := path.Child("tolerations").Index(i)
		keyword(c, toleration.Effect, effects, path.Child("effect"))
		keyword(c, toleration.Operator, operators, path.Child("operator"))
	}
	for i, constraint := range spec.TopologySpreadConstraints {
		path := path.Child("topologySpreadConstraints").Index(i)
		keyword(c, constraint.WhenUnsatisfiable, actions, path.Child("whenUnsatisfiable"))
		c.labels(constraint.LabelSelector, path.Child("labelSelector"))
	}
	if spec.Affinity == nil {
		return
	}
	if a := spec.Affinity.NodeAffinity; a != nil {
		path := path.Child("affinity", "nodeAffinity")
		c.nodes(a.RequiredDuringSchedulingIgnoredDuringExecution, path.Child(required))
		for i, term := range a.PreferredDuringSchedulingIgnoredDuringExecution {
			c.nodeTerm(&term.Preference, true, path.Child(preferred).Index(i).Child("preference"))
		}
	}
	if a := spec.Affinity.PodAffinity; a != nil {
		c.podTerms(a, path.Child("affinity", "podAffinity"))
	}
	if a := spec.Affinity.PodAntiAffinity; a != nil {
		c.podTerms((*v1.PodAffinity)(a), path.Child("affinity", "podAntiAffinity"))
	}
}

// requests rejects requests that overflow the scheduler's integers, alone or in sum. The scheduler would find that they fit anywhere.
func (c *checker) requests(spec *v1.PodSpec, path *field.Path) {
	sums := map[v1.ResourceName]float64{}
	add := func(own v1.ResourceRequirements, path *field.Path) {
		c.amounts(own.Requests, sums, path.Child("resources", "requests"))
		if len(own.Limits) > 0 {
			implied := maps.Clone(own.Limits) // a limit stands for a request that is not given
			maps.DeleteFunc(implied, func(name v1.ResourceName, _ resource.Quantity) bool { return !own.Requests.Name(name, "").IsZero() })
			c.amounts(implied, sums, path.Child("resources", "limits"))
		}
	}
	for i := range spec.InitContainers {
		add(spec.InitContainers[i].Resources, path.Child("initContainers").Index(i))
	}
	for i := range spec.Containers {
		add(spec.Containers[i].Resources, path.Child("containers").Index(i))
	}
	if spec.Resources != nil {
		add(*spec.Resources, path)
	}
}

// amounts rejects amounts that overflow when added to sums. It updates sums, unless that is nil.
func (c *checker) amounts(list v1.ResourceList, sums map[v1.ResourceName]float64, path *field.Path) {
	for _, name := range slices.Sorted(maps.Keys(list)) {
		amount := list[name]
		units := amount.AsApproximateFloat64()
		if name == v1.ResourceCPU {
			units *= 1000
		}
		if units += sums[name]; units > math.MaxInt64 {
			c.errs = append(c.errs, field.Invalid(path.Child(string(name)), amount.String(), "is more than the scheduler can count"))
		} else if sums != nil {
			sums[name] = units
		}
	}
}

func (c *checker) podTerms(affinity *v1.PodAffinity, path *field.Path) {
	check := func(term v1.PodAffinityTerm, path *field.Path) {
		c.labels(term.LabelSelector, path.Child("labelSelector"))
		c.labels(term.NamespaceSelector, path.Child("namespaceSelector"))
	}
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		check(term, path.Child(required).Index(i))
	}
	for i, term := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		check(term.PodAffinityTerm, path.Child(preferred).Index(i).Child("podAffinityTerm"))
	}
}

func (c *checker) labels(selector *metav1.LabelSelector, path *field.Path) {
	options := metavalidation.LabelSelectorValidationOptions{AllowInvalidLabelValueInSelector: c.stored}
	c.errs = append(c.errs, metavalidation.ValidateLabelSelector(selector, options, path)...)
}

func (c *checker) nodes(selector *v1.NodeSelector, path *field.Path) {
	if selector == nil {
		return
	}
	for i := range selector.NodeSelectorTerms {
		c.nodeTerm(&selector.NodeSelectorTerms[i], c.stored, path.Child("nodeSelectorTerms").Index(i))
	}
}

func (c *checker) nodeTerm(term *v1.NodeSelectorTerm, anyValue bool, path *field.Path) {
	var internal core.NodeSelectorTerm
	if err := corev1.Convert_v1_NodeSelectorTerm_To_core_NodeSelectorTerm(term, &internal, nil); err != nil {
		c.errs = append(c.errs, field.InternalError(path, err))
	}
	c.errs = append(c.errs, validation.ValidateNodeSelectorTerm(internal, anyValue, path)...)
}
