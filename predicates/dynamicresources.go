package predicates

import (
	"fmt"

	resourcev1 "k8s.io/api/resource/v1"

	"github.com/podfit/podfit/internal/prose"
)

// DynamicResources rejects a node that cannot supply the devices of the pod's ResourceClaims.
const DynamicResources Name = "DynamicResources"

// DeviceFault is why a device request cannot be met.
type DeviceFault string

// The faults of a ResourceClaim.
const (
	DeviceClaimMissing    DeviceFault = "ClaimMissing"    // the claim does not exist, or is not the pod's to use
	DeviceTemplateMissing DeviceFault = "TemplateMissing" // its template does not exist
	DeviceClassMissing    DeviceFault = "ClassMissing"    // the DeviceClass does not exist
	DeviceElsewhere       DeviceFault = "Elsewhere"       // the claim holds devices that the node cannot reach
	DeviceNotServed       DeviceFault = "NotServed"       // neither the node nor a DeviceClass offers the extended resource
	DeviceTooFew          DeviceFault = "TooFew"          // too few matching devices are free
	DeviceCombination     DeviceFault = "Combination"     // enough are free, but not in a combination that is allowed
)

// DeviceShortage is a device request that a node cannot meet.
type DeviceShortage struct {
	// Claim is the ResourceClaim, the missing template, or the extended resource.
	Claim   string      `json:"claim"`
	Fault   DeviceFault `json:"fault"`
	Request string      `json:"request,omitempty"`
	Class   string      `json:"class,omitempty"`
	Wanted  int         `json:"wanted,omitempty"`
	// InClass counts the node's devices of the class, Matching those that also pass the
	// request's selectors, and Free those that are also unallocated and tolerated.
	InClass  int `json:"inClass"`
	Matching int `json:"matching"`
	Free     int `json:"free"`
	// Taints are those that keep the request from matching devices that are unallocated.
	Taints []resourcev1.DeviceTaint `json:"taints,omitempty"`
}

func (s DeviceShortage) String() string {
	switch s.Fault {
	case DeviceClaimMissing:
		return fmt.Sprintf("ResourceClaim %s does not exist for this pod", s.Claim)
	case DeviceTemplateMissing:
		return fmt.Sprintf("ResourceClaimTemplate %s does not exist in the pod's namespace", s.Claim)
	case DeviceClassMissing:
		return fmt.Sprintf("DeviceClass %s does not exist", s.Class)
	case DeviceNotServed:
		return fmt.Sprintf("the node does not offer %s, and no DeviceClass serves it", s.Claim)
	case DeviceElsewhere:
		return fmt.Sprintf("ResourceClaim %s already holds devices that the node cannot reach", s.Claim)
	}
	text := fmt.Sprintf("request %s needs %s of class %s; the node has %d, %d matching and %d of those free",
		s.Request, prose.Count(s.Wanted, "device"), s.Class, s.InClass, s.Matching, s.Free)
	if len(s.Taints) > 0 {
		text += fmt.Sprintf(", as it does not tolerate the device taint %s:%s", s.Taints[0].Key, s.Taints[0].Effect)
	}
	if s.Fault == DeviceCombination {
		text += ", but constraints, capacity or the pod's other requests rule them out"
	}
	return text
}
