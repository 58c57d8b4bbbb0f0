package sim

import (
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/predicates"
)

// Notes are what a run could not check, or had to guess.
type Notes struct {
	Warnings store.Warnings
	// Assumed are the objects that were taken to exist, because the snapshot has none of their kind.
	Assumed []predicates.MissingObject
	// Guessed are the optional admission plugins that bear on a pod, and may or may not be on.
	Guessed []predicates.Name

	// newVolumes counts, by CSI driver, the volumes that the run has provisioned.
	newVolumes map[string]int
}

// Merge adds the notes of a fork, or of another run for the same question.
func (n *Notes) Merge(other Notes) {
	n.Warnings.Put(other.Warnings...)
	n.Assumed = xslices.AppendNew(n.Assumed, other.Assumed...)
	n.Guessed = xslices.AppendNew(n.Guessed, other.Guessed...)
	for driver, count := range other.newVolumes {
		n.setNewVolumes(driver, max(count, n.newVolumes[driver]))
	}
}

func (n *Notes) setNewVolumes(driver string, count int) {
	if n.newVolumes == nil {
		n.newVolumes = map[string]int{}
	}
	n.newVolumes[driver] = count
}

// noteNewVolumes is for a pod that is about to be bound. A driver's report of its free capacity is never updated in a run.
func (n *Notes) noteNewVolumes(objects store.Store, pod *v1.Pod) {
	for _, claim := range volumes.Claims(objects, pod) {
		name := volumes.Provisioner(volumes.Class(objects, claim))
		driver := store.Get[*storagev1.CSIDriver](objects, "", name)
		if driver == nil || !ptr.Deref(driver.Spec.StorageCapacity, false) || !volumes.Delayed(objects, claim) {
			continue
		}
		if n.setNewVolumes(name, n.newVolumes[name]+1); n.newVolumes[name] > 1 {
			n.Warnings.Add(store.NotModelled, "Each new volume of %s was held against its free capacity alone, and not all together.", name)
		}
	}
}
