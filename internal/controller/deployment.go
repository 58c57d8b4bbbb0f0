package controller

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/controller"
	"k8s.io/kubernetes/pkg/controller/deployment/util"
	labelsutil "k8s.io/kubernetes/pkg/util/labels"

	"github.com/podfit/podfit/internal/apiserver"
)

const hashLabel = appsv1.DefaultDeploymentUniqueLabelKey

func forDeployment(d *appsv1.Deployment, owners *Owners) *Workload {
	w := &Workload{Desired: int(*d.Spec.Replicas)}
	pods, sets := owners.Pods(d), replicaSets(d, owners)
	matching := slices.IndexFunc(sets, func(rs *appsv1.ReplicaSet) bool {
		return util.EqualIgnoreHash(&defaulted(rs).Spec.Template, &d.Spec.Template)
	})
	// Paused, it still scales what it has, but starts no new template.
	frozen := d.Spec.Paused && len(sets)+len(pods) > 0
	allCurrent := frozen || len(sets) == 0 && unchanged(d, owners)

	var rs *appsv1.ReplicaSet
	switch {
	case matching >= 0:
		rs = sets[matching]
	case frozen && len(sets) > 0:
		rs = sets[0]
	case allCurrent && len(pods) > 0:
		rs = newReplicaSet(d, pods[0].Labels[hashLabel])
	default:
		rs = newReplicaSet(d, "")
		w.Children = append(w.Children, rs)
	}
	w.Current, w.Old = partition(pods, func(pod *v1.Pod) bool { return allCurrent || OwnerOf(pod).Name == rs.Name })
	w.Extra = twins(podOf(rs, &rs.Spec.Template.ObjectMeta, &rs.Spec.Template.Spec))
	w.Sync = func(current, old []*v1.Pod) Plan { return roll(d, w, current, old) }
	if d.Spec.Paused {
		w.Hold = Paused
		if !frozen {
			w.holdBack()
		}
	}
	return w
}

// holdBack makes a workload create nothing.
func (w *Workload) holdBack() {
	w.Children = nil
	w.Sync = func(current, _ []*v1.Pod) Plan { return Plan{Later: take(w.Extra, w.Desired-len(current))} }
}

// replicaSets returns those of a Deployment, the latest revision first.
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
		ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name + "-" + hash, Labels: template.Labels, OwnerReferences: ownedBy(d)},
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
	retired := surplus(old, max(0, floor-len(readyNew)))
	plan.Delete = append(plan.Delete, retired...)
	room := w.Desired + int(util.MaxSurge(*d)) - len(current) - len(old) + len(retired)
	plan.Create = take(w.Extra, min(missing, room))
	return plan
}
