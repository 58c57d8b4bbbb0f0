package sim

import (
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
)

// This file keeps an answer from claiming more than the input shows.

// withoutHiddenVolumes returns the pod without the volumes of which the input hides too much.
func withoutHiddenVolumes(s *session.Session, objects store.Store, pod *v1.Pod) *v1.Pod {
	hidden := func(volume v1.Volume) bool { return hidesClaim(s, objects, pod, volumes.ClaimName(pod, &volume)) }
	if !s.Coverage().HidesAnyKind() || !slices.ContainsFunc(pod.Spec.Volumes, hidden) {
		return pod
	}
	visible := *pod
	visible.Spec.Volumes = slices.DeleteFunc(slices.Clone(pod.Spec.Volumes), hidden)
	return &visible
}

func hidesClaim(s *session.Session, objects store.Store, pod *v1.Pod, name string) bool {
	if name == "" {
		return false
	} else if claim := store.Get[*v1.PersistentVolumeClaim](objects, pod.Namespace, name); claim != nil {
		return s.Coverage().HidesVolume(objects, claim)
	}
	// The scheduler's own message may prove that the claim does not exist.
	f := s.Baseline().SchedulingFailure(pod)
	return s.Coverage().Hides(store.KindFor[*v1.PersistentVolumeClaim]()) &&
		(f == nil || !strings.Contains(f.Message, strconv.Quote(name)+" not found"))
}

// markUnknown takes back, from a concluded subject, each verdict that rests on what the input hides.
func markUnknown(r *Run, w *Workload, subject *Subject) {
	shown := r.Session.Coverage()
	noNodes := shown.HidesNodes()
	// Nodes that podfit has added in order to try them hide nothing.
	if !noNodes && !shown.HidesSomePods() && !contradicted(r, w, subject) || r.Session.Mode().OnlyNodes != "" {
		return
	}
	for i := range subject.Records {
		if noNodes && subject.Records[i].Stage == observed.Schedule {
			subject.Records[i].Reproduced = false
		}
	}
	for i := range subject.Pods {
		switch result := &subject.Pods[i]; {
		case result.Verdict == Schedulable || result.Verdict == Preempts || result.Verdict == Unschedulable && noNodes:
			*result, subject.OK = PodResult{Verdict: Unknown}.For(result.Pod), false
		case result.Matrix.count(func(row Row) bool { return len(row.Rejections) == 0 }) > 0:
			result.Matrix = nil
		}
	}
	subject.NewNodes = xslices.Filter(subject.NewNodes, func(node autoscale.NewNode) bool {
		return slices.ContainsFunc(subject.Pods, func(result PodResult) bool { return result.Node == node.Name })
	})
}

// contradicted reports whether the cluster disagrees with a simulation of specs that the input shows only in part.
func contradicted(r *Run, w *Workload, subject *Subject) bool {
	if r.Session.Coverage().Shows(coverage.Specs) || r.Session.Mode().IgnoreRecords {
		return false
	}
	unexplained := func(record Record) bool { return record.Stage == observed.Schedule && !record.Reproduced }
	return slices.ContainsFunc(subject.Records, unexplained) ||
		r.ReadOnly && !r.Session.HasWhatIf() && slices.ContainsFunc(w.Pods, func(p *Pod) bool { return waitsUnexplained(r, p) })
}

// waitsUnexplained reports whether a pod would run, is Pending or absent with no record of why, and has a spec that is hidden.
func waitsUnexplained(r *Run, p *Pod) bool {
	if p.Result == nil || !p.Result.Placed() {
		return false
	} else if owner := p.Workload.Records.about; !p.Existed {
		return owner != nil && !coverage.ObjectShows(owner, coverage.Specs)
	}
	return !coverage.ObjectShows(p.Object, coverage.Specs) && r.Session.Baseline().SchedulingFailure(p.Object) == nil
}
