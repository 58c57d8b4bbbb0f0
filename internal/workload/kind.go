package workload

import (
	"cmp"
	"math"
	"slices"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
)

// kinds lists the built-in kinds that run pods. Each has its own file.
var kinds = []Kind{
	barePod{},
	deployment{},
	statefulSet{},
	daemonSet{},
	cronJob{},
	job{},
	replicaSet{},
	replicationController{},
}

// Kind is all that podfit knows about one kind of workload. Its methods get objects of that kind. Embed plain for the defaults.
type Kind interface {
	API() *store.Kind
	Traits() Traits
	// PodSets returns the templates of an object, of which there may be several.
	PodSets(store.Object) []PodSet
	// Controller returns the controller for a defaulted object. If owners has an object with the same key, that is the earlier version.
	Controller(store.Object, *Owners) (*Workload, error)
	// Immutable names a field that an update changes and may not, or returns "".
	Immutable(old, next store.Object) string
	// Updated returns next, with the parts of the earlier version's status that survive an update.
	Updated(old, next store.Object) store.Object
	Status(store.Object) Status
	Controls(store.Object) Controls
}

// Traits are how a kind treats its pods.
type Traits struct {
	// PerNode ties each pod to its node, so that it neither moves nor gains from a new one.
	PerNode bool
	// Identity gives each pod a lasting name, and claims of its own that are made again with it.
	Identity bool
	// Runs makes each child a workload in its own right, as a CronJob's Jobs are.
	Runs bool
	// Ends is set if its pods run to completion. Such a kind cannot be scaled.
	Ends bool
	// Adoption says whether it takes over the ownerless pods that its selector matches.
	Adoption Adoption
}

// Adoption says when a kind adopts pods.
type Adoption int

// The zero value adopts none.
const (
	AdoptsAlways Adoption = iota + 1
	// AdoptsInFixtures adopts pods only if the workload is hand-written, since the matching pods beside it are then meant as its own.
	AdoptsInFixtures
)

// Status is what a controller has recorded about an object.
type Status struct {
	// Pods is how many it says that it has, and Ready how many of them it says are ready.
	Pods, Ready int
	// Unavailable is how many of a Deployment's pods it does not count as available.
	Unavailable int
	// Members is how many pods a StatefulSet has made. Unlike Pods, it counts those that have failed.
	Members int
	// Enough is a number of pods at which the controller certainly creates no more, or AskController.
	Enough int
	// Unobserved is set if the controller has not seen the present spec.
	Unobserved bool
	// Started is when it was last started or resumed, if it records that.
	Started time.Time
	// Ended is set if it will create no more pods.
	Ended bool
	// Failure says why it has ended without success, if it has.
	Failure string

	// Refusal is the condition that says why it cannot create a pod, and Stall the one that says
	// that its rollout has stopped. Either may be nil.
	Refusal, Stall *metav1.Condition
	// Updating is set while it is replacing pods of an earlier template.
	Updating bool
	// KeepsDeadline is set if the controller itself reports a rollout that takes too long.
	KeepsDeadline bool
	// Slack is how many pods may be unready before the rollout stops.
	Slack int
	// current reports whether a pod was certainly made from the present template. If it is nil, all pods were.
	current func(*v1.Pod) bool
}

// IsCurrent reports whether a pod was surely made from the present template.
func (s Status) IsCurrent(pod *v1.Pod) bool { return s.current == nil || s.current(pod) }

// allIf is a Status.current for a kind whose pods do not say which template they are of.
func allIf(current bool) func(*v1.Pod) bool { return func(*v1.Pod) bool { return current } }

func condition[T ~string](kind T, reason, message string, since metav1.Time) *metav1.Condition {
	return &metav1.Condition{Type: string(kind), Reason: reason, Message: message, LastTransitionTime: since}
}

// AskController is the Status.Enough of an object that must be simulated to tell.
const AskController = math.MaxInt

// Controls are the settings, outside its templates, that a fix may use. They point into the
// object, and each is nil where the kind has none.
type Controls struct {
	// Resume lifts a Paused or Suspended hold.
	Resume func()
	// Admit lifts only a suspension that a queue may manage.
	Admit func()
	// SuspendField is where that is, if not at spec.suspend.
	SuspendField string
	// MakeWay lets an old pod go before a new one is ready, by changing MakeWayField.
	MakeWay      func()
	MakeWayField string
	// Recreate stops all old pods before it starts a new one.
	Recreate func()
	// RollAll has an update replace the pods that its strategy now leaves as they are.
	RollAll func()
	// Evicted returns the controller's reaction to the eviction of some pods, which have ended or are still Terminating. Nil means
	// Replaces.
	Evicted func(pods int, ended bool) Reaction
	// AfterEvictions returns a copy of the workload that remembers so many, for the next drain. It is nil if it forgets them.
	AfterEvictions func(pods int) store.Object
	// Deadline is an activeDeadlineSeconds that is set on the workload and not on its pods.
	Deadline *int64
}

// plain provides the default methods of a Kind.
type plain struct{}

func (plain) Traits() Traits                            { return Traits{} }
func (plain) Immutable(_, _ store.Object) string        { return "" }
func (plain) Updated(_, next store.Object) store.Object { return next }
func (plain) Status(store.Object) Status                { return Status{Enough: AskController} }
func (plain) Controls(store.Object) Controls            { return Controls{} }

// Kinds returns the built-in kinds that run pods, Pod first.
func Kinds() []*store.Kind {
	all := make([]*store.Kind, len(kinds))
	for i, kind := range kinds {
		all[i] = kind.API()
	}
	return all
}

// Controllers is Kinds without Pod.
func Controllers() []*store.Kind { return Kinds()[1:] }

var bundledKinds = sync.OnceValue(readBundledKinds)

// Custom returns the custom kinds that kinds.yaml defines.
func Custom() (all []*store.Kind) {
	for _, kind := range bundledKinds() {
		all = append(all, kind.API())
	}
	return all
}

// ControllersIn returns Controllers, and the custom workload kinds that a store holds.
func ControllersIn(objects store.Store) []*store.Kind {
	untyped := slices.DeleteFunc(store.KindsIn(objects), func(k *store.Kind) bool { return k.Definition == "" })
	return append(Controllers(), untyped...)
}

// Get returns the named pod or workload, or nil. kind is a name such as "Deployment", without a group.
func Get(objects store.Store, kind, namespace, name string) store.Object {
	for _, api := range append(ControllersIn(objects), barePod{}.API()) {
		if obj := objects.Get(api, namespace, name); api.Kind == kind && obj != nil {
			return obj
		}
	}
	return nil
}

var byName = sync.OnceValue(func() map[schema.GroupKind]Kind {
	index := map[schema.GroupKind]Kind{}
	for _, kind := range slices.Concat(kinds, bundledKinds()) {
		index[kind.API().GroupKind()] = kind
	}
	return index
})

// Named returns the built-in or Custom kind with a group and a name, or nil.
func Named(name schema.GroupKind) Kind { return byName()[name] }

// Of returns the kind of an object, or nil if it is not one that runs pods.
func Of(obj store.Object) Kind {
	if api := store.KindOf(obj); api != nil && api.Definition != "" {
		return customKindOf(api)
	} else if api != nil {
		return Named(api.GroupKind())
	}
	return nil
}

// Is reports whether obj is a pod or has a template for one.
func Is(obj store.Object) bool { return len(PodSets(obj)) > 0 }

// StatusOf returns the status of a workload. A simulated workload is never Unobserved, since no real controller could have seen it.
func StatusOf(obj store.Object) Status {
	status := Of(obj).Status(obj)
	status.Unobserved = status.Unobserved && !apiserver.Simulated(obj)
	return status
}

// ControlsOf returns the controls of a workload.
func ControlsOf(obj store.Object) Controls { return Of(obj).Controls(obj) }

// replicated is the Status of a kind that keeps a number of replicas. With zero replicas it asks for a simulation, so that the
// report mentions them.
func replicated(obj store.Object, replicas *int32, pods int32, observedGeneration int64) Status {
	return Status{
		Pods:       int(pods),
		Enough:     cmp.Or(int(ptr.Deref(replicas, 1)), AskController),
		Unobserved: observedGeneration < obj.GetGeneration(),
	}
}
