package predicates

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
)

// NodePorts rejects a node where a host port of the pod is taken.
const NodePorts Name = "NodePorts"

// PortConflict is a host port and the pod that holds it.
type PortConflict struct {
	Port     int32       `json:"port"`
	Protocol v1.Protocol `json:"protocol"`
	// HostIP is the address on which the holder listens; "" is all.
	HostIP string `json:"hostIP,omitempty"`
	// Holder is the pod's "namespace/name".
	Holder string `json:"holder"`
}

func (c PortConflict) String() string {
	if c.HostIP != "" {
		return fmt.Sprintf("host port %d/%s is held on %s by %s", c.Port, c.Protocol, c.HostIP, c.Holder)
	}
	return fmt.Sprintf("host port %d/%s is held by %s", c.Port, c.Protocol, c.Holder)
}
