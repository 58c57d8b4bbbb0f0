package capture

import (
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfit/podfit/internal/store"
)

// outdatedTemplate marks the template of a ReplicaSet that differed from its Deployment's,
// perhaps only in what sanitizing removes.
const outdatedTemplate = "podfit/outdated-template"

// keptAnnotations begin the keys that admission, controllers or the scheduler read.
var keptAnnotations = []string{
	"batch.kubernetes.io/",
	"container.apparmor.security.beta.kubernetes.io/",
	"container.seccomp.security.alpha.kubernetes.io/",
	"controller.kubernetes.io/",
	"deployment.kubernetes.io/",
	"deprecated.daemonset.template.generation",
	"kubernetes.io/config.mirror",
	"kubernetes.io/enforce-mountable-secrets",
	"openshift.io/node-selector",
	"pv.kubernetes.io/",
	"resource.kubernetes.io/",
	"scheduler.alpha.kubernetes.io/",
	"seccomp.security.alpha.kubernetes.io/",
	"storage.alpha.kubernetes.io/",
	"storageclass.beta.kubernetes.io/",
	"storageclass.kubernetes.io/",
	"volume.beta.kubernetes.io/storage-",
	"volume.kubernetes.io/",
	outdatedTemplate,
}

// sanitize strips, in place, what may be secret and what changes while the cluster does not.
func sanitize(objects []store.Object) []store.Object {
	markOutdatedTemplates(objects)
	for _, obj := range objects {
		obj.SetResourceVersion("")
		sanitizeAnnotations(obj)
		sanitizeObject(obj)
	}
	return settleLeases(objects)
}

func markOutdatedTemplates(objects []store.Object) {
	wanted := map[types.UID]*v1.PodTemplateSpec{}
	for _, obj := range objects {
		if deployment, ok := obj.(*appsv1.Deployment); ok {
			wanted[deployment.UID] = &deployment.Spec.Template
		}
	}
	for _, obj := range objects {
		set, ok := obj.(*appsv1.ReplicaSet)
		if !ok {
			continue
		}
		owner := metav1.GetControllerOf(set)
		if owner != nil && wanted[owner.UID] != nil && !equality.Semantic.DeepEqual(unhashed(wanted[owner.UID]), unhashed(&set.Spec.Template)) {
			metav1.SetMetaDataAnnotation(&set.Spec.Template.ObjectMeta, outdatedTemplate, "true")
		}
	}
}

func unhashed(template *v1.PodTemplateSpec) *v1.PodTemplateSpec {
	template = template.DeepCopy()
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	return template
}

func sanitizeAnnotations(meta metav1.Object) {
	maps.DeleteFunc(meta.GetAnnotations(), func(key, _ string) bool {
		return !slices.ContainsFunc(keptAnnotations, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
	if len(meta.GetAnnotations()) == 0 {
		meta.SetAnnotations(nil)
	}
}

func sanitizeObject(obj store.Object) {
	switch obj := obj.(type) {
	case *v1.Pod:
		sanitizePod(obj)
	case *v1.ReplicationController:
		sanitizeTemplate(obj.Spec.Template)
	case *appsv1.Deployment:
		sanitizeTemplate(&obj.Spec.Template)
	case *appsv1.ReplicaSet:
		sanitizeTemplate(&obj.Spec.Template)
	case *appsv1.DaemonSet:
		sanitizeTemplate(&obj.Spec.Template)
	case *appsv1.StatefulSet:
		sanitizeTemplate(&obj.Spec.Template)
		for i := range obj.Spec.VolumeClaimTemplates {
			sanitizeAnnotations(&obj.Spec.VolumeClaimTemplates[i])
		}
	case *batchv1.Job:
		sanitizeTemplate(&obj.Spec.Template)
	case *batchv1.CronJob:
		sanitizeAnnotations(&obj.Spec.JobTemplate)
		sanitizeTemplate(&obj.Spec.JobTemplate.Spec.Template)
	case *v1.Node:
		for i := range obj.Status.Conditions {
			obj.Status.Conditions[i].LastHeartbeatTime = metav1.Time{}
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
		sanitizeAnnotations(&obj.Spec)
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
		obj.Spec.Mutations, obj.Spec.Variables = nil, nil // they may inject environment values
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
