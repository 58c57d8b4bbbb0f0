package explain

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func (b *blockage) deviceChoice(d predicates.DeviceShortage) choice {
	var options choice
	switch d.Fault {
	case predicates.DeviceTemplateMissing:
		return b.missingTemplateChoice(d.Claim)
	case predicates.DeviceClaimMissing:
		return b.missingClaimReferenceChoice(d.Claim)
	case predicates.DeviceCombination:
		options = b.onDeviceClaim(propose(ChangeWorkload, costLoosen, "drop the constraints between the devices of the claim"), d, func(spec *resourcev1.ResourceClaimSpec) { spec.Devices.Constraints = nil })
	case predicates.DeviceClassMissing:
		for slice := range store.All[*resourcev1.ResourceSlice](b.objects) {
			class := &resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: d.Class}, Spec: resourcev1.DeviceClassSpec{
				Selectors: []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: fmt.Sprintf("device.driver == %q", slice.Spec.Driver)}}},
			}}
			options = choice{propose(ChangeCluster, costCluster, "create DeviceClass %s for the devices of driver %s", d.Class, slice.Spec.Driver).doing(creating(class))}
			if slice.Spec.Driver == d.Class {
				break
			}
		}
		if meant := b.similarName("DeviceClass", d.Class); meant != "" {
			options = b.onRequest(propose(ChangeWorkload, costTypo, "ask for DeviceClass %s instead of %s", meant, d.Class), d, func(r *resourcev1.ExactDeviceRequest) { r.DeviceClassName = meant })
		}
	case predicates.DeviceTooFew:
		if d.InClass > d.Matching {
			options = b.onRequest(propose(ChangeWorkload, costLoosen, "drop the selectors of device request %s", d.Request), d, func(r *resourcev1.ExactDeviceRequest) { r.Selectors = nil })
		}
		for _, taint := range d.Taints[:min(1, len(d.Taints))] {
			s := propose(ChangeWorkload, costShrink, "tolerate the device taint %s in request %s", taint.Key, d.Request).warning("A device is usually tainted because it is unhealthy or under maintenance.")
			options = append(options, b.onRequest(s, d, func(r *resourcev1.ExactDeviceRequest) {
				r.Tolerations = append(r.Tolerations, resourcev1.DeviceToleration{Key: taint.Key, Operator: resourcev1.DeviceTolerationOpExists, Effect: taint.Effect})
			})...)
		}
		if d.Free > 0 {
			options = append(options, b.onRequest(propose(ChangeWorkload, costNewPool, "ask for %d instead of %d in device request %s", d.Free, d.Wanted, d.Request).in("count", d.Request), d,
				func(r *resourcev1.ExactDeviceRequest) { r.Count = int64(d.Free) })...)
		}
	}
	return options
}

// onRequest makes a step change a device request, or one of its alternatives.
func (b *blockage) onRequest(s step, d predicates.DeviceShortage, change func(*resourcev1.ExactDeviceRequest)) []step {
	return b.onDeviceClaim(s, d, func(spec *resourcev1.ResourceClaimSpec) {
		for _, request := range spec.Devices.Requests {
			if request.Name == d.Request && request.Exactly != nil {
				change(request.Exactly)
			}
			for i := range request.FirstAvailable {
				if option := &request.FirstAvailable[i]; request.Name+"/"+option.Name == d.Request {
					r := resourcev1.ExactDeviceRequest{DeviceClassName: option.DeviceClassName, Selectors: option.Selectors, Count: option.Count, Tolerations: option.Tolerations}
					change(&r)
					option.DeviceClassName, option.Selectors, option.Count, option.Tolerations = r.DeviceClassName, r.Selectors, r.Count, r.Tolerations
				}
			}
		}
	})
}

// onDeviceClaim makes a step change a claim or its template. Pods that wait with a claim from
// the old template are deleted, so that their controller makes new ones.
func (b *blockage) onDeviceClaim(s step, d predicates.DeviceShortage, change func(*resourcev1.ResourceClaimSpec)) []step {
	claim := store.Get[*resourcev1.ResourceClaim](b.objects, b.subject.Namespace, d.Claim)
	for _, ref := range b.pod.Spec.ResourceClaims {
		switch {
		case claim == nil:
		case ptr.Deref(ref.ResourceClaimName, "") == d.Claim:
			return []step{s.doing(changing(claim, func(c *resourcev1.ResourceClaim) { change(&c.Spec) }))}
		case ref.ResourceClaimTemplateName != nil && claim.Annotations[resourcev1.PodResourceClaimAnnotation] == ref.Name:
			template := &resourcev1.ResourceClaimTemplate{ObjectMeta: b.meta(*ref.ResourceClaimTemplateName)}
			s = s.doing(changing(template, func(t *resourcev1.ResourceClaimTemplate) { change(&t.Spec.Spec) }))
			for _, result := range b.subject.Pods {
				if waiting := b.supplied.Twin(result.Pod); waiting != nil && !result.Placed() && store.Stored(waiting) && b.subject.Kind != "Pod" {
					s = s.doing(deleting(waiting))
				}
			}
			return []step{s}
		}
	}
	return nil
}

// missingClaimReferenceChoice looks for what a resourceClaimName was meant to refer to.
func (b *blockage) missingClaimReferenceChoice(name string) choice {
	refer := func(s step, to v1.PodResourceClaim) choice {
		return choice{b.onPod(s, func(spec *v1.PodSpec) {
			for i, ref := range spec.ResourceClaims {
				if to.Name = ref.Name; ptr.Deref(ref.ResourceClaimName, "") == name {
					spec.ResourceClaims[i] = to
				}
			}
		})}
	}
	if store.Get[*resourcev1.ResourceClaimTemplate](b.objects, b.subject.Namespace, name) != nil {
		return refer(propose(ChangeWorkload, costTypo, "refer to %s by resourceClaimTemplateName, since it is a template", name), v1.PodResourceClaim{ResourceClaimTemplateName: &name})
	}
	if meant := b.similarName("ResourceClaim", name); meant != "" {
		return refer(propose(ChangeWorkload, costTypo, "use ResourceClaim %s instead of %s", meant, name), v1.PodResourceClaim{ResourceClaimName: &meant})
	}
	return nil
}

func (b *blockage) missingTemplateChoice(name string) choice {
	var options choice
	if meant := b.similarName("ResourceClaimTemplate", name); meant != "" {
		options = append(options, b.onPod(propose(ChangeWorkload, costTypo, "use ResourceClaimTemplate %s instead of %s", meant, name), func(spec *v1.PodSpec) {
			for _, ref := range spec.ResourceClaims {
				if ref.ResourceClaimTemplateName != nil && *ref.ResourceClaimTemplateName == name {
					*ref.ResourceClaimTemplateName = meant
				}
			}
		}))
	}
	template := &resourcev1.ResourceClaimTemplate{ObjectMeta: b.meta(name)}
	if twin, exists := b.namesake("ResourceClaimTemplate", name).(*resourcev1.ResourceClaimTemplate); exists {
		template.Spec = twin.Spec
		return append(options, propose(ChangeCluster, costSupply, "copy ResourceClaimTemplate %s from namespace %s to %s", name, twin.Namespace, b.subject.Namespace).doing(creating(template)))
	}
	for class := range store.All[*resourcev1.DeviceClass](b.objects) {
		guess := template.DeepCopy()
		guess.Spec.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "device", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: class.Name}}}
		options = append(options, propose(ChangeCluster, costCluster, "create ResourceClaimTemplate %s for one device of class %s", name, class.Name).
			doing(creating(guess)).warning("What the template should ask for is a guess."))
	}
	return options
}
