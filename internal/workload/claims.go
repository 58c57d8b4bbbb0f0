package workload

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/store"
)

// MissingClaims returns the claims that controllers would generate for a pod and that do
// not exist yet: one per generic ephemeral volume, and one per ResourceClaimTemplate.
func MissingClaims(objects store.Store, pod *v1.Pod) []store.Object {
	var claims []store.Object
	meta := func(template metav1.ObjectMeta, name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: name, Labels: template.Labels,
			Annotations: template.DeepCopy().Annotations, OwnerReferences: ownedBy(pod),
		}
	}
	for i := range pod.Spec.Volumes {
		if source := &pod.Spec.Volumes[i]; source.Ephemeral != nil && source.Ephemeral.VolumeClaimTemplate != nil {
			template := source.Ephemeral.VolumeClaimTemplate
			claim := &v1.PersistentVolumeClaim{ObjectMeta: meta(template.ObjectMeta, volumes.ClaimName(pod, source)), Spec: template.Spec}
			if objects.GetByKey(claim) == nil {
				claims = append(claims, claim)
			}
		}
	}
	for i, ref := range pod.Spec.ResourceClaims {
		if _, _, err := resourceclaim.Name(pod, &pod.Spec.ResourceClaims[i]); err == nil || ref.ResourceClaimTemplateName == nil {
			continue
		}
		template := store.Get[*resourcev1.ResourceClaimTemplate](objects, pod.Namespace, *ref.ResourceClaimTemplateName)
		if template != nil {
			name := pod.Name + "-" + ref.Name + "-" + apiserver.GenerateName("", i)
			claim := &resourcev1.ResourceClaim{ObjectMeta: meta(template.Spec.ObjectMeta, name), Spec: template.Spec.Spec}
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, resourcev1.PodResourceClaimAnnotation, ref.Name)
			claims = append(claims, claim)
		}
	}
	return claims
}

// WithClaim returns a pod whose status names a ResourceClaim from MissingClaims.
func WithClaim(pod *v1.Pod, claim *resourcev1.ResourceClaim) *v1.Pod {
	next := *pod
	next.Status.ResourceClaimStatuses = append(slices.Clip(pod.Status.ResourceClaimStatuses),
		v1.PodResourceClaimStatus{Name: claim.Annotations[resourcev1.PodResourceClaimAnnotation], ResourceClaimName: new(claim.Name)})
	return &next
}

// ResourceClaims returns a pod's existing ResourceClaims, including the one for its extended resources.
func ResourceClaims(objects store.Store, pod *v1.Pod) []*resourcev1.ResourceClaim {
	var names []string
	for i := range pod.Spec.ResourceClaims {
		if name, _, _ := resourceclaim.Name(pod, &pod.Spec.ResourceClaims[i]); name != nil && !slices.Contains(names, *name) {
			names = append(names, *name)
		}
	}
	if status := pod.Status.ExtendedResourceClaimStatus; status != nil {
		names = append(names, status.ResourceClaimName)
	}
	var claims []*resourcev1.ResourceClaim
	for _, name := range names {
		if claim := store.Get[*resourcev1.ResourceClaim](objects, pod.Namespace, name); claim != nil {
			claims = append(claims, claim)
		}
	}
	return claims
}

// Collect returns the claims that are deleted with a pod, and the shared ResourceClaims with its reservation removed. A claim with
// no reservation left is deallocated.
func Collect(objects store.Store, pod *v1.Pod) (deleted, changed []store.Object) {
	for _, claim := range volumes.Claims(objects, pod) {
		if metav1.IsControlledBy(claim, pod) {
			deleted = append(deleted, claim)
		}
	}
	for _, claim := range ResourceClaims(objects, pod) {
		if metav1.IsControlledBy(claim, pod) {
			deleted = append(deleted, claim)
			continue
		}
		next := claim.DeepCopy()
		next.Status.ReservedFor = slices.DeleteFunc(next.Status.ReservedFor, func(user resourcev1.ResourceClaimConsumerReference) bool {
			return user.Name == pod.Name
		})
		if len(next.Status.ReservedFor) == 0 {
			next.Status.Allocation = nil
		}
		changed = append(changed, next)
	}
	return deleted, changed
}
