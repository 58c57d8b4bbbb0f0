// Package gang reads the groups of pods that start together or not at all: Kubernetes' own, Volcano's
// and those of the coscheduling plugin. Kubernetes' plugin decides for all three.
package gang

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// Ref names a pod's group.
type Ref struct {
	Kind            *store.Kind
	Namespace, Name string
	// Alone is set for the group that Volcano makes for a pod that names none. Name is then the pod's.
	Alone bool
}

// Of returns the group of a pod, if it has one.
func Of(objects store.Store, pod *v1.Pod) (Ref, bool) {
	if group := pod.Spec.SchedulingGroup; group != nil && group.PodGroupName != nil {
		return Ref{Kind: thirdparty.PodGroups.Kind, Namespace: pod.Namespace, Name: *group.PodGroupName}, true
	}
	foreign := cmp.Or(pod.Spec.SchedulerName, v1.DefaultSchedulerName) != v1.DefaultSchedulerName
	for _, key := range thirdparty.VolcanoGroupAnnotations {
		if name := pod.Annotations[key]; foreign && name != "" {
			return Ref{Kind: thirdparty.VolcanoGroups.Kind, Namespace: pod.Namespace, Name: name}, true
		}
	}
	// Some clusters build the coscheduling plugin into their default scheduler.
	if name := pod.Labels[thirdparty.CoschedulingLabel]; name != "" && (foreign || objects.Len(thirdparty.CoschedulingGroups.Kind) > 0) {
		return Ref{Kind: thirdparty.CoschedulingGroups.Kind, Namespace: pod.Namespace, Name: name}, true
	}
	if pod.Spec.SchedulerName == thirdparty.VolcanoScheduler && objects.Len(thirdparty.VolcanoQueues.Kind) > 0 {
		return Ref{Kind: thirdparty.VolcanoGroups.Kind, Namespace: pod.Namespace, Name: pod.Name, Alone: true}, true
	}
	return Ref{}, false
}

// Native reports whether the group is Kubernetes' own.
func (r Ref) Native() bool { return r.Kind == thirdparty.PodGroups.Kind }

// MinimumPath returns the path of the field that holds the minimum in the group's object.
func (r Ref) MinimumPath() []string {
	if r.Native() {
		return []string{"spec", "schedulingPolicy", "gang", "minCount"}
	}
	return []string{"spec", "minMember"}
}

// Group is one group with its pods.
type Group struct {
	Ref
	// Object is nil if the snapshot lacks the group. Missing is then set too, unless the pods show that the cluster has the group.
	Object  store.Object
	Missing bool
	Minimum int
	// Phase is what a group that is not Kubernetes' own records.
	Phase string
	// Waiting are in the order in which they are tried.
	Placed, Waiting []*v1.Pod
	// Succeeded counts the pods that have finished and still count towards the minimum, as under Volcano.
	Succeeded int
	// Unchecked describes the group's requirements that are not simulated, if there are any.
	Unchecked string
	// priority is the priority that all the pods must have, or nil if none is required.
	priority *int32
}

// Read collects a group from the objects.
func Read(objects store.Store, ref Ref) *Group {
	g := &Group{Ref: ref, Minimum: 1}
	if ref.Alone {
		g.Waiting = []*v1.Pod{store.Get[*v1.Pod](objects, ref.Namespace, ref.Name)}
		return g
	}
	for pod := range store.In[*v1.Pod](objects, ref.Namespace) {
		switch own, _ := Of(objects, pod); {
		case own != ref || pod.DeletionTimestamp != nil:
		case pod.Status.Phase == v1.PodSucceeded && ref.Kind == thirdparty.VolcanoGroups.Kind:
			g.Succeeded++
		case store.Finished(pod):
		case pod.Spec.NodeName == "":
			g.Waiting = append(g.Waiting, pod)
		default:
			g.Placed = append(g.Placed, pod)
		}
	}
	slices.SortStableFunc(g.Waiting, func(a, b *v1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	switch g.Object = objects.Get(ref.Kind, ref.Namespace, ref.Name); {
	case g.Object == nil:
		g.inferFromPods(objects)
	case ref.Native():
		g.readNative(objects)
	default:
		own := thirdparty.VolcanoGroups.Read(g.Object)
		g.Minimum, g.Phase = max(1, int(own.Spec.MinMember)), own.Status.Phase
	}
	return g
}

func (g *Group) readNative(objects store.Store) {
	spec := thirdparty.PodGroups.Read(g.Object).Spec
	if spec.SchedulingPolicy.Gang != nil {
		g.Minimum = int(spec.SchedulingPolicy.Gang.MinCount)
	}
	if spec.SchedulingConstraints != nil || spec.ParentCompositePodGroupName != nil {
		g.Unchecked = "its topology constraints and parent group were not simulated"
	}
	if g.priority = spec.Priority; g.priority != nil {
		return
	} else if spec.PriorityClassName == "" {
		g.priority = new(int32(0))
	}
	for class := range store.All[*schedulingv1.PriorityClass](objects) {
		if class.Name == spec.PriorityClassName || spec.PriorityClassName == "" && class.GlobalDefault {
			g.priority = &class.Value
		}
	}
}

// statedMinimum finds a group's minimum in the three schedulers' messages.
var statedMinimum = regexp.MustCompile(`minCount \((\d+)\)|minMember of group: (\d+)|(\d+) minAvailable`)

// inferFromPods handles a dump that was saved without groups. If the scheduler has tried one of the pods, the group exists.
func (g *Group) inferFromPods(objects store.Store) {
	g.Missing = true
	if objects.Len(g.Kind) > 0 {
		return
	}
	for _, pod := range slices.Concat(g.Placed, g.Waiting) {
		_, tried := podutil.GetPodCondition(&pod.Status, v1.PodScheduled)
		if tried == nil || tried.Reason == v1.PodReasonSchedulingGated || strings.Contains(tried.Message, "PodGroup not found") {
			continue
		}
		g.Missing, g.Unchecked = false, "the snapshot lacks it, so its minimum was taken from its pods' messages or else to be 1"
		if found := statedMinimum.FindStringSubmatch(tried.Message); found != nil {
			stated, _ := strconv.Atoi(strings.Join(found[1:], "")) // one that is too long is the largest
			g.Minimum = max(g.Minimum, min(stated, math.MaxInt32))
		}
	}
}

// Size counts the pods that count towards the minimum.
func (g *Group) Size() int { return len(g.Placed) + len(g.Waiting) + g.Succeeded }

// Mixed returns the scheduler's error for a native group whose pods differ in a field that must be equal, or "".
func (g *Group) Mixed() string {
	const lead = "all pods in a single pod group should have the same "
	policy := func(pod *v1.Pod) v1.PreemptionPolicy {
		return ptr.Deref(pod.Spec.PreemptionPolicy, v1.PreemptLowerPriority)
	}
	for _, pod := range slices.Concat(g.Waiting, g.Placed) {
		switch first, priority := g.Waiting[0], corehelpers.PodPriority(pod); {
		case !g.Native():
		case pod.Spec.SchedulerName != first.Spec.SchedulerName:
			return fmt.Sprintf(lead+".spec.schedulerName set, got: %q and %q", pod.Spec.SchedulerName, first.Spec.SchedulerName)
		case g.priority != nil && priority != *g.priority:
			return fmt.Sprintf(lead+"priority as the pod group's priority, got %d and %d", priority, *g.priority)
		case policy(pod) != policy(first):
			return fmt.Sprintf(lead+"preemption policy, got %v and %v", policy(pod), policy(first))
		}
	}
	return ""
}
