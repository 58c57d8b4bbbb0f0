package predicates

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/prose"
)

// Cluster is what [Check] reads. No entry may be nil.
type Cluster struct {
	Nodes []*v1.Node
	// Pods are those that take up the nodes. The pod in question may be among them.
	Pods []*v1.Pod
	// Claims and Volumes are needed only for a pod that mounts a claim.
	Claims  []*v1.PersistentVolumeClaim
	Volumes []*v1.PersistentVolume
}

// Check holds a pod against each node by five rules: taints (a cordon counts as one), nodeSelector, required node affinity,
// resources, and the node affinity of its bound volumes. A node that passes may fail a rule that is left out; the package's comment lists them.
// Where the pod's own spec calls for one, the matrix has a warning.
func Check(pod *v1.Pod, cluster Cluster) Matrix {
	onNode := map[string][]*v1.Pod{}
	for _, other := range cluster.Pods {
		if itself := other == pod || pod.Name != "" && other.Name == pod.Name && namespaceOf(other) == namespaceOf(pod); !itself {
			onNode[other.Spec.NodeName] = append(onNode[other.Spec.NodeName], other)
		}
	}
	bound, unbound := cluster.volumesOf(pod)
	var matrix Matrix
	if unchecked := append(uncheckedFields(&pod.Spec), unbound...); len(unchecked) > 0 {
		matrix.Warnings = []string{fmt.Sprintf("These were not checked, and may rule out more nodes: %s.", prose.List(unchecked))}
	}
	for _, node := range cluster.Nodes {
		matrix.Rows = append(matrix.Rows, Row{Node: node.Name, Rejections: rejectionsOf(pod, node, onNode[node.Name], bound)})
	}
	slices.SortStableFunc(matrix.Rows, func(a, b Row) int { return cmp.Compare(a.Node, b.Node) })
	return matrix
}

// rejectionsOf keeps the scheduler's order.
func rejectionsOf(pod *v1.Pod, node *v1.Node, others []*v1.Pod, bound []boundClaim) (rejections []Rejection) {
	reject := func(rule Name, evidence Evidence, count int) {
		if count > 0 {
			rejections = append(rejections, Rejection{Predicate: rule, Evidence: evidence})
		}
	}
	if node.Spec.Unschedulable {
		cordon := UntoleratedTaints(pod, &v1.Node{Spec: v1.NodeSpec{Taints: []v1.Taint{{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule}}}})
		reject(NodeUnschedulable, Evidence{Taints: cordon}, len(cordon))
	}
	taints := UntoleratedTaints(pod, node)
	reject(TaintToleration, Evidence{Taints: taints}, len(taints))
	labels := append(UnmetNodeSelector(pod, node), UnmetNodeAffinity(pod, node)...)
	reject(NodeAffinity, Evidence{Labels: labels}, len(labels))
	for _, shortage := range Shortages(pod, node, others...) {
		reject(NodeResourcesFit, Evidence{Shortage: &shortage}, 1)
	}
	var claims []ClaimProblem
	for _, b := range bound {
		if unmet := UnmetVolumeAffinity(b.volume, node); len(unmet) > 0 {
			claims = append(claims, ClaimProblem{
				Claim: b.claim.Name, Fault: ClaimElsewhere, Volume: b.volume.Name, Class: volume.GetPersistentVolumeClaimClass(b.claim),
				Requested: b.claim.Spec.Resources.Requests.Storage(), Labels: unmet,
			})
		}
	}
	reject(VolumeBinding, Evidence{Claims: claims}, len(claims))
	return rejections
}

type boundClaim struct {
	claim  *v1.PersistentVolumeClaim
	volume *v1.PersistentVolume
}

// volumesOf returns the pod's claims whose volumes the cluster has, and a phrase for each of the others.
func (c Cluster) volumesOf(pod *v1.Pod) (bound []boundClaim, others []string) {
	for i, source := range pod.Spec.Volumes {
		var name string
		if source.PersistentVolumeClaim != nil {
			name = source.PersistentVolumeClaim.ClaimName
		} else if source.Ephemeral != nil {
			name = ephemeral.VolumeClaimName(pod, &pod.Spec.Volumes[i])
		} else {
			continue
		}
		if claim := find(c.Claims, namespaceOf(pod), name); claim == nil {
			others = append(others, "claim "+name+" (not given)")
		} else if pv := find(c.Volumes, metav1.NamespaceDefault, claim.Spec.VolumeName); pv == nil {
			others = append(others, "claim "+name+" (bound to no volume that was given)")
		} else {
			bound = append(bound, boundClaim{claim, pv})
		}
	}
	return bound, others
}

// uncheckedFields names what a pod asks for that other rules than the five decide.
func uncheckedFields(spec *v1.PodSpec) (fields []string) {
	note := func(used bool, field string) {
		if used {
			fields = append(fields, field)
		}
	}
	affinity := cmp.Or(spec.Affinity, &v1.Affinity{})
	hasHostPort := func(c v1.Container) bool {
		return slices.ContainsFunc(c.Ports, func(p v1.ContainerPort) bool { return p.HostPort != 0 || spec.HostNetwork })
	}
	isHard := func(c v1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable == v1.DoNotSchedule }
	note(spec.NodeName != "", "nodeName")
	note(slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), hasHostPort), "host ports")
	note(slices.ContainsFunc(spec.TopologySpreadConstraints, isHard), "topologySpreadConstraints")
	note(affinity.PodAffinity != nil && len(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0, "podAffinity")
	note(affinity.PodAntiAffinity != nil && len(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0, "podAntiAffinity")
	note(len(spec.ResourceClaims) > 0, "resourceClaims")
	note(len(spec.SchedulingGates) > 0, "schedulingGates")
	return fields
}

// find returns the named object, or nil.
func find[T metav1.Object](objects []T, namespace, name string) (found T) {
	if i := slices.IndexFunc(objects, func(obj T) bool { return obj.GetName() == name && namespaceOf(obj) == namespace }); i >= 0 {
		found = objects[i]
	}
	return found
}

// namespaceOf is "default" for an object that has none.
func namespaceOf(obj metav1.Object) string {
	return cmp.Or(obj.GetNamespace(), metav1.NamespaceDefault)
}
