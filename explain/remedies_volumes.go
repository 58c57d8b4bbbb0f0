package explain

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/controller"
	"github.com/podfit/podfit/internal/nearmiss"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/volumes"
	"github.com/podfit/podfit/predicates"
)

func (b *blockage) volumeChoices(c *class) []choice {
	var choices []choice
	for _, problem := range c.claims() {
		choices = append(choices, append(b.claimChoice(c, problem), b.withoutClaim(problem.Claim)))
	}
	for _, blocker := range c.blockers {
		for _, conflict := range blocker.VolumesInUse {
			choices = append(choices, append(b.evicting("which has the volume", conflict.Holder), b.withoutVolume(conflict.Volume)))
		}
		for _, limit := range blocker.AttachLimits {
			var options choice
			if !limit.NotInstalled {
				options = b.evicting("to detach volumes from "+c.node.Name, limit.Holders[:min(len(limit.Holders), limit.Attached+limit.Needed-limit.Limit)]...)
			}
			for _, claim := range volumes.Claims(b.objects, b.pod) {
				options = append(options, b.withoutClaim(claim.Name))
			}
			choices = append(choices, options)
		}
	}
	return choices
}

func (b *blockage) claimChoice(c *class, p predicates.ClaimProblem) choice {
	claim := store.Get[*v1.PersistentVolumeClaim](b.objects, b.subject.Namespace, p.Claim)
	switch p.Fault {
	case predicates.ClaimMissing:
		return b.missingClaimChoice(p.Claim)
	case predicates.ClaimDeleting:
		return nil
	case predicates.ClaimNotOwned:
		return choice{b.discarding(claim, "which is in the way of the ephemeral volume's own")}
	case predicates.ClaimOtherNode:
		s := propose(ChangeCluster, costTolerate, "remove the selected-node annotation from claim %s, so that a node is chosen again", claim.Name)
		if b.node(p.Node) != nil {
			s.cost = costNewPool // its provisioner may still be at work
		}
		return choice{s.doing(changing(claim, func(claim *v1.PersistentVolumeClaim) { delete(claim.Annotations, volume.AnnSelectedNode) }))}
	case predicates.ClaimElsewhere:
		var options choice
		if len(p.Labels) == 1 && len(b.labels()[p.Labels[0].Key]) == 0 {
			options = b.labelling(c.node, p.Labels[0])
		}
		if m := p.Labels[0]; b.subject.Kind == "DaemonSet" && len(m.Wanted) > 0 {
			s := propose(ChangeWorkload, costLoosen, "run it only on nodes with %s=%s, which reach its volume", m.Key, m.Wanted[0])
			options = append(options, b.onPod(s, func(spec *v1.PodSpec) {
				spec.NodeSelector = labels.Merge(spec.NodeSelector, labels.Set{m.Key: m.Wanted[0]})
			}))
		}
		if _, generated := b.templateOf(claim.Name); generated {
			return append(options, b.replacing(claim)...)
		}
		return append(options, b.relocating(claim, c.node, p.Labels[0].Key))
	case predicates.ClaimVolumeMissing:
		options := choice{b.supplying(claim, nil)}
		if meant := b.similarName("PersistentVolume", p.Volume); meant != "" {
			s := propose(ChangeWorkload, costTypo, "set the volumeName of claim %s to %s", claim.Name, meant)
			options = append(options, b.onClaim(s, claim.Name, func(spec *v1.PersistentVolumeClaimSpec) { spec.VolumeName = meant }))
		}
		if _, generated := b.templateOf(claim.Name); generated {
			options = append(options, b.discarding(claim, "so that the StatefulSet makes a new one"))
		}
		return options
	}
	options := slices.Concat(b.reclassing(claim, p), choice{b.supplying(claim, c.node)})
	if p.Volume != "" {
		s := propose(ChangeWorkload, costCluster, "remove the volumeName of claim %s", claim.Name)
		options = append(options, b.onClaim(s, claim.Name, func(spec *v1.PersistentVolumeClaimSpec) { spec.VolumeName = "" }))
	}
	if _, generated := b.templateOf(claim.Name); generated && b.unplaced() > 4 {
		options = append(options, b.supplyingAll(claim))
	}
	if p.Available != nil && !p.Available.IsZero() {
		options = append(options, b.shrinking(claim, *p.Available))
	}
	for _, near := range p.Nearest {
		if len(near.Differences) == 1 {
			options = append(options, b.reconciling(claim, near.Name, near.Differences[0])...)
		}
	}
	return options
}

func (b *blockage) missingClaimChoice(name string) choice {
	claim := &v1.PersistentVolumeClaim{ObjectMeta: b.meta(name), Spec: v1.PersistentVolumeClaimSpec{
		AccessModes: []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce},
		Resources:   v1.VolumeResourceRequirements{Requests: v1.ResourceList{v1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
	options := choice{propose(ChangeCluster, costCluster, "create claim %s", name).doing(creating(claim)).warning("The new claim is empty, and its size is a placeholder.")}
	if meant := b.intendedClaim(name); meant != "" {
		options = append(options, b.remounting(propose(ChangeWorkload, costTypo, "mount claim %s instead of %s", meant, name), name, meant))
	}
	return options
}

func (b *blockage) remounting(s step, from, to string) step {
	return b.onPod(s, func(spec *v1.PodSpec) {
		for _, source := range spec.Volumes {
			if source.PersistentVolumeClaim != nil && source.PersistentVolumeClaim.ClaimName == from {
				source.PersistentVolumeClaim.ClaimName = to
			}
		}
	})
}

// templateOf returns the StatefulSet's claim template that a claim of the stuck pod comes from.
func (b *blockage) templateOf(claim string) (string, bool) {
	template, generated := strings.CutSuffix(claim, "-"+b.pod.Name)
	_, isSet := b.subject.Object.(*appsv1.StatefulSet)
	return template, generated && isSet
}

// regenerating deletes a claim, and the waiting pod of a StatefulSet, which makes both anew.
func (b *blockage) regenerating(claim *v1.PersistentVolumeClaim, pod *v1.Pod) []edit {
	edits := []edit{deleting(claim)}
	if b.subject.Kind == "StatefulSet" && b.supplied.Twin(pod) != nil {
		edits = append(edits, deleting(pod))
	}
	return edits
}

func (b *blockage) discarding(claim *v1.PersistentVolumeClaim, why string) step {
	return propose(ChangeCluster, costUnsafe, "delete claim %s, %s", claim.Name, why).doing(b.regenerating(claim, b.pod)...).
		warning("The data of claim %s is lost unless you copy it first.", claim.Name)
}

// replacing proposes to have a StatefulSet make a claim anew, with or without deleting a
// volume that is reserved for that name and would bind again.
func (b *blockage) replacing(claim *v1.PersistentVolumeClaim) []step {
	const why = "so that the StatefulSet gets a new one where the pod can run"
	pv := &v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: claim.Spec.VolumeName}}
	if b.supplied.Twin(claim) == nil {
		return []step{propose(ChangeCluster, costUnsafe, "delete volume %s, %s", pv.Name, why).doing(deleting(pv)).warning("Its data is lost unless you copy it first.")}
	}
	both := b.discarding(claim, "and its volume "+pv.Name+", "+why).doing(deleting(pv))
	both.cost++
	return []step{b.discarding(claim, why), both}
}

// onClaim makes a step change a claim where it was written: on its own, in a StatefulSet's
// template or in an ephemeral volume. A generated claim that exists is deleted, to be made anew.
func (b *blockage) onClaim(s step, name string, change func(*v1.PersistentVolumeClaimSpec)) step {
	template, generated := b.templateOf(name)
	ephemeral := slices.IndexFunc(b.written().Volumes, func(v v1.Volume) bool { return v.Ephemeral != nil && b.pod.Name+"-"+v.Name == name })
	if !generated && ephemeral < 0 {
		return s.doing(changing(&v1.PersistentVolumeClaim{ObjectMeta: b.meta(name)}, func(claim *v1.PersistentVolumeClaim) { change(&claim.Spec) }))
	}
	var stale []string
	for _, result := range b.subject.Pods {
		existing := store.Get[*v1.PersistentVolumeClaim](b.supplied, b.subject.Namespace, template+"-"+result.Name)
		if generated && existing != nil && !result.Placed() && existing.Spec.VolumeName == "" {
			s, stale = s.doing(b.regenerating(existing, result.Pod)...), append(stale, existing.Name)
		}
	}
	if len(stale) > 0 {
		deletion := "delete the unbound " + prose.Few(stale) + " to have " + prose.Pick(len(stale), "it", "them") + " made anew"
		if s.summary += ", and " + deletion; b.templateHas(template, change) {
			s.summary = deletion + " from the template"
		}
	}
	return b.onWorkload(s, func(obj store.Object) {
		if _, spec := controller.Template(obj); !generated {
			change(&spec.Volumes[ephemeral].Ephemeral.VolumeClaimTemplate.Spec)
			return
		}
		templates := obj.(*appsv1.StatefulSet).Spec.VolumeClaimTemplates
		if i := slices.IndexFunc(templates, func(t v1.PersistentVolumeClaim) bool { return t.Name == template }); i >= 0 {
			change(&templates[i].Spec)
		}
	})
}

// templateHas reports whether a StatefulSet's claim template already is as a change would make it.
func (b *blockage) templateHas(name string, change func(*v1.PersistentVolumeClaimSpec)) bool {
	return slices.ContainsFunc(b.subject.Object.(*appsv1.StatefulSet).Spec.VolumeClaimTemplates, func(t v1.PersistentVolumeClaim) bool {
		changed := t.Spec.DeepCopy()
		change(changed)
		return t.Name == name && equality.Semantic.DeepEqual(*changed, t.Spec)
	})
}

// claimTitle names a claim by its volume when its own name has the pod's in it.
func (b *blockage) claimTitle(name string) string {
	if template, generated := b.templateOf(name); generated {
		return "the claim template " + template
	} else if source, generated := strings.CutPrefix(name, b.pod.Name+"-"); generated && b.subject.Kind != "Pod" {
		return "the ephemeral volume " + source
	}
	return "claim " + name
}

func (b *blockage) resizing(claim string, to resource.Quantity) step {
	s := propose(ChangeWorkload, costAdjust, "request %s in %s", &to, b.claimTitle(claim)).in("size", b.claimTitle(claim))
	return b.onClaim(s, claim, func(spec *v1.PersistentVolumeClaimSpec) { spec.Resources.Requests[v1.ResourceStorage] = to })
}

// shrinking is resizing at a cost that grows with what is given up.
func (b *blockage) shrinking(claim *v1.PersistentVolumeClaim, to resource.Quantity) step {
	s := b.resizing(claim.Name, to)
	s.cost += cost(20 * (1 - to.AsApproximateFloat64()/claim.Spec.Resources.Requests.Storage().AsApproximateFloat64()))
	return s
}

func (b *blockage) settingClass(claim, class string, c cost) step {
	s := propose(ChangeWorkload, c, "set the storage class of %s to %q", b.claimTitle(claim), class).in("class", b.claimTitle(claim))
	return b.onClaim(s, claim, func(spec *v1.PersistentVolumeClaimSpec) { spec.StorageClassName = &class })
}

// reclassing proposes the class that was probably meant, and those that provision on demand.
func (b *blockage) reclassing(claim *v1.PersistentVolumeClaim, p predicates.ClaimProblem) []step {
	if claim.Spec.VolumeName != "" {
		return nil
	}
	var steps []step
	for class := range store.All[*storagev1.StorageClass](b.objects) {
		onDemand := volumes.Provisioner(class) != "" && class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
		if p.Fault == predicates.ClaimClassMissing && nearmiss.Name(p.Class, class.Name) {
			steps = append(steps, b.settingClass(claim.Name, class.Name, costTypo))
		} else if onDemand && class.Name != p.Class && len(steps) < 2 {
			steps = append(steps, b.settingClass(claim.Name, class.Name, costCluster+2))
		}
	}
	return steps
}

// reconciling proposes to remove the one difference between a claim and a volume, on either side.
func (b *blockage) reconciling(claim *v1.PersistentVolumeClaim, name string, d predicates.Difference) []step {
	pv := store.Get[*v1.PersistentVolume](b.objects, "", name)
	switch d.Field {
	case "claimRef.uid":
		return []step{propose(ChangeCluster, costSupply, "remove the old UID from the claimRef of volume %s", name).
			doing(changing(pv, func(pv *v1.PersistentVolume) { pv.Spec.ClaimRef.UID, pv.Spec.ClaimRef.ResourceVersion = "", "" })).
			warning("The new claim then sees the earlier one's data.")}
	case "claimRef.name":
		return []step{propose(ChangeCluster, costCluster, "remove the claimRef of the Released volume %s", name).
			doing(changing(pv, func(pv *v1.PersistentVolume) { pv.Spec.ClaimRef = nil })).warning("The claim then sees the data of %s.", d.Found)}
	case "capacity":
		return []step{b.shrinking(claim, *pv.Spec.Capacity.Storage())}
	case "storageClassName":
		return []step{b.settingClass(claim.Name, d.Found, costTolerate)}
	case "accessModes":
		return []step{propose(ChangeCluster, costAdjust, "add %s to the access modes of volume %s", d.Wanted, name).doing(changing(pv, func(pv *v1.PersistentVolume) {
			for _, mode := range claim.Spec.AccessModes {
				if !slices.Contains(pv.Spec.AccessModes, mode) {
					pv.Spec.AccessModes = append(pv.Spec.AccessModes, mode)
				}
			}
		})).warning("The storage behind the volume must support that mode.")}
	case "labels":
		return []step{
			propose(ChangeCluster, costTolerate, "label volume %s with %s", name, labelsFor(claim)).
				doing(changing(pv, func(pv *v1.PersistentVolume) { pv.Labels = labels.Merge(pv.Labels, labelsFor(claim)) })),
			b.onClaim(propose(ChangeWorkload, costLoosen, "drop the selector of %s", b.claimTitle(claim.Name)), claim.Name, func(spec *v1.PersistentVolumeClaimSpec) { spec.Selector = nil }),
		}
	}
	return nil
}
