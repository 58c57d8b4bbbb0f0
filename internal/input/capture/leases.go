package capture

import (
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
)

// settleLeases takes the heartbeats out of a healthy cluster, so that it gives the same
// bytes each time. The nodes' leases go, and the control plane's are dated to the cluster's
// last change, beside which they are still fresh. If one of those has lapsed, the real
// times are the evidence, and all stay.
func settleLeases(objects []store.Object) []store.Object {
	changed := lastChange(objects)
	now := changed
	var controlPlane []*coordinationv1.Lease
	for _, obj := range objects {
		if lease, ok := obj.(*coordinationv1.Lease); ok {
			if lease.Spec.RenewTime != nil {
				now = later(now, lease.Spec.RenewTime.Time)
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
		lease.Spec.RenewTime = new(metav1.NewMicroTime(changed))
	}
	return slices.DeleteFunc(objects, isNodeLease)
}

// lastChange must see every time, heartbeats aside, by which package simulate dates a snapshot.
func lastChange(objects []store.Object) (last time.Time) {
	for _, obj := range objects {
		last = later(last, obj.GetCreationTimestamp().Time)
		if pod, ok := obj.(*v1.Pod); ok {
			for _, condition := range pod.Status.Conditions {
				last = later(last, condition.LastTransitionTime.Time)
			}
		}
	}
	return last
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func isNodeLease(obj store.Object) bool {
	_, ok := obj.(*coordinationv1.Lease)
	return ok && obj.GetNamespace() == v1.NamespaceNodeLease
}

func lapsed(lease coordinationv1.LeaseSpec, now time.Time) bool {
	duration := time.Duration(ptr.Deref(lease.LeaseDurationSeconds, 0)) * time.Second
	return ptr.Deref(lease.HolderIdentity, "") == "" || lease.RenewTime == nil || lease.RenewTime.Add(duration).Before(now)
}
