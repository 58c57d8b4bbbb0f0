package slim

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// table says what each kind loses. The type row explains its three columns.
var table = []rules{
	// Every kind.
	row[store.Object]{
		load: func(obj store.Object) {
			obj.SetManagedFields(nil)
			// last-applied-configuration is needed only to merge a later manifest into a top-level object.
			if _, isPod := obj.(*v1.Pod); isPod || metav1.GetControllerOfNoCopy(obj) != nil {
				dropLastApplied(obj)
			}
		},
		capture: func(obj store.Object) {
			obj.SetResourceVersion("")
			outline := outlineOfLastApplied(obj)
			if RedactAnnotations(obj); outline != "" {
				obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{v1.LastAppliedConfigAnnotation: outline}))
			}
		},
	},

	// Pods and workloads. Package workload also passes each pod, and each template of any workload, to RedactTemplate.
	row[*v1.Pod]{
		load: func(pod *v1.Pod) {
			// A pod that is hand-written, or has no node yet, stays whole.
			if pod.Spec.NodeName != "" && store.Stored(pod) {
				podStatus(pod)
				PodSpec(&pod.Spec)
			}
		},
		capture: func(pod *v1.Pod) { dropProbeTimes(pod.Status.Conditions) },
	},

	// Events.
	row[*v1.Event]{load: func(e *v1.Event) {
		about := e.InvolvedObject
		about.Namespace, about.ResourceVersion, about.FieldPath = cmp.Or(about.Namespace, e.Namespace), "", ""
		*e = v1.Event{
			TypeMeta:       e.TypeMeta,
			ObjectMeta:     metav1.ObjectMeta{Namespace: e.Namespace, Name: e.Name, UID: e.UID, CreationTimestamp: e.CreationTimestamp},
			InvolvedObject: about, Type: e.Type, Reason: e.Reason, Message: e.Message,
			Source:        v1.EventSource{Component: cmp.Or(e.Source.Component, e.ReportingController)},
			LastTimestamp: lastSeen(e),
		}
	}},

	// Storage.
	row[*v1.PersistentVolume]{redact: func(pv *v1.PersistentVolume) { redactVolume(&pv.Spec) }},
	row[*storagev1.StorageClass]{redact: func(class *storagev1.StorageClass) { class.Parameters, class.MountOptions = nil, nil }},
	row[*storagev1.VolumeAttachment]{redact: func(attachment *storagev1.VolumeAttachment) {
		attachment.Status.AttachmentMetadata = nil
		if inline := attachment.Spec.Source.InlineVolumeSpec; inline != nil {
			redactVolume(inline)
		}
	}},

	// Devices.
	row[*resourcev1.DeviceClass]{redact: func(class *resourcev1.DeviceClass) { class.Spec.Config = nil }},
	row[*resourcev1.ResourceClaimTemplate]{redact: func(template *resourcev1.ResourceClaimTemplate) {
		RedactAnnotations(&template.Spec)
		template.Spec.Spec.Devices.Config = nil
	}},
	row[*resourcev1.ResourceClaim]{redact: func(claim *resourcev1.ResourceClaim) {
		claim.Spec.Devices.Config = nil
		if allocation := claim.Status.Allocation; allocation != nil {
			allocation.Devices.Config = nil
		}
		for i := range claim.Status.Devices {
			claim.Status.Devices[i].Data = nil
		}
	}},

	// Admission.
	row[*admissionv1.MutatingWebhookConfiguration]{redact: func(config *admissionv1.MutatingWebhookConfiguration) {
		for i := range config.Webhooks {
			redactWebhook(&config.Webhooks[i].ClientConfig)
		}
	}},
	row[*admissionv1.ValidatingWebhookConfiguration]{redact: func(config *admissionv1.ValidatingWebhookConfiguration) {
		for i := range config.Webhooks {
			redactWebhook(&config.Webhooks[i].ClientConfig)
		}
	}},
	row[*admissionv1.MutatingAdmissionPolicy]{redact: func(policy *admissionv1.MutatingAdmissionPolicy) {
		// A policy that names a redacted field may inject a secret into it.
		if MentionsRedacted(policy.Spec.String()) {
			policy.Spec.Mutations, policy.Spec.Variables = nil, nil
			metav1.SetMetaDataAnnotation(&policy.ObjectMeta, Incomplete, "true")
		}
	}},

	// Kinds with no Go type. Any field may hold a secret, so they keep CommonFields and only those others that podfit reads:
	//   - for another project's kind, the fields of its struct in package thirdparty;
	//   - for a custom workload, the fields that its definition leads to, which workload.DropUnreadFields finds.
	// ConfigMaps and all remaining kinds stay whole, because a policy may read any field of its parameter.
	row[*store.Untyped]{redact: func(obj *store.Untyped) {
		if obj.Of != thirdparty.ConfigMaps.Kind {
			keepDeclaredFields(obj)
		}
	}},
}

// CommonFields are the top-level fields that an object with no Go type always keeps whole.
var CommonFields = []string{"apiVersion", "kind", "metadata"}

// Heartbeats removes the times that advance while a healthy cluster stays the same, so that two captures of it are equal.
// Nodes lose their heartbeat times and their leases. The control plane's leases are dated to the cluster's last change,
// so they still count as fresh. The times within cluster-autoscaler's status text are left to its parser in package observed.
func Heartbeats(objects store.Store, lastChange time.Time) store.Store {
	for node := range store.All[*v1.Node](objects) {
		for i := range node.Status.Conditions {
			node.Status.Conditions[i].LastHeartbeatTime = metav1.Time{}
		}
	}
	var nodeLeases []store.Object
	for lease := range store.All[*coordinationv1.Lease](objects) {
		if lease.Namespace == v1.NamespaceNodeLease {
			nodeLeases = append(nodeLeases, lease)
		} else {
			lease.Spec.RenewTime = new(metav1.NewMicroTime(lastChange))
		}
	}
	return objects.Without(nodeLeases...)
}

// lastSeen returns the latest of an Event's several times, to the second.
func lastSeen(e *v1.Event) metav1.Time {
	last := slices.MaxFunc([]time.Time{e.FirstTimestamp.Time, e.LastTimestamp.Time, e.EventTime.Time}, time.Time.Compare)
	if e.Series != nil && e.Series.LastObservedTime.After(last) {
		last = e.Series.LastObservedTime.Time
	} else if last.IsZero() {
		last = e.CreationTimestamp.Time
	}
	return metav1.NewTime(last.Truncate(time.Second))
}

func redactVolume(spec *v1.PersistentVolumeSpec) {
	spec.MountOptions = nil
	if spec.ClaimRef != nil {
		spec.ClaimRef.ResourceVersion = ""
	}
	if spec.CSI != nil {
		spec.CSI.VolumeAttributes = nil
	}
	if spec.FlexVolume != nil {
		spec.FlexVolume.Options = nil
	}
}

func redactWebhook(config *admissionv1.WebhookClientConfig) { config.URL, config.CABundle = nil, nil }

// keepDeclaredFields drops the fields that the kind's struct in package thirdparty lacks. A kind with no struct stays whole.
func keepDeclaredFields(obj *store.Untyped) {
	declared := thirdparty.FieldsOf(obj.Of)
	if declared == nil {
		return
	}
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, declared))
	text, err := json.Marshal(declared, jsonv1.DefaultOptionsV1(), json.OmitZeroStructFields(true))
	utilruntime.Must(err)
	maps.DeleteFunc(obj.Object, func(key string, _ any) bool { return !slices.Contains(CommonFields, key) })
	utilruntime.Must(utiljson.Unmarshal(text, &obj.Object))
}
