package simtest

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// Schedules asserts that every pod runs or would be placed, by preemption if need be.
// It holds when there is no subject, as when a drained node has nothing to move.
func (r *Result) Schedules() *Result {
	r.t.Helper()
	return r.check(func(s *simulate.Subject) string {
		if s.OK {
			return ""
		}
		return "want every pod to run"
	})
}

// RejectedBy asserts that a rule rejects exactly these nodes, or every node if none is given.
// It looks at the first pod that cannot run, or else at the first that has a matrix.
func (r *Result) RejectedBy(rule predicates.Name, nodes ...string) *Result {
	r.t.Helper()
	return r.checkSome(func(s *simulate.Subject) string {
		matrix := tellingMatrix(s)
		if len(matrix) == 0 {
			return fmt.Sprintf("want %s to reject nodes, but no pod was tried on a node", rule)
		}
		want, got := sets.New(nodes...), sets.New[string]()
		for _, row := range matrix {
			if len(nodes) == 0 {
				want.Insert(row.Node)
			}
			if slices.ContainsFunc(row.Rejections, func(r simulate.Rejection) bool { return r.Predicate == rule }) {
				got.Insert(row.Node)
			}
		}
		if want.Equal(got) {
			return ""
		}
		return fmt.Sprintf("want %s to reject %s, but it rejects %s", rule, listOr(sets.List(want), ""), listOr(sets.List(got), "no node"))
	})
}

// RefusedBy asserts that an admission step, such as [predicates.ResourceQuota], refuses a creation.
func (r *Result) RefusedBy(step predicates.Name) *Result {
	r.t.Helper()
	return r.checkSome(func(s *simulate.Subject) string {
		steps := refusingSteps(s)
		if slices.Contains(steps, string(step)) {
			return ""
		}
		return fmt.Sprintf("want a refusal by %s, got %s", step, listOr(steps, "none"))
	})
}

// HasMessage asserts that the scheduler gives a pod exactly this message, or that the API
// server refuses with it. The words depend on the cluster's Kubernetes version.
func (r *Result) HasMessage(message string) *Result {
	r.t.Helper()
	return r.checkSome(func(s *simulate.Subject) string {
		messages := sets.New[string]()
		for _, refusal := range s.Refusals {
			messages.Insert(refusal.Message)
		}
		for i := range s.Pods {
			messages.Insert(s.Pods[i].Message)
		}
		if messages.Delete("").Has(message) {
			return ""
		}
		if messages.Len() == 0 {
			return fmt.Sprintf("want the message %q, got none", message)
		}
		return fmt.Sprintf("want the message %q, got %q", message, sets.List(messages)[0])
	})
}

// Preempts asserts that placing the pods evicts exactly these, each as "namespace/name".
// With no argument it asserts that nothing is evicted.
func (r *Result) Preempts(victims ...string) *Result {
	r.t.Helper()
	complain := func(s *simulate.Subject) string {
		want, got := sets.New(victims...), sets.New[string]()
		for i := range s.Pods {
			got.Insert(s.Pods[i].Victims...)
		}
		if want.Equal(got) {
			return ""
		}
		return fmt.Sprintf("want it to preempt %s, but it preempts %s", listOr(sets.List(want), "no pod"), listOr(sets.List(got), "no pod"))
	}
	if len(victims) == 0 {
		return r.check(complain)
	}
	return r.checkSome(complain)
}

// KeepsRunning asserts that at least so many replicas are ready at every moment of a drain or an outage. A drain evicts at
// once all that the disruption budgets allow. The result must be from [Drain], [LoseNode] or [LoseZone].
func (r *Result) KeepsRunning(replicas int) *Result {
	r.t.Helper()
	if !r.displaces() {
		r.t.Fatalf("simtest: KeepsRunning needs the result of Drain, LoseNode or LoseZone, not of %s", r.outcome.Question)
	}
	return r.check(func(s *simulate.Subject) string {
		if *s.StaysUp >= replicas {
			return ""
		}
		why := "more replicas, a topology spread constraint or a PodDisruptionBudget would keep more up"
		if r.outcome.Question != simulate.QuestionDrain {
			why = "only the replicas on other nodes stay up"
		}
		return fmt.Sprintf("want %s to stay up, but at the worst moment %d %s ready; %s", prose.Count(replicas, "replica"), *s.StaysUp,
			prose.Pick(*s.StaysUp, "is", "are"), why)
	})
}

// HasRoomFor asserts that at least so many more replicas fit. The result must be from [Headroom].
func (r *Result) HasRoomFor(replicas int) *Result {
	r.t.Helper()
	if r.outcome.Question != simulate.QuestionHeadroom {
		r.t.Fatalf("simtest: HasRoomFor needs the result of Headroom, not of %s", r.outcome.Question)
	}
	return r.checkSome(func(s *simulate.Subject) string {
		if *s.Headroom >= replicas {
			return ""
		}
		return fmt.Sprintf("want room for %s, got room for %d", prose.Count(replicas, "more replica"), *s.Headroom)
	})
}

func tellingMatrix(s *simulate.Subject) []simulate.Row {
	var first []simulate.Row
	for i := range s.Pods {
		pod := &s.Pods[i]
		if len(pod.Matrix) > 0 && !pod.Placed() {
			return pod.Matrix
		}
		if len(first) == 0 {
			first = pod.Matrix
		}
	}
	return first
}

func refusingSteps(s *simulate.Subject) []string {
	var steps []string
	for _, refusal := range s.Refusals {
		steps = append(steps, string(refusal.Code))
	}
	return slices.Compact(steps)
}
