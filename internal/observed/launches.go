package observed

import (
	"cmp"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// This file reads what Karpenter has recorded about its launches.

// arrival is how long both autoscalers give a node to come.
const arrival = 15 * time.Minute

// Launches is the state of one NodePool's NodeClaims.
type Launches struct {
	// UnderWay are the claims whose nodes are not ready yet and still may be.
	UnderWay []store.Object
	// Failure is the latest, if no later launch has succeeded.
	Failure *Failure
}

func (b *Index) readLaunches() map[string]Launches {
	all, succeeded := map[string]Launches{}, map[string]time.Time{}
	var failures []*Failure
	poolOf := map[*Failure]string{}
	for claim, own := range thirdparty.NodeClaims.In(b.objects, "") {
		pool, born := claim.GetLabels()[thirdparty.NodePoolLabel], claim.GetCreationTimestamp().Time
		switch f, done := b.ofNodeClaim(claim, own); {
		case f != nil:
			failures, poolOf[f] = append(failures, f), pool
		case done:
			succeeded[pool] = Later(succeeded[pool], born)
		case claim.GetDeletionTimestamp() == nil:
			all[pool] = Launches{UnderWay: append(all[pool].UnderWay, claim)}
		}
	}
	// Karpenter deletes a claim that the cloud refuses, which leaves only the Event and the name.
	for _, e := range b.eventsAbout("NodeClaim", launchFailures...) {
		name := e.InvolvedObject.Name
		claim := thirdparty.NodeClaims.New()
		claim.SetName(name)
		f := ofEvent(ScaleUp, claim, e)
		failures, poolOf[f] = append(failures, f), name[:max(0, strings.LastIndex(name, "-"))]
	}
	for _, f := range failures {
		pool := poolOf[f]
		if own := all[pool]; !succeeded[pool].After(f.At) && (own.Failure == nil || f.At.After(own.Failure.At)) {
			all[pool] = Launches{own.UnderWay, f}
		}
	}
	return all
}

// ofNodeClaim returns why a launch has failed or never finished, or else whether it is done.
func (b *Index) ofNodeClaim(claim store.Object, own thirdparty.NodeClaim) (f *Failure, done bool) {
	if own.Status.Conditions.Of("Initialized").Status == metav1.ConditionTrue {
		return nil, true
	}
	born := claim.GetCreationTimestamp().Time
	for _, step := range []string{"Launched", "Registered", "Initialized"} {
		c := own.Status.Conditions.Of(step)
		if c.Status == metav1.ConditionTrue {
			continue
		}
		refused := step == "Launched" && c.Reason != "" && c.Reason != "AwaitingReconciliation"
		if claim.GetDeletionTimestamp() == nil && (refused || b.Clock().Since(born) > arrival) {
			return &Failure{
				Stage: ScaleUp, About: claim, Condition: step, Reason: cmp.Or(c.Reason, "Unknown"), Message: c.Message, At: born,
			}, false
		}
		break
	}
	return nil, false
}

// Overdue returns how long a pod has waited, if a node that was asked for would have come by now. Otherwise it is 0.
func (b *Index) Overdue(pod *v1.Pod) time.Duration {
	if pod = b.waiting(pod); pod == nil || !apiserver.FromCluster(pod) {
		return 0
	}
	waited := b.Clock().Since(pod.CreationTimestamp.Time)
	promised := func(e *v1.Event) bool {
		return slices.Contains(promises, e.Reason) && b.Clock().Since(e.LastTimestamp.Time) < arrival
	}
	if waited < arrival || slices.ContainsFunc(b.eventsOf(pod), promised) {
		return 0
	}
	return waited
}

// promises are the reasons of the Events by which an autoscaler says that a pod gets a node.
var promises = []string{"Nominated", "TriggeredScaleUp"}

// Promises returns those Events for the pods that still wait.
func (b *Index) Promises() []*v1.Event {
	return slices.DeleteFunc(b.eventsAbout("Pod", promises...), func(e *v1.Event) bool {
		pod := store.Get[*v1.Pod](b.objects, e.InvolvedObject.Namespace, e.InvolvedObject.Name)
		return pod == nil || pod.Spec.NodeName != ""
	})
}
