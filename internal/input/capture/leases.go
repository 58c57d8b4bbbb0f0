package capture

import (
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/store"
)

// settleLeases takes the heartbeats out of a healthy cluster, so that it gives the same
// bytes each time. The nodes' go, and the control plane's leases are dated to the cluster's
// last change, beside which they are still fresh. If one of those has lapsed, the real
// times are the evidence, and all stay.
func settleLeases(objects store.Store) store.Store {
	changed := lastChange(objects)
	now := changed
	var controlPlane []*coordinationv1.Lease
	var ofNodes []store.Object
	for lease := range store.All[*coordinationv1.Lease](objects) {
		if lease.Spec.RenewTime != nil {
			now = observed.Later(now, lease.Spec.RenewTime.Time)
		}
		if lease.Namespace == v1.NamespaceNodeLease {
			ofNodes = append(ofNodes, lease)
		} else {
			controlPlane = append(controlPlane, lease)
		}
	}
	if slices.ContainsFunc(controlPlane, func(lease *coordinationv1.Lease) bool { return lapsed(lease.Spec, now) }) {
		return objects
	}
	for _, lease := range controlPlane {
		lease.Spec.RenewTime = new(metav1.NewMicroTime(changed))
	}
	for node := range store.All[*v1.Node](objects) {
		for i := range node.Status.Conditions {
			node.Status.Conditions[i].LastHeartbeatTime = metav1.Time{}
		}
	}
	return objects.Without(ofNodes...)
}

// lastChange must see every time, heartbeats aside, by which package record dates a snapshot.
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
