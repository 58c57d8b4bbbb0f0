package apiserver

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/replicaset"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/core/limitrange"
	"k8s.io/kubernetes/pkg/registry/core/namespace"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolume"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/registry/core/replicationcontroller"
	"k8s.io/kubernetes/pkg/registry/core/resourcequota"
	"k8s.io/kubernetes/pkg/registry/node/runtimeclass"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
	"k8s.io/kubernetes/pkg/registry/scheduling/priorityclass"
	"k8s.io/kubernetes/pkg/registry/storage/storageclass"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/store"
)

var strategies = map[string]rest.RESTCreateStrategy{
	"Pod":                   pod.Strategy,
	"Deployment":            deployment.Strategy,
	"ReplicaSet":            replicaset.Strategy,
	"ReplicationController": replicationcontroller.Strategy,
	"StatefulSet":           statefulset.Strategy,
	"DaemonSet":             daemonset.Strategy,
	"Job":                   job.Strategy,
	"CronJob":               cronjob.Strategy,
	"Namespace":             namespace.Strategy,
	"PersistentVolume":      persistentvolume.Strategy,
	"PersistentVolumeClaim": persistentvolumeclaim.Strategy,
	"LimitRange":            limitrange.Strategy,
	"ResourceQuota":         resourcequota.Strategy,
	"PriorityClass":         priorityclass.Strategy,
	"StorageClass":          storageclass.Strategy,
}

// manifestStrategies only check manifests that a person has written. A capture leaves out fields that they require.
var manifestStrategies = map[string]rest.RESTCreateStrategy{
	"PodDisruptionBudget":              poddisruptionbudget.Strategy,
	"RuntimeClass":                     runtimeclass.Strategy,
	"ValidatingAdmissionPolicy":        validatingadmissionpolicy.NewStrategy(nil, nil),
	"ValidatingAdmissionPolicyBinding": validatingadmissionpolicybinding.NewStrategy(nil, nil, nil),
	"MutatingAdmissionPolicy":          mutatingadmissionpolicy.NewStrategy(nil, nil),
	"MutatingAdmissionPolicyBinding":   mutatingadmissionpolicybinding.NewStrategy(nil, nil, nil),
}

// strategyFor returns nil for a custom resource, which may share a built-in kind's name.
func strategyFor(obj store.Object) rest.RESTCreateStrategy {
	if kind := store.KindOf(obj); kind.Typed() {
		return strategies[kind.Kind]
	}
	return nil
}

// Prepare runs the PrepareForCreate of obj's kind on it, in place, which resets its
// status. The object must be defaulted and identified, and never prepared before.
func Prepare(obj store.Object) error {
	strategy := strategyFor(obj)
	if strategy == nil {
		return nil
	}
	internal, err := ToInternal(obj)
	if err != nil {
		return err
	}
	// A cluster that runs gangs has their feature gates on. Here they are off, so the fields that the strategy drops are restored.
	var restore []func()
	for _, path := range gangFields {
		if field := fieldOf(internal, path); field.IsValid() {
			value := reflect.ValueOf(field.Interface())
			restore = append(restore, func() { field.Set(value) })
		}
	}
	strategy.PrepareForCreate(requestContext(obj), internal)
	for _, put := range restore {
		put()
	}
	return FromInternal(internal, obj)
}

var gangFields = [][]string{
	{"Spec", "SchedulingGroup"}, {"Spec", "Template", "Spec", "SchedulingGroup"}, {"Spec", "Scheduling"},
	{"Spec", "JobTemplate", "Spec", "Template", "Spec", "SchedulingGroup"}, {"Spec", "JobTemplate", "Spec", "Scheduling"},
}

// fieldOf returns the field at a path, or the zero Value if the object has no such field.
func fieldOf(obj runtime.Object, path []string) reflect.Value {
	value := reflect.ValueOf(obj)
	for _, name := range path {
		if value = reflect.Indirect(value); value.Kind() != reflect.Struct {
			return reflect.Value{}
		}
		value = value.FieldByName(name)
	}
	return value
}

// InvalidError says that no API server would store an object.
type InvalidError struct {
	Fields field.ErrorList
	// Err is the API server's error for those fields.
	Err error
}

func (e *InvalidError) Error() string { return e.Err.Error() }
func (e *InvalidError) Unwrap() error { return e.Err }

// Is makes it a fault.ErrInvalid.
func (e *InvalidError) Is(target error) bool { return target == fault.ErrInvalid }

// IsInvalid reports whether err says that an object is invalid, and not that the check itself failed.
func IsInvalid(err error) bool { return errors.As(err, new(*InvalidError)) }

// Validate returns the API server's "is invalid" for a prepared object, as an *InvalidError, or nil.
func Validate(obj store.Object) error { return validateBy(strategyFor(obj), obj) }

func validateBy(strategy rest.RESTCreateStrategy, obj store.Object) error {
	if strategy == nil {
		return nil
	}
	internal, err := ToInternal(obj)
	if err != nil {
		return err
	}
	return Invalid(obj, slices.DeleteFunc(rest.ValidateCreate(requestContext(obj), internal, strategy), needsAFlag))
}

// Invalid returns the API server's "is invalid" for some of an object's fields, as an *InvalidError, or nil if there are none.
func Invalid(obj store.Object, errs field.ErrorList) error {
	if len(errs) == 0 {
		return nil
	}
	return &InvalidError{errs, apierrors.NewInvalid(store.KindOf(obj).GroupKind(), obj.GetName(), errs)}
}

// needsAFlag matches the errors of an API server without --allow-privileged, which nearly every cluster sets, or without
// the gates for gangs. Upstream keeps those in globals that are not ours to set.
func needsAFlag(err *field.Error) bool {
	privileged := strings.HasSuffix(err.Field, ".privileged") && err.Detail == "disallowed by cluster policy"
	gang := strings.HasSuffix(err.Field, "spec.schedulingGroup") || strings.HasSuffix(err.Field, "spec.scheduling")
	return err.Type == field.ErrorTypeForbidden && (privileged || gang)
}

// Check returns the error with which the API server would reject a manifest, whatever
// the cluster holds. It leaves the manifest as it is.
func Check(manifest store.Object) error {
	obj := store.Copy(manifest)
	if !store.KindOf(obj).Namespaced {
		obj.SetNamespace("")
	} else if obj.GetNamespace() == "" {
		obj.SetNamespace(metav1.NamespaceDefault)
	}
	Default(obj)
	Identify(obj)
	if !store.Stored(manifest) {
		if err := Prepare(obj); err != nil {
			return err
		} else if kind := store.KindOf(obj); kind.GroupKind() == podAutoscaler {
			return validateAutoscaler(obj.(*store.Untyped))
		} else if strategy := manifestStrategies[kind.Kind]; strategy != nil && kind.Typed() {
			return validateBy(strategy, obj)
		}
	} else if store.KindOf(obj) == store.KindFor[*v1.Pod]() {
		// A running pod has fields, such as ephemeral containers, that creation forbids.
		return nil
	}
	return Validate(obj)
}
