package controller

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/apiserver"
)

// JobEnded reports whether a Job will create no more pods.
func JobEnded(job *batchv1.Job) bool {
	endings := []batchv1.JobConditionType{batchv1.JobComplete, batchv1.JobFailed, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet}
	return slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == v1.ConditionTrue && slices.Contains(endings, c.Type)
	})
}

// forJob takes a Job with a changed template to be deleted and created again.
func forJob(job *batchv1.Job, owners *Owners) *Workload {
	w := &Workload{Desired: int(*job.Spec.Parallelism)}
	w.splitPods(job, owners)
	if job.Spec.Completions != nil {
		w.Desired = max(0, min(w.Desired, int(*job.Spec.Completions-job.Status.Succeeded)))
	} else if job.Status.Succeeded > 0 {
		w.Desired = len(w.Current)
	}
	if JobEnded(job) || w.Desired == 0 && job.Status.Succeeded > 0 {
		w.Desired, w.Hold = 0, Finished
	}
	w.Extra = jobPods(job, nil)
	w.Sync = func(current, old []*v1.Pod) Plan {
		return Plan{Delete: old, Create: take(jobPods(job, current), w.Desired-len(current))}
	}
	if ptr.Deref(job.Spec.Suspend, false) && w.Hold == "" {
		w.Hold = Suspended
		w.holdBack()
	}
	return w
}

func jobPods(job *batchv1.Job, active []*v1.Pod) iter.Seq[Creation] {
	plain := podOf(job, &job.Spec.Template.ObjectMeta, &job.Spec.Template.Spec)
	if ptr.Deref(job.Spec.CompletionMode, "") != batchv1.IndexedCompletion {
		return twins(plain)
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
			pod := plain.DeepCopy()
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

// forCronJob plans the next run.
func forCronJob(cron *batchv1.CronJob, owners *Owners) *Workload {
	template := cron.Spec.JobTemplate
	job := defaulted(&batchv1.Job{
		// A real suffix is the minute of the run, and just as long.
		ObjectMeta: metav1.ObjectMeta{Namespace: cron.Namespace, Name: cron.Name + "-00000000", Labels: template.Labels, OwnerReferences: ownedBy(cron)},
		Spec:       template.Spec,
	})
	apiserver.Identify(job)
	child := job.DeepCopy()
	_ = apiserver.Prepare(job) // adds the selector and its labels; a Job always converts
	w := forJob(job, owners)
	// Earlier runs keep their room only if they may overlap with this one and have started.
	w.Old, _ = partition(owners.Pods(cron), func(pod *v1.Pod) bool {
		return unscheduled(pod) || cron.Spec.ConcurrencyPolicy != batchv1.AllowConcurrent
	})
	if w.Hold == "" {
		w.Children = append(w.Children, child)
	}
	if ptr.Deref(cron.Spec.Suspend, false) {
		w.Hold = Suspended
		w.holdBack()
	}
	return w
}
