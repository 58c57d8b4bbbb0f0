package workload

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/kubernetes/pkg/controller"
	"k8s.io/kubernetes/pkg/controller/deployment/util"
	labelsutil "k8s.io/kubernetes/pkg/util/labels"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
)

const hashLabel = appsv1.DefaultDeploymentUniqueLabelKey

type deployment struct{ plain }

func (deployment) API() *store.Kind { return store.KindFor[*appsv1.Deployment]() }

// Traits adopts pods only in fixtures. In a real cluster only a ReplicaSet adopts, and only pods with its hash.
func (deployment) Traits() Traits { return Traits{Adoption: AdoptsInFixtures} }

func (deployment) PodSets(obj store.Object) []PodSet {
	spec := &obj.(*appsv1.Deployment).Spec
	return []PodSet{templateSet(&spec.Template, spec.Selector, &spec.Replicas)}
}

func (deployment) Immutable(old, next store.Object) string { return changedSelector(old, next) }

func (deployment) Status(obj store.Object) Status {
	d := obj.(*appsv1.Deployment)
	status := replicated(d, d.Spec.Replicas, d.Status.Replicas, d.Status.ObservedGeneration)
	status.Ready, status.Unavailable = int(d.Status.ReadyReplicas), int(d.Status.Replicas-d.Status.AvailableReplicas)
	mixed := hasOldPods(d)
	if mixed {
		status.Enough = AskController
	}
	status.Updating, status.KeepsDeadline, status.current = mixed && !d.Spec.Paused, true, allIf(!mixed)
	wanted := ptr.Deref(d.Spec.Replicas, 1)
	done := d.Status.UpdatedReplicas == wanted && d.Status.Replicas == wanted && d.Status.AvailableReplicas == wanted
	for _, c := range d.Status.Conditions {
		failing := c.Type == appsv1.DeploymentProgressing && c.Status == v1.ConditionFalse
		switch {
		case c.Type == appsv1.DeploymentReplicaFailure && c.Status == v1.ConditionTrue && c.Reason != failedDelete,
			failing && c.Reason == util.FailedRSCreateReason:
			status.Refusal = condition(c.Type, c.Reason, c.Message, c.LastTransitionTime)
		case failing && !done && !d.Spec.Paused:
			status.Stall = condition(c.Type, c.Reason, c.Message, c.LastTransitionTime)
		}
	}
	return status
}

// hasOldPods reports whether a Deployment's status counts pods of an earlier template.
func hasOldPods(d *appsv1.Deployment) bool {
	return !apiserver.Simulated(d) && d.Status.UpdatedReplicas < d.Status.Replicas
}

func (deployment) Controls(obj store.Object) Controls {
	spec := &obj.(*appsv1.Deployment).Spec
	return Controls{
		Resume:       func() { spec.Paused = false },
		Recreate:     func() { spec.Strategy = appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType} },
		MakeWayField: "spec.strategy.rollingUpdate.maxUnavailable",
		MakeWay: func() {
			spec.Strategy.RollingUpdate = cmp.Or(spec.Strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
			spec.Strategy.RollingUpdate.MaxUnavailable = new(intstr.FromInt32(1))
		},
	}
}

func (deployment) Controller(obj store.Object, owners *Owners) (*Workload, error) {
	d := obj.(*appsv1.Deployment)
	w := &Workload{Desired: int(*d.Spec.Replicas)}
	pods, sets := owners.Pods(d), replicaSets(d, owners)
	matching := slices.IndexFunc(sets, func(rs *appsv1.ReplicaSet) bool {
		return util.EqualIgnoreHash(&defaulted(rs).Spec.Template, &d.Spec.Template)
	})
	// A paused Deployment still scales its ReplicaSets, but does not roll out a new template.
	frozen := d.Spec.Paused && len(sets)+len(pods) > 0
	// A dump may leave out the ReplicaSets. The status then says whether the pods are of one template.
	live, _ := owners.objects.GetByKey(d).(*appsv1.Deployment)
	byStatus := len(sets) == 0 && unchanged(d, owners)
	allCurrent := frozen || byStatus && !hasOldPods(live)

	var rs *appsv1.ReplicaSet
	switch {
	case matching >= 0:
		rs = sets[matching]
	case frozen && len(sets) > 0:
		rs = sets[0]
	case allCurrent && len(pods) > 0:
		rs = newReplicaSet(d, pods[0].Labels[hashLabel])
	case byStatus && len(pods) > 0 && live.Status.UpdatedReplicas > 0:
		newest := slices.MaxFunc(pods, func(a, b *v1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
		rs = newReplicaSet(d, newest.Labels[hashLabel])
	default:
		rs = newReplicaSet(d, "")
		w.Children = append(w.Children, rs)
	}
	w.Current, w.Old = partition(pods, func(pod *v1.Pod) bool { return allCurrent || OwnerOf(pod).Name == rs.Name })
	w.Extra = replicasOf(podOf(rs, &rs.Spec.Template.ObjectMeta, &rs.Spec.Template.Spec), "")
	w.PodOwner = AsOwner(rs)
	w.Sync = func(current, old []*v1.Pod) Plan { return roll(d, w, current, old) }
	if len(w.Children) > 0 && len(w.Old) > 0 {
		scaleFirst(w, owners.Find(OwnerOf(w.Old[0])))
	}
	// Recreate starts no pod while one of an earlier template is still on its way out.
	leaving, _ := partition(owners.Terminating(d), func(pod *v1.Pod) bool { return OwnerOf(pod) != w.PodOwner })
	if len(leaving) > 0 && !util.IsRollingUpdate(d) && len(w.Current) == 0 {
		w.holdBack(leaving[0].Name)
	}
	if d.Spec.Paused {
		w.Hold = Paused
		if !frozen {
			w.holdBack("")
		}
	}
	return w, nil
}

// replicaSets returns a Deployment's ReplicaSets, the latest revision first.
func replicaSets(d *appsv1.Deployment, owners *Owners) []*appsv1.ReplicaSet {
	var sets []*appsv1.ReplicaSet
	for _, child := range owners.Children(d) {
		if rs, ok := child.(*appsv1.ReplicaSet); ok {
			sets = append(sets, rs)
		}
	}
	slices.SortStableFunc(sets, func(a, b *appsv1.ReplicaSet) int {
		first, _ := util.Revision(a) // one that does not parse is 0
		second, _ := util.Revision(b)
		return cmp.Compare(second, first)
	})
	return sets
}

func newReplicaSet(d *appsv1.Deployment, hash string) *appsv1.ReplicaSet {
	template := d.Spec.Template.DeepCopy()
	hash = cmp.Or(hash, controller.ComputeHash(template, d.Status.CollisionCount))
	template.Labels = labelsutil.CloneAndAddLabel(template.Labels, hashLabel, hash)
	rs := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: d.Namespace, Name: d.Name + "-" + hash, Labels: template.Labels, OwnerReferences: ownedBy(d),
		},
		Spec: appsv1.ReplicaSetSpec{
			Replicas: d.Spec.Replicas, Template: *template,
			Selector: labelsutil.CloneSelectorAndAddLabel(cmp.Or(d.Spec.Selector, &metav1.LabelSelector{}), hashLabel, hash),
		},
	}
	apiserver.Identify(rs)
	return rs
}

// roll keeps the pods within maxSurge above the replicas and maxUnavailable below.
func roll(d *appsv1.Deployment, w *Workload, current, old []*v1.Pod) Plan {
	plan := Plan{Delete: surplus(current, w.Desired)}
	missing := w.Desired - len(current)
	if len(old) == 0 || !util.IsRollingUpdate(d) {
		plan.Delete = append(plan.Delete, old...)
		plan.Create = take(w.Extra, missing)
		return plan
	}
	readyNew, _ := partition(current, Ready)
	floor := w.Desired - int(util.MaxUnavailable(*d))
	// Every old pod beyond those needed to hold the floor may go, the unready ones first.
	retired := surplus(old, max(0, floor-len(readyNew)), current...)
	plan.Delete = append(plan.Delete, retired...)
	room := w.Desired + int(util.MaxSurge(*d)) - len(current) - len(old) + len(retired)
	plan.Create = take(w.Extra, min(missing, room))
	return plan
}

// scaleFirst handles an update of both the template and the replicas. If one ReplicaSet has all the pods, the controller scales it
// before it begins the rollout. owner may be nil.
func scaleFirst(w *Workload, owner store.Object) {
	earlier, known := owner.(*appsv1.ReplicaSet)
	if !known || slices.ContainsFunc(w.Old, func(pod *v1.Pod) bool { return OwnerOf(pod) != AsOwner(earlier) }) ||
		int(ptr.Deref(earlier.Spec.Replicas, 1)) == w.Desired {
		return
	}
	rollOn, pod := w.Sync, podOf(earlier, &earlier.Spec.Template.ObjectMeta, &earlier.Spec.Template.Spec)
	w.Sync = func(_, old []*v1.Pod) Plan {
		w.Sync = rollOn
		more := slices.Repeat([]Creation{{Pod: pod, Outdated: true}}, max(0, w.Desired-len(old)))
		return Plan{Delete: surplus(old, w.Desired), Create: slices.Values(more), GoesOn: true}
	}
}

// impliedDeployment reads the Deployment out of the name of a ReplicaSet that the snapshot lacks.
func impliedDeployment(pod *v1.Pod, owner Owner) Owner {
	hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	if name, found := strings.CutSuffix(owner.Name, "-"+hash); found && owner.Kind == "ReplicaSet" {
		return Owner{Group: appsv1.GroupName, Kind: "Deployment", Name: name}
	}
	return Owner{}
}

// MarkOutdatedTemplates marks, in place, the template of each ReplicaSet that differs from its
// Deployment's, so that the two still differ once they are redacted.
func MarkOutdatedTemplates(objects []store.Object) {
	wanted := map[types.UID]*v1.PodTemplateSpec{}
	for _, obj := range objects {
		if d, ok := obj.(*appsv1.Deployment); ok {
			wanted[d.UID] = &d.Spec.Template
		}
	}
	for _, obj := range objects {
		set, ok := obj.(*appsv1.ReplicaSet)
		if !ok {
			continue
		}
		owner := metav1.GetControllerOf(set)
		if owner == nil || wanted[owner.UID] == nil {
			continue
		}
		if !equality.Semantic.DeepEqual(unhashed(wanted[owner.UID]), unhashed(&set.Spec.Template)) {
			metav1.SetMetaDataAnnotation(&set.Spec.Template.ObjectMeta, slim.OutdatedTemplate, "true")
		}
	}
}

func unhashed(template *v1.PodTemplateSpec) *v1.PodTemplateSpec {
	template = template.DeepCopy()
	delete(template.Labels, hashLabel)
	return template
}

// RolledBack returns a Deployment with the template of its last revision, if that ran and the present one has never been rolled out in full.
// It returns nil otherwise, and for any other kind, whose revisions no snapshot holds.
func RolledBack(obj store.Object, owners *Owners) store.Object {
	d, isDeployment := obj.(*appsv1.Deployment)
	if !isDeployment {
		return nil
	}
	sets, progress := replicaSets(d, owners), util.GetDeploymentCondition(d.Status, appsv1.DeploymentProgressing)
	if len(sets) < 2 {
		return nil
	}
	// Recreate has ended the earlier pods, so only the unfinished rollout is left to show.
	recreating := !util.IsRollingUpdate(defaulted(d)) && progress != nil && progress.Reason != util.NewRSAvailableReason
	if !recreating && !slices.ContainsFunc(owners.AllPods(AsOwner(sets[1])), Serves) {
		return nil
	}
	d = d.DeepCopy()
	d.Spec.Template = *unhashed(&sets[1].Spec.Template)
	return d
}
