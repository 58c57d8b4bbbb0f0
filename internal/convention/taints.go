// Package convention lists what providers and operators mean by the taints, labels and resources that they put on nodes.
package convention

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
)

// IsControlPlane reports whether a taint reserves a node for the control plane.
func IsControlPlane(taint v1.Taint) bool {
	return taint.Key == nearmiss.ControlPlane || nearmiss.Successor(taint.Key) == nearmiss.ControlPlane
}

// IsForAddons reports whether a taint reserves a node for the cluster's own add-ons.
func IsForAddons(taint v1.Taint) bool {
	return taint.Key == "CriticalAddonsOnly" || taint.Key == "components.gke.io/gke-managed-components"
}

// Stage is the point in a node's lifecycle that a taint marks.
type Stage int

// The stages.
const (
	Chosen    Stage = iota // no lifecycle stage: someone set the taint to reserve the node
	Starting               // it is not ready yet
	Unhealthy              // it needs repair
	Leaving                // it is about to go
)

// LifecycleTaint is the meaning of a taint that a controller sets and takes away.
type LifecycleTaint struct {
	Stage Stage
	// Words complete "the node is …". For Starting, they name who removes the taint instead.
	Words string
}

// State returns the words that complete "the node is …".
func (t LifecycleTaint) State() string {
	if t.Stage == Starting {
		return "waiting for " + t.Words
	}
	return t.Words
}

// lifecycleTaints are by key, or by prefix where that ends in a slash.
var lifecycleTaints = map[string]LifecycleTaint{
	v1.TaintNodeNotReady:                             {Unhealthy, "not ready"},
	v1.TaintNodeUnreachable:                          {Unhealthy, "unreachable"},
	v1.TaintNodeDiskPressure:                         {Unhealthy, "short of disk"},
	v1.TaintNodeMemoryPressure:                       {Unhealthy, "short of memory"},
	v1.TaintNodePIDPressure:                          {Unhealthy, "short of process IDs"},
	v1.TaintNodeNetworkUnavailable:                   {Unhealthy, "without a network"},
	v1.TaintNodeOutOfService:                         {Unhealthy, "out of service"},
	"node.cloudprovider.kubernetes.io/shutdown":      {Unhealthy, "shut down"},
	"status-taint.cluster-autoscaler.kubernetes.io/": {Unhealthy, "out of use for now"},
	"remediator.kubernetes.azure.com/":               {Unhealthy, "under repair"},
	"medik8s.io/":                                    {Unhealthy, "under repair"},

	"node.cloudprovider.kubernetes.io/uninitialized":  {Starting, "the cloud controller manager"},
	"node.cluster.x-k8s.io/uninitialized":             {Starting, "Cluster API"},
	"node.cilium.io/agent-not-ready":                  {Starting, "the Cilium agent"},
	"cni.istio.io/not-ready":                          {Starting, "the Istio CNI agent"},
	"ebs.csi.aws.com/agent-not-ready":                 {Starting, "the EBS driver"},
	"efs.csi.aws.com/agent-not-ready":                 {Starting, "the EFS driver"},
	"karpenter.sh/unregistered":                       {Starting, "Karpenter"},
	"readiness.k8s.io/":                               {Starting, "the node readiness controller"},
	"startup-taint.cluster-autoscaler.kubernetes.io/": {Starting, "its agent"},
	"ignore-taint.cluster-autoscaler.kubernetes.io/":  {Starting, "its agent"},

	"karpenter.sh/disrupted":                      {Leaving, "being removed by Karpenter"},
	"karpenter.sh/disruption":                     {Leaving, "being removed by Karpenter"},
	"ToBeDeletedByClusterAutoscaler":              {Leaving, "being removed by the autoscaler"},
	"DeletionCandidateOfClusterAutoscaler":        {Leaving, "marked for removal by the autoscaler"},
	"cloud.google.com/impending-node-termination": {Leaving, "about to be reclaimed"},
	"aws-node-termination-handler/":               {Leaving, "about to be reclaimed"},
	"node.cluster.x-k8s.io/outdated-revision":     {Leaving, "about to be replaced"},
	"weave.works/kured-node-reboot":               {Leaving, "about to reboot"},
}

// LifecycleOf returns a taint's meaning, which is zero if it is not a lifecycle taint. An unlisted key is judged by its suffix.
func LifecycleOf(taint v1.Taint) LifecycleTaint {
	domain, name, _ := strings.Cut(taint.Key, "/")
	for _, key := range []string{taint.Key, domain + "/"} {
		if lifecycle, known := lifecycleTaints[key]; known {
			return lifecycle
		}
	}
	switch {
	case strings.HasSuffix(name, "not-ready"), strings.HasSuffix(name, "uninitialized"):
		return LifecycleTaint{Starting, "the agent of " + domain}
	case strings.HasSuffix(name, "termination"), strings.HasSuffix(name, "terminating"), strings.HasSuffix(name, "draining"):
		return LifecycleTaint{Leaving, "about to be removed"}
	}
	return LifecycleTaint{}
}

// IsTransient reports whether a taint is a lifecycle taint, which a new node would not have.
func IsTransient(taint v1.Taint) bool { return LifecycleOf(taint).Stage != Chosen }

// repairs says what ends the state that a taint marks. %s stands for the nodes.
var repairs = map[string]string{
	v1.TaintNodeNotReady:           "check that the kubelet, the container runtime and the network plugin run on %s",
	v1.TaintNodeUnreachable:        "bring %s back: check the machine, its kubelet, and its connection to the API server",
	v1.TaintNodeDiskPressure:       "free disk space on %s, for example by removing unused images and old logs, or enlarge the disk",
	v1.TaintNodeMemoryPressure:     "free memory on %s, and give limits to the pods that use far more than they request",
	v1.TaintNodePIDPressure:        "stop the pod that starts too many processes on %s, and set the kubelet's podPidsLimit",
	v1.TaintNodeNetworkUnavailable: "check that the network plugin runs on %s, and that the cloud's routes to it exist",

	"node.cloudprovider.kubernetes.io/shutdown": "start %s again",
	"node.cloudprovider.kubernetes.io/uninitialized": "install the cloud controller manager or, if there is one, read in its log why it " +
		"has not initialized %s",
}

// RepairOf returns what to do about an Unhealthy or Starting taint on some nodes.
func RepairOf(taint v1.Taint, nodes string) string {
	lifecycle := LifecycleOf(taint)
	if step := repairs[taint.Key]; step != "" {
		return fmt.Sprintf(step, nodes)
	} else if lifecycle.Stage == Starting {
		return fmt.Sprintf("check that %s runs on %s, and read its log", lifecycle.Words, nodes)
	}
	return fmt.Sprintf("bring %s back into service; what set the taint %s then removes it", nodes, taint.Key)
}
