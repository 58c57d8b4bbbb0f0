// Package observed reads what a cluster has recorded about itself: its conditions, its Events, its leases,
// and what its running pods have beyond their templates.
//
// A failure is current until something later in the same snapshot overtakes it. Age alone never does:
// an object that still waits, and whose latest record is a failure, has not recovered.
package observed

import (
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/message"
	"github.com/podfit/podfit/internal/queue"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
)

// Failure is one that the cluster has recorded.
type Failure struct {
	Stage Stage
	About store.Object
	// Event is nil if it stands in the object's status, and then Condition is its type, if it has one.
	Event           *v1.Event
	Condition       string
	Reason, Message string
	// At is when an Event was last seen, or since when a status has said so. It may be zero.
	At time.Time
}

// DryRun is the Condition of a refusal that a server has given to podfit itself.
const DryRun = "DryRun"

// Source is "Event", the type of a condition, or "".
func (f *Failure) Source() string {
	if f.Event != nil {
		return "Event"
	}
	return f.Condition
}

// Cause returns what its message says.
func (f *Failure) Cause() message.Cause { return message.Parse(f.Reason, f.Message) }

// Subject returns the kind and name of what it is about. For an Event, that may be an owner that the snapshot lacks.
func (f *Failure) Subject() (kind, name string) {
	if f.Stage == Other && f.Event != nil {
		return f.Event.InvolvedObject.Kind, f.Event.InvolvedObject.Name
	}
	return store.KindOf(f.About).Kind, f.About.GetName()
}

// AgeOf returns the seconds from a failure to the snapshot, or nil if that is not recorded.
func (b *Index) AgeOf(f *Failure) *int64 {
	if f.At.IsZero() || coverage.LineOf(f.Event) > 0 || b.Clock().Since(f.At) >= coverage.UnknownAge {
		return nil
	}
	return new(int64(b.Clock().Since(f.At).Seconds()))
}

// Index finds the records of one snapshot, as it was loaded. It is safe for concurrent use.
type Index struct {
	objects store.Store
	events  func() map[subject][]*v1.Event
	// Clock dates the snapshot.
	Clock func() Clock
	// NodeGroups are cluster-autoscaler's. The error is about a status that cannot be read.
	NodeGroups func() ([]NodeGroup, error)
	// Launches are Karpenter's, by NodePool.
	Launches func() map[string]Launches
	// Queues are Kueue's, with its Workloads.
	Queues        func() *queue.Records
	newestHandled func() map[string]*v1.Pod
}

type subject struct{ kind, namespace, name string }

// NewIndex reads nothing until it is asked.
func NewIndex(objects store.Store) *Index {
	b := &Index{objects: objects}
	b.Clock = sync.OnceValue(func() Clock { return readClock(objects) })
	b.NodeGroups, b.Launches = sync.OnceValues(b.readNodeGroups), sync.OnceValue(b.readLaunches)
	b.Queues = sync.OnceValue(func() *queue.Records { return queue.ReadRecords(objects) })
	b.newestHandled = sync.OnceValue(b.findNewestHandled)
	b.events = sync.OnceValue(func() map[subject][]*v1.Event {
		events := map[subject][]*v1.Event{}
		for _, e := range slices.SortedFunc(store.All[*v1.Event](objects), Compare) {
			about := subject{e.InvolvedObject.Kind, e.InvolvedObject.Namespace, e.InvolvedObject.Name}
			events[about] = append(events[about], e)
		}
		return events
	})
	return b
}

// Objects returns the snapshot.
func (b *Index) Objects() store.Store { return b.objects }

func (b *Index) ownersIn(namespace string) *workload.Owners {
	return workload.OwnersIn(b.objects, namespace)
}

// eventsOf returns an object's Events, the latest last. It leaves out those of an earlier object of the same name.
func (b *Index) eventsOf(obj store.Object) (own []*v1.Event) {
	for _, e := range b.events()[subject{store.KindOf(obj).Kind, obj.GetNamespace(), obj.GetName()}] {
		if uid := e.InvolvedObject.UID; uid != "" && obj.GetUID() != "" {
			if uid == obj.GetUID() {
				own = append(own, e)
			}
		} else if e.LastTimestamp.IsZero() || !e.LastTimestamp.Time.Before(obj.GetCreationTimestamp().Time) {
			own = append(own, e)
		}
	}
	return own
}

// latest returns an object's last Event of a stage that no later success has overtaken, or nil. It returns a symptom only if
// no such Event gives a reason.
func (b *Index) latest(obj store.Object, stage Stage) *Failure {
	events := b.eventsOf(obj)
	return mostTelling(stage, obj, xslices.Filter(events, func(e *v1.Event) bool {
		meant := meaningOf(e)
		return meant.stage == stage && !slices.ContainsFunc(events, func(later *v1.Event) bool {
			return later.LastTimestamp.After(e.LastTimestamp.Time) && slices.Contains(meant.successes, later.Reason)
		})
	}))
}

// mostTelling returns the last of some Events that is no mere symptom, or else the last, or nil.
func mostTelling(stage Stage, about store.Object, events []*v1.Event) *Failure {
	if len(events) == 0 {
		return nil
	}
	for _, e := range slices.Backward(events) {
		if len(events) == 1 || !isSymptom(e) {
			return ofEvent(stage, about, e)
		}
	}
	return ofEvent(stage, about, events[len(events)-1])
}

func ofEvent(stage Stage, about store.Object, e *v1.Event) *Failure {
	return &Failure{Stage: stage, About: about, Event: e, Reason: e.Reason, Message: e.Message, At: e.LastTimestamp.Time}
}

// eventsAbout returns those about any object of a kind that have one of some reasons, the latest last.
func (b *Index) eventsAbout(kind string, reasons ...string) (events []*v1.Event) {
	for e := range store.All[*v1.Event](b.objects) {
		if e.InvolvedObject.Kind == kind && slices.Contains(reasons, e.Reason) {
			events = append(events, e)
		}
	}
	slices.SortFunc(events, Compare)
	return events
}

// ProvisioningFailure returns why a claim has no volume, or nil.
func (b *Index) ProvisioningFailure(namespace, name string) *Failure {
	claim := store.Get[*v1.PersistentVolumeClaim](b.objects, namespace, name)
	if claim == nil || claim.Spec.VolumeName != "" {
		return nil
	}
	return b.latest(claim, Provision)
}

// WaitOfClaim returns what the volume controller last said of a claim that has no volume, or nil. That is no failure in itself.
func (b *Index) WaitOfClaim(claim *v1.PersistentVolumeClaim) *Failure {
	return b.latest(claim, ofWaitingClaim)
}

// Current returns the failures of every object. Its cost follows the size of the snapshot.
func (b *Index) Current() ([]*Failure, error) {
	var all []*Failure
	unscheduled := false
	for pod := range store.All[*v1.Pod](b.objects) {
		all = append(all, b.SchedulingFailure(pod), b.ScaleUpFailure(pod), b.StartFailure(pod))
		all = append(all, b.OtherFailures(pod)...)
		unscheduled = unscheduled || pending(pod) && pod.Spec.NodeName == ""
	}
	if unscheduled {
		for node := range store.All[*v1.Node](b.objects) {
			all = append(all, b.NodeWarning(node))
		}
	}
	for claim := range store.All[*v1.PersistentVolumeClaim](b.objects) {
		all = append(all, b.ProvisioningFailure(claim.Namespace, claim.Name))
	}
	groups, _ := b.NodeGroups()
	for _, g := range groups {
		all = append(all, g.Failure)
	}
	_, atLimit := b.NodeLimit()
	all = append(all, atLimit)
	for _, launches := range b.Launches() {
		all = append(all, launches.Failure)
	}
	for _, kind := range workload.ControllersIn(b.objects) {
		for obj := range b.objects.Objects(kind, "") {
			root, _ := b.ownersIn(obj.GetNamespace()).Root(obj)
			if !workload.Is(obj) || root != obj && !workload.Of(root).Traits().Runs && store.KindOf(root).Typed() {
				continue
			}
			history, err := b.OfWorkload(obj)
			if err != nil {
				return nil, err
			}
			all = append(all, history.Refusal, history.Rejection, history.Stall, history.Unready)
			all = append(all, history.Others...)
		}
	}
	return slices.DeleteFunc(all, func(f *Failure) bool { return f == nil }), nil
}
