package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// This file simulates the controller of a custom kind. It makes pods directly, where the real one may go through ReplicaSets or Jobs.

// setAnnotation tells which of several sets a simulated pod comes from.
const setAnnotation = "podfit/pod-set"

func (k *customKind) Controller(obj store.Object, owners *Owners) (*Workload, error) {
	sets, s, same := k.PodSets(obj), k.settings(fieldsOf(obj, decodeLeniently)), unchanged(obj, owners)
	var outdated func(*v1.Pod) bool
	for i, set := range sets {
		if set.TemplateRef == (Owner{}) {
			continue
		}
		source := owners.TemplateSource(set.TemplateRef)
		if source == nil {
			w := Unmanaged(owners.Pods(obj))
			w.Hold, w.Unchecked = NotChecked, fmt.Sprintf("its template is that of %s %s, which podfit was not given", set.TemplateRef.Kind,
				set.TemplateRef.Name)
			return w, nil
		}
		shared := PodSets(defaulted(source))[0]
		sets[i].Meta, sets[i].Spec = shared.Meta, shared.Spec
		outdated = func(pod *v1.Pod) bool {
			controller := owners.Find(OwnerOf(pod))
			return controller == nil || !equality.Semantic.DeepEqual(PodSets(defaulted(controller))[0].Spec, shared.Spec)
		}
	}
	w, models := &Workload{}, make([]*v1.Pod, len(sets))
	for i, set := range sets {
		models[i] = k.model(obj, set, len(sets) > 1)
	}
	w.splitPods(owners.Pods(obj), same, outdated)
	if runs := owners.Runs(obj); same && outdated == nil && len(runs) == 1 && AsOwner(runs[0]) != AsOwner(obj) {
		w.PodOwner = AsOwner(runs[0]) // so that the child's Events and conditions count for this workload
	}
	var succeeded []*v1.Pod
	if k.Ends && same {
		succeeded, _ = partition(owners.AllPods(AsOwner(obj)), func(pod *v1.Pod) bool { return pod.Status.Phase == v1.PodSucceeded })
	}
	parts, done := make([]*Workload, len(sets)), bySet(sets, succeeded)
	for i, set := range sets {
		parts[i] = &Workload{Desired: max(0, set.Size()-len(done[set.Name])), Extra: replicasOf(models[i], set.Name)}
		if w.Desired += parts[i].Desired; w.Extra == nil || set.Count != nil {
			w.Extra = parts[i].Extra
		}
	}
	k.formGang(w, obj, s, owners, models)
	w.Sync = func(current, old []*v1.Pod) (plan Plan) {
		currentOf, oldOf := bySet(sets, current), bySet(sets, old)
		for i, set := range sets {
			spec := appsv1.DeploymentSpec{Replicas: new(int32(parts[i].Desired)), Strategy: s.strategy} //nolint:gosec // Size caps it
			step := roll(&appsv1.Deployment{Spec: spec}, parts[i], currentOf[set.Name], oldOf[set.Name])
			plan.Delete, plan.Create = append(plan.Delete, step.Delete...), chain(plan.Create, step.Create)
		}
		return plan
	}
	if s.ended {
		w = Unmanaged(nil)
		w.Hold, w.Extra = Finished, parts[0].Extra
	} else if s.suspended {
		w.Withhold(Suspended)
	}
	return w, nil
}

func bySet(sets []PodSet, pods []*v1.Pod) map[string][]*v1.Pod {
	own := map[string][]*v1.Pod{}
	for _, pod := range pods {
		name := SetOf(sets, pod).Name
		own[name] = append(own[name], pod)
	}
	return own
}

func (k *customKind) model(obj store.Object, set PodSet, amongOthers bool) *v1.Pod {
	pod := podOf(obj, set.Meta, set.Spec)
	if pod.Labels = labels.Merge(pod.Labels, set.controllerLabels); k.OwnerLabel != "" {
		pod.Labels[k.OwnerLabel] = obj.GetName()
	}
	if amongOthers {
		pod.GenerateName += strings.ToLower(strings.ReplaceAll(set.Name, "_", "-")) + "-"
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, setAnnotation, set.Name)
	}
	// To the scheduler and to quotas, a claim for each pod is an ephemeral volume.
	for _, claim := range ptr.Deref(set.Claims, nil) {
		source := &v1.EphemeralVolumeSource{VolumeClaimTemplate: &v1.PersistentVolumeClaimTemplate{Spec: claim.Spec}}
		pod.Spec.Volumes = append(slices.DeleteFunc(pod.Spec.Volumes, func(v v1.Volume) bool { return v.Name == claim.Name }),
			v1.Volume{Name: claim.Name, VolumeSource: v1.VolumeSource{Ephemeral: source}})
	}
	for _, c := range Containers(&pod.Spec) {
		if k.Partial { // its controller gives probes their port, and may add volumes
			c.LivenessProbe, c.ReadinessProbe, c.StartupProbe, c.VolumeMounts = nil, nil, nil, nil
		}
	}
	return pod
}

// formGang puts the pods into a Volcano PodGroup, if the kind's controller makes one.
func (k *customKind) formGang(w *Workload, obj store.Object, s settings, owners *Owners, models []*v1.Pod) {
	if k.Gang == nil || !k.Gang.Always && models[0].Spec.SchedulerName != thirdparty.VolcanoScheduler {
		return
	}
	name, exists := obj.GetName(), false
	for group := range owners.objects.Objects(thirdparty.VolcanoGroups.Kind, obj.GetNamespace()) {
		if OwnerOf(group) == AsOwner(obj) {
			name, exists = group.GetName(), true
		}
	}
	for _, pod := range models {
		pod.Spec.SchedulerName = thirdparty.VolcanoScheduler
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, thirdparty.VolcanoGroupAnnotations[0], name)
	}
	if !exists || apiserver.Simulated(obj) {
		group := thirdparty.VolcanoGroups.Named(obj.GetNamespace(), name)
		group.SetOwnerReferences(ownedBy(obj))
		thirdparty.Set(group, cmp.Or(int(s.gangMinimum), w.Desired), "spec", "minMember")
		thirdparty.Set(group, s.queue, "spec", "queue")
		w.Children = append(w.Children, group)
	}
}
