package store

import (
	"reflect"
	"strings"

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
	// Short is kubectl's short name for it, or "".
	Short string

	// Definition is the JSON of a workload.Definition. It is set only for a custom kind that runs pods.
	Definition string
	// goType is nil if its objects are Untyped.
	goType reflect.Type
}

// Typed reports whether the kind has a Go type.
func (k *Kind) Typed() bool { return k.goType != nil }

// New returns an empty object of the kind.
func (k *Kind) New() Object {
	if !k.Typed() {
		return &Untyped{Of: k}
	}
	return reflect.New(k.goType.Elem()).Interface().(Object)
}

// SpeltAs reports whether kubectl would take a word, such as "deploy" or "deployments.apps", for the kind.
func (k *Kind) SpeltAs(word string) bool {
	word, group, _ := strings.Cut(strings.ToLower(word), ".")
	if group = strings.TrimPrefix(group, k.Version+"."); strings.Contains(group, ".") && group != k.Group {
		return false
	}
	return word != "" && (strings.EqualFold(word, k.Kind) || word == k.Resource || word == k.Short)
}

// GroupResource names the kind as API errors and quotas do.
func (k *Kind) GroupResource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Resource}
}

// Kinds lists the kinds that have a Go type, in the order in which a snapshot is written.
var Kinds = []*Kind{
	global[v1.Namespace](v1.SchemeGroupVersion, "namespaces").short("ns"),
	global[v1.Node](v1.SchemeGroupVersion, "nodes").short("no"),
	namespaced[v1.Pod](v1.SchemeGroupVersion, "pods").short("po"),
	global[v1.PersistentVolume](v1.SchemeGroupVersion, "persistentvolumes").short("pv"),
	namespaced[v1.PersistentVolumeClaim](v1.SchemeGroupVersion, "persistentvolumeclaims").short("pvc"),
	namespaced[v1.ResourceQuota](v1.SchemeGroupVersion, "resourcequotas").short("quota"),
	namespaced[v1.LimitRange](v1.SchemeGroupVersion, "limitranges").short("limits"),
	namespaced[v1.ServiceAccount](v1.SchemeGroupVersion, "serviceaccounts").short("sa"),
	namespaced[v1.Service](v1.SchemeGroupVersion, "services").short("svc"),
	namespaced[v1.ReplicationController](v1.SchemeGroupVersion, "replicationcontrollers").short("rc"),
	namespaced[appsv1.Deployment](appsv1.SchemeGroupVersion, "deployments").short("deploy"),
	namespaced[appsv1.ReplicaSet](appsv1.SchemeGroupVersion, "replicasets").short("rs"),
	namespaced[appsv1.StatefulSet](appsv1.SchemeGroupVersion, "statefulsets").short("sts"),
	namespaced[appsv1.DaemonSet](appsv1.SchemeGroupVersion, "daemonsets").short("ds"),
	namespaced[batchv1.Job](batchv1.SchemeGroupVersion, "jobs"),
	namespaced[batchv1.CronJob](batchv1.SchemeGroupVersion, "cronjobs").short("cj"),
	global[storagev1.StorageClass](storagev1.SchemeGroupVersion, "storageclasses").short("sc"),
	global[storagev1.CSINode](storagev1.SchemeGroupVersion, "csinodes"),
	global[storagev1.CSIDriver](storagev1.SchemeGroupVersion, "csidrivers"),
	namespaced[storagev1.CSIStorageCapacity](storagev1.SchemeGroupVersion, "csistoragecapacities"),
	global[storagev1.VolumeAttachment](storagev1.SchemeGroupVersion, "volumeattachments"),
	global[schedulingv1.PriorityClass](schedulingv1.SchemeGroupVersion, "priorityclasses").short("pc"),
	global[nodev1.RuntimeClass](nodev1.SchemeGroupVersion, "runtimeclasses"),
	namespaced[policyv1.PodDisruptionBudget](policyv1.SchemeGroupVersion, "poddisruptionbudgets").short("pdb"),
	global[resourcev1.DeviceClass](resourcev1.SchemeGroupVersion, "deviceclasses"),
	global[resourcev1.ResourceSlice](resourcev1.SchemeGroupVersion, "resourceslices"),
	namespaced[resourcev1.ResourceClaim](resourcev1.SchemeGroupVersion, "resourceclaims"),
	namespaced[resourcev1.ResourceClaimTemplate](resourcev1.SchemeGroupVersion, "resourceclaimtemplates"),
	global[resourcev1.DeviceTaintRule](resourcev1.SchemeGroupVersion, "devicetaintrules"),
	namespaced[coordinationv1.Lease](coordinationv1.SchemeGroupVersion, "leases"),
	global[admissionv1.MutatingWebhookConfiguration](admissionv1.SchemeGroupVersion, "mutatingwebhookconfigurations"),
	global[admissionv1.ValidatingWebhookConfiguration](admissionv1.SchemeGroupVersion, "validatingwebhookconfigurations"),
	global[admissionv1.MutatingAdmissionPolicy](admissionv1.SchemeGroupVersion, "mutatingadmissionpolicies"),
	global[admissionv1.ValidatingAdmissionPolicy](admissionv1.SchemeGroupVersion, "validatingadmissionpolicies"),
	global[admissionv1.MutatingAdmissionPolicyBinding](admissionv1.SchemeGroupVersion, "mutatingadmissionpolicybindings"),
	global[admissionv1.ValidatingAdmissionPolicyBinding](admissionv1.SchemeGroupVersion, "validatingadmissionpolicybindings"),
	namespaced[v1.Event](v1.SchemeGroupVersion, "events").short("ev"),
}

func global[T any](version schema.GroupVersion, resource string) *Kind {
	return &Kind{
		GroupVersionKind: version.WithKind(reflect.TypeFor[T]().Name()),
		Resource:         resource,
		goType:           reflect.TypeFor[*T](),
	}
}

func namespaced[T any](version schema.GroupVersion, resource string) *Kind {
	kind := global[T](version, resource)
	kind.Namespaced = true
	return kind
}

func (k *Kind) short(name string) *Kind {
	k.Short = name
	return k
}

var kindsByType, kindsByName = indexKinds()

func indexKinds() (map[reflect.Type]*Kind, map[string]*Kind) {
	byType, byName := map[reflect.Type]*Kind{}, map[string]*Kind{}
	for _, k := range Kinds {
		byType[k.goType], byName[k.Kind] = k, k
	}
	return byType, byName
}

// KindOf returns the kind of obj, or nil if a Store does not hold its type.
func KindOf(obj runtime.Object) *Kind {
	if untyped, ok := obj.(*Untyped); ok {
		return untyped.Of
	}
	return kindsByType[reflect.TypeOf(obj)]
}

// KindFor returns the kind of the type T, or nil if a Store does not hold it.
func KindFor[T runtime.Object]() *Kind { return kindsByType[reflect.TypeFor[T]()] }

// KindNamed returns the typed kind with a name such as "Pod", or nil.
func KindNamed(name string) *Kind { return kindsByName[name] }

// KindsNamed is KindNamed for several.
func KindsNamed(names ...string) []*Kind {
	kinds := make([]*Kind, len(names))
	for i, name := range names {
		kinds[i] = KindNamed(name)
	}
	return kinds
}
