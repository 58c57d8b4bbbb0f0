package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/podfit/podfit/internal/store"
)

func TestAFailedSearchForDevicesIsRepeatedOnlyIfItsInputsDiffer(t *testing.T) {
	named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Name: name} }
	claim := func(name string, count int64, heldIn ...string) *resourcev1.ResourceClaim {
		c := &resourcev1.ResourceClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: name}}
		c.Spec.Devices.Requests = []resourcev1.DeviceRequest{{Exactly: &resourcev1.ExactDeviceRequest{Count: count}}}
		for _, pool := range heldIn {
			c.Status.Allocation = &resourcev1.AllocationResult{}
			c.Status.Allocation.Devices.Results = []resourcev1.DeviceRequestAllocationResult{{Pool: pool, Device: name}}
		}
		return c
	}
	slice := func(name, node, pool string) *resourcev1.ResourceSlice {
		spec := resourcev1.ResourceSliceSpec{
			NodeName: &node, Pool: resourcev1.ResourcePool{Name: pool}, Devices: []resourcev1.Device{{Name: name}},
		}
		return &resourcev1.ResourceSlice{ObjectMeta: named(name), Spec: spec}
	}
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml"}}
	pod.Spec.ResourceClaims = []v1.PodResourceClaim{{ResourceClaimName: new("own")}}
	node := &v1.Node{ObjectMeta: named("a")}
	base := store.Store{}.With(node, claim("own", 8), claim("held", 1, "a"), slice("a", "a", "a"))
	everywhere := &resourcev1.DeviceTaintRule{ObjectMeta: named("all")}
	everywhere.Spec.DeviceSelector = &resourcev1.DeviceTaintSelector{}
	for change, test := range map[string]struct {
		objects  store.Store
		searches int
	}{
		"nothing":                 {base, 1},
		"another node's devices":  {base.With(slice("b", "b", "b"), claim("theirs", 1, "b")), 1},
		"the claim":               {base.With(claim("own", 7)), 2},
		"the claim's allocation":  {base.With(claim("own", 8, "b")), 2},
		"a device is freed":       {base.Without(claim("held", 1)), 2},
		"a device is added":       {base.With(slice("more", "a", "more")), 2},
		"the pool's other slices": {base.With(slice("rest", "b", "a")), 2},
		"a class":                 {base.With(&resourcev1.DeviceClass{ObjectMeta: named("gpu")}), 2},
		"a taint":                 {base.With(everywhere), 2},
		"the labels of the node":  {base.With(&v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"rack": "1"}}}), 2},
	} {
		var cache failedSearches
		searches := 0
		for _, objects := range []store.Store{base, test.objects} {
			status := cache.filter(objects, pod, store.Get[*v1.Node](objects, "", "a"), func() *fwk.Status {
				searches++
				return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "cannot allocate all claims")
			})
			assert.True(t, status.IsRejected(), change)
		}
		assert.Equal(t, test.searches, searches, change)
	}
}
