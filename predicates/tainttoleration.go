package predicates

import (
	v1 "k8s.io/api/core/v1"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/podfit/podfit/internal/prose"
)

const (
	// TaintToleration rejects a node with a NoSchedule or NoExecute taint that the pod does not tolerate.
	TaintToleration Name = "TaintToleration"
	// NodeUnschedulable rejects a cordoned node. Its evidence is the taint that stands for the cordon.
	NodeUnschedulable Name = "NodeUnschedulable"
)

// UntoleratedTaints returns the node's taints that keep the pod off it.
func UntoleratedTaints(pod *v1.Pod, node *v1.Node) []v1.Taint {
	var taints []v1.Taint
	for _, taint := range node.Spec.Taints {
		hard := taint.Effect == v1.TaintEffectNoSchedule || taint.Effect == v1.TaintEffectNoExecute
		if hard && !corehelpers.TolerationsTolerateTaint(klog.Logger{}, pod.Spec.Tolerations, &taint, false) {
			taint.TimeAdded = nil
			taints = append(taints, taint)
		}
	}
	return taints
}

func taintFact(taints []v1.Taint) string {
	if len(taints) == 1 && taints[0].Key == v1.TaintNodeUnschedulable {
		return "the node is cordoned"
	}
	names := make([]string, len(taints))
	for i := range taints {
		names[i] = taints[i].ToString()
	}
	return "the pod does not tolerate " + prose.List(names)
}
