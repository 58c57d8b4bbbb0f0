package sim

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// Conclude settles the run, and returns a subject for each of its workloads.
func (r *Run) Conclude() ([]Subject, error) {
	if err := r.Settle(); err != nil {
		return nil, err
	}
	subjects := make([]Subject, len(r.Workloads))
	for i, w := range r.Workloads {
		if err := r.conclude(w, &subjects[i]); err != nil {
			return nil, err
		}
	}
	return subjects, nil
}

func (r *Run) conclude(w *Workload, subject *Subject) error {
	*subject = w.Subject
	subject.Desired, subject.Hold, subject.WaitingOn, subject.After = w.Controller.Desired, w.Controller.Hold, w.plan.WaitingOn, r.Contents()
	runningOld := r.listPods(w, subject)
	if err := r.listUncreated(w, subject); err != nil {
		return err
	}
	for e := range extensionsAt[Concluder](r) {
		if err := e.Conclude(r, w, subject); err != nil {
			return err
		}
	}
	switch {
	case subject.Hold != workload.NoMatchingNode || w.MustRun:
	case r.Session.Coverage().HidesNodes():
		subject.Hold = workload.NotChecked
	case !r.Session.Baseline().Labels().MissesByMistake(&w.Controller.Unpinned.Spec):
		subject.Hold = Idle // providers install DaemonSets for hardware and systems that most clusters do not have
	}
	subject.OK = len(subject.Refusals) == 0 && subject.Hold != workload.NoMatchingNode && subject.AllPlaced()
	if err := (reconciler{r, w}).addRecords(subject); err != nil {
		return err
	}
	markUnknown(r, w, subject)
	if !r.Session.Mode().DeleteOutdatedPods {
		for _, pod := range w.plan.Stuck {
			// In a dump it may be just about to start.
			if result := r.FinalResult(r.Tracked(pod)); !r.ReadOnly || !result.Placed() {
				subject.OK, subject.MustDelete = false, append(subject.MustDelete, pod.Name)
			}
		}
	}
	if !subject.OK {
		subject.Outdated, subject.Running = runningOld, subject.Running-runningOld
	} else if r.ReadOnly && w.Records.about != nil && workload.StatusOf(w.Records.about).Updating {
		subject.Updating = runningOld
	}
	if doubts := w.Controller.Doubted(subject.OK); len(doubts) > 0 && w.changed {
		r.Warnings.Add(store.NotChecked, "%s %s/%s was not checked in full: %s.", subject.Kind, subject.Namespace, subject.Name, strings.Join(doubts, "; "))
	}
	if subject.Hold == workload.ManagedElsewhere {
		r.Warnings.Add(store.NotModelled, "%s %s/%s is managed by another controller than Kubernetes' own, so its pods were not checked.",
			subject.Kind, subject.Namespace, subject.Name)
	}
	var err error
	subject.SkippedNodes, err = r.skippedNodes(w.Controller)
	return err
}

// listPods gives the subject the results of its pods, and counts those that just keep running. It returns how many
// of the latter are of an earlier template.
func (r *Run) listPods(w *Workload, subject *Subject) (runningOld int) {
	// Where pods are displaced, only their replacements count.
	w.Pods = slices.DeleteFunc(w.Pods, func(p *Pod) bool { return p.Deleted || p.Existed && subject.Displaced })
	_, isPod := subject.Object.(*v1.Pod)
	// Pods of the present template come first, since a fix has to be about them.
	for _, outdated := range []bool{false, true} {
		for _, p := range w.Pods {
			if p.outdated != outdated {
				continue
			}
			if result := r.FinalResult(p); p.Result != nil || isPod || !result.Placed() {
				subject.Pods = append(subject.Pods, result)
			} else if subject.Running++; outdated {
				runningOld++
			}
		}
	}
	return runningOld
}

// listUncreated gives the subject the pods that its controller wants and does not have, and all its refusals.
func (r *Run) listUncreated(w *Workload, subject *Subject) error {
	var refused iter.Seq[workload.Creation]
	if w.Refused() || len(w.Subject.Refusals) > 0 {
		refused = w.plan.Create // all of these have failed, or the run would have gone on
	}
	results, first, err := r.JudgeUncreated(w, refused, w.plan.Later)
	subject.Pods = append(subject.Pods, results...)
	if len(subject.Refusals) == 0 && len(w.Pods) == 0 {
		subject.Refusals = first
	}
	all := slices.Concat(w.ownRefusals, w.MountedClaimRefusals, subject.Refusals)
	subject.Refusals = slices.CompactFunc(all, func(a, b Refusal) bool { return a.Message == b.Message })
	return err
}

// FinalResult returns the answer for a pod, also for one that had its node in the snapshot.
func (r *Run) FinalResult(p *Pod) PodResult {
	result := PodResult{Verdict: Bound, Node: p.Object.Spec.NodeName}.For(p.Object)
	if p.Result != nil {
		result = *p.Result
	}
	result.Kubelet = cmp.Or(r.kubeletWait(p), result.Kubelet)
	if workload.Lost(p.Object) {
		result.Fate, result.Detail, result.Kubelet = Lost, NoController, nil
	}
	return result
}

// skippedNodes says why a DaemonSet passes over some nodes, by asking the filters whose rules its controller applies.
func (r *Run) skippedNodes(controller *workload.Workload) (*Matrix, error) {
	if len(controller.SkippedNodes) == 0 {
		return nil, nil
	}
	spec := controller.Unpinned.Spec
	pod := &v1.Pod{ObjectMeta: controller.Unpinned.ObjectMeta, Spec: v1.PodSpec{
		NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations, SchedulerName: spec.SchedulerName,
	}}
	if spec.Affinity != nil {
		pod.Spec.Affinity = &v1.Affinity{NodeAffinity: spec.Affinity.NodeAffinity}
	}
	decision, err := r.Worker.Engine.Matrix(r.Ctx, r.State, pod)
	decision.Rejections = slices.DeleteFunc(decision.Rejections, func(r engine.Rejection) bool {
		name := predicates.Name(r.Plugin)
		return name != predicates.NodeName && name != predicates.NodeAffinity && name != predicates.TaintToleration
	})
	matrix := newMatrix(r.State, pod, decision)
	if matrix != nil {
		matrix.only = controller.SkippedNodes
	}
	return matrix, err
}
