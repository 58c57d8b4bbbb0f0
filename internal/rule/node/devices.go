package node

import (
	"fmt"
	"strconv"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// Devices takes one shortage at a time, since some are alternatives to each other.
func Devices(s *diagnose.PodContext, c *diagnose.NodeSet) []diagnose.Diagnosis {
	var all []diagnose.Diagnosis
	for _, b := range xslices.Filter(c.Rejections, func(b diagnose.Rejection) bool { return len(b.Devices) > 0 }) {
		want := deviceWant{s, b.Devices[0]}
		d := want.diagnosis(c).At(s.FieldPath("resourceClaims")).WithBrief("its device request")
		if want.Class != "" && want.InClass == 0 && !store.Has[*resourcev1.ResourceSlice](s.Objects) {
			d = d.AdviseRepair("install or start the DRA driver behind DeviceClass %s", want.Class)
		} else if len(want.Taints) > 0 {
			d = d.Advise("find out why the devices of class %s on %s have the taint %s", want.Class, c.Node.Name, want.Taints[0].Key)
		}
		all = append(all, d.WithRemedy(want.remedies))
	}
	return all
}

// deviceWant is one device request that cannot be met.
type deviceWant struct {
	*diagnose.PodContext
	predicates.DeviceShortage
}

func (w deviceWant) diagnosis(c *diagnose.NodeSet) diagnose.Diagnosis {
	text, node := prose.Sentence(w.String()), ""
	if w.Fault == predicates.DeviceClassMissing {
		hint := similarObject(w.PodContext, "DeviceClass", w.Class)
		return devicesUnavailable(text+hint.text).Keyed("device-class-missing", w.Class, hint.id)
	}
	if w.Request != "" || w.Fault == predicates.DeviceElsewhere || w.Fault == predicates.DeviceNotServed {
		text, node = fmt.Sprintf("On %s, %s", c.Node.Name, w.String()), c.Node.Name
	}
	switch {
	case w.Fault == predicates.DeviceTooFew && len(w.Taints) == 0:
		return w.tally()
	case w.Fault == predicates.DeviceTemplateMissing:
		hint := similarObject(w.PodContext, "ResourceClaimTemplate", w.Claim)
		return devicesUnavailable(text+hint.text+", so no claim is made and the scheduler holds the pod back").
			Keyed("claim-template-missing", node, w.Claim, hint.id)
	}
	return devicesUnavailable(text).Keyed("device-request-unmet", node, w.String())
}

func devicesUnavailable(text string) diagnose.Diagnosis {
	return diagnose.Found("DevicesUnavailable", diagnose.RankFilter, "%s.", text)
}

// similarObject points out an object with nearly the name of a missing one, or with that name in another namespace.
func similarObject(s *diagnose.PodContext, kind, name string) phrase {
	hint := phrase{text: remedy.SimilarObjectHint(s, kind, name)}
	if similar := remedy.SimilarName(s, kind, name); similar != "" {
		hint.id = "name=" + similar
	} else if other := remedy.FindInAnyNamespace(s, kind, name); other != nil {
		hint.id = "namespace=" + other.GetNamespace()
	}
	return hint
}

func (w deviceWant) remedies() fix.Choice {
	switch w.Fault {
	case predicates.DeviceClassMissing:
		return w.supplyingClass()
	case predicates.DeviceTooFew:
		return w.askingLess()
	case predicates.DeviceTemplateMissing:
		return w.supplyingTemplate()
	case predicates.DeviceClaimMissing:
		return w.correctingClaim()
	case predicates.DeviceCombination:
		return w.droppingConstraints()
	}
	return nil
}

// tally counts the devices on all the nodes in focus.
func (w deviceWant) tally() diagnose.Diagnosis {
	var inClass, matching, free int
	for _, c := range w.Candidates {
		for _, b := range c.Rejections {
			if len(b.Devices) > 0 {
				inClass += b.Devices[0].InClass * len(c.Rows)
				matching += b.Devices[0].Matching * len(c.Rows)
				free += b.Devices[0].Free * len(c.Rows)
			}
		}
	}
	if inClass == 0 {
		return devicesUnavailable(fmt.Sprintf("No node that it can use publishes a device of class %s in a ResourceSlice", w.Class)).
			Keyed("no-device-of-class", w.Class)
	}
	return devicesUnavailable(fmt.Sprintf(
		"Each pod needs %s of class %s on one node; of the %d on its nodes, %d match its selectors and %d of those are free",
		prose.Count(w.Wanted, "device"), w.Class, inClass, matching, free)).
		Keyed("too-few-devices", w.Class, strconv.Itoa(w.Wanted), strconv.Itoa(inClass), strconv.Itoa(matching), strconv.Itoa(free))
}

func (w deviceWant) droppingConstraints() fix.Choice {
	step := fix.ToWorkload("drop-device-constraints", fix.CostLoosen).Saying("drop the constraints between the devices of the claim")
	return w.onClaim(step, func(spec *resourcev1.ResourceClaimSpec) { spec.Devices.Constraints = nil })
}

func (w deviceWant) supplyingClass() fix.Choice {
	if meant := remedy.SimilarName(w.PodContext, "DeviceClass", w.Class); meant != "" {
		step := fix.ToWorkload("correct-device-class", fix.CostTypo, w.Class, meant).
			Saying("ask for DeviceClass %s instead of %s", meant, w.Class)
		return w.onRequest(step, func(r *resourcev1.ExactDeviceRequest) { r.DeviceClassName = meant })
	}
	// A class is often named after its driver.
	driver := ""
	for slice := range store.All[*resourcev1.ResourceSlice](w.Objects) {
		if driver = slice.Spec.Driver; driver == w.Class {
			break
		}
	}
	if driver == "" {
		return nil
	}
	class := &resourcev1.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: w.Class}}
	ofDriver := &resourcev1.CELDeviceSelector{Expression: fmt.Sprintf("device.driver == %q", driver)}
	class.Spec.Selectors = []resourcev1.DeviceSelector{{CEL: ofDriver}}
	return fix.Choice{fix.ToCluster("create-device-class", fix.CostCluster, w.Class, driver).
		Saying("create DeviceClass %s for the devices of driver %s", w.Class, driver).Doing(fix.Creating(class))}
}

func (w deviceWant) askingLess() (options fix.Choice) {
	if w.InClass > w.Matching {
		step := fix.ToWorkload("drop-device-selectors", fix.CostLoosen, w.Request).
			Saying("drop the selectors of device request %s", w.Request)
		options = w.onRequest(step, func(r *resourcev1.ExactDeviceRequest) { r.Selectors = nil })
	}
	if len(w.Taints) > 0 {
		taint := w.Taints[0]
		toleration := resourcev1.DeviceToleration{Key: taint.Key, Operator: resourcev1.DeviceTolerationOpExists, Effect: taint.Effect}
		step := fix.ToWorkload("tolerate-device", fix.CostShrink, w.Request, taint.Key).
			Saying("tolerate the device taint %s in request %s", taint.Key, w.Request).
			Warning("A device is usually tainted because it is unhealthy or under maintenance.")
		tolerate := func(r *resourcev1.ExactDeviceRequest) { r.Tolerations = append(r.Tolerations, toleration) }
		options = append(options, w.onRequest(step, tolerate)...)
	}
	if w.Free > 0 {
		step := fix.ToWorkload("fewer-devices", fix.CostLoosen+10, strconv.Itoa(w.Free), strconv.Itoa(w.Wanted)).In("count", w.Request).
			Saying("ask for %d instead of %d in device request %s", w.Free, w.Wanted, w.Request)
		options = append(options, w.onRequest(step, func(r *resourcev1.ExactDeviceRequest) { r.Count = int64(w.Free) })...)
	}
	return options
}

// onRequest makes a step change the request, or one of its alternatives.
func (w deviceWant) onRequest(step fix.Step, change func(*resourcev1.ExactDeviceRequest)) fix.Choice {
	return w.onClaim(step, func(spec *resourcev1.ResourceClaimSpec) {
		for _, request := range spec.Devices.Requests {
			if request.Name == w.Request && request.Exactly != nil {
				change(request.Exactly)
			}
			for i := range request.FirstAvailable {
				if o := &request.FirstAvailable[i]; request.Name+"/"+o.Name == w.Request {
					r := resourcev1.ExactDeviceRequest{
						DeviceClassName: o.DeviceClassName, Selectors: o.Selectors, Count: o.Count, Tolerations: o.Tolerations,
					}
					change(&r)
					o.DeviceClassName, o.Selectors, o.Count, o.Tolerations = r.DeviceClassName, r.Selectors, r.Count, r.Tolerations
				}
			}
		}
	})
}

// onClaim makes a step change the claim or its template. Pods that wait with a claim from
// the old template are deleted, so that their controller makes new ones.
func (w deviceWant) onClaim(step fix.Step, change func(*resourcev1.ResourceClaimSpec)) fix.Choice {
	claim := store.Get[*resourcev1.ResourceClaim](w.Objects, w.Subject.Namespace, w.Claim)
	for _, ref := range w.Pod.Spec.ResourceClaims {
		switch {
		case claim == nil:
		case ptr.Deref(ref.ResourceClaimName, "") == w.Claim:
			return fix.Choice{step.Doing(fix.Changing(claim, func(c *resourcev1.ResourceClaim) { change(&c.Spec) }))}
		case ref.ResourceClaimTemplateName != nil && claim.Annotations[resourcev1.PodResourceClaimAnnotation] == ref.Name:
			template := &resourcev1.ResourceClaimTemplate{ObjectMeta: w.ObjectMeta(*ref.ResourceClaimTemplateName)}
			step = step.Doing(fix.Changing(template, func(t *resourcev1.ResourceClaimTemplate) { change(&t.Spec.Spec) }))
			for _, result := range w.Subject.Pods {
				waiting := w.Supplied.GetByKey(result.Pod)
				if waiting != nil && !result.Placed() && store.Stored(waiting) && w.Subject.Kind != "Pod" {
					step = step.Doing(fix.Deleting(waiting))
				}
			}
			return fix.Choice{step}
		}
	}
	return nil
}

// correctingClaim looks for what a resourceClaimName was meant to refer to.
func (w deviceWant) correctingClaim() fix.Choice {
	name := w.Claim
	var step fix.Step
	var to v1.PodResourceClaim
	if store.Get[*resourcev1.ResourceClaimTemplate](w.Objects, w.Subject.Namespace, name) != nil {
		to.ResourceClaimTemplateName = &name
		step = fix.ToWorkload("refer-to-template", fix.CostTypo, name).
			Saying("refer to %s by resourceClaimTemplateName, since it is a template", name)
	} else if meant := remedy.SimilarName(w.PodContext, "ResourceClaim", name); meant != "" {
		to.ResourceClaimName = &meant
		step = fix.ToWorkload("correct-device-claim", fix.CostTypo, name, meant).Saying("use ResourceClaim %s instead of %s", meant, name)
	} else {
		return nil
	}
	return fix.Choice{w.EditPodSpec(step, func(spec *v1.PodSpec) {
		for i, ref := range spec.ResourceClaims {
			if to.Name = ref.Name; ptr.Deref(ref.ResourceClaimName, "") == name {
				spec.ResourceClaims[i] = to
			}
		}
	})}
}

func (w deviceWant) supplyingTemplate() (options fix.Choice) {
	name := w.Claim
	if meant := remedy.SimilarName(w.PodContext, "ResourceClaimTemplate", name); meant != "" {
		step := fix.ToWorkload("correct-device-template", fix.CostTypo, name, meant).
			Saying("use ResourceClaimTemplate %s instead of %s", meant, name)
		options = append(options, w.EditPodSpec(step, func(spec *v1.PodSpec) {
			for _, ref := range spec.ResourceClaims {
				if ptr.Deref(ref.ResourceClaimTemplateName, "") == name {
					*ref.ResourceClaimTemplateName = meant
				}
			}
		}))
	}
	template := &resourcev1.ResourceClaimTemplate{ObjectMeta: w.ObjectMeta(name)}
	if twin, exists := remedy.FindInAnyNamespace(w.PodContext, "ResourceClaimTemplate", name).(*resourcev1.ResourceClaimTemplate); exists {
		template.Spec = twin.Spec
		return append(options, fix.ToCluster("copy-device-template", fix.CostSupply, name, w.Subject.Namespace).
			Saying("copy ResourceClaimTemplate %s from namespace %s to %s", name, twin.Namespace, w.Subject.Namespace).
			Doing(fix.Creating(template)))
	}
	for _, class := range remedy.NamesOf(w.PodContext, "DeviceClass") {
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
