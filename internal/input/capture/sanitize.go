package capture

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/store/redact"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

// sanitize strips, in place, what may be secret and what changes while the cluster does not.
func sanitize(objects []store.Object) []store.Object {
	workload.MarkOutdatedTemplates(objects)
	for _, obj := range objects {
		obj.SetResourceVersion("")
		applied := redact.LastApplied(obj.GetAnnotations()[v1.LastAppliedConfigAnnotation])
		if redact.Annotations(obj); applied != "" {
			obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{v1.LastAppliedConfigAnnotation: applied}))
		}
		RedactFields(obj)
	}
	return objects
}

// RedactFields removes, in place, what a capture does not keep of an object outside its metadata.
func RedactFields(obj store.Object) {
	workload.Redact(obj)
	switch obj := obj.(type) {
	case *v1.Pod:
		for i := range obj.Status.Conditions {
			obj.Status.Conditions[i].LastProbeTime = metav1.Time{}
		}
	case *v1.PersistentVolume:
		sanitizeVolume(&obj.Spec)
	case *storagev1.StorageClass:
		obj.Parameters, obj.MountOptions = nil, nil
	case *storagev1.VolumeAttachment:
		obj.Status.AttachmentMetadata = nil
		sanitizeVolume(obj.Spec.Source.InlineVolumeSpec)
	case *resourcev1.DeviceClass:
		obj.Spec.Config = nil
	case *resourcev1.ResourceClaimTemplate:
		redact.Annotations(&obj.Spec)
		obj.Spec.Spec.Devices.Config = nil
	case *resourcev1.ResourceClaim:
		sanitizeClaim(obj)
	case *admissionv1.MutatingWebhookConfiguration:
		for i := range obj.Webhooks {
			sanitizeWebhook(&obj.Webhooks[i].ClientConfig)
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		for i := range obj.Webhooks {
			sanitizeWebhook(&obj.Webhooks[i].ClientConfig)
		}
	case *admissionv1.MutatingAdmissionPolicy:
		sanitizePolicy(obj)
	case *store.Untyped:
		thirdparty.Trim(obj)
		workload.Trim(obj)
	}
}

func sanitizeVolume(spec *v1.PersistentVolumeSpec) {
	if spec == nil {
		return
	}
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

func sanitizeClaim(claim *resourcev1.ResourceClaim) {
	claim.Spec.Devices.Config = nil
	if allocation := claim.Status.Allocation; allocation != nil {
		allocation.Devices.Config = nil
	}
	for i := range claim.Status.Devices {
		claim.Status.Devices[i].Data = nil
	}
}

func sanitizeWebhook(config *admissionv1.WebhookClientConfig) { config.URL, config.CABundle = nil, nil }

// sanitizePolicy removes the mutations of one that may inject what is secret.
func sanitizePolicy(policy *admissionv1.MutatingAdmissionPolicy) {
	if redact.Mentioned(policy.Spec.String()) {
		policy.Spec.Mutations, policy.Spec.Variables = nil, nil
		metav1.SetMetaDataAnnotation(&policy.ObjectMeta, redact.Incomplete, "true")
	}
}
