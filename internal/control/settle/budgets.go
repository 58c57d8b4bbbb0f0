package settle

import (
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
)

// syncBudgets returns the hand-written disruption budgets with the one status field that
// preemption reads. The pods that match stand in for their controllers' replica counts.
func syncBudgets(objects store.Store) []store.Object {
	var changed []store.Object
	for budget := range store.All[*policyv1.PodDisruptionBudget](objects) {
		if !apiserver.Simulated(budget) || budget.Status.DisruptionsAllowed != 0 {
			continue
		}
		expected, healthy, selector := 0, 0, Covered(budget)
		for pod := range store.In[*v1.Pod](objects, budget.Namespace) {
			if selector.Matches(labels.Set(pod.Labels)) {
				expected++
				if pod.DeletionTimestamp == nil && podutil.IsPodReady(pod) {
					healthy++
				}
			}
		}
		next := *budget
		next.Status.DisruptionsAllowed = int32(max(0, healthy-Needed(budget, expected)))
		changed = append(changed, &next)
	}
	return changed
}

// Covered returns the selector of a budget's pods.
func Covered(budget *policyv1.PodDisruptionBudget) labels.Selector {
	// Reading has refused a selector that does not parse.
	if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil {
		return selector
	}
	return labels.Nothing()
}

// Needed is how many of a budget's expected pods must stay healthy.
func Needed(budget *policyv1.PodDisruptionBudget, expected int) int {
	// A value that is absent or does not parse counts as zero.
	if budget.Spec.MaxUnavailable != nil {
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(budget.Spec.MaxUnavailable, expected, true)
		return max(0, expected-unavailable)
	}
	needed, _ := intstr.GetScaledValueFromIntOrPercent(budget.Spec.MinAvailable, expected, true)
	return needed
}

// ExhaustedBudget returns a disruption budget that covers a pod and allows no disruption, or nil.
func ExhaustedBudget(objects store.Store, pod *v1.Pod) *policyv1.PodDisruptionBudget {
	for budget := range store.In[*policyv1.PodDisruptionBudget](objects, pod.Namespace) {
		if budget.Status.DisruptionsAllowed > 0 {
			continue
		}
		if Covered(budget).Matches(labels.Set(pod.Labels)) {
			return budget
		}
	}
	return nil
}
