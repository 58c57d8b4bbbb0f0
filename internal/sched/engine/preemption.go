package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/defaultpreemption"
	"k8s.io/kubernetes/pkg/scheduler/framework/preemption"

	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/store"
)

// dryRun is DefaultPreemption with a PostFilter that names victims and evicts none.
type dryRun struct {
	*defaultpreemption.DefaultPreemption
	engine *Engine
	chosen preemption.Candidate
}

func newDryRun(plugin *defaultpreemption.DefaultPreemption, e *Engine) *dryRun {
	plugin.MoreImportantVictim = moreImportant
	return &dryRun{DefaultPreemption: plugin, engine: e}
}

func (d *dryRun) PostFilter(
	ctx context.Context, state fwk.CycleState, pod *v1.Pod, statuses fwk.NodeToStatusReader,
) (*fwk.PostFilterResult, *fwk.Status) {
	if eligible, why := d.PodEligibleToPreemptOthers(ctx, pod, statuses.Get(pod.Status.NominatedNodeName)); !eligible {
		return nil, fwk.NewStatus(fwk.Unschedulable, "preemption: "+why)
	}
	candidates, failures, err := d.candidates(ctx, state, pod, statuses)
	if len(candidates) == 0 && err != nil {
		return nil, fwk.NewStatus(fwk.Error, "preemption: "+err.Error())
	}
	if len(candidates) == 0 {
		fitError := framework.FitError{Pod: pod, NumAllNodes: len(d.engine.lister.state.Nodes())}
		fitError.Diagnosis.NodeToStatus = failures
		return nil, fwk.NewStatus(fwk.Unschedulable, "preemption: "+fitError.Error())
	}
	d.chosen = d.choose(ctx, candidates)
	if !d.engine.config.release.AnnouncesPreemption {
		return nil, nil
	}
	return nil, fwk.NewStatus(fwk.Success, fmt.Sprintf("preemption: found a potential placement for pod on node %s, preempting %d victims",
		d.chosen.Name(), len(d.chosen.Victims().Pods)))
}

// candidates tries the nodes where preemption might help, in name order, and stops where upstream would.
func (d *dryRun) candidates(
	ctx context.Context, state fwk.CycleState, pod *v1.Pod, statuses fwk.NodeToStatusReader,
) ([]preemption.Candidate, *framework.NodeToStatus, error) {
	failures := framework.NewDefaultNodeToStatus()
	failures.SetAbsentNodesStatus(fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "Preemption is not helpful for scheduling"))
	var withVictims, withoutVictims []fwk.NodeInfo
	for i, info := range d.engine.lister.state.Nodes() {
		if statuses.Get(info.Node().Name).Code() != fwk.Unschedulable {
			continue
		}
		lower := lowerPriority(info, d.engine.lister.state.Summaries(i), corehelpers.PodPriority(pod))
		if len(lower) > 0 && d.engine.lister.shortcuts != nil {
			withVictims = append(withVictims, victimsOnly{info, lower})
		} else if len(lower) > 0 {
			withVictims = append(withVictims, info)
		} else {
			withoutVictims = append(withoutVictims, info)
		}
	}
	if len(withoutVictims) > 0 {
		// These nodes all get the same answer, so only one is asked. Upstream would clone the cycle's state for each.
		_, _, noVictims := d.SelectVictimsOnNode(ctx, state, pod, withoutVictims[0], nil, nil)
		for _, info := range withoutVictims {
			failures.Set(info.Node().Name, noVictims)
		}
	}
	if len(withVictims) == 0 {
		return nil, failures, nil
	}
	_, enough := d.GetOffsetAndNumCandidates(int32(len(withVictims) + len(withoutVictims)))
	budgets := store.List[*policyv1.PodDisruptionBudget](d.engine.lister.state.Objects(), "")
	candidates, tried, err := d.Evaluator.DryRunPreemption(ctx, state, pod, withVictims, budgets, 0, enough)
	tried.ForEachExplicitNode(func(name string, status *fwk.Status) {
		failures.Set(name, rewordFor(d.engine.config.release, status.Plugin(), status, pod, d.engine.lister.state.Node(name).Node()))
	})
	return candidates, failures, err
}

func lowerPriority(info fwk.NodeInfo, summaries []cluster.PodSummary, priority int32) (lower []fwk.PodInfo) {
	for i, summary := range summaries {
		if summary.Priority < priority {
			lower = append(lower, info.GetPods()[i])
		}
	}
	return lower
}

// victimsOnly is a node that lists only its lower-priority pods, so that the dry run does not consider the others as victims. Its
// Snapshot, which the filters see, has all the pods and leaves out the images, which are slow to copy.
type victimsOnly struct {
	fwk.NodeInfo
	lower []fwk.PodInfo
}

func (v victimsOnly) GetPods() []fwk.PodInfo { return v.lower }

func (v victimsOnly) Snapshot() fwk.NodeInfo {
	imageless := *v.NodeInfo.(*framework.NodeInfo)
	imageless.ImageStates = nil
	return imageless.Snapshot()
}

// choose lets upstream pick a candidate, repeatably. Upstream's last criterion prefers the latest start time and leaves a tie to
// map order. To break ties by name, each candidate's victims are shown as starting a nanosecond before the previous one's.
func (d *dryRun) choose(ctx context.Context, candidates []preemption.Candidate) preemption.Candidate {
	slices.SortFunc(candidates, func(a, b preemption.Candidate) int { return cmp.Compare(a.Name(), b.Name()) })
	staggered := make([]preemption.Candidate, len(candidates))
	for i, candidate := range candidates {
		victims := &extenderv1.Victims{NumPDBViolations: candidate.Victims().NumPDBViolations}
		for _, pod := range candidate.Victims().Pods {
			victims.Pods = append(victims.Pods, &v1.Pod{
				Spec:   v1.PodSpec{Priority: pod.Spec.Priority},
				Status: v1.PodStatus{StartTime: &metav1.Time{Time: startTime(pod).Add(-time.Duration(i))}},
			})
		}
		staggered[i] = shownCandidate{candidate, victims}
	}
	name := d.Evaluator.SelectCandidate(ctx, staggered).Name()
	return candidates[slices.IndexFunc(candidates, func(c preemption.Candidate) bool { return c.Name() == name })]
}

type shownCandidate struct {
	preemption.Candidate
	victims *extenderv1.Victims
}

func (c shownCandidate) Victims() *extenderv1.Victims { return c.victims }

// notStarted replaces the current time, which upstream uses for a pod with no start time.
var notStarted = time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC)

func startTime(pod *v1.Pod) time.Time {
	if pod.Status.StartTime == nil {
		return notStarted
	}
	return pod.Status.StartTime.Time
}

// moreImportant is upstream's order, by priority and then age, with ties broken by name.
func moreImportant(a, b preemption.Victim) bool {
	x, y := a.Pods()[0].GetPod(), b.Pods()[0].GetPod()
	return cmp.Or(
		cmp.Compare(b.Priority(), a.Priority()),
		startTime(x).Compare(startTime(y)),
		cmp.Compare(x.Namespace, y.Namespace),
		cmp.Compare(x.Name, y.Name)) < 0
}
