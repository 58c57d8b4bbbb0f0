package workload

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
)

// generatedLabels are those that the API server adds to a Job's template.
var generatedLabels = []string{batchv1.JobNameLabel, batchv1.ControllerUidLabel, "job-name", "controller-uid"}

type job struct{ plain }

func (job) API() *store.Kind { return store.KindFor[*batchv1.Job]() }

func (job) PodSets(obj store.Object) []PodSet {
	spec := &obj.(*batchv1.Job).Spec
	return []PodSet{templateSet(&spec.Template, spec.Selector, &spec.Parallelism)}
}

func (job) Immutable(old, next store.Object) string {
	return changed(Essence(old, true), Essence(next, true), "spec.template")
}

func (job) Updated(old, next store.Object) store.Object {
	if was := old.(*batchv1.Job); !jobEnded(was) {
		next = store.Copy(next)
		next.(*batchv1.Job).Status = was.Status
	}
	return next
}

func (job) Status(obj store.Object) Status {
	j := obj.(*batchv1.Job)
	status := Status{
		Pods: int(j.Status.Active), Ended: jobEnded(j),
		Unobserved: j.Status.StartTime == nil && len(j.Status.Conditions) == 0 && j.Spec.ManagedBy == nil,
	}
	if !status.Ended {
		status.Enough = int(ptr.Deref(j.Spec.Parallelism, 1))
	}
	return status
}

func (job) Controls(obj store.Object) Controls {
	spec := &obj.(*batchv1.Job).Spec
	return Controls{Resume: func() { spec.Suspend = nil }, Deadline: spec.ActiveDeadlineSeconds}
}

func (job) Controller(obj store.Object, owners *Owners) (*Workload, error) {
	return runJob(obj.(*batchv1.Job), owners), nil
}

// jobEnded reports whether a Job will create no more pods.
func jobEnded(job *batchv1.Job) bool {
	endings := []batchv1.JobConditionType{
		batchv1.JobComplete, batchv1.JobFailed, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet,
	}
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == v1.ConditionTrue && slices.Contains(endings, c.Type)
	})
}

// runJob takes a Job with a changed template to be deleted and created again.
func runJob(job *batchv1.Job, owners *Owners) *Workload {
	w := &Workload{Desired: int(*job.Spec.Parallelism)}
	// Only the specs are compared, since a Job's labels hold its UID.
	earlier := earlierSets(job, owners)
	sameSpec := len(earlier) > 0 && equality.Semantic.DeepEqual(earlier[0].Spec, &job.Spec.Template.Spec)
	w.splitPods(owners.Pods(job), sameSpec)
	if job.Spec.Completions != nil {
		w.Desired = max(0, min(w.Desired, int(*job.Spec.Completions-job.Status.Succeeded)))
	} else if job.Status.Succeeded > 0 {
		w.Desired = len(w.Current)
	}
	if jobEnded(job) || w.Desired == 0 && job.Status.Succeeded > 0 {
		w.Desired, w.Hold = 0, Finished
	}
	w.Extra = jobPods(job, nil)
	var leaving []*v1.Pod
	if sameSpec && ptr.Deref(job.Spec.PodReplacementPolicy, "") == batchv1.Failed {
		leaving = owners.Terminating(job)
	}
	w.Sync = func(current, old []*v1.Pod) Plan {
		missing := w.Desired - len(current)
		plan := Plan{Delete: old, Create: take(jobPods(job, slices.Concat(current, leaving)), missing-len(leaving))}
		if plan.Later = take(jobPods(job, current), min(missing, len(leaving))); plan.Later != nil {
			plan.WaitingOn = leaving[0].Name
		}
		return plan
	}
	if ptr.Deref(job.Spec.Suspend, false) && w.Hold == "" {
		w.Hold = Suspended
		w.holdBack("")
	}
	return w
}

func jobPods(job *batchv1.Job, active []*v1.Pod) iter.Seq[Creation] {
	model := podOf(job, &job.Spec.Template.ObjectMeta, &job.Spec.Template.Spec)
	if ptr.Deref(job.Spec.CompletionMode, "") != batchv1.IndexedCompletion {
		return twins(model, "")
	}
	busy := sets.New[string]()
	for _, pod := range active {
		busy.Insert(pod.Labels[batchv1.JobCompletionIndexAnnotation])
	}
	return func(yield func(Creation) bool) {
		for i := 0; ; i++ {
			index := strconv.Itoa(i)
			if busy.Has(index) || completed(job.Status.CompletedIndexes, i) {
				continue
			}
			pod := model.DeepCopy()
			pod.GenerateName, pod.Spec.Hostname = fmt.Sprintf("%s-%d-", job.Name, i), fmt.Sprintf("%s-%d", job.Name, i)
			pod.Labels = labels.Merge(pod.Labels, labels.Set{batchv1.JobCompletionIndexAnnotation: index})
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, batchv1.JobCompletionIndexAnnotation, index)
			if !yield(Creation{Pod: pod}) {
				return
			}
		}
	}
}

// completed looks an index up in a list such as "1,3-5".
func completed(indexes string, index int) bool {
	for interval := range strings.SplitSeq(indexes, ",") {
		var first, last int
		if n, _ := fmt.Sscanf(interval, "%d-%d", &first, &last); n > 0 && first <= index && index <= max(first, last) {
			return true
		}
	}
	return false
}
