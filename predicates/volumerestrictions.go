package predicates

import "fmt"

// VolumeRestrictions rejects a node when another pod has a disk or a ReadWriteOncePod claim to itself.
const VolumeRestrictions Name = "VolumeRestrictions"

// VolumeConflict is a volume that only one pod may use, and the pod that does.
type VolumeConflict struct {
	// Volume is the name in the pod's spec.volumes.
	Volume string `json:"volume"`
	// Claim is set for a ReadWriteOncePod claim.
	Claim string `json:"claim,omitempty"`
	// Holder is the pod's "namespace/name".
	Holder string `json:"holder"`
}

func (c VolumeConflict) String() string {
	if c.Claim != "" {
		return fmt.Sprintf("claim %s is ReadWriteOncePod and in use by %s", c.Claim, c.Holder)
	}
	return fmt.Sprintf("the disk of volume %s is in use by %s", c.Volume, c.Holder)
}
