// Package devices reads the state of dynamic resource allocation out of a store.
package devices

import (
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/deviceclass/extendedresourcecache"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
)

// Slices returns the ResourceSlices with the taints of the DeviceTaintRules on their devices.
func Slices(objects store.Store) []*resourcev1.ResourceSlice {
	all := store.List[*resourcev1.ResourceSlice](objects, "")
	for rule := range store.All[*resourcev1.DeviceTaintRule](objects) {
		for i, slice := range all {
			all[i] = tainted(slice, rule)
		}
	}
	return all
}

func tainted(slice *resourcev1.ResourceSlice, rule *resourcev1.DeviceTaintRule) *resourcev1.ResourceSlice {
	allows := func(wanted *string, found string) bool { return wanted == nil || *wanted == found }
	selector := rule.Spec.DeviceSelector
	if selector == nil || !allows(selector.Driver, slice.Spec.Driver) || !allows(selector.Pool, slice.Spec.Pool.Name) {
		return slice
	}
	slice = slice.DeepCopy()
	for i := range slice.Spec.Devices {
		if device := &slice.Spec.Devices[i]; allows(selector.Device, device.Name) {
			device.Taints = append(device.Taints, rule.Spec.Taint)
		}
	}
	return slice
}

// Allocated returns what the ResourceClaims hold. Admin access holds nothing.
func Allocated(objects store.Store) *structured.AllocatedState {
	state := &structured.AllocatedState{
		AllocatedDevices:         sets.New[structured.DeviceID](),
		AllocatedSharedDeviceIDs: sets.New[structured.SharedDeviceID](),
		AggregatedCapacity:       structured.NewConsumedCapacityCollection(),
	}
	for claim := range store.All[*resourcev1.ResourceClaim](objects) {
		if claim.Status.Allocation == nil {
			continue
		}
		for _, held := range claim.Status.Allocation.Devices.Results {
			id := structured.MakeDeviceID(held.Driver, held.Pool, held.Device)
			switch {
			case ptr.Deref(held.AdminAccess, false):
			case held.ShareID == nil:
				state.AllocatedDevices.Insert(id)
			default:
				state.AllocatedSharedDeviceIDs.Insert(structured.MakeSharedDeviceID(id, held.ShareID))
				if held.ConsumedCapacity != nil {
					state.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(id, held.ConsumedCapacity))
				}
			}
		}
	}
	return state
}

// ExtendedResources maps extended resource names to the DeviceClasses that back them.
func ExtendedResources(objects store.Store) *extendedresourcecache.ExtendedResourceCache {
	mapping := extendedresourcecache.NewExtendedResourceCache(klog.Logger{})
	for class := range store.All[*resourcev1.DeviceClass](objects) {
		mapping.OnAdd(class, true)
	}
	return mapping
}
