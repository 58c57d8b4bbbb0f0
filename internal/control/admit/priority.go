package admit

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func podPriority(listers Listers) step {
	plugin := connect(priority.NewPlugin(), listers)
	return step{completes: plugin, mutatePod: func(r *request, ctx context.Context, pod *core.Pod) error {
		absent := r.missing("PriorityClass", "", pod.Spec.PriorityClassName)
		if absent.Missing != nil && r.setup.PriorityClasses {
			r.Assumed = append(r.Assumed, *absent.Missing)
			r.borrowPriority(pod)
		} else {
			r.refuse(predicates.Priority, plugin.Admit(ctx, attributes(r.Object, pod), nil), absent)
		}
		return nil
	}}
}

// borrowPriority handles a PriorityClass that the snapshot lacks, by copying the priority from another pod of that class.
func (r *request) borrowPriority(pod *core.Pod) {
	for other := range store.All[*v1.Pod](r.objects) {
		if other.Spec.PriorityClassName == pod.Spec.PriorityClassName && other.Spec.Priority != nil {
			pod.Spec.Priority = new(*other.Spec.Priority)
			return
		}
	}
}
