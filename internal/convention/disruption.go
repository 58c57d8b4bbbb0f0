package convention

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// controlPlaneRoles are the names that installers give to that role, in node-role.kubernetes.io/NAME or kubernetes.io/role=NAME.
var controlPlaneRoles = []string{"control-plane", "controlplane", "master", "etcd"}

// RunsControlPlane reports whether a node has the control plane's label or taint.
func RunsControlPlane(node *v1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, IsControlPlane) || slices.ContainsFunc(controlPlaneRoles, func(role string) bool {
		value, has := node.Labels["node-role.kubernetes.io/"+role]
		return has && value != "false" || node.Labels["kubernetes.io/role"] == role || node.Labels["node.kubernetes.io/role"] == role
	})
}

// HasWorkers reports whether some node does not run the control plane.
func HasWorkers(nodes []*v1.Node) bool {
	return slices.ContainsFunc(nodes, func(node *v1.Node) bool { return !RunsControlPlane(node) })
}
