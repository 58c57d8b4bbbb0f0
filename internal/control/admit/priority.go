package admit

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"

	"github.com/podfit/podfit/predicates"
)

func podPriority(listers Listers) step {
	plugin := connect(priority.NewPlugin(), listers)
	return step{completes: plugin, mutatePod: func(r *request, ctx context.Context, pod *core.Pod) error {
		if absent, passes := r.lookUp("PriorityClass", "", pod.Spec.PriorityClassName); passes {
			r.borrowPriority(pod)
		} else {
			r.refuse(predicates.Priority, plugin.Admit(ctx, attributes(r.Object, pod), nil), absent)
		}
		return nil
	}}
}

// borrowPriority handles a PriorityClass that the snapshot lacks, by copying the priority from another pod of that class.
func (r *request) borrowPriority(pod *core.Pod) {
	sameClass := func(spec *v1.PodSpec) bool {
		return spec.PriorityClassName == pod.Spec.PriorityClassName && spec.Priority != nil
	}
	if other := r.otherPod(sameClass); other != nil {
		pod.Spec.Priority = new(*other.Spec.Priority)
	}
}
