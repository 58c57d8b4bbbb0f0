package simulate

import (
	"context"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/sched/engine"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// This file keeps an answer from claiming more than a partial input shows.

// sight is what a snapshot is known not to show.
type sight struct {
	// described is set if some of it comes from kubectl describe.
	described bool
	// noNodes is set if the cluster's are hidden, and fewPods if some of their pods are.
	noNodes, fewPods bool
}

func (s *Simulator) sight() sight {
	facts := s.contents().Facts()
	own := sight{described: facts.Warns(store.Described), fewPods: facts.Warns(store.PartialNamespaces)}
	own.noNodes = (own.described || facts.Warns(store.CaptureForbidden)) && s.lacks(store.KindFor[*v1.Node]())
	return own
}

// seesWholeNodes returns an error for a question that needs to know all that runs on them.
func (s *Simulator) seesWholeNodes() error {
	if own := s.sight(); own.noNodes || own.fewPods {
		return fault.Errorf(ErrIncomplete, "this question needs the nodes and the pods of all namespaces, and the input does not show those")
	}
	return nil
}

// hides reports whether an object's absence says nothing about the cluster.
func (s *Simulator) hides(kind *store.Kind) bool {
	facts := s.contents().Facts()
	return facts.Warns(store.Described) || facts.Warns(store.CaptureForbidden) && s.lacks(kind)
}

// judge asks the scheduler about a pod, less the volumes of which the snapshot hides too much.
func (s *Simulator) judge(
	ctx context.Context, w *session.Worker, state *cluster.State, pod *v1.Pod, q engine.Request,
) (engine.Decision, error) {
	return w.Engine.Schedule(ctx, state, s.visible(state.Objects(), pod), q)
}

func (s *Simulator) visible(objects store.Store, pod *v1.Pod) *v1.Pod {
	hidden := func(volume v1.Volume) bool { return s.hidesClaim(objects, pod, volumes.ClaimName(pod, &volume)) }
	if !slices.ContainsFunc(pod.Spec.Volumes, hidden) {
		return pod
	}
	less := *pod
	less.Spec.Volumes = slices.DeleteFunc(slices.Clone(pod.Spec.Volumes), hidden)
	return &less
}

func (s *Simulator) hidesClaim(objects store.Store, pod *v1.Pod, name string) bool {
	if name == "" || len(s.contents().Facts().Warnings) == 0 {
		return false
	}
	classes, pvs := store.KindFor[*storagev1.StorageClass](), store.KindFor[*v1.PersistentVolume]()
	switch claim := store.Get[*v1.PersistentVolumeClaim](objects, pod.Namespace, name); {
	case claim == nil:
		f := s.past().SchedulingFailure(pod)
		return s.hides(store.KindFor[*v1.PersistentVolumeClaim]()) &&
			(f == nil || !strings.Contains(f.Message, strconv.Quote(name)+" not found"))
	case claim.Spec.VolumeName != "":
		return s.hides(pvs) && objects.Get(pvs, "", claim.Spec.VolumeName) == nil
	default:
		class := volumes.Class(objects, claim)
		return class == nil && s.hides(classes) && (claim.Spec.StorageClassName != nil || objects.Len(classes) == 0) ||
			volumes.Provisioner(class) == "" && s.hides(pvs) && objects.Len(pvs) == 0
	}
}

// accountsFor reports whether a result has the recorded failure. Where only descriptions are known, their words need not be equal.
func (s *Simulator) accountsFor(result *PodResult, f *observed.Failure) bool {
	if f.Message == result.Message || f.Message == "" || !s.sight().described {
		return f.Message == result.Message || f.Message == ""
	}
	blamed, nodes := observed.ParseSchedulerMessage(f.Message)
	rejects := func(rule predicates.Name) (n int) {
		for _, row := range result.Matrix {
			if slices.ContainsFunc(row.Rejections, func(r Rejection) bool { return r.Predicate == rule }) {
				n++
			}
		}
		return n
	}
	undescribed := max(0, nodes-len(result.Matrix))
	return result.Verdict == Unschedulable && !slices.ContainsFunc(blamed, func(b observed.Reason) bool {
		return rejects(b.Rule) < max(1, b.Nodes)-undescribed
	})
}

// doubt takes back, from a concluded subject, each verdict that rests on what the snapshot hides.
func (r *run) doubt(ro *rollout, subject *Subject) {
	own := r.sim.sight()
	contradicted := own.described && !r.deaf && (slices.ContainsFunc(subject.Records, func(said Record) bool {
		return said.Stage == StageSchedule && !said.Reproduced
	}) || slices.ContainsFunc(ro.members, r.waitsInSilence))
	// Nodes that podfit has added to try them hide nothing.
	if !own.noNodes && !own.fewPods && !contradicted || r.sim.session().Economy().OnlyNodes != "" {
		return
	}
	for i := range subject.Records {
		subject.Records[i].Reproduced = subject.Records[i].Reproduced && (!own.noNodes || subject.Records[i].Stage != StageSchedule)
	}
	for i := range subject.Pods {
		switch result := &subject.Pods[i]; {
		case result.Verdict == Schedulable || result.Verdict == Preempts || result.Verdict == Unschedulable && own.noNodes:
			*result, subject.OK = PodResult{Verdict: Unknown}.of(result.Pod), false
		case len(result.Feasible()) > 0:
			result.Matrix = nil
		}
	}
}

// waitsInSilence reports whether a described pod is Pending, or a described workload lacks one, with no word of why.
func (r *run) waitsInSilence(m *member) bool {
	if m.result == nil || !m.result.Placed() || !r.observing || len(r.sim.contents().WhatIf()) > 0 {
		return false
	} else if !m.existed {
		return m.rollout.workload != nil && store.IsDescribed(m.rollout.workload)
	}
	return store.IsDescribed(m.pod) && r.sim.past().SchedulingFailure(m.pod) == nil
}
