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
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubernetes/pkg/controller"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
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

func (statefulSet) Controls(obj store.Object) Controls {
	strategy := &obj.(*appsv1.StatefulSet).Spec.UpdateStrategy
	partitioned := strategy.RollingUpdate != nil && ptr.Deref(strategy.RollingUpdate.Partition, 0) > 0
	if !partitioned && strategy.Type != appsv1.OnDeleteStatefulSetStrategyType {
		return Controls{}
	}
	return Controls{RollAll: func() { *strategy = appsv1.StatefulSetUpdateStrategy{} }}
}

func (statefulSet) Status(obj store.Object) Status {
	set := obj.(*appsv1.StatefulSet)
	status := replicated(set, set.Spec.Replicas, set.Status.ReadyReplicas, set.Status.ObservedGeneration)
	status.Ready, status.Members = int(set.Status.ReadyReplicas), int(set.Status.Replicas)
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
	revision   string
	first, end int
	// terminating has the ordinals whose name is still taken by a terminating pod.
	terminating map[int]bool
	// earlier is what ordinals below the partition are made from. It is nil if that is the present template.
	earlier *v1.PodTemplateSpec
	// earlierRevision is the revision of earlier.
	earlierRevision string
}

func (statefulSet) Controller(obj store.Object, owners *Owners) (*Workload, error) {
	set := obj.(*appsv1.StatefulSet)
	w := &Workload{Desired: int(*set.Spec.Replicas)}
	s := &ordinals{StatefulSet: set, terminating: map[int]bool{}}
	s.revision = set.Name + "-" + controller.ComputeHash(&set.Spec.Template, nil)
	same := unchanged(set, owners)
	live, _ := owners.objects.GetByKey(set).(*appsv1.StatefulSet)
	if same {
		s.revision = cmp.Or(live.Status.UpdateRevision, s.revision)
	}
	if set.Spec.Ordinals != nil {
		s.first = int(set.Spec.Ordinals.Start)
	}
	s.end = s.first + w.Desired
	for pod := range owners.objects.Prefixed(store.KindFor[*v1.Pod](), set.Namespace, set.Name+"-") {
		if pod := pod.(*v1.Pod); s.isMember(pod) && pod.DeletionTimestamp != nil && !store.Finished(pod) {
			s.terminating[s.ordinal(pod)] = true
		}
	}
	members, _ := partition(owners.Pods(set), s.isMember)
	w.splitPods(members, same, func(pod *v1.Pod) bool {
		revision := pod.Labels[appsv1.StatefulSetRevisionLabel]
		return revision != "" && revision != s.revision && (live.Status.UpdateRevision != "" || apiserver.Simulated(live))
	})
	if live != nil {
		s.findEarlier(defaulted(live), same, owners.AllPods(AsOwner(set)))
	}
	w.Sync = s.sync
	w.Extra = func(yield func(Creation) bool) {
		for ordinal := s.end; yield(s.creation(ordinal)); ordinal++ {
		}
	}
	return w, nil
}

// findEarlier sets earlier from the live template or, if an update is under way, from a pod of the previous revision.
func (s *ordinals) findEarlier(live *appsv1.StatefulSet, sameTemplate bool, pods []*v1.Pod) {
	status := live.Status
	s.earlierRevision = status.CurrentRevision
	i := slices.IndexFunc(pods, func(pod *v1.Pod) bool { return pod.Labels[appsv1.StatefulSetRevisionLabel] == status.CurrentRevision })
	if status.CurrentRevision != status.UpdateRevision && i >= 0 {
		again := Unbound(pods[i])
		s.earlier = &v1.PodTemplateSpec{ObjectMeta: again.ObjectMeta, Spec: again.Spec}
	} else if !sameTemplate {
		s.earlier = &live.Spec.Template
	}
}

func (s *ordinals) podName(ordinal int) string { return s.Name + "-" + strconv.Itoa(ordinal) }

func (s *ordinals) ordinal(pod *v1.Pod) int {
	ordinal, _ := strconv.Atoi(pod.Name[min(len(pod.Name), len(s.Name)+1):])
	return ordinal
}

func (s *ordinals) isMember(pod *v1.Pod) bool { return pod.Name == s.podName(s.ordinal(pod)) }

func (s *ordinals) sync(current, old []*v1.Pod) Plan {
	var plan Plan
	var condemned []*v1.Pod
	ordered := s.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	pods, outdated := make([]*v1.Pod, s.end-s.first), make([]bool, s.end-s.first)
	for i, pod := range slices.Concat(current, old) {
		if ordinal := s.ordinal(pod); ordinal < s.first || ordinal >= s.end {
			condemned = append(condemned, pod)
		} else {
			pods[ordinal-s.first], outdated[ordinal-s.first] = pod, i >= len(current) && !s.belowPartition(ordinal)
		}
	}

	var now, later []int
	blocked, unavailable := false, 0
	for i, pod := range pods {
		ordinal := s.first + i
		terminating := s.terminating[ordinal]
		switch {
		case pod != nil && Ready(pod):
			continue
		case pod == nil && !blocked && !terminating:
			now = append(now, ordinal)
		case pod == nil:
			later = append(later, ordinal)
		case outdated[i] && (ordered || !s.rolls()):
			plan.Stuck = append(plan.Stuck, pod)
		case outdated[i]:
			plan.Delete = append(plan.Delete, pod)
		}
		if plan.WaitingOn == "" && (ordered || terminating) {
			plan.WaitingOn = s.podName(ordinal)
		}
		blocked, unavailable = ordered, unavailable+1
	}
	if len(later) == 0 {
		plan.WaitingOn = ""
	}
	plan.Create, plan.Later = each(now, s.creation), each(later, s.creation)
	if blocked {
		return plan
	}
	if plan.Delete = append(plan.Delete, condemned...); len(condemned) > 0 {
		return plan
	}
	// An update replaces pods from the top, as many at a time as may be unavailable.
	spare := s.maxUnavailable() - unavailable
	for i := len(pods) - 1; i >= 0 && spare > 0 && s.rolls(); i-- {
		if outdated[i] && Ready(pods[i]) {
			plan.Delete, spare = append(plan.Delete, pods[i]), spare-1
		}
	}
	return plan
}

func (s *ordinals) rolls() bool {
	return s.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType
}

func (s *ordinals) belowPartition(ordinal int) bool {
	rolling := s.Spec.UpdateStrategy.RollingUpdate
	return rolling != nil && ordinal-s.first < int(ptr.Deref(rolling.Partition, 0))
}

func (s *ordinals) maxUnavailable() int {
	if rolling := s.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		// A value that is absent or does not parse counts as zero.
		most, _ := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, s.end-s.first, false)
		return max(1, most)
	}
	return 1
}

func (s *ordinals) creation(ordinal int) Creation {
	template, revision := &s.Spec.Template, s.revision
	if s.earlier != nil && s.belowPartition(ordinal) {
		template, revision = s.earlier, cmp.Or(s.earlierRevision, s.Name+"-earlier")
	}
	pod := podOf(s.StatefulSet, &template.ObjectMeta, &template.Spec)
	pod.Name, pod.GenerateName = s.podName(ordinal), ""
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, s.Spec.ServiceName
	pod.Labels = labels.Merge(pod.Labels, labels.Set{
		appsv1.StatefulSetPodNameLabel: pod.Name, appsv1.PodIndexLabel: strconv.Itoa(ordinal), appsv1.StatefulSetRevisionLabel: revision,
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
