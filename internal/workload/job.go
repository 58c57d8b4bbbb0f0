package workload

import (
	"cmp"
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

type job struct{}

func (job) API() *store.Kind { return store.KindFor[*batchv1.Job]() }

func (job) Traits() Traits { return Traits{Ends: true} }

func (job) PodSets(obj store.Object) []PodSet {
	spec := &obj.(*batchv1.Job).Spec
	return []PodSet{templateSet(&spec.Template, spec.Selector, &spec.Parallelism)}
}

func (job) Immutable(old, next store.Object) string {
	return changed(ComparableTemplates(old, true), ComparableTemplates(next, true), "spec.template")
}

func (job) Updated(old, next store.Object) store.Object {
	next = store.Copy(next)
	next.(*batchv1.Job).Status = old.(*batchv1.Job).Status
	return next
}

func (job) Status(obj store.Object) Status {
	j := obj.(*batchv1.Job)
	status := Status{
		Pods: int(j.Status.Active), Ended: jobEnded(j), Started: ptr.Deref(j.Status.StartTime, metav1.Time{}).Time,
		Unobserved: j.Status.StartTime == nil && len(j.Status.Conditions) == 0 && j.Spec.ManagedBy == nil,
	}
	for _, c := range j.Status.Conditions {
		if c.Status == v1.ConditionTrue && (c.Type == batchv1.JobFailed || c.Type == batchv1.JobFailureTarget) {
			status.Failure = cmp.Or(c.Message, c.Reason, "it has failed")
		}
	}
	if !status.Ended {
		status.Enough = int(ptr.Deref(j.Spec.Parallelism, 1))
	}
	return status
}

func (job) Controls(obj store.Object) Controls {
	j := obj.(*batchv1.Job)
	resume := func() { j.Spec.Suspend = nil }
	return Controls{
		Resume: resume, Admit: resume, Deadline: j.Spec.ActiveDeadlineSeconds,
		Evicted: func(pods int, ended bool) Reaction { return reactionOf(defaulted(j), pods, ended) },
		AfterEvictions: func(pods int) store.Object {
			next := *j
			if onDisruption(j) != batchv1.PodFailurePolicyActionIgnore {
				next.Status.Failed += int32(pods)
			}
			return &next
		},
	}
}

// onDisruption counts each eviction as a failure, unless the first rule about disruptions says otherwise.
func onDisruption(job *batchv1.Job) batchv1.PodFailurePolicyAction {
	rules := ptr.Deref(job.Spec.PodFailurePolicy, batchv1.PodFailurePolicy{}).Rules
	disruption := func(p batchv1.PodFailurePolicyOnPodConditionsPattern) bool { return p.Type == v1.DisruptionTarget }
	i := slices.IndexFunc(rules, func(r batchv1.PodFailurePolicyRule) bool { return slices.ContainsFunc(r.OnPodConditions, disruption) })
	if i >= 0 {
		return rules[i].Action
	}
	return batchv1.PodFailurePolicyActionCount
}

func reactionOf(job *batchv1.Job, evicted int, ended bool) Reaction {
	switch action := onDisruption(job); {
	case action == batchv1.PodFailurePolicyActionIgnore || !ended && ptr.Deref(job.Spec.PodReplacementPolicy, "") == batchv1.Failed:
		return Replaces
	case action == batchv1.PodFailurePolicyActionFailJob || int(job.Status.Failed)+evicted > int(*job.Spec.BackoffLimit):
		return GivesUp
	case action == batchv1.PodFailurePolicyActionFailIndex || ptr.Deref(job.Spec.BackoffLimitPerIndex, 1) == 0:
		return Skips
	}
	return Replaces
}

func (job) Controller(obj store.Object, owners *Owners) (*Workload, error) {
	return runJob(obj.(*batchv1.Job), owners), nil
}

// jobEnded reports whether a Job will create no more pods.
func jobEnded(job *batchv1.Job) bool {
	endings := []batchv1.JobConditionType{
		batchv1.JobComplete, batchv1.JobFailed, batchv1.JobFailureTarget, batchv1.JobSuccessCriteriaMet,
	}
	outOfRetries := job.Spec.BackoffLimit != nil && job.Status.Failed > *job.Spec.BackoffLimit
	return outOfRetries || slices.ContainsFunc(job.Status.Conditions, func(c batchv1.JobCondition) bool {
		return c.Status == v1.ConditionTrue && slices.Contains(endings, c.Type)
	})
}

// runJob returns a Job's controller. If the template has changed, it assumes that the Job is deleted and created again.
func runJob(job *batchv1.Job, owners *Owners) *Workload {
	w := &Workload{Desired: int(*job.Spec.Parallelism)}
	// Only the specs are compared, since a Job's labels hold its UID.
	earlier := earlierSets(job, owners)
	sameSpec := len(earlier) > 0 && equality.Semantic.DeepEqual(earlier[0].Spec, &job.Spec.Template.Spec)
	w.splitPods(owners.Pods(job), sameSpec, nil)
	if job.Spec.Completions != nil {
		left := int(*job.Spec.Completions-job.Status.Succeeded) - countIndexes(ptr.Deref(job.Status.FailedIndexes, ""))
		w.Desired = max(0, min(w.Desired, left))
	} else if job.Status.Succeeded > 0 {
		w.Desired = len(w.Current)
	}
	if jobEnded(job) || w.Desired == 0 && job.Status.Succeeded+job.Status.Failed > 0 {
		w.Desired, w.Hold = 0, Finished
	}
	if w.Extra = jobPods(job, nil); job.Spec.Scheduling != nil {
		w.Unchecked = "its spec.scheduling may make a gang of its pods, and they were judged one by one"
	}
	var leaving []*v1.Pod
	if sameSpec && ptr.Deref(job.Spec.PodReplacementPolicy, "") == batchv1.Failed {
		leaving = owners.Terminating(job)
	}
	w.Sync = func(current, old []*v1.Pod) Plan {
		missing := w.Desired - len(current)
		plan := Plan{
			Delete: slices.Concat(old, surplus(current, w.Desired)),
			Create: take(jobPods(job, slices.Concat(current, leaving)), missing-len(leaving)),
		}
		if plan.Later = take(jobPods(job, current), min(missing, len(leaving))); plan.Later != nil {
			plan.WaitingOn = leaving[0].Name
		}
		return plan
	}
	switch {
	case w.Hold != "":
	case ptr.Deref(job.Spec.ManagedBy, batchv1.JobControllerName) != batchv1.JobControllerName:
		w.Hold, w.Desired = ManagedElsewhere, len(w.Current)
	case ptr.Deref(job.Spec.Suspend, false):
		w.Hold = Suspended
		w.holdBack("")
	}
	return w
}

func jobPods(job *batchv1.Job, active []*v1.Pod) iter.Seq[Creation] {
	model := podOf(job, &job.Spec.Template.ObjectMeta, &job.Spec.Template.Spec)
	if ptr.Deref(job.Spec.CompletionMode, "") != batchv1.IndexedCompletion {
		return replicasOf(model, "")
	}
	busy := sets.New[string]()
	for _, pod := range active {
		busy.Insert(pod.Labels[batchv1.JobCompletionIndexAnnotation])
	}
	return func(yield func(Creation) bool) {
		for i := 0; ; i++ {
			index := strconv.Itoa(i)
			if busy.Has(index) || listed(job.Status.CompletedIndexes, i) || listed(ptr.Deref(job.Status.FailedIndexes, ""), i) {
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

// intervals yields the first and last of each part of a list of indexes, such as "1,3-5".
func intervals(indexes string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for interval := range strings.SplitSeq(indexes, ",") {
			var first, last int
			if n, _ := fmt.Sscanf(interval, "%d-%d", &first, &last); n > 0 && !yield(first, max(first, last)) {
				return
			}
		}
	}
}

func listed(indexes string, index int) bool {
	for first, last := range intervals(indexes) {
		if first <= index && index <= last {
			return true
		}
	}
	return false
}

func countIndexes(indexes string) (n int) {
	for first, last := range intervals(indexes) {
		n += last - first + 1
	}
	return n
}
