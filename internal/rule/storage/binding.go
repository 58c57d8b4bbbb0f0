package storage

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// This file has the steps that get an unbound claim a volume.

// bindingSteps proposes every way to get an unbound claim a volume.
func (p claimProblem) bindingSteps() fix.Choice {
	options := append(p.changeClass(), p.changeDefaultClass()...)
	switch {
	case p.Fault == predicates.ClaimNoCapacity && p.knowsSize():
		options = append(options, p.freeStorage()...)
	case p.Fault == predicates.ClaimTopology:
		// The class's allowedTopologies exclude these nodes, so no volume is proposed there.
	case !p.knowsSize():
		// No volume can be proposed without a size, so Claims gives advice instead.
	case p.template != "" && len(p.unboundReplicas()) > 1:
		options = append(options, p.createVolumes())
	default:
		options = append(options, p.createVolume(p.nodes.Node))
	}
	if p.Volume != "" {
		step := fix.ToWorkload("drop-volume-name", fix.CostCluster, p.Claim).Saying("remove the volumeName of claim %s", p.Claim)
		options = append(options, p.editClaim(step, func(spec *v1.PersistentVolumeClaimSpec) { spec.VolumeName = "" }))
	}
	if p.Available != nil && !p.Available.IsZero() {
		options = append(options, p.shrink(*p.Available))
	}
	for _, near := range p.Nearest {
		if len(near.Differences) == 1 && (p.knowsSize() || near.Differences[0].Field != "accessModes") {
			options = append(options, p.matchVolume(near.Name, near.Differences[0])...)
		}
	}
	return options
}

// changeClass proposes the StorageClasses that provision for the pod's node.
func (p claimProblem) changeClass() (options fix.Choice) {
	if p.live.Spec.VolumeName != "" {
		return nil
	}
	for class := range store.All[*storagev1.StorageClass](p.Objects) {
		delayed := ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
		if p.Fault == predicates.ClaimClassMissing && nearmiss.Slip(p.Class, class.Name) {
			continue // package typo proposes it
		} else if p.live.Spec.StorageClassName == nil && volumes.Provisioner(class) != "" && len(options) < 2 {
			options = append(options, p.setClass(class.Name, fix.CostAdjust))
		} else if delayed && volumes.Provisioner(class) != "" && class.Name != p.Class && len(options) < 2 {
			options = append(options, p.setClass(class.Name, fix.CostCluster+2))
		}
	}
	return options
}

// matchVolume proposes to change the claim or a volume, where one difference keeps them from binding.
func (p claimProblem) matchVolume(name string, d predicates.Difference) fix.Choice {
	pv := store.Get[*v1.PersistentVolume](p.Objects, "", name)
	onVolume := func(step fix.Step, change func(*v1.PersistentVolume)) fix.Choice {
		return fix.Choice{step.Doing(fix.Changing(pv, change))}
	}
	switch d.Field {
	case "claimRef.uid":
		step := fix.ToCluster("drop-claim-uid", fix.CostSupply, name).
			Saying("remove the old UID from the claimRef of volume %s", name).Warning("The new claim then sees the earlier one's data.")
		return onVolume(step, func(pv *v1.PersistentVolume) { pv.Spec.ClaimRef.UID, pv.Spec.ClaimRef.ResourceVersion = "", "" })
	case "claimRef.name":
		step := fix.ToCluster("drop-claim-ref", fix.CostCluster, name).
			Saying("remove the claimRef of the Released volume %s", name).Warning("The claim then sees the data of %s.", d.Found)
		return onVolume(step, func(pv *v1.PersistentVolume) { pv.Spec.ClaimRef = nil })
	case "capacity":
		return fix.Choice{p.shrink(*pv.Spec.Capacity.Storage())}
	case "storageClassName":
		return fix.Choice{p.setClass(d.Found, fix.CostTolerate)}
	case "accessModes":
		step := fix.ToCluster("add-access-mode", fix.CostAdjust, name, d.Wanted).
			Saying("add %s to the access modes of volume %s", d.Wanted, name).
			Warning("The storage behind the volume must support that mode.")
		return onVolume(step, func(pv *v1.PersistentVolume) {
			lacks := func(mode v1.PersistentVolumeAccessMode) bool { return !slices.Contains(pv.Spec.AccessModes, mode) }
			pv.Spec.AccessModes = append(pv.Spec.AccessModes, xslices.Filter(p.live.Spec.AccessModes, lacks)...)
		})
	case "labels":
		wanted := labelsFor(p.live)
		label := fix.ToCluster("label-volume", fix.CostTolerate, name, wanted.String()).Saying("label volume %s with %s", name, wanted)
		drop := fix.ToWorkload("drop-claim-selector", fix.CostLoosen, p.id()).Saying("drop the selector of %s", p.describe())
		return append(onVolume(label, func(pv *v1.PersistentVolume) { pv.Labels = labels.Merge(pv.Labels, wanted) }),
			p.editClaim(drop, func(spec *v1.PersistentVolumeClaimSpec) { spec.Selector = nil }))
	}
	return nil
}

// freeStorage proposes to free storage at the node, until its CSIStorageCapacity covers the claim.
func (p claimProblem) freeStorage() fix.Choice {
	for report := range store.All[*storagev1.CSIStorageCapacity](p.Objects) {
		selector, err := metav1.LabelSelectorAsSelector(report.NodeTopology)
		if err != nil || report.StorageClassName != p.Class || !selector.Matches(labels.Set(p.nodes.Node.Labels)) {
			continue
		}
		step := fix.ToCluster("free-storage", fix.CostNode, p.Requested.String()).In("storage", report.Name).
			Saying("free or add storage on %s, until class %s has the capacity for %s there", p.nodes.Node.Name, p.Class, p.Requested)
		return fix.Choice{step.Doing(fix.Reporting(report, func(own *storagev1.CSIStorageCapacity) {
			own.Capacity, own.MaximumVolumeSize = p.Requested, nil
		}))}
	}
	return nil
}
