package sim

import (
	"iter"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/podfit/podfit/internal/workload"
)

// MaxUncreatedMatrices bounds the work spent on a workload's pods that the scheduler does not get to see.
const MaxUncreatedMatrices = 100

// JudgeUncreated answers for pods that a controller wants and does not have, each as if it alone had been created.
// It also returns the refusals that the first would meet. A sequence may be nil.
func (r *Run) JudgeUncreated(w *Workload, sequences ...iter.Seq[workload.Creation]) (results []PodResult, first []Refusal, _ error) {
	// Their claims are created in a fork, since the state belongs to all subjects.
	var fork *Run
	matrices := map[string]*Matrix{} // by pod set
	for _, creations := range sequences {
		if creations == nil {
			continue
		} else if fork == nil {
			fork = r.Fork()
		}
		for creation := range creations {
			fork.State = r.State
			pod, refusals, err := r.createIn(fork, w, creation)
			if err != nil {
				return nil, nil, err
			} else if len(results) == 0 {
				first = refusals
			}
			result := PodResult{Verdict: NotCreated, Detail: whyUncreated(w, append(refusals, w.Records.refusals()...))}
			switch shared, known := matrices[creation.Set]; {
			case len(results) >= MaxUncreatedMatrices || r.Session.Mode().NoMatrix:
			case creation.Replica && known && r.Session.Shared().Config.SignatureOf(pod).Known():
				result.Matrix = shared
			default:
				if result.Matrix, err = fork.MatrixOf(pod); err != nil {
					return nil, nil, err
				}
			}
			matrices[creation.Set] = result.Matrix
			results = append(results, result.For(pod))
		}
	}
	return results, first, nil
}

// createIn admits a pod, and stores its claims in a fork even if admission refuses them.
func (r *Run) createIn(fork *Run, w *Workload, creation workload.Creation) (*v1.Pod, []Refusal, error) {
	if err := r.Ctx.Err(); err != nil {
		return nil, nil, err
	}
	pod, refusals, err := r.API().admitPod(w, creation)
	if err != nil {
		return nil, nil, err
	}
	claims := workload.MissingClaims(r.Objects(), pod)
	for _, claim := range creation.Claims {
		if r.lacksClaim(claim) {
			claims = append(claims, claim)
		}
	}
	for _, claim := range claims {
		created, refused, err := fork.API().Create(claim)
		if err != nil {
			return nil, nil, err
		}
		if refusals = append(refusals, refused...); len(refused) > 0 {
			fork.API().store(created)
		}
		if claim, ok := created.(*resourcev1.ResourceClaim); ok {
			pod = workload.WithClaim(pod, claim)
		}
	}
	r.Merge(fork.Notes)
	return pod, refusals, nil
}

func whyUncreated(w *Workload, refusals []Refusal) string {
	switch kind := w.Subject.Kind; {
	case w.Refused():
		return w.ownRefusals[0].Message
	case w.Controller.Hold == workload.Paused:
		return "the " + kind + " is paused"
	case w.Controller.Hold == workload.Suspended:
		return "the " + kind + " is suspended"
	case w.Controller.Hold == workload.Queued:
		return "its queue has not admitted the " + kind
	case len(refusals) > 0:
		return refusals[0].Message
	default:
		return "the " + kind + " is waiting on " + w.plan.WaitingOn
	}
}
