package store

import (
	"reflect"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Kind is a kind of object that plays a part in creating or scheduling a pod.
type Kind struct {
	schema.GroupVersionKind
	// Resource is the plural that kubectl and the API's paths use.
	Resource   string
	Namespaced bool

	goType reflect.Type
	index  int
}

// New returns an empty object of the kind.
func (k *Kind) New() Object { return reflect.New(k.goType.Elem()).Interface().(Object) }

// GroupResource names the kind as API errors and quotas do.
func (k *Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

const namespaced, clusterScoped = true, false

// Kinds lists every kind that a Store holds.
var Kinds = []*Kind{
	kind[v1.Namespace](v1.SchemeGroupVersion, "namespaces", clusterScoped),
	kind[v1.Node](v1.SchemeGroupVersion, "nodes", clusterScoped),
	kind[v1.Pod](v1.SchemeGroupVersion, "pods", namespaced),
	kind[v1.PersistentVolume](v1.SchemeGroupVersion, "persistentvolumes", clusterScoped),
	kind[v1.PersistentVolumeClaim](v1.SchemeGroupVersion, "persistentvolumeclaims", namespaced),
	kind[v1.ResourceQuota](v1.SchemeGroupVersion, "resourcequotas", namespaced),
	kind[v1.LimitRange](v1.SchemeGroupVersion, "limitranges", namespaced),
	kind[v1.ServiceAccount](v1.SchemeGroupVersion, "serviceaccounts", namespaced),
	kind[v1.Service](v1.SchemeGroupVersion, "services", namespaced),
	kind[v1.ReplicationController](v1.SchemeGroupVersion, "replicationcontrollers", namespaced),
	kind[appsv1.Deployment](appsv1.SchemeGroupVersion, "deployments", namespaced),
	kind[appsv1.ReplicaSet](appsv1.SchemeGroupVersion, "replicasets", namespaced),
	kind[appsv1.StatefulSet](appsv1.SchemeGroupVersion, "statefulsets", namespaced),
	kind[appsv1.DaemonSet](appsv1.SchemeGroupVersion, "daemonsets", namespaced),
	kind[batchv1.Job](batchv1.SchemeGroupVersion, "jobs", namespaced),
	kind[batchv1.CronJob](batchv1.SchemeGroupVersion, "cronjobs", namespaced),
	kind[storagev1.StorageClass](storagev1.SchemeGroupVersion, "storageclasses", clusterScoped),
	kind[storagev1.CSINode](storagev1.SchemeGroupVersion, "csinodes", clusterScoped),
	kind[storagev1.CSIDriver](storagev1.SchemeGroupVersion, "csidrivers", clusterScoped),
	kind[storagev1.CSIStorageCapacity](storagev1.SchemeGroupVersion, "csistoragecapacities", namespaced),
	kind[storagev1.VolumeAttachment](storagev1.SchemeGroupVersion, "volumeattachments", clusterScoped),
	kind[schedulingv1.PriorityClass](schedulingv1.SchemeGroupVersion, "priorityclasses", clusterScoped),
	kind[nodev1.RuntimeClass](nodev1.SchemeGroupVersion, "runtimeclasses", clusterScoped),
	kind[policyv1.PodDisruptionBudget](policyv1.SchemeGroupVersion, "poddisruptionbudgets", namespaced),
	kind[resourcev1.DeviceClass](resourcev1.SchemeGroupVersion, "deviceclasses", clusterScoped),
	kind[resourcev1.ResourceSlice](resourcev1.SchemeGroupVersion, "resourceslices", clusterScoped),
	kind[resourcev1.ResourceClaim](resourcev1.SchemeGroupVersion, "resourceclaims", namespaced),
	kind[resourcev1.ResourceClaimTemplate](resourcev1.SchemeGroupVersion, "resourceclaimtemplates", namespaced),
	kind[resourcev1.DeviceTaintRule](resourcev1.SchemeGroupVersion, "devicetaintrules", clusterScoped),
	kind[coordinationv1.Lease](coordinationv1.SchemeGroupVersion, "leases", namespaced),
	kind[admissionv1.MutatingWebhookConfiguration](admissionv1.SchemeGroupVersion, "mutatingwebhookconfigurations", clusterScoped),
	kind[admissionv1.ValidatingWebhookConfiguration](admissionv1.SchemeGroupVersion, "validatingwebhookconfigurations", clusterScoped),
	kind[admissionv1.MutatingAdmissionPolicy](admissionv1.SchemeGroupVersion, "mutatingadmissionpolicies", clusterScoped),
	kind[admissionv1.ValidatingAdmissionPolicy](admissionv1.SchemeGroupVersion, "validatingadmissionpolicies", clusterScoped),
}

func kind[T any](version schema.GroupVersion, resource string, inNamespace bool) *Kind {
	return &Kind{
		GroupVersionKind: version.WithKind(reflect.TypeFor[T]().Name()),
		Resource:         resource,
		Namespaced:       inNamespace,
		goType:           reflect.TypeFor[*T](),
	}
}

var kindsByType, kindsByName = indexKinds()

func indexKinds() (map[reflect.Type]*Kind, map[string]*Kind) {
	byType, byName := map[reflect.Type]*Kind{}, map[string]*Kind{}
	for i, k := range Kinds {
		k.index = i
		byType[k.goType], byName[k.Kind] = k, k
	}
	return byType, byName
}

// KindOf returns the kind of obj, or nil if a Store does not hold its type.
func KindOf(obj runtime.Object) *Kind { return kindsByType[reflect.TypeOf(obj)] }

// KindFor returns the kind of the type T, or nil if a Store does not hold it.
func KindFor[T runtime.Object]() *Kind { return kindsByType[reflect.TypeFor[T]()] }

// KindNamed returns the kind with a name such as "Pod", or nil.
func KindNamed(name string) *Kind { return kindsByName[name] }

// KindsNamed is KindNamed for several.
func KindsNamed(names ...string) []*Kind {
	kinds := make([]*Kind, len(names))
	for i, name := range names {
		kinds[i] = KindNamed(name)
	}
	return kinds
}
