package storage

import (
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"
	storageutil "k8s.io/kubernetes/pkg/apis/storage/util"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/store"
)

// This file is about claims that name no StorageClass.

// defaultClassNote says which StorageClass an unbound claim gets if it names none.
func (o claimOrigin) defaultClassNote() []diagnose.Diagnosis {
	switch class := volumes.DefaultClass(o.Objects); {
	case o.live == nil || o.live.Spec.VolumeName != "" || o.Set.Spec == nil || !o.namesNoClass():
	case class == nil && store.Has[*storagev1.StorageClass](o.Objects):
		return diagnose.Found("ClassOrigin", diagnose.RankNote,
			"Claim %s names no class, and no StorageClass is the default.", o.claimName).AsList()
	case class != nil && class.Name == volume.GetPersistentVolumeClaimClass(o.live):
		return diagnose.Found("ClassOrigin", diagnose.RankNote,
			"Claim %s names no class, and so gets %s, the default.", o.claimName, class.Name).AsList()
	}
	return nil
}

// namesNoClass reports whether the user wrote the claim without a storageClassName.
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

// changeDefaultClass proposes to make a StorageClass that provisions the default, for a claim that names none.
func (p claimProblem) changeDefaultClass() (options fix.Choice) {
	if len(p.defaultClassNote()) == 0 {
		return nil
	}
	markDefault := func(class *storagev1.StorageClass, value string) fix.Edit {
		return fix.Changing(class, func(own *storagev1.StorageClass) {
			delete(own.Annotations, storageutil.BetaIsDefaultStorageClassAnnotation)
			metav1.SetMetaDataAnnotation(&own.ObjectMeta, storageutil.IsDefaultStorageClassAnnotation, value)
		})
	}
	present := volumes.DefaultClass(p.Objects)
	for class := range store.All[*storagev1.StorageClass](p.Objects) {
		// A default that provisions stays, since it may work for every other claim.
		if volumes.Provisioner(class) == "" || volumes.Provisioner(present) != "" || len(options) == 2 {
			continue
		}
		step := fix.ToCluster("make-default-class", fix.CostUndo, class.Name).In("default-class").
			Saying("make %s the default StorageClass", class.Name).Warning("Every claim that names no class then gets it.").
			Doing(markDefault(class, "true"))
		if present != nil {
			step = step.Saying("%s instead of %s", step.Summary, present.Name).Doing(markDefault(present, "false"))
		}
		options = append(options, step)
	}
	return options
}
