package evidence

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"
	buildversion "k8s.io/component-base/version"
	"k8s.io/component-helpers/nodedeclaredfeatures"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	schedulerutil "k8s.io/kubernetes/pkg/scheduler/util"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func (s *Source) nodeName(node *v1.Node) []predicates.LabelMismatch {
	return []predicates.LabelMismatch{{
		Source: predicates.FromNodeName, Key: metav1.ObjectNameField, Operator: v1.NodeSelectorOpIn,
		Wanted: []string{s.pod.Spec.NodeName}, Found: new(node.Name),
	}}
}

func (s *Source) nodeAffinity(node *v1.Node) []predicates.LabelMismatch {
	unmet := append(predicates.UnmetNodeSelector(s.pod, node), predicates.UnmetNodeAffinity(s.pod, node)...)
	if args, found := argsOf[*config.NodeAffinityArgs](s); found && args.AddedAffinity != nil {
		if required := args.AddedAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
			unmet = append(unmet, unmetTerms(predicates.FromScheduler, required.NodeSelectorTerms, node)...)
		}
	}
	return unmet
}

// unmetTerms treats terms that were written elsewhere as it does a pod's node affinity.
func unmetTerms(source predicates.LabelSource, terms []v1.NodeSelectorTerm, node *v1.Node) []predicates.LabelMismatch {
	affinity := &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{NodeSelectorTerms: terms}}
	unmet := predicates.UnmetNodeAffinity(&v1.Pod{Spec: v1.PodSpec{Affinity: &v1.Affinity{NodeAffinity: affinity}}}, node)
	for i := range unmet {
		unmet[i].Source = source
	}
	return unmet
}

func (s *Source) ports(info fwk.NodeInfo) []predicates.PortConflict {
	wanted := fwk.HostPortInfo{}
	for _, port := range schedulerutil.GetHostPorts(s.pod) {
		wanted.Add(port.HostIP, string(port.Protocol), port.HostPort)
	}
	var conflicts []predicates.PortConflict
	for _, other := range s.podsWithNominated(info) {
		for _, port := range schedulerutil.GetHostPorts(other.GetPod()) {
			if wanted.CheckConflict(port.HostIP, string(port.Protocol), port.HostPort) {
				conflicts = append(conflicts, predicates.PortConflict{
					Port: port.HostPort, Protocol: cmp.Or(port.Protocol, v1.ProtocolTCP), HostIP: port.HostIP,
					Holder: store.Name(other.GetPod()),
				})
			}
		}
	}
	slices.SortStableFunc(conflicts, func(a, b predicates.PortConflict) int {
		return cmp.Or(cmp.Compare(a.Port, b.Port), cmp.Compare(a.Holder, b.Holder))
	})
	return conflicts
}

func (s *Source) features(node *v1.Node) []string {
	built, err := version.Parse(buildversion.Get().String())
	if err != nil {
		return nil
	}
	needed, err := nodedeclaredfeatures.DefaultFramework.InferForPodScheduling(&nodedeclaredfeatures.PodInfo{Spec: &s.pod.Spec}, built)
	if err != nil {
		return nil
	}
	result, err := nodedeclaredfeatures.DefaultFramework.MatchNode(needed, node)
	if err != nil {
		return nil
	}
	return result.UnsatisfiedRequirements
}
