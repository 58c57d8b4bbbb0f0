package node

import (
	"fmt"
	"strconv"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func (d deviceRequest) remedies() fix.Choice {
	switch d.Fault {
	case predicates.DeviceClassMissing:
		return d.correctOrCreateClass()
	case predicates.DeviceTooFew:
		return d.relax()
	case predicates.DeviceTemplateMissing:
		return d.createTemplate()
	case predicates.DeviceClaimMissing:
		return d.referToTemplate()
	case predicates.DeviceCombination:
		return d.dropConstraints()
	}
	return nil
}

func (d deviceRequest) correctOrCreateClass() fix.Choice {
	if meant := remedy.SimilarName(d.PodContext, "DeviceClass", d.Class); meant != "" {
		step := fix.ToWorkload("correct-device-class", fix.CostTypo, d.Class, meant).
			Saying("ask for DeviceClass %s instead of %s", meant, d.Class)
		return d.editRequest(step, func(r *resourcev1.ExactDeviceRequest) { r.DeviceClassName = meant })
	}
	// A class is often named after its driver.
	driver := ""
	for slice := range store.All[*resourcev1.ResourceSlice](d.Objects) {
		if driver = slice.Spec.Driver; driver == d.Class {
			break
		}
	}
	if driver == "" {
		return nil
	}
	class := &resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: d.Class}}
	ofDriver := &resourcev1.CELDeviceSelector{Expression: fmt.Sprintf("device.driver == %q", driver)}
	class.Spec.Selectors = []resourcev1.DeviceSelector{{CEL: ofDriver}}
	return fix.Choice{fix.ToCluster("create-device-class", fix.CostCluster, d.Class, driver).
		Saying("create DeviceClass %s for the devices of driver %s", d.Class, driver).Doing(fix.Creating(class))}
}

// relax proposes to drop the request's selectors, to tolerate a device's taint, or to ask for fewer devices.
func (d deviceRequest) relax() (options fix.Choice) {
	if d.InClass > d.Matching {
		step := fix.ToWorkload("drop-device-selectors", fix.CostLoosen, d.Request).
			Saying("drop the selectors of device request %s", d.Request)
		options = d.editRequest(step, func(r *resourcev1.ExactDeviceRequest) { r.Selectors = nil })
	}
	if len(d.Taints) > 0 {
		taint := d.Taints[0]
		toleration := resourcev1.DeviceToleration{Key: taint.Key, Operator: resourcev1.DeviceTolerationOpExists, Effect: taint.Effect}
		step := fix.ToWorkload("tolerate-device", fix.CostShrink, d.Request, taint.Key).
			Saying("tolerate the device taint %s in request %s", taint.Key, d.Request).
			Warning("A device is usually tainted because it is unhealthy or under maintenance.")
		tolerate := func(r *resourcev1.ExactDeviceRequest) { r.Tolerations = append(r.Tolerations, toleration) }
		options = append(options, d.editRequest(step, tolerate)...)
	}
	if d.Free > 0 {
		step := fix.ToWorkload("fewer-devices", fix.CostLoosen+10, strconv.Itoa(d.Free), strconv.Itoa(d.Wanted)).In("count", d.Request).
			Saying("ask for %d instead of %d in device request %s", d.Free, d.Wanted, d.Request)
		options = append(options, d.editRequest(step, func(r *resourcev1.ExactDeviceRequest) { r.Count = int64(d.Free) })...)
	}
	return options
}

// createTemplate proposes a copy from another namespace, or else a new one for each class.
func (d deviceRequest) createTemplate() (options fix.Choice) {
	name := d.Claim
	template := &resourcev1.ResourceClaimTemplate{ObjectMeta: d.ObjectMeta(name)}
	original, exists := remedy.FindInAnyNamespace(d.PodContext, "ResourceClaimTemplate", name).(*resourcev1.ResourceClaimTemplate)
	if exists {
		template.Spec = original.Spec
		return append(options, fix.ToCluster("copy-device-template", fix.CostSupply, name, d.Subject.Namespace).
			Saying("copy ResourceClaimTemplate %s from namespace %s to %s", name, original.Namespace, d.Subject.Namespace).
			Doing(fix.Creating(template)))
	}
	for _, class := range remedy.NamesOf(d.PodContext, "DeviceClass") {
		guess := template.DeepCopy()
		guess.Spec.Spec.Devices.Requests = []resourcev1.DeviceRequest{
			{Name: "device", Exactly: &resourcev1.ExactDeviceRequest{DeviceClassName: class}},
		}
		options = append(options, fix.ToCluster("create-device-template", fix.CostCluster, name, class).
			Saying("create ResourceClaimTemplate %s for one device of class %s", name, class).
			Warning("What the template should ask for is a guess.").Doing(fix.Creating(guess)))
	}
	return options
}

// referToTemplate is for a resourceClaimName that is the name of a template.
func (d deviceRequest) referToTemplate() fix.Choice {
	name := d.Claim
	if store.Get[*resourcev1.ResourceClaimTemplate](d.Objects, d.Subject.Namespace, name) == nil {
		return nil
	}
	step := fix.ToWorkload("refer-to-template", fix.CostTypo, name).Saying("refer to %s by resourceClaimTemplateName, since it is a template", name)
	return fix.Choice{d.EditPodSpec(step, func(spec *v1.PodSpec) {
		for i, ref := range spec.ResourceClaims {
			if ptr.Deref(ref.ResourceClaimName, "") == name {
				spec.ResourceClaims[i] = v1.PodResourceClaim{Name: ref.Name, ResourceClaimTemplateName: &name}
			}
		}
	})}
}

func (d deviceRequest) dropConstraints() fix.Choice {
	step := fix.ToWorkload("drop-device-constraints", fix.CostLoosen).Saying("drop the constraints between the devices of the claim")
	return d.editClaim(step, func(spec *resourcev1.ResourceClaimSpec) { spec.Devices.Constraints = nil })
}

// editRequest makes a step change the request, or one of its alternatives.
func (d deviceRequest) editRequest(step fix.Step, change func(*resourcev1.ExactDeviceRequest)) fix.Choice {
	return d.editClaim(step, func(spec *resourcev1.ResourceClaimSpec) {
		for _, request := range spec.Devices.Requests {
			if request.Name == d.Request && request.Exactly != nil {
				change(request.Exactly)
			}
			for i := range request.FirstAvailable {
				if sub := &request.FirstAvailable[i]; request.Name+"/"+sub.Name == d.Request {
					r := resourcev1.ExactDeviceRequest{
						DeviceClassName: sub.DeviceClassName, Selectors: sub.Selectors, Count: sub.Count, Tolerations: sub.Tolerations,
					}
					change(&r)
					sub.DeviceClassName, sub.Selectors, sub.Count, sub.Tolerations = r.DeviceClassName, r.Selectors, r.Count, r.Tolerations
				}
			}
		}
	})
}

// editClaim makes a step change the claim or its template. Pods that wait with a claim from
// the old template are deleted, so that their controller makes new ones.
func (d deviceRequest) editClaim(step fix.Step, change func(*resourcev1.ResourceClaimSpec)) fix.Choice {
	claim := store.Get[*resourcev1.ResourceClaim](d.Objects, d.Subject.Namespace, d.Claim)
	for _, ref := range d.Pod.Spec.ResourceClaims {
		switch {
		case claim == nil:
		case ptr.Deref(ref.ResourceClaimName, "") == d.Claim:
			return fix.Choice{step.Doing(fix.Changing(claim, func(c *resourcev1.ResourceClaim) { change(&c.Spec) }))}
		case ref.ResourceClaimTemplateName != nil && claim.Annotations[resourcev1.PodResourceClaimAnnotation] == ref.Name:
			template := &resourcev1.ResourceClaimTemplate{ObjectMeta: d.ObjectMeta(*ref.ResourceClaimTemplateName)}
			step = step.Doing(fix.Changing(template, func(t *resourcev1.ResourceClaimTemplate) { change(&t.Spec.Spec) }))
			for _, result := range d.Subject.Pods {
				waiting := d.Supplied.GetByKey(result.Pod)
				if waiting != nil && !result.Placed() && store.Stored(waiting) && d.Subject.Kind != "Pod" {
					step = step.Doing(fix.Deleting(waiting)).Then("delete the waiting pods, so that they get claims from the new template")
				}
			}
			return fix.Choice{step}
		}
	}
	return nil
}
