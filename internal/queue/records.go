package queue

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// Records indexes the queues and Workloads that Kueue keeps in a snapshot. It never changes.
type Records struct {
	objects store.Store
	queues  *queues
	byOwner map[owner][]*Record
	// pending has each ClusterQueue's waiting Workloads, the highest priority first.
	pending map[string][]*Record
	// lowest has the lowest priority that holds quota in each ClusterQueue.
	lowest map[string]int32
	// stale is set if the snapshot has pods that an earlier run admitted, which no status counts.
	stale bool
}

type owner struct{ kind, namespace, name string }

// Record is the Workload that Kueue keeps for a job or a pod.
type Record struct {
	thirdparty.KueueWorkload
	object store.Object
}

// ReadRecords reads each of Kueue's objects once.
func ReadRecords(objects store.Store) *Records {
	all := &Records{
		objects: objects, queues: readQueues(objects, objects),
		byOwner: map[owner][]*Record{}, pending: map[string][]*Record{}, lowest: map[string]int32{},
	}
	for obj, fields := range thirdparty.KueueWorkloads.In(objects, "") {
		r := &Record{fields, obj}
		for _, ref := range obj.GetOwnerReferences() {
			key := owner{ref.Kind, obj.GetNamespace(), ref.Name}
			all.byOwner[key] = append(all.byOwner[key], r)
		}
		_, local := thirdparty.LocalQueues.Get(objects, obj.GetNamespace(), r.Spec.QueueName)
		name := cmp.Or(r.Status.Admission.ClusterQueue, local.Spec.ClusterQueue)
		if lowest, known := all.lowest[name]; r.Reserved() && (!known || r.Spec.Priority < lowest) {
			all.lowest[name] = r.Spec.Priority
		} else if !r.Reserved() && !r.is("Finished") && ptr.Deref(r.Spec.Active, true) && !stops(local.Spec.StopPolicy) {
			all.pending[name] = append(all.pending[name], r)
		}
	}
	for _, line := range all.pending {
		slices.SortStableFunc(line, func(a, b *Record) int { return cmp.Compare(b.Spec.Priority, a.Spec.Priority) })
	}
	if len(all.queues.byName) > 0 {
		for pod := range store.All[*v1.Pod](objects) {
			all.stale = all.stale || pod.Labels[thirdparty.AdmittedLabel] != "" && apiserver.Simulated(pod)
		}
	}
	return all
}

// Of returns the latest Workload of a job or a pod, or nil.
func (all *Records) Of(obj store.Object) (latest *Record) {
	owns := func(ref metav1.OwnerReference) bool {
		return ref.Name == obj.GetName() && (ref.UID == obj.GetUID() || ref.UID == "" || apiserver.Simulated(obj))
	}
	for _, r := range all.byOwner[owner{store.KindOf(obj).Kind, obj.GetNamespace(), obj.GetName()}] {
		if slices.ContainsFunc(r.object.GetOwnerReferences(), owns) && (latest == nil || latest.olderThan(r)) {
			latest = r
		}
	}
	return latest
}

func (r *Record) olderThan(other *Record) bool {
	return other.object.GetCreationTimestamp().After(r.object.GetCreationTimestamp().Time)
}

func (r *Record) is(condition string) bool {
	return r.Status.Conditions.Of(condition).Status == metav1.ConditionTrue
}

// Reserved reports whether it holds quota. r may be nil.
func (r *Record) Reserved() bool { return r != nil && r.is("QuotaReserved") && !r.is("Finished") }

// ofOnePod returns the name of the pod that it stands for, or "" if it is a job's or a group's.
func (r *Record) ofOnePod() string {
	if refs := r.object.GetOwnerReferences(); len(refs) == 1 && refs[0].Kind == "Pod" {
		return refs[0].Name
	}
	return ""
}

// stillWaits reports whether a pending Workload is still in line. It is not if a run has deleted or released its pod.
func (all *Records) stillWaits(r *Record, objects store.Store) bool {
	pod := store.Get[*v1.Pod](all.objects, r.object.GetNamespace(), r.ofOnePod())
	if pod == nil {
		return true
	}
	now, _ := objects.GetByKey(pod).(*v1.Pod)
	return now != nil && IsGated(now)
}

func (r *Record) usage() usage {
	held := usage{}
	for _, set := range r.Status.Admission.PodSetAssignments {
		for name, amount := range set.ResourceUsage {
			held.add(account{r.Status.Admission.ClusterQueue, pool{set.Flavors[name], name}}, amount)
		}
	}
	return held
}
