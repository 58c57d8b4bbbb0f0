package session

import (
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/predicates"
)

// Mode says how a simulation departs from the plain one. Every field can change the answer.
// A caller sets only ScaleUp. The others are for the simulations that podfit runs to explain an answer.
type Mode struct {
	// ScaleUp lets autoscalers add nodes.
	ScaleUp bool
	// Trial is set where only the verdicts are read. Pods that fit get no matrix, guesses about admission are not
	// tried the other way, and the API server is asked for no further dry run.
	Trial bool
	// IgnoreRecords passes over the failures that the cluster has recorded.
	IgnoreRecords bool
	// IgnorePendingPods keeps the snapshot's other Pending pods from competing for the nodes.
	IgnorePendingPods bool
	// IgnoreGangs judges the pods of a gang one by one.
	IgnoreGangs bool
	// DeleteOutdatedPods deletes, as a person would, the outdated pods that no controller replaces.
	DeleteOutdatedPods bool
	// NoPreemption skips PostFilter. A pod that fits no node then preempts nothing, and gets no message.
	NoPreemption bool
	// NoMatrix gives no pod a matrix.
	NoMatrix bool
	// OnlyOwnRow gives the pod of a DaemonSet only its own node's row.
	OnlyOwnRow bool
	// OnlyNodes, unless it is empty, asks only for the rejections of the nodes whose names begin with it.
	OnlyNodes string
	// TieSeed, unless it is 0, breaks ties between nodes in another way, and has the pods that leave a node reach the scheduler in another order.
	TieSeed uint64
	// InvertedPlugin is an optional admission plugin that is taken to be off if it seems on, and on if it seems off.
	InvertedPlugin predicates.Name
}

// EngineOptions returns the part of the mode that concerns the scheduler.
func (m Mode) EngineOptions() engine.Options {
	return engine.Options{NoMatrixIfFits: m.Trial, NoMatrix: m.NoMatrix, NoPostFilter: m.NoPreemption, OnlyNodes: m.OnlyNodes, TieSeed: m.TieSeed}
}

// Mode returns the session's.
func (s *Session) Mode() Mode { return s.mode }

// InMode returns a session that differs from s only in its mode.
func (s *Session) InMode(mode Mode) *Session {
	next := *s
	next.mode = mode
	return &next
}
