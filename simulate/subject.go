package simulate

import (
	"cmp"
	"iter"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// mostUncreatedMatrices bounds the work spent on pods that do not exist.
const mostUncreatedMatrices = 100

// conclude sums up a rollout once the run has settled.
func (r *run) conclude(ro *rollout) (Subject, error) {
	subject := ro.subject
	subject.Desired, subject.Hold, subject.WaitingOn = ro.controller.Desired, Hold(ro.controller.Hold), ro.plan.WaitingOn
	subject.Pods, subject.After = []PodResult{}, r.after()
	// Where pods are displaced, only their replacements count.
	ro.members = slices.DeleteFunc(ro.members, func(m *member) bool { return m.gone || m.existed && ro.displaced != nil })
	_, isPod := subject.Object.(*v1.Pod)
	runningOld := 0
	// Pods of the present template come first: they are what a fix has to be about.
	for _, outdated := range []bool{false, true} {
		for _, m := range ro.members {
			if m.outdated != outdated {
				continue
			}
			if result := r.resultOf(m); m.result != nil || isPod || !result.Placed() {
				subject.Pods = append(subject.Pods, result)
			} else if subject.Running++; outdated {
				runningOld++
			}
		}
	}

	uncreated, hidden, err := r.uncreated(ro)
	if err != nil {
		return Subject{}, err
	}
	subject.Pods = append(subject.Pods, uncreated...)
	if len(subject.Refusals) == 0 && len(ro.members) == 0 {
		subject.Refusals = hidden
	}
	subject.Refusals = slices.Concat(ro.barred, ro.mounted, subject.Refusals)
	subject.Refusals = slices.CompactFunc(append([]Refusal{}, subject.Refusals...), func(a, b Refusal) bool {
		return a.Message == b.Message
	})

	if subject.Hold == NoMatchingNode {
		if awaits, err := r.awaitsItsPool(ro.controller.Unpinned); err != nil {
			return Subject{}, err
		} else if awaits {
			subject.Hold = NoNodeYet
		}
	}
	subject.OK = len(subject.Refusals) == 0 && subject.Hold != NoMatchingNode &&
		!slices.ContainsFunc(subject.Pods, func(pod PodResult) bool { return !pod.Placed() })
	ro.noteGang(&subject)
	r.noteGates(&subject)
	if err := r.hear(ro, &subject); err != nil {
		return Subject{}, err
	}
	r.doubt(ro, &subject)
	if !r.sim.session().Economy().DeleteStuck {
		for _, pod := range ro.plan.Stuck {
			// In a dump it may be just about to start.
			if result := r.resultOf(r.members[store.Name(pod)]); !r.observing || !result.Placed() {
				subject.OK, subject.MustDelete = false, append(subject.MustDelete, pod.Name)
			}
		}
	}
	if !subject.OK {
		subject.Outdated, subject.Running = runningOld, subject.Running-runningOld
	} else if r.observing && ro.workload != nil && workload.StatusOf(ro.workload).Updating {
		subject.Updating = runningOld
	}
	if subject.Hold == ManagedElsewhere {
		r.warnings.add(WarningNotModelled, "%s %s/%s is managed by another controller than Kubernetes' own, so its pods were not checked.",
			subject.Kind, subject.Namespace, subject.Name)
	}
	subject.NewNodes = r.newNodesOf(subject.Pods)
	subject.SkippedNodes, err = r.skippedNodes(ro.controller)
	return subject, err
}

// resultOf returns the answer for a member, also for one that had its node in the snapshot.
func (r *run) resultOf(m *member) PodResult {
	result := PodResult{Verdict: Bound, Node: m.pod.Spec.NodeName}.of(m.pod)
	if m.result != nil {
		result = *m.result
	}
	result.Kubelet = cmp.Or(r.kubeletWait(m), result.Kubelet)
	if workload.Lost(m.pod) {
		result.Fate, result.Detail, result.Kubelet = Lost, noController, nil
	}
	return result
}

// uncreated answers for the pods that a controller wants and does not have, as if they had
// been created. It also returns the refusals that the first would meet.
func (r *run) uncreated(ro *rollout) (results []PodResult, refusals []Refusal, err error) {
	// Creations are tried on a copy, since the state belongs to all subjects.
	trial := *r
	matrices := map[string][]Row{} // by pod set
	for _, creations := range []iter.Seq[workload.Creation]{r.refused(ro), ro.plan.Later} {
		if creations == nil {
			continue
		}
		for creation := range creations {
			trial.state = r.state
			pod, refused, err := trial.imagine(ro, creation)
			if err != nil {
				return nil, nil, err
			}
			if len(results) == 0 {
				refusals = refused
			}
			result := PodResult{Verdict: NotCreated, Detail: whyUncreated(ro, append(refused, ro.recordedRefusal()...))}
			switch shared, known := matrices[creation.Set]; {
			case len(results) >= mostUncreatedMatrices:
			case creation.Replica && known && r.sim.likenessOf(pod).Known():
				result.Matrix = shared
			default:
				decision, err := r.worker.Engine.Matrix(r.ctx, trial.state, r.sim.visible(trial.objects(), pod))
				if err != nil {
					return nil, nil, err
				}
				result.Matrix = matrixOf(trial.state, pod, decision)
			}
			matrices[creation.Set] = result.Matrix
			results = append(results, result.of(pod))
		}
	}
	r.assumed, r.warnings = trial.assumed, trial.warnings
	return results, refusals, nil
}

// refused yields the creations of the last plan, all of which failed, or the run would have gone on.
func (r *run) refused(ro *rollout) iter.Seq[workload.Creation] {
	if len(ro.barred)+len(ro.subject.Refusals) == 0 {
		return nil
	}
	return ro.plan.Create
}

// imagine stores a pod's claims whatever admission says of them, and returns the pod.
func (r *run) imagine(ro *rollout, creation workload.Creation) (*v1.Pod, []Refusal, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, nil, err
	}
	pod, refusals, err := r.admitPod(ro, creation)
	if err != nil {
		return nil, nil, err
	}
	claims := workload.MissingClaims(r.objects(), pod)
	for _, claim := range creation.Claims {
		if r.objects().GetByKey(claim) == nil {
			claims = append(claims, claim)
		}
	}
	for _, claim := range claims {
		created, refused, err := r.createObject(claim)
		if err != nil {
			return nil, nil, err
		}
		if refusals = append(refusals, refused...); len(refused) > 0 {
			r.store(created)
		}
		if claim, ok := created.(*resourcev1.ResourceClaim); ok {
			pod = workload.WithClaim(pod, claim)
		}
	}
	return pod, refusals, nil
}

func whyUncreated(ro *rollout, refused []Refusal) string {
	switch {
	case len(ro.barred) > 0:
		return ro.barred[0].Message
	case ro.controller.Hold == workload.Paused:
		return "the " + ro.subject.Kind + " is paused"
	case ro.controller.Hold == workload.Suspended:
		return "the " + ro.subject.Kind + " is suspended"
	case ro.controller.Hold == workload.Queued:
		return "its queue has not admitted the " + ro.subject.Kind
	case len(refused) > 0:
		return refused[0].Message
	}
	return "the " + ro.subject.Kind + " is waiting on " + ro.plan.WaitingOn
}

// skippedNodes asks the two plugins whose rules the DaemonSet controller applies.
func (r *run) skippedNodes(controller *workload.Workload) ([]Row, error) {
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
	decision, err := r.worker.Engine.Matrix(r.ctx, r.state, pod)
	var rows []Row
	for _, row := range matrixOf(r.state, pod, decision) {
		if controller.SkippedNodes[row.Node] {
			row.Rejections = slices.DeleteFunc(row.Rejections, func(r Rejection) bool {
				return r.Predicate != predicates.NodeName && r.Predicate != predicates.NodeAffinity &&
					r.Predicate != predicates.TaintToleration
			})
			rows = append(rows, row)
		}
	}
	return rows, err
}

func (r *run) concludeAll() ([]Subject, error) {
	if err := r.settle(); err != nil {
		return nil, err
	}
	subjects := make([]Subject, len(r.rollouts))
	for i, ro := range r.rollouts {
		var err error
		if subjects[i], err = r.conclude(ro); err != nil {
			return nil, err
		}
	}
	return subjects, nil
}
