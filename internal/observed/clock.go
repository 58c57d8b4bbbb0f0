package observed

import (
	"cmp"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/store"
)

// Clock dates a snapshot by its own timestamps, never by the time of day.
type Clock struct {
	// Now is the latest time that two clocks agree has passed, so that one stray clock cannot move it.
	Now time.Time
	// LastRenewal is the latest of a lease, up to Now.
	LastRenewal time.Time
}

// Since returns how long before the snapshot a time lies. It is 0 for one that is unknown or later.
func (c Clock) Since(t time.Time) time.Duration {
	if t.IsZero() || t.After(c.Now) {
		return 0
	}
	return c.Now.Sub(t)
}

// timestamp is a time, and whose clock gave it: a node's or a component's, by name, or an object's own.
type timestamp struct {
	at    time.Time
	clock string
	// leads is set for a lease of the control plane.
	leads bool
}

func readClock(objects store.Store) Clock {
	var first, second timestamp
	see := func(s timestamp) {
		switch {
		case s.clock == first.clock && s.at.After(first.at):
			first = s
		case s.clock == first.clock:
		case s.at.After(first.at):
			first, second = s, first
		case s.at.After(second.at):
			second = s
		}
	}
	var result Clock
	nodeLeases := false
	for _, kind := range store.KindsIn(objects) {
		for obj := range objects.Objects(kind, "") {
			s := timestamp{at: obj.GetCreationTimestamp().Time, clock: obj.GetName()}
			switch obj := obj.(type) {
			case *v1.Event:
				continue // a capture keeps only some, and is to tell the same time
			case *coordinationv1.Lease:
				renewed := ptr.Deref(obj.Spec.RenewTime, metav1.MicroTime{}).Time
				s.at, s.leads = Later(s.at, renewed), obj.Namespace != v1.NamespaceNodeLease
				result.LastRenewal, nodeLeases = Later(result.LastRenewal, renewed), nodeLeases || !s.leads
			case *v1.Node:
				for _, condition := range obj.Status.Conditions {
					s.at = Later(s.at, condition.LastHeartbeatTime.Time)
				}
			case *v1.Pod:
				s.clock = cmp.Or(obj.Spec.NodeName, obj.Name)
				for _, condition := range obj.Status.Conditions {
					s.at = Later(s.at, condition.LastTransitionTime.Time)
				}
			}
			if at, fromAges := coverage.ReadAt(obj); fromAges {
				s.at, s.clock = at, string(obj.GetUID())
			}
			see(s)
		}
	}
	// With no node's lease to contradict it, a leader's lease is the only sign of life that there is.
	if result.Now = second.at; first.leads && !nodeLeases || second.at.IsZero() {
		result.Now = first.at
	}
	if result.LastRenewal.After(result.Now) {
		result.LastRenewal = result.Now
	}
	return result
}

// Later returns the later of two times.
func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
