package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/xslices"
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
		if s.addsVolumes {
			w.Gaps = append(w.Gaps, dropUnmatchedMounts(&models[i].Spec)...)
		}
		if k.Groups != nil {
			k.Groups.label(models[i], owners.objects)
		}
	}
	w.splitPods(owners.Pods(obj), same, outdated)
	for _, gap := range s.gaps {
		if (!gap.OnUpdate || len(w.Old) > 0) && (!gap.WithQuota || len(store.List[*v1.ResourceQuota](owners.objects, obj.GetNamespace())) > 0) {
			w.Gaps = append(w.Gaps, Gap{gap.What, gap.Doubts})
		}
	}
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
	if s.gangMinimum == 0 && k.Gang != nil && k.Gang.SetMinimum != "" {
		for _, set := range sets {
			s.gangMinimum += int32(set.fromController.gangMinimum) //nolint:gosec // Size caps it
		}
	}
	k.formGang(w, obj, s, owners, models)
	groupings := k.groupings(sets, models, done, len(w.Old) > 0)
	for _, set := range sets {
		if g := groupings[set.Name]; g != nil && set.fromController.exclusiveBy != "" && set.Size() > 0 {
			w.Extra = g.extra
		}
	}
	w.Sync = func(current, old []*v1.Pod) (plan Plan) {
		if ready, _ := partition(current, Ready); s.strategy.alongside && len(ready) < w.Desired {
			old = nil
		}
		currentOf, oldOf := bySet(sets, current), bySet(sets, old)
		for i, set := range sets {
			var step Plan
			if g := groupings[set.Name]; g == nil {
				step = s.strategy.step(parts[i], currentOf[set.Name], oldOf[set.Name])
			} else if g.sets[0].Name == set.Name {
				step = g.step(s.strategy, currentOf, oldOf)
			}
			plan.Delete, plan.Stuck, plan.Create = append(plan.Delete, step.Delete...), append(plan.Stuck, step.Stuck...), chain(plan.Create, step.Create)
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

// groupings has, by name, the sets whose groups bear on the answer. The pods of the others are replicas, which cost less.
func (k *customKind) groupings(sets []PodSet, models []*v1.Pod, done map[string][]*v1.Pod, updating bool) map[string]*grouping {
	all, exclusive := map[string]*grouping{}, func(set PodSet) bool { return set.fromController.exclusiveBy != "" }
	if k.Groups == nil {
		return nil
	}
	shared := &grouping{groupFields: k.Groups}
	for i, set := range sets {
		g := shared
		if !k.Groups.AcrossSets && exclusive(set) {
			g = &grouping{groupFields: k.Groups}
		} else if !k.Groups.AcrossSets || !updating && !slices.ContainsFunc(sets, exclusive) {
			continue
		}
		g.sets, g.models, g.done, all[set.Name] = append(g.sets, set), append(g.models, models[i]), append(g.done, done[set.Name]...), g
	}
	return all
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
	pod.Spec.PriorityClassName = cmp.Or(pod.Spec.PriorityClassName, set.fromController.priorityClass)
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
	// Only the requests of what the controller adds are known, so nothing else of it may get the pod refused.
	likeFirst := func(c v1.Container) v1.Container {
		if len(set.Spec.Containers) > 0 {
			c.Image, c.SecurityContext = set.Spec.Containers[0].Image, set.Spec.Containers[0].SecurityContext.DeepCopy()
		}
		return c
	}
	pod.Spec.InitContainers = append(pod.Spec.InitContainers, xslices.Map(set.fromController.initContainers, likeFirst)...)
	pod.Spec.Containers = append(pod.Spec.Containers, xslices.Map(set.fromController.containers, likeFirst)...)
	return pod
}

// dropUnmatchedMounts removes, in place, the mounts of volumes that a spec lacks.
func dropUnmatchedMounts(spec *v1.PodSpec) (gaps []Gap) {
	for _, c := range Containers(spec) {
		c.VolumeMounts = slices.DeleteFunc(c.VolumeMounts, func(mount v1.VolumeMount) bool {
			unmatched := !slices.ContainsFunc(spec.Volumes, func(v v1.Volume) bool { return v.Name == mount.Name })
			if unmatched {
				gaps = append(gaps, Gap{What: "its template lacks volume " + mount.Name + ", which was taken to come from the controller"})
			}
			return unmatched
		})
	}
	return gaps
}

// formGang puts the pods into a Volcano PodGroup, if the kind's controller makes one.
func (k *customKind) formGang(w *Workload, obj store.Object, s settings, owners *Owners, models []*v1.Pod) {
	if k.Gang == nil || !k.Gang.Always && models[0].Spec.SchedulerName != thirdparty.VolcanoScheduler {
		return
	}
	name, exists := owners.volcanoGroups()[AsOwner(obj)]
	name = cmp.Or(name, obj.GetName())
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

// volcanoGroups returns the name of each owner's PodGroup.
func (o *Owners) volcanoGroups() map[Owner]string {
	type key string
	return store.Indexed(o.objects, key(o.namespace), []*store.Kind{thirdparty.VolcanoGroups.Kind}, func() map[Owner]string {
		names := map[Owner]string{}
		for group := range o.objects.Objects(thirdparty.VolcanoGroups.Kind, o.namespace) {
			names[OwnerOf(group)] = group.GetName()
		}
		return names
	})
}
