package evict

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/workload"
)

// victim is a pod that preemption has removed.
type victim struct {
	pod *v1.Pod
	by  sim.Ref
}

// FollowVictims returns an evacuation that closes no node. Its SettleAll replaces the pods that the run's own preempt.
func FollowVictims(r *sim.Run) *Evacuation {
	e := &Evacuation{
		Run: r, closed: sets.New[string](), owners: map[string]*workload.Owners{}, displaced: map[sim.Ref]*displacement{},
		byWorkload: map[*sim.Workload]*displacement{}, available: map[sim.Ref]*availability{},
	}
	r.OnPreempt = func(pod *v1.Pod, by *sim.Workload) {
		if e.mustReplace(pod) {
			e.victims = append(e.victims, victim{pod, by.Subject.Ref})
		}
	}
	return e
}

// mustReplace reports whether a victim is the evacuation's to follow. A pod with no controller counts as lost only where nodes
// are taken out: a release that preempts it leaves nothing Pending.
func (e *Evacuation) mustReplace(pod *v1.Pod) bool {
	if p := e.Tracked(pod); p != nil && e.byWorkload[p.Workload] == nil || e.Doomed != nil && e.Doomed(pod) {
		return false
	}
	return workload.Returns(pod) || e.closed.Len() > 0 && workload.Moves(pod)
}

// SettleAll settles the run, and replaces the victims of preemption down the chain.
func (e *Evacuation) SettleAll() error {
	for {
		e.noteAvailability()
		if err := e.Settle(); err != nil || len(e.victims) == 0 {
			return err
		}
		victims := e.victims
		e.victims = nil
		for _, v := range victims {
			known := len(e.displaced)
			d, err := e.displacementOf(v.pod)
			if err != nil {
				return err
			} else if len(e.displaced) > known {
				d.Subject.PreemptedBy = v.by.String()
			}
			if err := e.replace(d, v.pod); err != nil {
				return err
			}
		}
	}
}
