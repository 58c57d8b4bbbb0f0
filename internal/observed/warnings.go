package observed

import (
	"regexp"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/sched/gang"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// This file finds the Warning Events and the conditions whose reasons podfit does not know.

// harmless are the reasons of Warnings that hold no pod up, or that only repeat a status.
var harmless = sets.New("BackOff", "DNSConfigForming", "MissingClusterDNS", "InvalidEnvironmentVariableNames", "FailedSync", "NodeNotReady",
	"Unhealthy", "PolicyViolation", "RecreatingFailedPod", "FailedDaemonPod", "ReplicaSetUpdateError", "TooManyMissedTimes")

func isOtherWarning(e *v1.Event) bool {
	return e.Type == v1.EventTypeWarning && meaningOf(e).stage == "" && !harmless.Has(e.Reason)
}

// OtherFailures returns those of a pod that has not started, of its owners, of its group and of its claims.
func (b *Index) OtherFailures(pod *v1.Pod) (all []*Failure) {
	if pod = b.waiting(pod); pod == nil {
		return nil
	}
	// What was said before it got its node, or its latest image, is over.
	since := pod.CreationTimestamp.Time
	if _, c := podutil.GetPodCondition(&pod.Status, v1.PodScheduled); c != nil && c.Status == v1.ConditionTrue {
		since = Later(since, c.LastTransitionTime.Time)
	}
	if pull := b.pullOf(pod); pull != nil && pull.Reason == "Pulled" {
		since = Later(since, pull.LastTimestamp.Time)
	}
	all = append(b.otherFailuresOf(pod, since), b.otherFailuresOfOwners(pod, since)...)
	if ref, inGroup := gang.Of(b.objects, pod); inGroup && pod.Spec.NodeName == "" {
		all = append(all, b.otherFailuresOf(b.objects.Get(ref.Kind, ref.Namespace, ref.Name), since)...)
	}
	for _, claim := range volumes.Claims(b.objects, pod) {
		if !volumes.Bound(claim) {
			all = append(all, b.otherFailuresOf(claim, since)...)
		}
	}
	return b.unlessJustStarted(pod, pod.CreationTimestamp.Time, all)
}

// unlessJustStarted drops the Warnings about something that has waited for less than a minute. Many pass without holding anything up.
func (b *Index) unlessJustStarted(obj store.Object, since time.Time, all []*Failure) []*Failure {
	return xslices.Filter(all, func(f *Failure) bool {
		return !apiserver.FromCluster(obj) || Later(b.Clock().Now, f.At).Sub(since) >= time.Minute || f.Event == nil
	})
}

// OtherFailuresOfWorkload is OtherFailures for a workload that lacks pods, its children and its owners.
func (b *Index) OtherFailuresOfWorkload(obj store.Object) []*Failure {
	if obj = b.objects.GetByKey(obj); obj == nil {
		return nil
	}
	since := b.lastChange(obj)
	all := append(b.otherFailuresOf(obj, since), b.otherFailuresOfOwners(obj, since)...)
	for _, child := range b.ownersIn(obj.GetNamespace()).Children(obj) {
		all = append(all, b.otherFailuresOf(child, since)...)
	}
	return b.unlessJustStarted(obj, since, all)
}

func (b *Index) otherFailuresOfOwners(obj store.Object, since time.Time) (all []*Failure) {
	seen := sets.New(workload.Owner{})
	for owner := workload.OwnerOf(obj); !seen.Has(owner); owner = workload.OwnerOf(obj) {
		seen.Insert(owner)
		next := b.ownersIn(obj.GetNamespace()).Find(owner)
		if next == nil {
			// An operator's own object is not in the snapshot, but its Events may be.
			return append(all, warningsIn(b.events()[subject{owner.Kind, obj.GetNamespace(), owner.Name}], obj, since)...)
		}
		all, obj = append(all, b.otherFailuresOf(next, since)...), next
	}
	return all
}

// failedCondition matches the types of the conditions that report a failure by being true.
var failedCondition = regexp.MustCompile(`Fail|Error|Invalid|Degraded|Unschedulable`)

// otherFailuresOf takes an object that may be nil. Kubernetes' own kinds have no conditions that podfit does not know.
func (b *Index) otherFailuresOf(obj store.Object, since time.Time) []*Failure {
	if obj == nil {
		return nil
	}
	all := warningsIn(b.eventsOf(obj), obj, since)
	for _, c := range thirdparty.ConditionsOf(obj) {
		if c.Status == metav1.ConditionTrue && failedCondition.MatchString(c.Type) && c.Type != "ReplicaFailure" {
			all = append(all, noted(Other, obj, &c))
		}
	}
	return all
}

func warningsIn(events []*v1.Event, about store.Object, since time.Time) (all []*Failure) {
	for _, e := range events {
		if isOtherWarning(e) && (e.LastTimestamp.IsZero() || !e.LastTimestamp.Time.Before(since)) {
			all = append(all, ofEvent(Other, about, e))
		}
	}
	return all
}

// NodeWarning returns the latest Warning about a node that is not its kubelet's, or nil. A controller that fails to give a node
// a resource says so there.
func (b *Index) NodeWarning(node *v1.Node) *Failure {
	// Events about an object that has no namespace are kept in the default one.
	for _, e := range slices.Backward(b.events()[subject{"Node", metav1.NamespaceDefault, node.Name}]) {
		if isOtherWarning(e) && e.Source.Component != "kubelet" {
			return ofEvent(Other, node, e)
		}
	}
	return nil
}

// isEnqueueRefusal reports whether an Event is the one in which Volcano says why it keeps a PodGroup out of its queue.
func isEnqueueRefusal(e *v1.Event) bool {
	return e.Type == v1.EventTypeNormal && e.Reason == "Unschedulable" && e.InvolvedObject.Kind == thirdparty.VolcanoGroups.Kind.Kind
}

// EnqueueRefusal returns the message of the latest such Event about a PodGroup, or "".
func (b *Index) EnqueueRefusal(group store.Object) string {
	for _, e := range slices.Backward(b.eventsOf(group)) {
		if isEnqueueRefusal(e) {
			return e.Message
		}
	}
	return ""
}
