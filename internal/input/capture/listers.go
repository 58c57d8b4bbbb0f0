package capture

import (
	"context"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"

	"github.com/podfit/podfit/internal/store"
)

type page interface {
	runtime.Object
	metav1.ListInterface
}

type lister func(context.Context, metav1.ListOptions) (page, error)

func of[P page](list func(context.Context, metav1.ListOptions) (P, error)) lister {
	return func(ctx context.Context, options metav1.ListOptions) (page, error) { return list(ctx, options) }
}

func namespacesOf(kind *store.Kind) []string {
	if kind.Kind == "Lease" {
		return []string{metav1.NamespaceSystem, v1.NamespaceNodeLease}
	}
	return []string{metav1.NamespaceAll}
}

// listers gives each kind's typed clients, newest version first. Typed clients are all
// that a fake clientset has.
func listers(c kubernetes.Interface, ns string) map[string][]lister {
	core, apps, batch, storage, admission := c.CoreV1(), c.AppsV1(), c.BatchV1(), c.StorageV1(), c.AdmissionregistrationV1()
	dra, draBeta2, draBeta1 := c.ResourceV1(), c.ResourceV1beta2(), c.ResourceV1beta1()
	return map[string][]lister{
		"Namespace":             {of(core.Namespaces().List)},
		"Node":                  {of(core.Nodes().List)},
		"Pod":                   {of(core.Pods(ns).List)},
		"PersistentVolume":      {of(core.PersistentVolumes().List)},
		"PersistentVolumeClaim": {of(core.PersistentVolumeClaims(ns).List)},
		"ResourceQuota":         {of(core.ResourceQuotas(ns).List)},
		"LimitRange":            {of(core.LimitRanges(ns).List)},
		"ServiceAccount":        {of(core.ServiceAccounts(ns).List)},
		"Service":               {of(core.Services(ns).List)},
		"ReplicationController": {of(core.ReplicationControllers(ns).List)},
		"Deployment":            {of(apps.Deployments(ns).List)},
		"ReplicaSet":            {of(apps.ReplicaSets(ns).List)},
		"StatefulSet":           {of(apps.StatefulSets(ns).List)},
		"DaemonSet":             {of(apps.DaemonSets(ns).List)},
		"Job":                   {of(batch.Jobs(ns).List)},
		"CronJob":               {of(batch.CronJobs(ns).List)},
		"StorageClass":          {of(storage.StorageClasses().List)},
		"CSINode":               {of(storage.CSINodes().List)},
		"CSIDriver":             {of(storage.CSIDrivers().List)},
		"CSIStorageCapacity":    {of(storage.CSIStorageCapacities(ns).List)},
		"VolumeAttachment":      {of(storage.VolumeAttachments().List)},
		"PriorityClass":         {of(c.SchedulingV1().PriorityClasses().List)},
		"RuntimeClass":          {of(c.NodeV1().RuntimeClasses().List)},
		"PodDisruptionBudget":   {of(c.PolicyV1().PodDisruptionBudgets(ns).List)},
		"Event":                 {of(core.Events(ns).List)},
		"Lease":                 {of(c.CoordinationV1().Leases(ns).List)},

		"DeviceClass":   {of(dra.DeviceClasses().List), of(draBeta2.DeviceClasses().List), of(draBeta1.DeviceClasses().List)},
		"ResourceSlice": {of(dra.ResourceSlices().List), of(draBeta2.ResourceSlices().List), of(draBeta1.ResourceSlices().List)},
		"ResourceClaim": {of(dra.ResourceClaims(ns).List), of(draBeta2.ResourceClaims(ns).List), of(draBeta1.ResourceClaims(ns).List)},
		"ResourceClaimTemplate": {
			of(dra.ResourceClaimTemplates(ns).List),
			of(draBeta2.ResourceClaimTemplates(ns).List),
			of(draBeta1.ResourceClaimTemplates(ns).List),
		},
		"DeviceTaintRule": {
			of(dra.DeviceTaintRules().List),
			of(draBeta2.DeviceTaintRules().List),
			of(c.ResourceV1alpha3().DeviceTaintRules().List),
		},

		"MutatingWebhookConfiguration":     {of(admission.MutatingWebhookConfigurations().List)},
		"ValidatingWebhookConfiguration":   {of(admission.ValidatingWebhookConfigurations().List)},
		"ValidatingAdmissionPolicy":        {of(admission.ValidatingAdmissionPolicies().List)},
		"ValidatingAdmissionPolicyBinding": {of(admission.ValidatingAdmissionPolicyBindings().List)},
		"MutatingAdmissionPolicyBinding": {
			of(admission.MutatingAdmissionPolicyBindings().List),
			of(c.AdmissionregistrationV1beta1().MutatingAdmissionPolicyBindings().List),
			of(c.AdmissionregistrationV1alpha1().MutatingAdmissionPolicyBindings().List),
		},
		"MutatingAdmissionPolicy": {
			of(admission.MutatingAdmissionPolicies().List),
			of(c.AdmissionregistrationV1beta1().MutatingAdmissionPolicies().List),
			of(c.AdmissionregistrationV1alpha1().MutatingAdmissionPolicies().List),
		},
	}
}
