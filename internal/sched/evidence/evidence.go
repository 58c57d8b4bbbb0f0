// Package evidence gathers the names and numbers behind a rejection that a plugin has made.
// It decides nothing: it is asked only about rules that already failed.
package evidence

import (
	"cmp"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	resourcehelpers "k8s.io/component-helpers/resource"
	corehelpers "k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/predicates"
)

// Source gathers evidence for one pod in one state. It is safe for concurrent use.
type Source struct {
	state      *cluster.State
	pod        *v1.Pod
	args       []config.PluginConfig
	schedulers []string

	// What is the same for every node is worked out once, when first needed.
	requests    func() v1.ResourceList
	resourceOf  func() map[string]v1.ResourceName
	claimFaults func() []predicates.ClaimProblem
	spread      func() []spreadCount
	affinity    func() []affinityCount
}

// For returns the source for a pod. args are the plugin arguments of the pod's profile, and schedulers the names of all profiles.
func For(state *cluster.State, pod *v1.Pod, args []config.PluginConfig, schedulers []string) *Source {
	s := &Source{state: state, pod: pod, args: args, schedulers: schedulers}
	s.requests = sync.OnceValue(func() v1.ResourceList { return resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{}) })
	s.resourceOf = sync.OnceValue(s.resourcesByReason)
	s.claimFaults = sync.OnceValue(s.findClaimFaults)
	s.spread = sync.OnceValue(s.countSpread)
	s.affinity = sync.OnceValue(s.countAffinity)
	return s
}

// Of returns the evidence for one reason of one rule on the node with an index.
func (s *Source) Of(rule predicates.Name, reason string, node int) predicates.Evidence {
	info := s.state.Nodes()[node]
	switch rule {
	case predicates.NodeName:
		return predicates.Evidence{Labels: s.nodeName(info.Node())}
	case predicates.NodeUnschedulable:
		return predicates.Evidence{Taints: []v1.Taint{{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule}}}
	case predicates.TaintToleration:
		return predicates.Evidence{Taints: predicates.UntoleratedTaints(s.pod, info.Node())}
	case predicates.NodeAffinity:
		return predicates.Evidence{Labels: s.nodeAffinity(info.Node())}
	case predicates.NodePorts:
		return predicates.Evidence{Ports: s.ports(info)}
	case predicates.NodeResourcesFit:
		return predicates.Evidence{Shortage: s.shortage(info, reason)}
	case predicates.VolumeRestrictions:
		return s.orClaimFaults(predicates.Evidence{VolumesInUse: s.volumesInUse(info, reason)})
	case predicates.NodeVolumeLimits:
		return s.orClaimFaults(predicates.Evidence{AttachLimits: s.attachLimits(info)})
	case predicates.VolumeBinding:
		return s.orClaimFaults(predicates.Evidence{Claims: s.binding(info.Node(), reason)})
	case predicates.VolumeZone:
		return s.orClaimFaults(predicates.Evidence{Claims: s.zones(info.Node())})
	case predicates.PodTopologySpread:
		return predicates.Evidence{Spread: s.skews(info)}
	case predicates.InterPodAffinity:
		return predicates.Evidence{Affinity: s.affinityConflicts(info)}
	case predicates.DynamicResources:
		return predicates.Evidence{Devices: s.devices(info)}
	case predicates.NodeDeclaredFeatures:
		return predicates.Evidence{Features: s.features(info.Node())}
	}
	return predicates.Evidence{}
}

// nominatedPods returns the pods that are nominated to the node and count against this pod.
func (s *Source) nominatedPods(info fwk.NodeInfo) []fwk.PodInfo {
	return slices.DeleteFunc(slices.Clone(s.state.NominatedPods(info.Node().Name)), func(p fwk.PodInfo) bool {
		queued := slices.Contains(s.schedulers, cmp.Or(p.GetPod().Spec.SchedulerName, v1.DefaultSchedulerName))
		return !queued || p.GetPod().UID == s.pod.UID || corehelpers.PodPriority(p.GetPod()) < corehelpers.PodPriority(s.pod)
	})
}

// podsWithNominated returns the pods on a node, followed by its nominatedPods.
func (s *Source) podsWithNominated(info fwk.NodeInfo) []fwk.PodInfo {
	return append(slices.Clip(info.GetPods()), s.nominatedPods(info)...)
}

func argsOf[T any](s *Source) (args T, found bool) {
	for _, plugin := range s.args {
		if args, found = plugin.Args.(T); found {
			break
		}
	}
	return args, found
}
