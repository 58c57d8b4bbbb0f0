package convention

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
)

// keepAnnotations ask an autoscaler to leave a node, or a pod and so its node, alone.
var keepAnnotations = [][2]string{
	{"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"},
	{"cluster-autoscaler.kubernetes.io/scale-down-disabled", "true"},
	{"karpenter.sh/do-not-disrupt", "true"},
	{"karpenter.sh/do-not-evict", "true"},
	{"karpenter.sh/do-not-consolidate", "true"},
}

// DoNotEvict returns such an annotation of a node or a pod as "key=value", or "".
func DoNotEvict(obj metav1.Object) string {
	for _, annotation := range keepAnnotations {
		if obj.GetAnnotations()[annotation[0]] == annotation[1] {
			return annotation[0] + "=" + annotation[1]
		}
	}
	return ""
}

// RunsControlPlane reports whether a node has the control plane's label or taint.
func RunsControlPlane(node *v1.Node) bool {
	for key := range node.Labels {
		if key == nearmiss.ControlPlane || nearmiss.Successor(key) == nearmiss.ControlPlane || key == "node-role.kubernetes.io/etcd" {
			return true
		}
	}
	return slices.ContainsFunc(node.Spec.Taints, IsControlPlane)
}
