// Package session is what a simulate.Simulator is made of: one settled cluster, and the plugins
// that judge it. That type is defined as Session, so podfit's packages convert to it while
// callers see no fields.
package session

import (
	"context"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/control/settle"
	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// Session is immutable and safe for concurrent use.
type Session struct {
	shared   *Shared
	contents *store.Contents
	settled  *settle.Cluster
	state    *cluster.State
	economy  Economy
	past     *Past
	// gaps is worked out once for each snapshot.
	gaps func() []store.Warning
	// waiting likewise.
	waiting func() []*v1.Pod
}

// Economy names work that podfit's own further simulations have no use for.
type Economy struct {
	engine.Options
	// NoRecords passes over what the cluster has recorded.
	NoRecords bool
	// NoBystanders leaves the snapshot's other waiting pods waiting.
	NoBystanders bool
	// NoGangs has Inspect judge the pods of a gang one by one.
	NoGangs bool
	// DeleteStuck has a person delete the outdated pods that no controller replaces.
	DeleteStuck bool
	// ScalesUp lets autoscalers add nodes.
	ScalesUp bool
	// Flipped is an optional admission plugin to take the other way than was inferred.
	Flipped predicates.Name
}

// Setup is what a session has in common with those derived from it.
type Setup struct {
	Config *engine.Config
	// Version is the release in whose words the messages are.
	Version  string
	Warnings []store.Warning
	Logger   klog.Logger
	// ScalesUp is where Economy.ScalesUp starts. Launcher is nil unless the caller has opted in to Karpenter's code.
	ScalesUp bool
	Launcher autoscale.Launcher
	// DryRun is nil unless the caller has a server to ask.
	DryRun func(context.Context, *v1.Pod) (*v1.Pod, error)
	// AdmissionPlugins are the optional ones that are on. If it is nil, they are inferred.
	AdmissionPlugins sets.Set[predicates.Name]
	// Gaps finds what a session's snapshot lacks, whatever is asked.
	Gaps func(*Session) []store.Warning
}

// Open returns the first session of a setup. Close it when done.
func Open(setup Setup, contents *store.Contents) (*Session, error) {
	shared := &Shared{Setup: setup}
	shared.life, shared.end = context.WithCancel(klog.NewContext(context.Background(), setup.Logger))
	s, err := (&Session{shared: shared, settled: &settle.Cluster{}, state: cluster.Empty()}).On(contents)
	if err != nil {
		shared.Close()
	}
	return s, err
}

// On returns a session for other contents, redoing only what differs.
func (s *Session) On(contents *store.Contents) (*Session, error) {
	next := &Session{shared: s.shared, contents: contents, economy: Economy{ScalesUp: s.shared.ScalesUp}}
	if next.past = s.past; s.contents == nil || !s.contents.SameOrigin(contents) {
		next.past = pastOf(next)
	}
	next.gaps = sync.OnceValue(func() []store.Warning { return next.shared.Gaps(next) })
	next.waiting = sync.OnceValue(func() (pods []*v1.Pod) {
		for pod := range store.All[*v1.Pod](next.state.Objects()) {
			if pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !store.Finished(pod) {
				pods = append(pods, pod)
			}
		}
		return pods
	})
	err := s.shared.With(s.shared.life, func(ctx context.Context, w *Worker) (err error) {
		next.settled, next.state, err = s.Settle(ctx, w, contents.Objects(), contents.Origin())
		return err
	})
	if err != nil {
		return nil, err
	}
	return next, nil
}

// Settle returns what the control plane would make of other objects. Quotas' usage counts origin.
func (s *Session) Settle(ctx context.Context, w *Worker, supplied, origin store.Store) (*settle.Cluster, *cluster.State, error) {
	settled, err := s.settled.Become(ctx, w.Admission, supplied, origin)
	if err != nil {
		return nil, nil, err
	}
	return settled, s.state.Become(settled.Settled), nil
}

// Sparing returns the session, told to leave some work out.
func (s *Session) Sparing(economy Economy) *Session {
	next := *s
	next.economy = economy
	return &next
}

// Economy is what Sparing asked for.
func (s *Session) Economy() Economy { return s.economy }

// Shared returns the setup and the workers.
func (s *Session) Shared() *Shared { return s.shared }

// Contents returns the snapshot.
func (s *Session) Contents() *store.Contents { return s.contents }

// Supplied returns the snapshot's objects as the user gave them.
func (s *Session) Supplied() store.Store { return s.contents.Objects() }

// State returns them once they have settled.
func (s *Session) State() *cluster.State { return s.state }

// Past returns the snapshot as it was loaded.
func (s *Session) Past() *Past { return s.past }

// Waiting returns the pods of State that wait for a node.
func (s *Session) Waiting() []*v1.Pod { return s.waiting() }

// Gaps returns the result of Setup.Gaps.
func (s *Session) Gaps() []store.Warning { return s.gaps() }
