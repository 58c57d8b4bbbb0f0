// Package workload knows each kind that runs pods, and turns its objects into pods as its controller does.
//
// A Workload plans one step at a time from the pods that it has. It changes nothing: the
// caller admits, places and deletes pods, and asks again until nothing moves.
package workload

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
)

// Hold is the reason that a controller creates no pod, although admission refuses none.
type Hold string

// The holds.
const (
	Paused         Hold = "Paused"
	Suspended      Hold = "Suspended"
	ZeroReplicas   Hold = "ZeroReplicas"
	NoMatchingNode Hold = "NoMatchingNode"
	Finished       Hold = "Finished"
	// ManagedElsewhere is a Job that the Job controller leaves to another.
	ManagedElsewhere Hold = "ManagedElsewhere"
	// Queued is a workload that its queue has not admitted.
	Queued Hold = "Queued"
	// NotChecked is one whose pods podfit cannot build.
	NotChecked Hold = "NotChecked"
)

// Workload is the simulated controller of one object.
type Workload struct {
	Desired int
	Hold    Hold
	// Unchecked says what podfit could not simulate, if anything. Scaler may be nil.
	Unchecked string
	Scaler    *Scaler
	// Gaps are what the real controller does to new pods and this one does not.
	Gaps []Gap
	// Children are what the controller must create before any pod: a ReplicaSet, a Job or a PodGroup.
	Children []store.Object
	// PodOwner is the child, such as a ReplicaSet, that creates the pods of the present template. It is zero if there is none.
	PodOwner Owner
	// Current are the active pods of the present template at the start, Old those of earlier ones.
	Current, Old []*v1.Pod
	// Sync plans the next step.
	Sync func(current, old []*v1.Pod) Plan
	// Extra yields replicas beyond those desired, without end. It is nil where pods are per node.
	Extra iter.Seq[Creation]
	// Unpinned is a DaemonSet's pod before it is tied to a node. SkippedNodes are the nodes that get no pod.
	Unpinned     *v1.Pod
	SkippedNodes map[string]bool
}

// Gap is something that podfit does not model. What says so in a clause.
type Gap struct {
	What   string
	Doubts Doubt
}

// Doubt is the answer that a Gap may make wrong.
type Doubt string

// The doubts.
const (
	DoubtsPass    Doubt = ""
	DoubtsFailure Doubt = "failure"
	DoubtsBoth    Doubt = "both"
)

// Doubted returns what the gaps that bear on an answer say.
func (w *Workload) Doubted(passes bool) (clauses []string) {
	for _, gap := range w.Gaps {
		if gap.Doubts == DoubtsBoth || passes == (gap.Doubts == DoubtsPass) {
			clauses = xslices.AppendNew(clauses, gap.What)
		}
	}
	return clauses
}

// Plan is a controller's next step.
type Plan struct {
	Delete []*v1.Pod
	// Stuck are outdated pods that the controller will not replace until a person deletes them.
	Stuck []*v1.Pod
	// Create yields the pods to create now, and Later those that have to wait. Either may be nil.
	Create, Later iter.Seq[Creation]
	// WaitingOn is the pod that must be ready, or gone, before those of Later are created.
	WaitingOn string
	// GoesOn is set if another step follows even if this one changes nothing.
	GoesOn bool
}

// Creation is a pod as its controller sends it to the API server.
type Creation struct {
	Pod *v1.Pod
	// Claims are created before the pod.
	Claims []*v1.PersistentVolumeClaim
	// Replica is set when the pod differs by name alone from the others of the pod set named Set.
	Replica bool
	Set     string
	// Outdated is set for a pod of an earlier template, which a rollout has yet to replace.
	Outdated bool
}

// For returns the controller of a workload, which must be as the API server stores it. If owners has an object with the same key,
// that is the earlier version.
func For(obj store.Object, owners *Owners) (*Workload, error) {
	obj = defaulted(obj)
	scaler := scale(obj, owners)
	w, err := Of(obj).Controller(obj, owners)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", store.KindAndName(obj), err)
	}
	w.Gaps = slices.Concat(w.Gaps, exclusiveGaps(obj), scalerGaps(obj, owners))
	if w.Scaler = scaler; w.Desired == 0 && w.Hold == "" {
		w.Hold = ZeroReplicas
	}
	return w, nil
}

// Models returns the first pod that a workload would create from each of its present templates.
func Models(obj store.Object, owners *Owners) (models []Creation, _ error) {
	w, err := For(obj, owners)
	if err != nil || w.Hold == Finished || w.Hold == NotChecked {
		return nil, err
	}
	plan, wanted := w.Sync(nil, nil), len(PodSets(obj))
	all := chain(plan.Create, plan.Later)
	if w.Extra != nil {
		all = chain(all, take(w.Extra, 1))
	} else if all == nil {
		return nil, nil
	}
	for creation := range all {
		if !creation.Outdated && !slices.ContainsFunc(models, func(other Creation) bool { return other.Set == creation.Set }) {
			if models = append(models, creation); len(models) == wanted {
				break
			}
		}
	}
	return models, nil
}

func defaulted[T store.Object](obj T) T {
	obj = store.Copy(obj)
	apiserver.Default(obj)
	return obj
}

// unchanged reports whether the cluster already runs obj with the same templates.
func unchanged(obj store.Object, owners *Owners) bool {
	earlier := owners.objects.GetByKey(obj)
	return earlier != nil && SameTemplates(earlier, obj)
}

// SameTemplates reports whether an update, which has its defaults, leaves a workload's templates as they are.
func SameTemplates(earlier, next store.Object) bool {
	return slices.EqualFunc(PodSets(defaulted(earlier)), PodSets(next), func(was, is PodSet) bool {
		if !store.KindOf(next).Typed() {
			return sameCustomTemplates(was, is)
		}
		return equality.Semantic.DeepEqual(was.Spec, is.Spec) && equality.Semantic.DeepEqual(was.Meta, is.Meta)
	})
}

func earlierSets(obj store.Object, owners *Owners) []PodSet {
	if earlier := owners.objects.GetByKey(obj); earlier != nil {
		return PodSets(defaulted(earlier))
	}
	return nil
}

// splitPods sorts pods into Old and Current. All are old if the template has changed; otherwise outdated, which may be nil, decides.
func (w *Workload) splitPods(pods []*v1.Pod, sameTemplate bool, outdated func(*v1.Pod) bool) {
	w.Old, w.Current = partition(pods, func(pod *v1.Pod) bool { return !sameTemplate || outdated != nil && outdated(pod) })
}

// Withhold stops a workload from creating pods. Those that it would have created move to Plan.Later.
func (w *Workload) Withhold(hold Hold) {
	step := w.Sync
	w.Hold, w.Children = hold, nil
	w.Sync = func(current, _ []*v1.Pod) Plan {
		plan := step(current, nil)
		return Plan{Later: chain(plan.Create, plan.Later)}
	}
}

// holdBack makes a workload create nothing, perhaps because it waits on a pod.
func (w *Workload) holdBack(waitingOn string) {
	w.Children = nil
	w.Sync = func(current, _ []*v1.Pod) Plan {
		return Plan{Later: take(w.Extra, w.Desired-len(current)), WaitingOn: waitingOn}
	}
}

// Ready reports whether a pod counts as available. One that was written by hand or
// simulated is taken to start once it has a node.
func Ready(pod *v1.Pod) bool {
	if _, condition := podutil.GetPodCondition(&pod.Status, v1.PodReady); condition != nil {
		return condition.Status == v1.ConditionTrue
	}
	return pod.Spec.NodeName != "" && (apiserver.Simulated(pod) || pod.Status.Phase == v1.PodRunning)
}

// Serves reports whether a pod is ready, and has neither ended nor begun to terminate.
func Serves(pod *v1.Pod) bool {
	return pod.DeletionTimestamp == nil && !store.Finished(pod) && Ready(pod)
}

func partition(pods []*v1.Pod, first func(*v1.Pod) bool) (yes, no []*v1.Pod) {
	for _, pod := range pods {
		if first(pod) {
			yes = append(yes, pod)
		} else {
			no = append(no, pod)
		}
	}
	return yes, no
}

func unscheduled(pod *v1.Pod) bool { return pod.Spec.NodeName == "" }

// surplus returns the pods to delete so that keep remain, in the order in which a ReplicaSet would delete them.
func surplus(pods []*v1.Pod, keep int, related ...*v1.Pod) []*v1.Pod {
	if len(pods) <= keep {
		return nil
	}
	pending, placed := partition(pods, unscheduled)
	ready, unready := partition(placed, Ready)
	onNode := map[string]int{}
	for _, pod := range slices.Concat(placed, related) {
		onNode[pod.Spec.NodeName]++
	}
	// As in the ReplicaSet controller, pods on the nodes with the most related pods go first, and then the newest.
	slices.SortStableFunc(ready, func(a, b *v1.Pod) int {
		return cmp.Or(onNode[b.Spec.NodeName]-onNode[a.Spec.NodeName], cmp.Compare(creationTime(b), creationTime(a)))
	})
	return slices.Concat(pending, unready, ready)[:len(pods)-keep]
}

// creationTime returns when a pod was created. A simulated pod is newer than any other.
func creationTime(pod *v1.Pod) int64 {
	if apiserver.Simulated(pod) {
		return math.MaxInt64
	}
	return pod.CreationTimestamp.Unix()
}

func take(creations iter.Seq[Creation], n int) iter.Seq[Creation] {
	if n <= 0 {
		return nil
	}
	return func(yield func(Creation) bool) {
		left := n
		for creation := range creations {
			if left--; !yield(creation) || left == 0 {
				return
			}
		}
	}
}

// each yields a creation for each item. It is nil if there are none.
func each[T any](items []T, create func(T) Creation) iter.Seq[Creation] {
	if len(items) == 0 {
		return nil
	}
	return func(yield func(Creation) bool) {
		for _, item := range items {
			if !yield(create(item)) {
				return
			}
		}
	}
}

// chain yields one sequence after another. Either may be nil.
func chain(first, second iter.Seq[Creation]) iter.Seq[Creation] {
	if first == nil {
		return second
	} else if second == nil {
		return first
	}
	return func(yield func(Creation) bool) {
		for creation := range first {
			if !yield(creation) {
				return
			}
		}
		second(yield)
	}
}

func podOf(owner store.Object, meta *metav1.ObjectMeta, spec *v1.PodSpec) *v1.Pod {
	pod := &v1.Pod{Spec: *spec.DeepCopy()}
	meta = meta.DeepCopy()
	pod.ObjectMeta = metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), GenerateName: owner.GetName() + "-", OwnerReferences: ownedBy(owner),
		Labels: meta.Labels, Annotations: meta.Annotations,
	}
	return pod
}

func ownedBy(owner store.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, store.KindOf(owner).GroupVersionKind)}
}

// replicasOf yields copies of a pod without end. They have no name: the API server gives it.
func replicasOf(pod *v1.Pod, set string) iter.Seq[Creation] {
	return func(yield func(Creation) bool) {
		for yield(Creation{Pod: pod, Replica: true, Set: set}) {
		}
	}
}
