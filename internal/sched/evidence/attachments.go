package evidence

import (
	"cmp"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	csitranslation "k8s.io/csi-translation-lib"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumerestrictions"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func (s *Source) volumesInUse(info fwk.NodeInfo, reason string) []predicates.VolumeConflict {
	var conflicts []predicates.VolumeConflict
	for _, mine := range s.pod.Spec.Volumes {
		if reason == volumerestrictions.ErrReasonDiskConflict {
			for _, other := range s.podsWithNominated(info) {
				if slices.ContainsFunc(other.GetPod().Spec.Volumes, func(theirs v1.Volume) bool {
					return sameDisk(mine.VolumeSource, theirs.VolumeSource)
				}) {
					conflicts = append(conflicts, predicates.VolumeConflict{Volume: mine.Name, Holder: store.Name(other.GetPod())})
				}
			}
		} else if holder := s.soleUser(mine.PersistentVolumeClaim, info); holder != nil {
			conflicts = append(conflicts, predicates.VolumeConflict{
				Volume: mine.Name, Claim: mine.PersistentVolumeClaim.ClaimName, Holder: store.Name(holder),
			})
		}
	}
	slices.SortStableFunc(conflicts, func(a, b predicates.VolumeConflict) int { return cmp.Compare(a.Holder, b.Holder) })
	return conflicts
}

// sameDisk reports whether two inline volumes are one disk that they cannot share.
func sameDisk(a, b v1.VolumeSource) bool {
	switch {
	case a.AWSElasticBlockStore != nil && b.AWSElasticBlockStore != nil:
		return a.AWSElasticBlockStore.VolumeID == b.AWSElasticBlockStore.VolumeID
	case a.GCEPersistentDisk != nil && b.GCEPersistentDisk != nil:
		return a.GCEPersistentDisk.PDName == b.GCEPersistentDisk.PDName && (!a.GCEPersistentDisk.ReadOnly || !b.GCEPersistentDisk.ReadOnly)
	case a.ISCSI != nil && b.ISCSI != nil:
		return a.ISCSI.IQN == b.ISCSI.IQN && (!a.ISCSI.ReadOnly || !b.ISCSI.ReadOnly)
	case a.RBD != nil && b.RBD != nil:
		return a.RBD.RBDPool == b.RBD.RBDPool && a.RBD.RBDImage == b.RBD.RBDImage && (!a.RBD.ReadOnly || !b.RBD.ReadOnly) &&
			sets.New(a.RBD.CephMonitors...).HasAny(b.RBD.CephMonitors...)
	}
	return false
}

// soleUser returns the pod that has a ReadWriteOncePod claim, on any node or nominated to this one.
func (s *Source) soleUser(source *v1.PersistentVolumeClaimVolumeSource, info fwk.NodeInfo) *v1.Pod {
	if source == nil {
		return nil
	}
	claim := store.Get[*v1.PersistentVolumeClaim](s.state.Objects(), s.pod.Namespace, source.ClaimName)
	if claim == nil || !slices.Contains(claim.Spec.AccessModes, v1.ReadWriteOncePod) {
		return nil
	}
	var candidates []fwk.PodInfo
	key := store.Name(claim)
	for _, node := range s.state.Nodes() {
		if node.GetPVCRefCounts()[key] > 0 {
			candidates = append(candidates, node.GetPods()...)
		}
	}
	for _, other := range candidates {
		if slices.Contains(volumes.Claims(s.state.Objects(), other.GetPod()), claim) {
			return other.GetPod()
		}
	}
	// The plugin compares a nominated pod's claims by name alone, whatever its namespace.
	for _, nominated := range s.nominatedPods(info) {
		if slices.ContainsFunc(nominated.GetPod().Spec.Volumes, func(v v1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
		}) {
			return nominated.GetPod()
		}
	}
	return nil
}

// attachment identifies a volume as its CSI driver counts it.
type attachment struct{ driver, handle string }

var translator = csitranslation.New()

func attachmentOf(pv *v1.PersistentVolume) attachment {
	if pv != nil && translator.IsPVMigratable(pv) {
		pv, _ = translator.TranslateInTreePVToCSI(klog.Logger{}, pv)
	}
	if pv == nil || pv.Spec.CSI == nil {
		return attachment{}
	}
	return attachment{pv.Spec.CSI.Driver, pv.Spec.CSI.VolumeHandle}
}

func (s *Source) attachments(pod *v1.Pod) sets.Set[attachment] {
	found := sets.New[attachment]()
	for _, claim := range volumes.Claims(s.state.Objects(), pod) {
		if pv := s.volumeOf(claim); pv != nil {
			found.Insert(attachmentOf(pv))
		} else if class := volumes.Class(s.state.Objects(), claim); class != nil {
			migrated, _ := translator.GetCSINameFromInTreeName(class.Provisioner)
			found.Insert(attachment{cmp.Or(migrated, class.Provisioner), store.Name(claim)})
		}
	}
	for i := range pod.Spec.Volumes {
		if inline := &pod.Spec.Volumes[i]; translator.IsInlineMigratable(inline) {
			pv, _ := translator.TranslateInTreeInlineVolumeToCSI(klog.Logger{}, inline, pod.Namespace)
			found.Insert(attachmentOf(pv))
		}
	}
	return found.Delete(attachment{})
}

// attachLimits counts with the nominated pods and then without them, as the scheduler does.
func (s *Source) attachLimits(info fwk.NodeInfo) []predicates.AttachLimit {
	if limits := s.attachLimitsWith(s.podsWithNominated(info), info); len(limits) > 0 {
		return limits
	}
	return s.attachLimitsWith(info.GetPods(), info)
}

func (s *Source) attachLimitsWith(others []fwk.PodInfo, info fwk.NodeInfo) []predicates.AttachLimit {
	objects := s.state.Objects()
	needed, attached := s.attachments(s.pod), sets.New[attachment]()
	byDriver := map[string]*predicates.AttachLimit{}
	for a := range needed {
		byDriver[a.driver] = &predicates.AttachLimit{Driver: a.driver}
	}
	for _, other := range others {
		for a := range s.attachments(other.GetPod()) {
			attached.Insert(a)
			needed.Delete(a)
			if limit := byDriver[a.driver]; limit != nil {
				limit.Holders = append(limit.Holders, store.Name(other.GetPod()))
			}
		}
	}
	for record := range store.All[*storagev1.VolumeAttachment](objects) {
		if record.Spec.NodeName == info.Node().Name {
			attached.Insert(attachmentOf(store.Get[*v1.PersistentVolume](objects, "",
				ptr.Deref(record.Spec.Source.PersistentVolumeName, ""))))
		}
	}
	csiNode := store.Get[*storagev1.CSINode](objects, "", info.Node().Name)
	var limits []predicates.AttachLimit
	for _, name := range slices.Sorted(maps.Keys(byDriver)) {
		limit := *byDriver[name]
		limit.Holders = sets.List(sets.New(limit.Holders...))
		limit.Needed, limit.Attached = countOf(needed, name), countOf(attached, name)
		installed := volumes.DriverOn(csiNode, name)
		if installed == nil {
			driver := store.Get[*storagev1.CSIDriver](objects, "", name)
			limit.NotInstalled = driver != nil && ptr.Deref(driver.Spec.PreventPodSchedulingIfMissing, false)
		}
		exceeded := false
		if installed != nil && installed.Allocatable != nil && installed.Allocatable.Count != nil {
			limit.Limit = int(*installed.Allocatable.Count)
			exceeded = limit.Needed > 0 && limit.Attached+limit.Needed > limit.Limit
		}
		if exceeded || limit.NotInstalled {
			limits = append(limits, limit)
		}
	}
	return limits
}

func countOf(attachments sets.Set[attachment], driver string) (n int) {
	for a := range attachments {
		if a.driver == driver {
			n++
		}
	}
	return n
}
