// Package session holds what the questions to one simulator share: the settled cluster, what its input shows,
// and the plugins that judge pods in it.
package session

import (
	"context"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/control/settle"
	"github.com/podfit/podfit/internal/coverage"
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
	mode     Mode
	coverage *coverage.Coverage
	baseline *Baseline
	// gaps and pending are worked out once for each snapshot.
	gaps    func() []store.Warning
	pending func() []*v1.Pod
}

// Setup is what a session has in common with those derived from it.
type Setup struct {
	Config *engine.Config
	// Version is the release in whose words the messages are. ClusterVersion is the cluster's, if that is outside the known ones.
	Version, ClusterVersion string
	Warnings                []store.Warning
	Logger                  klog.Logger
	// ScaleUp is the caller's choice of Mode.ScaleUp.
	ScaleUp     bool
	Autoscalers autoscale.Set
	// DryRun is nil unless the caller has a server to ask.
	DryRun func(context.Context, *v1.Pod) (*v1.Pod, error)
	// CaptureKey is nil unless the caller has the key that the snapshot was captured with.
	CaptureKey []byte
	// AdmissionPlugins are the optional ones that are on. If it is nil, they are inferred.
	AdmissionPlugins sets.Set[predicates.Name]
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
	next := &Session{shared: s.shared, contents: contents, mode: Mode{ScaleUp: s.shared.ScaleUp}}
	if s.contents != nil && s.contents.SameOrigin(contents) {
		next.baseline, next.coverage = s.baseline, s.coverage.After(contents)
	} else {
		next.baseline, next.coverage = baselineOf(next), coverage.Of(contents)
	}
	next.gaps = sync.OnceValue(func() []store.Warning {
		return slices.Concat(contents.Facts().Warnings, next.shared.Warnings, next.coverage.Gaps(next.state.PodsWithoutNode()))
	})
	next.pending = sync.OnceValue(next.findPending)
	err := s.shared.With(s.shared.life, func(ctx context.Context, w *Worker) (err error) {
		next.settled, next.state, err = s.Settle(ctx, w, contents.Objects(), contents.Origin())
		return err
	})
	if err != nil {
		return nil, err
	}
	return next, nil
}

// After returns a session for a state that one of its own runs has reached. Unlike On it takes constant time, and keeps the warnings.
func (s *Session) After(state *cluster.State) *Session {
	next := *s
	next.state, next.contents = state, s.contents.Derive(state.Objects(), "an earlier step")
	next.pending = sync.OnceValue(next.findPending)
	return &next
}

func (s *Session) findPending() []*v1.Pod {
	return slices.DeleteFunc(s.state.PodsWithoutNode(), func(pod *v1.Pod) bool { return !AwaitsScheduler(pod) })
}

// Settle returns what the control plane would make of other objects. origin are the objects that the quotas' recorded usage counts.
func (s *Session) Settle(ctx context.Context, w *Worker, supplied, origin store.Store) (*settle.Cluster, *cluster.State, error) {
	settled, err := s.settled.Become(ctx, w.Admission, supplied, origin)
	if err != nil {
		return nil, nil, err
	}
	return settled, s.state.Become(settled.Settled), nil
}

// Shared returns the setup and the workers.
func (s *Session) Shared() *Shared { return s.shared }

// Contents returns the snapshot.
func (s *Session) Contents() *store.Contents { return s.contents }

// Supplied returns the snapshot's objects as the user gave them.
func (s *Session) Supplied() store.Store { return s.contents.Objects() }

// State returns them once they have settled.
func (s *Session) State() *cluster.State { return s.state }

// Baseline returns the snapshot as it was loaded.
func (s *Session) Baseline() *Baseline { return s.baseline }

// Coverage says what the input shows.
func (s *Session) Coverage() *coverage.Coverage { return s.coverage }

// PendingPods returns the pods of State that wait for a node.
func (s *Session) PendingPods() []*v1.Pod { return s.pending() }

// AwaitsScheduler reports whether a pod has no node and is still meant to get one.
func AwaitsScheduler(pod *v1.Pod) bool {
	return pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil && !store.Finished(pod)
}

// Gaps returns the warnings about the snapshot and the setup, which hold whatever is asked.
func (s *Session) Gaps() []store.Warning { return s.gaps() }

// HasWhatIf reports whether the snapshot was changed after it was loaded.
func (s *Session) HasWhatIf() bool { return len(s.contents.WhatIf()) > 0 }

// AsSupplied returns an object as the user gave it, or nil if podfit made it up.
func (s *Session) AsSupplied(obj store.Object) runtime.Object {
	if original := s.Supplied().GetByKey(obj); original != nil {
		return original
	}
	return nil
}

// HasAutoscaler reports, at little cost, whether AutoscalerGroups may find any among some objects.
func (s *Session) HasAutoscaler(objects store.Store) bool {
	return s.shared.Autoscalers.Present(objects, s.baseline.Index)
}

// AutoscalerGroups returns the NodePools and node groups among some objects.
func (s *Session) AutoscalerGroups(objects store.Store) []*autoscale.Group {
	return s.shared.Autoscalers.Groups(objects, s.baseline.Index)
}
