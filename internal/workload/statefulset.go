package workload

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/kubernetes/pkg/controller"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
)

type statefulSet struct{ plain }

func (statefulSet) API() *store.Kind { return store.KindFor[*appsv1.StatefulSet]() }

func (statefulSet) Traits() Traits { return Traits{Identity: true, Adoption: AdoptsAlways} }

func (statefulSet) PodSets(obj store.Object) []PodSet {
	spec := &obj.(*appsv1.StatefulSet).Spec
	set := templateSet(&spec.Template, spec.Selector, &spec.Replicas)
	set.Claims = &spec.VolumeClaimTemplates
	return []PodSet{set}
}

func (statefulSet) Immutable(old, next store.Object) string {
	specs := func(obj store.Object) map[string]v1.PersistentVolumeClaimSpec {
		byName := map[string]v1.PersistentVolumeClaimSpec{}
		for _, template := range obj.(*appsv1.StatefulSet).Spec.VolumeClaimTemplates {
			byName[template.Name] = template.Spec
		}
		return byName
	}
	return cmp.Or(changedSelector(old, next), changed(specs(old), specs(next), "spec.volumeClaimTemplates"))
}

func (statefulSet) Status(obj store.Object) Status {
	set := obj.(*appsv1.StatefulSet)
	status := replicated(set, set.Spec.Replicas, set.Status.ReadyReplicas, set.Status.ObservedGeneration)
	mixed := set.Status.CurrentRevision != set.Status.UpdateRevision
	status.current = func(pod *v1.Pod) bool {
		return !mixed || pod.Labels[appsv1.StatefulSetRevisionLabel] == set.Status.UpdateRevision
	}
	strategy, held := set.Spec.UpdateStrategy, int32(0)
	if strategy.RollingUpdate != nil {
		held = ptr.Deref(strategy.RollingUpdate.Partition, 0)
	}
	status.Updating = mixed && strategy.Type != appsv1.OnDeleteStatefulSetStrategyType &&
		(held == 0 || set.Status.UpdatedReplicas < ptr.Deref(set.Spec.Replicas, 1)-held)
	return status
}

// ordinals is the controller of one StatefulSet.
type ordinals struct {
	*appsv1.StatefulSet
	objects    store.Store
	revision   string
	first, end int
}

func (statefulSet) Controller(obj store.Object, owners *Owners) (*Workload, error) {
	set := obj.(*appsv1.StatefulSet)
	w := &Workload{Desired: int(*set.Spec.Replicas)}
	s := &ordinals{StatefulSet: set, objects: owners.objects}
	s.revision = set.Name + "-" + controller.ComputeHash(&set.Spec.Template, nil)
	same := unchanged(set, owners)
	if same {
		s.revision = cmp.Or(owners.objects.Twin(set).(*appsv1.StatefulSet).Status.UpdateRevision, s.revision)
	}
	if set.Spec.Ordinals != nil {
		s.first = int(set.Spec.Ordinals.Start)
	}
	s.end = s.first + w.Desired
	members, _ := partition(owners.Pods(set), s.isMember)
	w.splitPods(members, same)
	w.Sync = s.sync
	w.Extra = func(yield func(Creation) bool) {
		for ordinal := s.end; yield(s.creation(ordinal)); ordinal++ {
		}
	}
	return w, nil
}

func (s *ordinals) podName(ordinal int) string { return s.Name + "-" + strconv.Itoa(ordinal) }

func (s *ordinals) ordinal(pod *v1.Pod) int {
	ordinal, _ := strconv.Atoi(pod.Name[min(len(pod.Name), len(s.Name)+1):])
	return ordinal
}

func (s *ordinals) isMember(pod *v1.Pod) bool { return pod.Name == s.podName(s.ordinal(pod)) }

func (s *ordinals) sync(current, old []*v1.Pod) Plan {
	var plan Plan
	ordered := s.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	pods := map[int]*v1.Pod{}
	for i, pod := range slices.Concat(current, old) {
		switch ordinal, outdated := s.ordinal(pod), i >= len(current); {
		case ordinal < s.first || ordinal >= s.end:
			plan.Delete = append(plan.Delete, pod)
		case outdated && !Ready(pod) && (ordered || !s.rolls(ordinal)):
			plan.Stuck = append(plan.Stuck, pod)
		case outdated && !Ready(pod):
			plan.Delete = append(plan.Delete, pod)
		default:
			pods[ordinal] = pod
		}
	}

	var now, later []int
	blocked, settled := false, true
	for ordinal := s.first; ordinal < s.end; ordinal++ {
		pod, terminating := pods[ordinal], s.terminating(ordinal)
		switch {
		case pod != nil && Ready(pod):
			continue
		case pod == nil && !blocked && !terminating:
			now = append(now, ordinal)
		case pod == nil:
			later = append(later, ordinal)
		}
		if plan.WaitingOn == "" && (ordered || terminating) {
			plan.WaitingOn = s.podName(ordinal)
		}
		blocked, settled = ordered, false
	}
	if len(later) == 0 {
		plan.WaitingOn = ""
	}
	plan.Create, plan.Later = each(now, s.creation), each(later, s.creation)

	// An update replaces one pod at a time, from the top, while all the others are ready.
	rolling, _ := partition(old, func(pod *v1.Pod) bool { return s.rolls(s.ordinal(pod)) })
	if settled && len(rolling) > 0 && len(plan.Delete) == 0 {
		top := slices.MaxFunc(rolling, func(a, b *v1.Pod) int { return s.ordinal(a) - s.ordinal(b) })
		plan.Delete = append(plan.Delete, top)
	}
	return plan
}

// terminating reports whether a pod on its way out still has an ordinal's name.
func (s *ordinals) terminating(ordinal int) bool {
	pod := store.Get[*v1.Pod](s.objects, s.Namespace, s.podName(ordinal))
	return pod != nil && pod.DeletionTimestamp != nil && !store.Finished(pod)
}

func (s *ordinals) rolls(ordinal int) bool {
	strategy := s.Spec.UpdateStrategy
	return strategy.Type != appsv1.OnDeleteStatefulSetStrategyType &&
		(strategy.RollingUpdate == nil || ordinal-s.first >= int(ptr.Deref(strategy.RollingUpdate.Partition, 0)))
}

func (s *ordinals) creation(ordinal int) Creation {
	pod := podOf(s.StatefulSet, &s.Spec.Template.ObjectMeta, &s.Spec.Template.Spec)
	pod.Name, pod.GenerateName = s.podName(ordinal), ""
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, s.Spec.ServiceName
	pod.Labels = labels.Merge(pod.Labels, labels.Set{
		appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: strconv.Itoa(ordinal), appsv1.StatefulSetRevisionLabel: s.revision,
	})
	creation := Creation{Pod: pod}
	var mounts []v1.Volume
	for _, template := range s.Spec.VolumeClaimTemplates {
		claim := &v1.PersistentVolumeClaim{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: s.Namespace, Name: template.Name + "-" + pod.Name, Labels: template.Labels,
				Annotations: maps.Clone(template.Annotations),
			},
			Spec: *template.Spec.DeepCopy(),
		}
		if s.Spec.Selector != nil {
			claim.Labels = labels.Merge(claim.Labels, s.Spec.Selector.MatchLabels)
		}
		creation.Claims = append(creation.Claims, claim)
		mounts = append(mounts, v1.Volume{Name: template.Name, VolumeSource: v1.VolumeSource{
			PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name},
		}})
		pod.Spec.Volumes = slices.DeleteFunc(pod.Spec.Volumes, func(v v1.Volume) bool { return v.Name == template.Name })
	}
	pod.Spec.Volumes = append(mounts, pod.Spec.Volumes...)
	return creation
}
