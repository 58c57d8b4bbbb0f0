package explain

import (
	"strings"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func (b *blockage) deviceChoice(d predicates.DeviceShortage) choice {
	var options choice
	switch d.Fault {
	case predicates.DeviceTemplateMissing:
		return b.missingTemplateChoice(d.Claim)
	case predicates.DeviceClassMissing:
		if meant := b.similarName("DeviceClass", d.Class); meant != "" {
			options = b.onRequest(propose(ChangeWorkload, costTypo, "ask for DeviceClass %s instead of %s", meant, d.Class), d, func(r *resourcev1.ExactDeviceRequest) { r.DeviceClassName = meant })
		}
	case predicates.DeviceTooFew:
		if d.InClass > d.Matching {
			options = b.onRequest(propose(ChangeWorkload, costLoosen, "drop the selectors of device request %s", d.Request), d, func(r *resourcev1.ExactDeviceRequest) { r.Selectors = nil })
		}
		if d.Free > 0 {
			options = append(options, b.onRequest(propose(ChangeWorkload, costNewPool, "ask for %d instead of %d in device request %s", d.Free, d.Wanted, d.Request).in("count", d.Request), d,
				func(r *resourcev1.ExactDeviceRequest) { r.Count = int64(d.Free) })...)
		}
	}
	return options
}

// onRequest makes a step change a device request in the claim or template where it was written.
func (b *blockage) onRequest(s step, d predicates.DeviceShortage, change func(*resourcev1.ExactDeviceRequest)) []step {
	inSpec := func(spec *resourcev1.ResourceClaimSpec) {
		for _, request := range spec.Devices.Requests {
			if request.Name == d.Request && request.Exactly != nil {
				change(request.Exactly)
			}
		}
	}
	for _, ref := range b.pod.Spec.ResourceClaims {
		switch {
		case ref.ResourceClaimName != nil && *ref.ResourceClaimName == d.Claim:
			return []step{s.doing(changing(&resourcev1.ResourceClaim{ObjectMeta: b.meta(d.Claim)}, func(c *resourcev1.ResourceClaim) { inSpec(&c.Spec) }))}
		case ref.ResourceClaimTemplateName != nil && strings.Contains(d.Claim, "-"+ref.Name+"-"):
			template := &resourcev1.ResourceClaimTemplate{ObjectMeta: b.meta(*ref.ResourceClaimTemplateName)}
			return []step{s.doing(changing(template, func(t *resourcev1.ResourceClaimTemplate) { inSpec(&t.Spec.Spec) }))}
		}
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
