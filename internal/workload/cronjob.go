package workload

import (
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
)

type cronJob struct{ plain }

func (cronJob) API() *store.Kind { return store.KindFor[*batchv1.CronJob]() }

func (cronJob) Traits() Traits { return Traits{Runs: true} }

func (cronJob) PodSets(obj store.Object) []PodSet {
	template := &obj.(*batchv1.CronJob).Spec.JobTemplate
	set := templateSet(&template.Spec.Template, nil, &template.Spec.Parallelism)
	set.Path, set.Outer = "spec.jobTemplate.spec.template", &template.ObjectMeta
	return []PodSet{set}
}

// Status counts no pod as current. Only the pod's Job shows which template it came from.
func (cronJob) Status(store.Object) Status {
	return Status{Enough: AskController, current: allIf(false)}
}

func (cronJob) Controls(obj store.Object) Controls {
	spec := &obj.(*batchv1.CronJob).Spec
	return Controls{
		Resume:   func() { spec.Suspend, spec.JobTemplate.Spec.Suspend = nil, nil },
		Admit:    func() { spec.JobTemplate.Spec.Suspend = nil },
		Deadline: spec.JobTemplate.Spec.ActiveDeadlineSeconds,
	}
}

// Controller plans the next run.
func (cronJob) Controller(obj store.Object, owners *Owners) (*Workload, error) {
	cron := obj.(*batchv1.CronJob)
	template := cron.Spec.JobTemplate
	run := defaulted(&batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			// A real suffix is the minute of the run, and just as long.
			Namespace: cron.Namespace, Name: cron.Name + "-00000000",
			Labels: template.Labels, OwnerReferences: ownedBy(cron),
		},
		Spec: template.Spec,
	})
	apiserver.Identify(run)
	child := run.DeepCopy()
	// This adds the selector and its labels.
	if err := apiserver.Prepare(run); err != nil {
		return nil, err
	}
	w := runJob(run, owners)
	// Earlier runs keep their room only if they may overlap with this one and have started.
	w.Old, _ = partition(owners.Pods(cron), func(pod *v1.Pod) bool {
		return unscheduled(pod) || cron.Spec.ConcurrencyPolicy != batchv1.AllowConcurrent
	})
	if w.Hold == "" {
		w.Children = append(w.Children, child)
	}
	if ptr.Deref(cron.Spec.Suspend, false) {
		w.Hold = Suspended
		w.holdBack("")
	}
	return w, nil
}
