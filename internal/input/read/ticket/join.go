package ticket

import (
	"cmp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/input/read/describe"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
)

// This file makes the facts fit together: it puts each pod in the stage that its messages show, ties pods to their claims,
// and drops what plays no part.

func (t *ticket) join() {
	for _, d := range t.Descriptions {
		t.settle(d)
	}
	t.keepLatestDescriptions()
	if len(t.stuck(nil)) == 0 {
		t.rewind(hasFailed)
	}
	if len(t.stuck(nil)) == 0 {
		t.rewind(func(d *describe.Description) bool { return t.stuckRow[d] != "" })
	}
	t.rewindForSilentPods()
	t.addStorageManifests()
	if len(t.stuck(nil)) == 0 {
		t.takeTheirWord()
	}
	t.leaveOutSilentPods()
	t.completeFromManifests()
	t.mountClaims()
	t.Descriptions = slices.DeleteFunc(t.Descriptions, func(d *describe.Description) bool {
		// Of a pod that does not wait, a row or a part shows too little to count on its node. One that crashes may be a cause.
		pod, isPod := d.Object.(*v1.Pod)
		return isPod && !isStuck(d) && (d.LastLine == 0 && len(pod.Status.ContainerStatuses) == 0 || pod.Status.Phase == v1.PodUnknown)
	})
	t.guessNamespaces()
}

const (
	onNode      = message.Rejection | message.Mounting | message.Sandbox | message.Image | message.Configuration
	withoutNode = message.Queueing | message.Scheduling | message.Launch
	anyFailure  = message.Refusal | message.Provisioning | withoutNode | onNode
)

// lastFailure returns an object's latest message of some topics, or nil.
func lastFailure(d *describe.Description, topics message.Topic) (last *describe.Event) {
	for i, e := range d.Events {
		if message.TopicOf(e.Reason, e.Message)&topics != 0 && !isDeletion(e) && (last == nil || e.Age <= last.Age) {
			last = &d.Events[i]
		}
	}
	return last
}

// waitingReasons has the status that a container has while a message of a topic holds.
var waitingReasons = map[message.Topic]string{message.Image: "ErrImagePull", message.Configuration: "CreateContainerConfigError"}

// settle gives a pod the stage that its messages show, where the text does not show it otherwise.
func (t *ticket) settle(d *describe.Description) {
	pod, isPod := d.Object.(*v1.Pod)
	if !isPod || store.Stored(pod) {
		return
	}
	failure := cmp.Or(lastFailure(d, onNode), lastFailure(d, withoutNode))
	if pod.Status.Phase == v1.PodUnknown && failure != nil && !hasMovedOn(d, failure) {
		pod.Status.Phase = v1.PodPending
	}
	if pod.Spec.NodeName == coverage.Unnamed {
		pod.Spec.NodeName = cmp.Or(t.nodeOf[d], coverage.Unnamed)
	}
	if failure == nil || pod.Status.Phase != v1.PodPending {
		return
	}
	topic := message.TopicOf(failure.Reason, failure.Message)
	if later := lastFailure(d, anyFailure); topic&withoutNode != 0 || later != failure && pod.Spec.NodeName == "" && t.nodeOf[d] == "" {
		return
	}
	pod.Spec.NodeName = cmp.Or(pod.Spec.NodeName, t.nodeOf[d], coverage.Unnamed)
	if _, stuck := observed.WaitingContainer(pod); !stuck && (len(pod.Status.ContainerStatuses) == 0 || d.LastLine == 0) {
		waiting := &v1.ContainerStateWaiting{Reason: cmp.Or(waitingReasons[topic], "ContainerCreating")}
		pod.Status.InitContainerStatuses = nil
		pod.Status.ContainerStatuses = []v1.ContainerStatus{{Name: coverage.Unnamed, State: v1.ContainerState{Waiting: waiting}}}
	}
}

// isDeletion reports whether a FailedScheduling Event only says that its pod has been deleted.
func isDeletion(e describe.Event) bool {
	return strings.HasPrefix(e.Message, "skip schedule deleting pod")
}

// hasMovedOn reports whether a later Event shows a pod to have got past a failure.
func hasMovedOn(d *describe.Description, failure *describe.Event) bool {
	scheduling := message.TopicOf(failure.Reason, failure.Message)&withoutNode != 0
	return slices.ContainsFunc(d.Events, func(e describe.Event) bool {
		return isDeletion(e) || scheduling && (e.Reason == "Scheduled" || e.Reason == "Pulled") || e.Reason == "Started" && e.Age < failure.Age
	})
}

// keepLatestDescriptions drops the earlier descriptions of a pod or a claim. The latest keeps what is needed to rewind it.
func (t *ticket) keepLatestDescriptions() {
	t.Descriptions = slices.DeleteFunc(t.Descriptions, func(d *describe.Description) bool {
		kind := store.KindOf(d.Object)
		latest := t.byName[name{kind, d.Object.GetName()}]
		if kind != pods && kind != claims || latest == d || latest.LastLine == 0 || latest.Object.GetNamespace() != d.Object.GetNamespace() {
			return false
		} else if !isStuck(latest) && isStuck(d) {
			t.stuckRow[latest] = cmp.Or(t.stuckRow[latest], "Pending")
		}
		if !isStuck(latest) && !hasFailed(latest) {
			latest.Events = d.Events
		}
		return true
	})
}

// hasFailed reports whether an object has a failure message. Every claim waits for a moment, so only its Warnings count.
func hasFailed(d *describe.Description) bool {
	failure := lastFailure(d, anyFailure&^message.Launch)
	return failure != nil && (store.KindOf(d.Object) != claims || failure.Type == v1.EventTypeWarning)
}

// rewind takes pods and claims back to where they were stuck. Where nothing else is stuck, that is what the text is about.
func (t *ticket) rewind(wasStuck func(*describe.Description) bool) {
	for _, d := range t.Descriptions {
		if !wasStuck(d) || store.Stored(d.Object) {
			continue
		}
		failure := lastFailure(d, anyFailure&^message.Launch)
		later := coverage.Later{Line: cmp.Or(t.movesOnAt[d], d.FirstLine)}
		switch obj := d.Object.(type) {
		case *v1.Pod:
			container, _ := observed.WaitingContainer(obj)
			later.Crashes = container != nil && container.State.Waiting.Reason == observed.CrashLoop
			if obj.Status = (v1.PodStatus{Phase: v1.PodPending}); failure == nil {
				setStatus(obj, t.stuckRow[d])
				coverage.Hide(obj, coverage.Attempt, coverage.Events)
			} else if message.TopicOf(failure.Reason, failure.Message)&withoutNode != 0 {
				obj.Spec.NodeName, t.nodeOf[d] = "", ""
			}
			coverage.SetLater(obj, later)
		case *v1.PersistentVolumeClaim:
			obj.Spec.VolumeName, obj.Status = "", v1.PersistentVolumeClaimStatus{Phase: v1.ClaimPending}
			delete(obj.Annotations, volume.AnnBindCompleted)
			coverage.SetLater(t.podFor(d), later)
		default:
			continue
		}
		if d.Events = nil; failure != nil {
			d.Events = []describe.Event{*failure}
		}
		t.settle(d)
	}
}

// isSilent reports whether only a row shows a pod to be stuck.
func isSilent(d *describe.Description) bool {
	return store.KindOf(d.Object) == pods && isStuck(d) && d.LastLine == 0 && lastFailure(d, anyFailure) == nil
}

// rewindForSilentPods rewinds the pods that failed on their nodes and moved on, if all that is stuck is earlier rows of pods on nodes.
// Those have probably waited for the same reason, and been replaced.
func (t *ticket) rewindForSilentPods() {
	lastRow := 0
	for _, d := range t.stuck(nil) {
		if !isSilent(d) || d.Object.(*v1.Pod).Spec.NodeName == "" {
			return
		}
		lastRow = max(lastRow, d.FirstLine)
	}
	t.rewind(func(d *describe.Description) bool { return lastFailure(d, onNode) != nil && t.movesOnAt[d] > lastRow })
}

// leaveOutSilentPods drops the silent pods, if something else in the text has a message.
func (t *ticket) leaveOutSilentPods() {
	explained := slices.ContainsFunc(t.stuck(nil), func(d *describe.Description) bool { return store.KindOf(d.Object) != claims && !isSilent(d) })
	silent := xslices.Filter(t.Descriptions, isSilent)
	if !explained || len(silent) == 0 {
		return
	}
	t.Descriptions = slices.DeleteFunc(t.Descriptions, isSilent)
	t.Warn(store.PartialList, "%s %s not started either, and the text has no message that names %s",
		prose.Few(xslices.Map(silent, func(d *describe.Description) string { return d.Object.GetName() })),
		prose.Pick(len(silent), "has", "have"), prose.Pick(len(silent), "it", "them"))
}

// hasReason reports whether the scheduler's last message about a pod has a certain reason.
func hasReason(d *describe.Description, matches func(message.Reason) bool) bool {
	failure := lastFailure(d, message.Scheduling)
	return failure != nil && slices.ContainsFunc(message.ParseScheduling(failure.Message).Reasons, matches)
}

// waitsForClaim reports whether the scheduler blames a pod's claims.
func waitsForClaim(d *describe.Description) bool {
	return hasReason(d, func(r message.Reason) bool {
		return r.Obstacle == message.ClaimUnbound || r.Obstacle == message.NoVolumeForNode || r.Obstacle == message.BindingTimeout
	})
}

// missesClaimLike reports whether the scheduler does not find a claim whose name is nearly the given one.
func missesClaimLike(d *describe.Description, claim string) bool {
	return hasReason(d, func(r message.Reason) bool { return r.Obstacle == message.ClaimMissing && nearmiss.Name(r.Name, claim) })
}

// mountClaims gives each Pending claim that no stuck pod mounts to one that may. If nothing else is stuck, it sketches that pod.
func (t *ticket) mountClaims() {
	mounted, stuckPods := sets.New[string](), t.stuck(pods)
	open := map[string]*v1.Pod{}
	var first *v1.Pod
	for _, d := range stuckPods {
		pod := d.Object.(*v1.Pod)
		for i := range pod.Spec.Volumes {
			mounted.Insert(volumes.ClaimName(pod, &pod.Spec.Volumes[i]))
		}
		if coverage.IsHidden(pod, coverage.Volumes) && pod.Spec.NodeName == "" && (waitsForClaim(d) || lastFailure(d, anyFailure) == nil) {
			open[pod.Name], first = pod, cmp.Or(first, pod)
		}
	}
	for _, d := range t.stuck(claims) {
		own := d.Object.GetName()
		// A StatefulSet names a claim after its template and its pod.
		_, suffix, _ := strings.Cut(own, "-")
		switch pod := cmp.Or(open[suffix], first); {
		case mounted.Has(own):
		case pod != nil && (waitsForClaim(t.byName[name{pods, pod.Name}]) || pod.Namespace == d.Object.GetNamespace()):
			pod.Spec.Volumes = append(pod.Spec.Volumes, mountOf(own))
		case len(stuckPods) == 0 || d.Events != nil && coverage.Named(own) == "":
			t.podFor(d)
		}
	}
}

// podFor sketches the pod that waits for a claim.
func (t *ticket) podFor(claim *describe.Description) *v1.Pod {
	own := claim.Object.GetName()
	name := coverage.NameFor(strings.TrimSpace("of claim " + coverage.Named(own)))
	pod := t.sketch(pods, claim.Object.GetNamespace(), name, claim.FirstLine).Object.(*v1.Pod)
	pod.Status.Phase, pod.Spec.Volumes = v1.PodPending, append(pod.Spec.Volumes, mountOf(own))
	return pod
}

// guessNamespaces puts the objects whose namespace is hidden in that of a stuck one, so that pods find their claims.
func (t *ticket) guessNamespaces() {
	namespace := ""
	for _, d := range t.stuck(nil) {
		namespace = cmp.Or(namespace, d.Object.GetNamespace())
	}
	for _, d := range t.Descriptions {
		if coverage.IsHidden(d.Object, coverage.Namespace) {
			d.Object.SetNamespace(namespace)
		}
	}
}
