package storage

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/storage/volume"
	storageutil "k8s.io/kubernetes/pkg/apis/storage/util"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/convention/nearmiss"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// This file has the steps that get an unbound claim a volume.

// binding proposes the ways to get an unbound claim a volume.
func (b badClaim) binding() fix.Choice {
	options := append(b.reclassing(), b.changingDefault()...)
	switch {
	case b.Fault == predicates.ClaimNoCapacity:
		options = append(options, b.freeing()...)
	case b.Fault == predicates.ClaimTopology:
	case b.template != "" && b.Unplaced() > 4:
		options = append(options, b.supplyingAll())
	default:
		options = append(options, b.supplying(b.class.Node))
	}
	if b.Volume != "" {
		step := fix.ToWorkload("drop-volume-name", fix.CostCluster, b.Claim).Saying("remove the volumeName of claim %s", b.Claim)
		options = append(options, b.changing(step, func(spec *v1.PersistentVolumeClaimSpec) { spec.VolumeName = "" }))
	}
	if b.Available != nil && !b.Available.IsZero() {
		options = append(options, b.shrinking(*b.Available))
	}
	for _, near := range b.Nearest {
		if len(near.Differences) == 1 {
			options = append(options, b.reconciling(near.Name, near.Differences[0])...)
		}
	}
	return options
}

// reclassing proposes the class that was probably meant, and those that provision on demand.
func (b badClaim) reclassing() (options fix.Choice) {
	if b.live.Spec.VolumeName != "" {
		return nil
	}
	for class := range store.All[*storagev1.StorageClass](b.Objects) {
		delayed := ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer
		if b.Fault == predicates.ClaimClassMissing && nearmiss.Name(b.Class, class.Name) {
			options = append(options, b.settingClass(class.Name, fix.CostTypo))
		} else if delayed && volumes.Provisioner(class) != "" && class.Name != b.Class && len(options) < 2 {
			options = append(options, b.settingClass(class.Name, fix.CostCluster+2))
		}
	}
	return options
}

// reconciling proposes to remove the one difference between the claim and a volume, on either side.
func (b badClaim) reconciling(name string, d predicates.Difference) fix.Choice {
	pv := store.Get[*v1.PersistentVolume](b.Objects, "", name)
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
		return fix.Choice{b.shrinking(*pv.Spec.Capacity.Storage())}
	case "storageClassName":
		return fix.Choice{b.settingClass(d.Found, fix.CostTolerate)}
	case "accessModes":
		step := fix.ToCluster("add-access-mode", fix.CostAdjust, name, d.Wanted).
			Saying("add %s to the access modes of volume %s", d.Wanted, name).
			Warning("The storage behind the volume must support that mode.")
		return onVolume(step, func(pv *v1.PersistentVolume) {
			lacks := func(mode v1.PersistentVolumeAccessMode) bool { return !slices.Contains(pv.Spec.AccessModes, mode) }
			pv.Spec.AccessModes = append(pv.Spec.AccessModes, xslices.Filter(b.live.Spec.AccessModes, lacks)...)
		})
	case "labels":
		wanted := labelsFor(b.live)
		label := fix.ToCluster("label-volume", fix.CostTolerate, name, wanted.String()).Saying("label volume %s with %s", name, wanted)
		drop := fix.ToWorkload("drop-claim-selector", fix.CostLoosen, b.source()).Saying("drop the selector of %s", b.name())
		return append(onVolume(label, func(pv *v1.PersistentVolume) { pv.Labels = labels.Merge(pv.Labels, wanted) }),
			b.changing(drop, func(spec *v1.PersistentVolumeClaimSpec) { spec.Selector = nil }))
	}
	return nil
}

// freeing proposes that the driver have room at the node.
func (b badClaim) freeing() fix.Choice {
	for report := range store.All[*storagev1.CSIStorageCapacity](b.Objects) {
		selector, err := metav1.LabelSelectorAsSelector(report.NodeTopology)
		if err != nil || report.StorageClassName != b.Class || !selector.Matches(labels.Set(b.class.Node.Labels)) {
			continue
		}
		step := fix.ToCluster("free-storage", fix.CostNode, b.Requested.String()).In("storage", report.Name).
			Saying("free or add storage on %s, until class %s has the capacity for %s there", b.class.Node.Name, b.Class, b.Requested)
		return fix.Choice{step.Doing(fix.Reporting(report, func(own *storagev1.CSIStorageCapacity) {
			own.Capacity, own.MaximumVolumeSize = b.Requested, nil
		}))}
	}
	return nil
}

// namesNoClass reports whether the claim, as it was written, leaves its class to the cluster.
func (o claimOrigin) namesNoClass() bool {
	if written := o.specIn(o.Set); written != nil {
		return written.StorageClassName == nil
	}
	for _, manifest := range o.Outcome.Manifests {
		if claim, ok := manifest.(*v1.PersistentVolumeClaim); ok && claim.Name == o.claimName {
			return !volume.PersistentVolumeClaimHasClass(claim)
		}
	}
	claim := store.Get[*v1.PersistentVolumeClaim](o.Supplied, o.Subject.Namespace, o.claimName)
	return claim != nil && !volume.PersistentVolumeClaimHasClass(claim)
}

// defaultClassNote says where the class of an unbound claim comes from, if nobody chose it.
func (o claimOrigin) defaultClassNote() []diagnose.Diagnosis {
	switch class := volumes.DefaultClass(o.Objects); {
	case o.live == nil || o.live.Spec.VolumeName != "" || o.Set.Spec == nil || !o.namesNoClass():
	case class == nil && store.Has[*storagev1.StorageClass](o.Objects):
		return diagnose.Found("ClassOrigin", diagnose.RankNote, "Claim %s names no class, and no StorageClass is the default.", o.claimName).AsList()
	case class != nil && class.Name == volume.GetPersistentVolumeClaimClass(o.live):
		return diagnose.Found("ClassOrigin", diagnose.RankNote, "Claim %s names no class, and so gets %s, the default.", o.claimName, class.Name).AsList()
	}
	return nil
}

// changingDefault proposes a default class that provisions, for a claim that names none.
func (b badClaim) changingDefault() (options fix.Choice) {
	if len(b.defaultClassNote()) == 0 {
		return nil
	}
	marking := func(class *storagev1.StorageClass, value string) fix.Edit {
		return fix.Changing(class, func(own *storagev1.StorageClass) {
			delete(own.Annotations, storageutil.BetaIsDefaultStorageClassAnnotation)
			metav1.SetMetaDataAnnotation(&own.ObjectMeta, storageutil.IsDefaultStorageClassAnnotation, value)
		})
	}
	present := volumes.DefaultClass(b.Objects)
	for class := range store.All[*storagev1.StorageClass](b.Objects) {
		// A default that provisions is at fault only for this claim.
		if volumes.Provisioner(class) == "" || volumes.Provisioner(present) != "" || len(options) == 2 {
			continue
		}
		step := fix.ToCluster("make-default-class", fix.CostUndo, class.Name).In("default-class").
			Saying("make %s the default StorageClass", class.Name).Warning("Every claim that names no class then gets it.").
			Doing(marking(class, "true"))
		if present != nil {
			step = step.Saying("%s instead of %s", step.Summary, present.Name).Doing(marking(present, "false"))
		}
		options = append(options, step)
	}
	return options
}
