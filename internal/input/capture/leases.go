package capture

import (
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
)

// withoutHeartbeats removes the heartbeats of a healthy cluster. If a lease of the control plane
// has lapsed, the real times are the evidence for that, so they all stay.
func withoutHeartbeats(objects store.Store) store.Store {
	changed := lastChange(objects)
	now := changed
	for lease := range store.All[*coordinationv1.Lease](objects) {
		if lease.Spec.RenewTime != nil {
			now = observed.Later(now, lease.Spec.RenewTime.Time)
		}
	}
	for lease := range store.All[*coordinationv1.Lease](objects) {
		if lease.Namespace != v1.NamespaceNodeLease && lapsed(lease.Spec, now) {
			return objects
		}
	}
	return slim.Heartbeats(objects, changed)
}

// lastChange returns the latest time in the objects, other than a heartbeat. It must read every such time
// that package observed dates a snapshot by.
func lastChange(objects store.Store) (last time.Time) {
	for _, kind := range store.KindsIn(objects) {
		for obj := range objects.Objects(kind, "") {
			last = observed.Later(last, obj.GetCreationTimestamp().Time)
		}
	}
	for pod := range store.All[*v1.Pod](objects) {
		for _, condition := range pod.Status.Conditions {
			last = observed.Later(last, condition.LastTransitionTime.Time)
		}
	}
	return last
}

func lapsed(lease coordinationv1.LeaseSpec, now time.Time) bool {
	duration := time.Duration(ptr.Deref(lease.LeaseDurationSeconds, 0)) * time.Second
	return ptr.Deref(lease.HolderIdentity, "") == "" || lease.RenewTime == nil || lease.RenewTime.Add(duration).Before(now)
}
