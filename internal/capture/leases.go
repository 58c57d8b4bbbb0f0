package capture

import (
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
)

// settleLeases takes the heartbeats out of a healthy cluster, so that it gives the same
// bytes each time: the control plane's leases lose their renewal times, and the nodes'
// leases go. If a control-plane lease has lapsed, those times are the evidence, and all stay.
func settleLeases(objects []store.Object) []store.Object {
	var controlPlane []*coordinationv1.Lease
	var now time.Time // by the cluster's clocks
	observe := func(t time.Time) {
		if t.After(now) {
			now = t
		}
	}
	for _, obj := range objects {
		observe(obj.GetCreationTimestamp().Time)
		if lease, ok := obj.(*coordinationv1.Lease); ok {
			if lease.Spec.RenewTime != nil {
				observe(lease.Spec.RenewTime.Time)
			}
			if !isNodeLease(lease) {
				controlPlane = append(controlPlane, lease)
			}
		}
	}
	if slices.ContainsFunc(controlPlane, func(lease *coordinationv1.Lease) bool { return lapsed(lease.Spec, now) }) {
		return objects
	}
	for _, lease := range controlPlane {
		lease.Spec.RenewTime = nil
	}
	return slices.DeleteFunc(objects, isNodeLease)
}

func isNodeLease(obj store.Object) bool {
	_, ok := obj.(*coordinationv1.Lease)
	return ok && obj.GetNamespace() == v1.NamespaceNodeLease
}

func lapsed(lease coordinationv1.LeaseSpec, now time.Time) bool {
	duration := time.Duration(ptr.Deref(lease.LeaseDurationSeconds, 0)) * time.Second
	return ptr.Deref(lease.HolderIdentity, "") == "" || lease.RenewTime == nil || lease.RenewTime.Add(duration).Before(now)
}
