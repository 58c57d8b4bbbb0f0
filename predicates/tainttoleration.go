package predicates

import (
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/prose"
)

const (
	// TaintToleration rejects a node with a NoSchedule or NoExecute taint that the pod does not tolerate.
	TaintToleration Name = "TaintToleration"
	// NodeUnschedulable rejects a cordoned node. Its evidence is the taint that stands for the cordon.
	NodeUnschedulable Name = "NodeUnschedulable"
)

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
