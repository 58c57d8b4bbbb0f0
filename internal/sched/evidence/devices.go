package evidence

import (
	"context"
	"maps"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/dynamic-resource-allocation/structured"
	fwk "k8s.io/kube-scheduler/framework"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/devices"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/units"
	"github.com/podfit/podfit/predicates"
)

var expressions = sync.OnceValue(func() *cel.Cache { return cel.NewCache(64, cel.Features{EnableConsumableCapacity: true}) })

func (s *Source) devices(info fwk.NodeInfo) []predicates.DeviceShortage {
	var shortages []predicates.DeviceShortage
	for i := range s.pod.Spec.ResourceClaims {
		shortages = append(shortages, s.claimShortages(&s.pod.Spec.ResourceClaims[i], info.Node())...)
	}
	backed := devices.ExtendedResources(s.state.Objects())
	usesDevices := false
	for _, name := range slices.Sorted(maps.Keys(s.requests())) {
		usesDevices = usesDevices || backed.GetDeviceClass(name) != nil
		if class := backed.GetDeviceClass(name); class != nil && amountOf(info.GetAllocatable(), name) == 0 {
			request := resourcev1.ExactDeviceRequest{DeviceClassName: class.Name, Count: units.Of(name, s.requests()[name])}
			shortages = append(shortages, s.countDevices(string(name), string(name), request, info.Node()))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.requests())) {
		// Once one resource comes from devices, the plugin also rejects any that nothing serves.
		_, listed := info.GetAllocatable().GetScalarResources()[name]
		if usesDevices && !listed && backed.GetDeviceClass(name) == nil && schedutil.IsDRAExtendedResourceName(name) {
			shortages = append(shortages, predicates.DeviceShortage{Claim: string(name), Fault: predicates.DeviceNotServed})
		}
	}
	// A request that could be met on its own is reported only if there is no other shortage.
	certain := slices.DeleteFunc(slices.Clone(shortages), func(d predicates.DeviceShortage) bool {
		return d.Fault == predicates.DeviceCombination
	})
	if len(certain) > 0 {
		return certain
	}
	return shortages
}

func (s *Source) claimShortages(ref *v1.PodResourceClaim, node *v1.Node) []predicates.DeviceShortage {
	objects := s.state.Objects()
	name, mustOwn, err := resourceclaim.Name(s.pod, ref)
	if err != nil {
		template := ptr.Deref(ref.ResourceClaimTemplateName, "")
		if store.Get[*resourcev1.ResourceClaimTemplate](objects, s.pod.Namespace, template) == nil {
			return []predicates.DeviceShortage{{Claim: template, Fault: predicates.DeviceTemplateMissing}}
		}
		return []predicates.DeviceShortage{{Claim: ref.Name, Fault: predicates.DeviceClaimMissing}}
	} else if name == nil {
		return nil
	}
	claim := store.Get[*resourcev1.ResourceClaim](objects, s.pod.Namespace, *name)
	if claim == nil || claim.DeletionTimestamp != nil || mustOwn && resourceclaim.IsForPod(s.pod, claim, false) != nil {
		return []predicates.DeviceShortage{{Claim: *name, Fault: predicates.DeviceClaimMissing}}
	}
	if held := claim.Status.Allocation; held != nil {
		if reaches(node, nil, new(held.NodeSelector == nil), held.NodeSelector) {
			return nil
		}
		return []predicates.DeviceShortage{{Claim: *name, Fault: predicates.DeviceElsewhere}}
	}
	var shortages []predicates.DeviceShortage
	for _, request := range claim.Spec.Devices.Requests {
		if request.Exactly != nil {
			shortages = append(shortages, s.countDevices(*name, request.Name, *request.Exactly, node))
		}
		for _, option := range request.FirstAvailable {
			exact := resourcev1.ExactDeviceRequest{
				DeviceClassName: option.DeviceClassName, Selectors: option.Selectors, AllocationMode: option.AllocationMode,
				Count: option.Count, Tolerations: option.Tolerations,
			}
			shortages = append(shortages, s.countDevices(*name, request.Name+"/"+option.Name, exact, node))
		}
	}
	return shortages
}

func reaches(node *v1.Node, name *string, all *bool, selector *v1.NodeSelector) bool {
	matches, _ := structured.NodeMatches(structured.Features{}, node, ptr.Deref(name, ""), ptr.Deref(all, false), selector)
	return matches
}

func (s *Source) countDevices(claim, requestName string, request resourcev1.ExactDeviceRequest, node *v1.Node) predicates.DeviceShortage {
	objects := s.state.Objects()
	shortage := predicates.DeviceShortage{
		Claim: claim, Request: requestName, Class: request.DeviceClassName, Wanted: int(max(1, request.Count)),
	}
	class := store.Get[*resourcev1.DeviceClass](objects, "", request.DeviceClassName)
	if class == nil {
		shortage.Fault = predicates.DeviceClassMissing
		return shortage
	}
	type key struct{}
	allocated := store.Indexed(objects, key{}, store.KindsNamed("ResourceClaim"), func() *structured.AllocatedState { return devices.Allocated(objects) })
	for _, slice := range devices.Slices(objects) {
		nearby := reaches(node, slice.Spec.NodeName, slice.Spec.AllNodes, slice.Spec.NodeSelector)
		for _, device := range slice.Spec.Devices {
			if !nearby && !reaches(node, device.NodeName, device.AllNodes, device.NodeSelector) ||
				!passes(class.Spec.Selectors, slice, device) {
				continue
			}
			shortage.InClass++
			if !passes(request.Selectors, slice, device) {
				continue
			}
			shortage.Matching++
			if allocated.AllocatedDevices.Has(structured.MakeDeviceID(slice.Spec.Driver, slice.Spec.Pool.Name, device.Name)) {
				continue
			}
			if taints := untolerated(request.Tolerations, device); len(taints) == 0 {
				shortage.Free++
			} else if len(shortage.Taints) == 0 {
				shortage.Taints = taints
			}
		}
	}
	if request.AllocationMode == resourcev1.DeviceAllocationModeAll {
		shortage.Wanted = max(1, shortage.Matching)
	}
	shortage.Fault = predicates.DeviceCombination
	if shortage.Free < shortage.Wanted {
		shortage.Fault = predicates.DeviceTooFew
	}
	return shortage
}

func passes(selectors []resourcev1.DeviceSelector, slice *resourcev1.ResourceSlice, device resourcev1.Device) bool {
	input := cel.Device{
		Driver: slice.Spec.Driver, AllowMultipleAllocations: device.AllowMultipleAllocations, Attributes: device.Attributes,
		Capacity: device.Capacity,
	}
	return !slices.ContainsFunc(selectors, func(selector resourcev1.DeviceSelector) bool {
		if selector.CEL == nil {
			return false
		}
		program := expressions().GetOrCompile(selector.CEL.Expression)
		if program.Error != nil {
			return true
		}
		matches, _, err := program.DeviceMatches(context.Background(), input)
		return err != nil || !matches
	})
}

func untolerated(tolerations []resourcev1.DeviceToleration, device resourcev1.Device) (taints []resourcev1.DeviceTaint) {
	for _, taint := range device.Taints {
		tolerated := slices.ContainsFunc(tolerations, func(t resourcev1.DeviceToleration) bool {
			return resourceclaim.ToleratesTaint(t, taint)
		})
		if !tolerated && taint.Effect != resourcev1.DeviceTaintEffectNone {
			taint.TimeAdded = nil
			taints = append(taints, taint)
		}
	}
	return taints
}
