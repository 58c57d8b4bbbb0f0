package predicates

import "fmt"

// NodeVolumeLimits rejects a node that cannot attach the pod's volumes on top of those it has.
const NodeVolumeLimits Name = "NodeVolumeLimits"

// AttachLimit counts one CSI driver's distinct volumes on a node.
type AttachLimit struct {
	Driver   string `json:"driver"`
	Limit    int    `json:"limit"`
	Attached int    `json:"attached"`
	Needed   int    `json:"needed"`
	// NotInstalled is set when the driver is absent from the node and insists on being there.
	NotInstalled bool `json:"notInstalled,omitempty"`
	// Holders are the pods, as "namespace/name", that mount the attached volumes.
	Holders []string `json:"holders,omitempty"`
}

func (l AttachLimit) String() string {
	if l.NotInstalled {
		return fmt.Sprintf("driver %s is not installed on the node", l.Driver)
	}
	return fmt.Sprintf("%s attaches at most %d volumes; the node has %d and the pod needs %d more",
		l.Driver, l.Limit, l.Attached, l.Needed)
}
