package oracle

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcedefaults "k8s.io/kubernetes/pkg/apis/resource/v1"
	"k8s.io/utils/ptr"
)

const (
	gpuDriver   = "gpu.example.com"
	gpuClass    = "gpu"
	gpuResource = "example.com/gpu"
)

// device is one that no claim holds yet.
type device struct{ node, name string }

func celSelector(expression string) []resourcev1.DeviceSelector {
	return []resourcev1.DeviceSelector{{CEL: &resourcev1.CELDeviceSelector{Expression: expression}}}
}

func (g *generator) addDevices() {
	class := &resourcev1.DeviceClass{ObjectMeta: g.meta("", gpuClass)}
	class.Spec.Selectors = celSelector(fmt.Sprintf("device.driver == %q", gpuDriver))
	if g.chance(60) {
		class.Spec.ExtendedResourceName = ptr.To(gpuResource)
	}
	g.add(class)
	for _, node := range g.nodes {
		if g.chance(60) {
			g.addSlice(node.Name)
		}
	}
	if g.chance(20) {
		g.add(&resourcev1.DeviceTaintRule{ObjectMeta: g.uniqueMeta("", "rule"), Spec: resourcev1.DeviceTaintRuleSpec{
			DeviceSelector: &resourcev1.DeviceTaintSelector{Pool: ptr.To(g.nodeName())}, Taint: deviceTaint(),
		}})
	}

	g.deviceClaims = map[string][]string{}
	for _, namespace := range namespaces {
		for i := range 1 + g.IntN(3) {
			claim := g.addDeviceClaim(g.meta(namespace, fmt.Sprintf("gpus-%d", i)))
			g.deviceClaims[namespace] = append(g.deviceClaims[namespace], claim.Name)
		}
	}
}

func deviceTaint() resourcev1.DeviceTaint {
	return resourcev1.DeviceTaint{
		Key: "example.com/unhealthy", Effect: resourcev1.DeviceTaintEffectNoSchedule, TimeAdded: &metav1.Time{Time: epoch},
	}
}

func (g *generator) addSlice(node string) {
	slice := &resourcev1.ResourceSlice{ObjectMeta: g.uniqueMeta("", "slice"), Spec: resourcev1.ResourceSliceSpec{
		Driver: gpuDriver, NodeName: &node, Pool: resourcev1.ResourcePool{Name: node, Generation: 1, ResourceSliceCount: 1},
	}}
	for i := range 1 + g.IntN(3) {
		d := resourcev1.Device{Name: fmt.Sprintf("gpu-%d", i), Attributes: map[resourcev1.QualifiedName]resourcev1.DeviceAttribute{
			"model": {StringValue: ptr.To(pick(g, "small", "large"))},
		}}
		if g.chance(10) {
			d.Taints = []resourcev1.DeviceTaint{deviceTaint()}
		}
		slice.Spec.Devices = append(slice.Spec.Devices, d)
		g.devices = append(g.devices, device{node, d.Name})
	}
	g.add(slice)
}

func (g *generator) addDeviceClaim(meta metav1.ObjectMeta) *resourcev1.ResourceClaim {
	request := &resourcev1.ExactDeviceRequest{DeviceClassName: gpuClass}
	claim := &resourcev1.ResourceClaim{ObjectMeta: meta}
	claim.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Name: "gpu", Exactly: request}}
	attribute := func(name string) []resourcev1.DeviceSelector {
		return celSelector(fmt.Sprintf(`device.attributes[%q].%s == "large"`, gpuDriver, name))
	}
	switch roll := g.IntN(100); {
	case roll < 35:
		g.allocate(claim)
	case roll < 50:
		request.Count = 2
	case roll < 70:
		request.Selectors = attribute("model")
	case roll < 74:
		// The expression compiles, and fails when it meets a device.
		request.Selectors = attribute("absent")
	case roll < 79:
		request.DeviceClassName = "deleted-class"
	}
	resourcedefaults.SetObjectDefaults_ResourceClaim(claim)
	g.add(claim)
	return claim
}

// allocate gives the claim a free device. Unless a pod has reserved it, the
// scheduler's PostFilter may take it back.
func (g *generator) allocate(claim *resourcev1.ResourceClaim) {
	if len(g.devices) == 0 {
		return
	}
	i := g.IntN(len(g.devices))
	d := g.devices[i]
	g.devices = append(g.devices[:i], g.devices[i+1:]...)
	claim.Finalizers = []string{resourcev1.Finalizer}
	claim.Status.Allocation = &resourcev1.AllocationResult{
		Devices: resourcev1.DeviceAllocationResult{
			Results: []resourcev1.DeviceRequestAllocationResult{{Request: "gpu", Driver: gpuDriver, Pool: d.node, Device: d.name}},
		},
		NodeSelector: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchFields: []corev1.NodeSelectorRequirement{
				{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{d.node}},
			},
		}}},
	}
	if g.chance(60) {
		claim.Status.ReservedFor = []resourcev1.ResourceClaimConsumerReference{{Resource: "pods", Name: "holder", UID: g.meta("", "").UID}}
	}
}

func useDeviceClaim(pod *corev1.Pod, claim corev1.PodResourceClaim) {
	claim.Name = fmt.Sprintf("claim-%d", len(pod.Spec.ResourceClaims))
	pod.Spec.ResourceClaims = append(pod.Spec.ResourceClaims, claim)
	resources := &pod.Spec.Containers[0].Resources
	resources.Claims = append(resources.Claims, corev1.ResourceClaim{Name: claim.Name})
}

func shareDeviceClaim(g *generator, pod *corev1.Pod) {
	name := pick(g, g.deviceClaims[pod.Namespace]...)
	if g.chance(5) {
		name = "deleted-claim"
	}
	useDeviceClaim(pod, corev1.PodResourceClaim{ResourceClaimName: &name})
}

func claimDevicesByTemplate(_ *generator, pod *corev1.Pod) {
	useDeviceClaim(pod, corev1.PodResourceClaim{ResourceClaimTemplateName: ptr.To("gpu-template")})
}

// addTemplateClaims gives equal pods claims in different states, or none yet.
func (g *generator) addTemplateClaims(pod *corev1.Pod) {
	for _, wanted := range pod.Spec.ResourceClaims {
		if wanted.ResourceClaimTemplateName != nil && g.chance(90) {
			claim := g.addDeviceClaim(g.uniqueMeta(pod.Namespace, pod.Name+"-"+wanted.Name))
			claim.OwnerReferences = controlledBy(pod)
			pod.Status.ResourceClaimStatuses = append(pod.Status.ResourceClaimStatuses, corev1.PodResourceClaimStatus{
				Name: wanted.Name, ResourceClaimName: &claim.Name,
			})
		}
	}
}
