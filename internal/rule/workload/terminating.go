package workload

import (
	"context"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// slowToStop is how long past its grace period a pod may be before its deletion counts as stuck.
// A collector takes minutes to save a cluster, so the snapshot's clock runs ahead of its first lists.
const slowToStop = 5 * time.Minute

// AfterTermination explains a Pending pod that gets a node as soon as the workload's own Terminating pods are gone,
// as in each rollout of pods that keep apart. Changing the workload would do harm then.
func AfterTermination(ctx context.Context, s *diagnose.PodContext) ([]diagnose.Diagnosis, error) {
	if !s.Scope.ReadOnly || !s.HasVerdict(simulate.Unschedulable) || remedy.AwaitsVictims(s) {
		return nil, nil
	}
	leaving := ownTerminatingPods(s)
	if len(leaving) == 0 {
		return nil, nil
	}
	step := fix.ToCluster("await-termination", fix.CostUndo)
	for _, pod := range leaving {
		step = step.Doing(fix.Deleting(pod))
	}
	outcome, err := s.Verifier(s.PodTemplate).Try(ctx, fix.Plan{step})
	if err != nil || outcome == nil || !outcome.OK() {
		return nil, fix.Fatal(ctx, err) // a dumped object need not be valid as a manifest
	}

	first := slices.MinFunc(leaving, func(a, b *v1.Pod) int { return a.DeletionTimestamp.Compare(b.DeletionTimestamp.Time) })
	state, advice := remedy.DescribeTerminating(s, first)
	d := diagnose.Found("WaitingOnPod", diagnose.RankHold, "It gets a node once %s. %s %s.",
		prose.Pick(len(leaving), "its earlier pod is gone", "its earlier pods are gone"), first.Name, state)
	if s.Session().Baseline().Clock().Since(first.DeletionTimestamp.Time) > slowToStop {
		return d.AdviseRepair("%s", advice).AsList(), nil
	}
	return d.AdviseOnly("%s", advice).AsList(), nil
}

// terminatingKey is the key of the Terminating pods that still take up a node, by namespace.
type terminatingKey struct{}

func ownTerminatingPods(s *diagnose.PodContext) []*v1.Pod {
	all := diagnose.Once(s.ClusterContext, terminatingKey{}, func() map[string][]*v1.Pod {
		found := map[string][]*v1.Pod{}
		for pod := range store.All[*v1.Pod](s.Supplied) {
			if pod.DeletionTimestamp != nil && pod.Spec.NodeName != "" && !store.Finished(pod) {
				found[pod.Namespace] = append(found[pod.Namespace], pod)
			}
		}
		return found
	})
	owners := workload.OwnersIn(s.Supplied, s.Pod.Namespace)
	return xslices.Filter(all[s.Pod.Namespace], func(pod *v1.Pod) bool {
		top, _ := owners.Top(pod)
		return top.Kind == s.Subject.Kind && top.Name == s.Subject.Name || s.IsSibling(store.Name(pod))
	})
}
