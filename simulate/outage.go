package simulate

import (
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/sched/gang"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Outage is evidence that a control-plane component is not doing its work. Ages are
// measured from the newest time in the snapshot that two of the cluster's clocks vouch for.
type Outage struct {
	// Component is "kube-controller-manager" or "kube-scheduler".
	Component  string     `json:"component"`
	Confidence Confidence `json:"confidence"`
	// IgnoredSeconds is the age of the workload or pod that the component has not touched.
	IgnoredSeconds int64 `json:"ignoredSeconds"`
	// LeaseAgeSeconds is nil if the snapshot lacks the component's lease.
	LeaseAgeSeconds *int64 `json:"leaseAgeSeconds,omitempty"`
}

// Confidence is how sure the evidence of an outage is.
type Confidence string

// A subject is not OK if an outage is Certain or Likely.
const (
	Certain  Confidence = "Certain"  // its lease is stale while another is fresh
	Likely   Confidence = "Likely"   // its lease is stale, or it has ignored the object for a minute
	Possible Confidence = "Possible" // the snapshot may have been taken too soon
)

const (
	controllerManager = "kube-controller-manager"
	kubeScheduler     = "kube-scheduler"
)

func (in *inspection) outage(c *inspectionCase) *Outage {
	subject := &c.subject
	if in.sight().described {
		return nil // its times are made up
	}
	wouldRun := slices.ContainsFunc(subject.Pods, func(r PodResult) bool { return r.Placed() && r.Verdict != Bound })
	wouldCreate := slices.ContainsFunc(subject.Pods, func(r PodResult) bool {
		return r.Verdict != NotCreated && in.supplied().GetByKey(r.Pod) == nil
	})
	for _, obj := range c.workloads {
		unobserved := workload.StatusOf(obj).Unobserved
		if apiserver.Simulated(obj) || !unobserved && !wouldCreate {
			continue
		}
		// A controller that has seen the workload, or that refusals hold up, is accused only by its lease.
		// The age of a later generation is unknown.
		ignored := unobserved && len(subject.Refusals) == 0
		if in.lease(controllerManager) != nil || ignored {
			if outage := in.weigh(controllerManager, obj, obj.GetGeneration() <= 1 && ignored); outage != nil {
				return outage
			}
		}
	}
	for _, result := range subject.Pods {
		_, attempt := podutil.GetPodCondition(&result.Pod.Status, v1.PodScheduled)
		reachesQueue := result.Verdict == Schedulable || result.Verdict == Preempts || result.Verdict == Unschedulable
		// Only a running scheduler nominates a node or asks for a volume.
		touched := result.Pod.Status.NominatedNodeName != "" || len(result.Provisioning) > 0
		// A gang's pods are left untouched for many reasons, and may be another scheduler's.
		_, inGang := gang.Of(in.supplied(), result.Pod)
		if !reachesQueue || inGang || touched && attempt == nil || apiserver.Simulated(result.Pod) ||
			attempt != nil && result.Verdict == Unschedulable {
			continue
		}
		// With no lease to go by, silence is worth a word only about a pod that would run.
		if in.lease(kubeScheduler) != nil || attempt == nil && wouldRun {
			return in.weigh(kubeScheduler, result.Pod, attempt == nil)
		}
	}
	return nil
}

func (in *inspection) lease(component string) *coordinationv1.Lease {
	lease := store.Get[*coordinationv1.Lease](in.supplied(), metav1.NamespaceSystem, component)
	if lease == nil || lease.Spec.RenewTime == nil {
		return nil
	}
	return lease
}

// weigh returns nil if the component's lease is fresh.
func (in *inspection) weigh(component string, waiting store.Object, ignoredSinceCreation bool) *Outage {
	c := in.past().Clock()
	outage := &Outage{Component: component, Confidence: Possible}
	if ignoredSinceCreation {
		outage.IgnoredSeconds = int64(c.Since(waiting.GetCreationTimestamp().Time).Seconds())
	}
	lease := in.lease(component)
	if lease == nil {
		if outage.IgnoredSeconds >= 60 {
			outage.Confidence = Likely
		}
		return outage
	}
	// Twice the duration leaves time for a standby to take over.
	patience := 2 * time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 15)) * time.Second
	age := c.Since(lease.Spec.RenewTime.Time)
	if age <= patience {
		return nil
	}
	outage.LeaseAgeSeconds, outage.Confidence = new(int64(age.Seconds())), Likely
	// A slow dump can make a lease look old beside other kinds, but not beside another lease.
	if c.LastRenewal.Sub(lease.Spec.RenewTime.Time) > patience {
		outage.Confidence = Certain
	}
	return outage
}
