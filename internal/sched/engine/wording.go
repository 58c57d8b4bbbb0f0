package engine

import (
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/helper"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"

	"github.com/podfit/podfit/internal/sched/release"
)

// rewordFor returns a filter's rejection as the given release would have reported it.
func rewordFor(r release.Release, plugin string, status *fwk.Status, pod *v1.Pod, node *v1.Node) *fwk.Status {
	code, reasons := status.Code(), status.Reasons()
	changed := false
	reword := func(from, to string) {
		if i := slices.Index(reasons, from); i >= 0 && from != to {
			reasons = slices.Clone(reasons)
			reasons[i], changed = to, true
		}
	}
	switch {
	case plugin == names.TaintToleration && r.NamesTaints:
		taint, _ := corehelpers.FindMatchingUntoleratedTaint(klog.Logger{}, node.Spec.Taints, pod.Spec.Tolerations,
			helper.DoNotScheduleTaintsFilterFunc(), false)
		reword(status.Message(), fmt.Sprintf("node(s) had untolerated taint {%s: %s}", taint.Key, taint.Value))
	case plugin == names.VolumeBinding:
		reword(string(volumebinding.ErrReasonNodeConflict), r.VolumeAffinityReason)
	case plugin == names.NodeResourcesFit && !r.OversizeIsUnresolvable && code == fwk.UnschedulableAndUnresolvable:
		code, changed = fwk.Unschedulable, true
	}
	for from, to := range r.Reworded {
		reword(from, to)
	}
	if !changed {
		return status
	}
	return fwk.NewStatus(code, reasons...).WithPlugin(plugin)
}
