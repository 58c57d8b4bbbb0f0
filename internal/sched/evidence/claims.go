package evidence

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/match"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

// orClaimFaults fills empty evidence with the faults of the pod's claims that hold on every node. Any volume plugin may report
// those.
func (s *Source) orClaimFaults(e predicates.Evidence) predicates.Evidence {
	if len(e.Claims)+len(e.VolumesInUse)+len(e.AttachLimits) == 0 {
		e.Claims = slices.Clone(s.claimFaults())
	}
	return e
}

func (s *Source) problem(claim *v1.PersistentVolumeClaim, fault predicates.ClaimFault) predicates.ClaimProblem {
	return predicates.ClaimProblem{
		Claim: claim.Name, Fault: fault, Volume: claim.Spec.VolumeName, Class: volume.GetPersistentVolumeClaimClass(claim),
		Provisioner: volumes.Provisioner(volumes.Class(s.state.Objects(), claim)), Requested: claim.Spec.Resources.Requests.Storage(),
	}
}

func (s *Source) volumeOf(claim *v1.PersistentVolumeClaim) *v1.PersistentVolume {
	return store.Get[*v1.PersistentVolume](s.state.Objects(), "", claim.Spec.VolumeName)
}

func (s *Source) findClaimFaults() []predicates.ClaimProblem {
	objects := s.state.Objects()
	var problems []predicates.ClaimProblem
	for i := range s.pod.Spec.Volumes {
		source := &s.pod.Spec.Volumes[i]
		name := volumes.ClaimName(s.pod, source)
		claim := store.Get[*v1.PersistentVolumeClaim](objects, s.pod.Namespace, name)
		switch {
		case source.PersistentVolumeClaim == nil && source.Ephemeral == nil:
		case claim == nil:
			problems = append(problems, predicates.ClaimProblem{Claim: name, Fault: predicates.ClaimMissing})
		case claim.DeletionTimestamp != nil:
			problems = append(problems, s.problem(claim, predicates.ClaimDeleting))
		case source.Ephemeral != nil && ephemeral.VolumeIsForPod(s.pod, claim) != nil:
			problems = append(problems, s.problem(claim, predicates.ClaimNotOwned))
		case claim.Status.Phase == v1.ClaimLost || claim.Spec.VolumeName != "" && s.volumeOf(claim) == nil:
			problems = append(problems, s.problem(claim, predicates.ClaimVolumeMissing))
		case !volumes.Bound(claim) && !volumes.Delayed(objects, claim):
			problem := s.problem(claim, predicates.ClaimUnbound)
			if problem.Volume == "" && problem.Class != "" && volumes.Class(objects, claim) == nil && !s.hasVolumeOfClass(problem.Class) {
				problem.Fault = predicates.ClaimClassMissing
			}
			problem.Nearest = nearestVolumes(claim, spareVolumes(objects, claim), nil)
			problems = append(problems, problem)
		}
	}
	return problems
}

// hasVolumeOfClass reports whether a class name is in use for static volumes, which need no StorageClass.
func (s *Source) hasVolumeOfClass(class string) bool {
	for pv := range store.All[*v1.PersistentVolume](s.state.Objects()) {
		if volume.GetPersistentVolumeClass(pv) == class {
			return true
		}
	}
	return false
}

func (s *Source) binding(node *v1.Node, reason string) []predicates.ClaimProblem {
	switch {
	case reason == string(volumebinding.ErrReasonBindConflict):
		return slices.DeleteFunc(s.delayed(node), func(p predicates.ClaimProblem) bool { return p.Fault == predicates.ClaimNoCapacity })
	case reason == volumebinding.ErrReasonNotEnoughSpace:
		return slices.DeleteFunc(s.delayed(node), func(p predicates.ClaimProblem) bool { return p.Fault != predicates.ClaimNoCapacity })
	case strings.Contains(reason, "node affinity"): // in every release's words
		if problems := s.elsewhere(node, predicates.UnmetVolumeAffinity); len(problems) > 0 {
			return problems
		}
		// CSI migration turns an in-tree volume's zone labels into node affinity.
		return s.zones(node)
	}
	return nil
}

func (s *Source) elsewhere(node *v1.Node, unmet func(*v1.PersistentVolume, *v1.Node) []predicates.LabelMismatch) []predicates.ClaimProblem {
	var problems []predicates.ClaimProblem
	for _, claim := range volumes.Claims(s.state.Objects(), s.pod) {
		if pv := s.volumeOf(claim); pv != nil {
			if mismatches := unmet(pv, node); len(mismatches) > 0 {
				problem := s.problem(claim, predicates.ClaimElsewhere)
				problem.Labels = mismatches
				problems = append(problems, problem)
			}
		}
	}
	return problems
}

// zoneLabels pairs each label that VolumeZone reads with the node label that may stand in for it.
var zoneLabels = [][2]string{
	{v1.LabelFailureDomainBetaZone, v1.LabelTopologyZone}, {v1.LabelFailureDomainBetaRegion, v1.LabelTopologyRegion},
	{v1.LabelTopologyZone, v1.LabelTopologyZone}, {v1.LabelTopologyRegion, v1.LabelTopologyRegion},
}

func (s *Source) zones(node *v1.Node) []predicates.ClaimProblem {
	return s.elsewhere(node, func(pv *v1.PersistentVolume, node *v1.Node) (unmet []predicates.LabelMismatch) {
		for _, keys := range zoneLabels {
			value, labelled := pv.Labels[keys[0]]
			found := match.Label(node, keys[0])
			if found == nil {
				found = match.Label(node, keys[1])
			}
			if wanted := volumes.Zones(value); labelled && (found == nil || !slices.Contains(wanted, *found)) {
				unmet = append(unmet, predicates.LabelMismatch{
					Source: predicates.FromVolume, Key: keys[0], Operator: v1.NodeSelectorOpIn, Wanted: wanted, Found: found,
				})
			}
		}
		return unmet
	})
}

// delayed lists the WaitForFirstConsumer claims that get no volume on a node.
func (s *Source) delayed(node *v1.Node) []predicates.ClaimProblem {
	objects := s.state.Objects()
	// The binder wants a volume for each mention of a claim, so each gets a copy.
	var claims []*v1.PersistentVolumeClaim
	for i := range s.pod.Spec.Volumes {
		claim := store.Get[*v1.PersistentVolumeClaim](objects, s.pod.Namespace, volumes.ClaimName(s.pod, &s.pod.Spec.Volumes[i]))
		if claim != nil && volumes.Delayed(objects, claim) {
			claims = append(claims, new(*claim))
		}
	}
	matches := volumes.Match(objects, claims, node)
	var problems []predicates.ClaimProblem
	for _, claim := range claims {
		if matches[claim] != nil {
			continue
		}
		class := volumes.Class(objects, claim)
		problem := s.problem(claim, "")
		if selected := claim.Annotations[volume.AnnSelectedNode]; selected != "" && selected != node.Name {
			problem.Fault, problem.Node = predicates.ClaimOtherNode, selected
		} else if problem.Provisioner == "" {
			problem.Fault = predicates.ClaimNoVolume
			problem.Nearest = nearestVolumes(claim, spareVolumes(objects, claim), node)
		} else if problem.Labels = outsideTopologies(class, node); len(problem.Labels) > 0 {
			problem.Fault = predicates.ClaimTopology
		} else if room, tracked := s.capacity(class, node); tracked && (room == nil || room.Cmp(*problem.Requested) < 0) {
			problem.Fault, problem.Available = predicates.ClaimNoCapacity, room
		} else {
			continue
		}
		problems = append(problems, problem)
	}
	return problems
}

func outsideTopologies(class *storagev1.StorageClass, node *v1.Node) []predicates.LabelMismatch {
	if len(class.AllowedTopologies) == 0 {
		return nil
	}
	terms := make([]v1.NodeSelectorTerm, len(class.AllowedTopologies))
	for i, topology := range class.AllowedTopologies {
		for _, r := range topology.MatchLabelExpressions {
			terms[i].MatchExpressions = append(terms[i].MatchExpressions, v1.NodeSelectorRequirement{
				Key: r.Key, Operator: v1.NodeSelectorOpIn, Values: r.Values,
			})
		}
	}
	return unmetTerms(predicates.FromStorageClass, terms, node)
}

// capacity returns the largest volume of a class that its driver says it can make at a node.
func (s *Source) capacity(class *storagev1.StorageClass, node *v1.Node) (largest *resource.Quantity, tracked bool) {
	driver := store.Get[*storagev1.CSIDriver](s.state.Objects(), "", class.Provisioner)
	if driver == nil || !ptr.Deref(driver.Spec.StorageCapacity, false) {
		return nil, false
	}
	for report := range store.All[*storagev1.CSIStorageCapacity](s.state.Objects()) {
		room := report.MaximumVolumeSize
		if room == nil {
			room = report.Capacity
		}
		if room == nil || report.StorageClassName != class.Name || largest != nil && largest.Cmp(*room) >= 0 {
			continue
		}
		if selector, err := metav1.LabelSelectorAsSelector(report.NodeTopology); err == nil && selector.Matches(labels.Set(node.Labels)) {
			largest = new(room.DeepCopy())
		}
	}
	return largest, true
}
