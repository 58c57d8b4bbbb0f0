package predicates

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/component-helpers/storage/volume"

	"github.com/podfit/podfit/internal/prose"
)

const (
	// VolumeBinding rejects a node that cannot reach a bound volume, or get one for a claim.
	VolumeBinding Name = "VolumeBinding"
	// VolumeZone rejects a node outside the zone or region in a bound volume's labels.
	VolumeZone Name = "VolumeZone"
)

// UnmetVolumeAffinity returns what the node fails of each term of the volume's node affinity, or nothing if it can reach the volume.
func UnmetVolumeAffinity(pv *v1.PersistentVolume, node *v1.Node) []LabelMismatch {
	if volume.CheckNodeAffinity(pv, node.Labels) == nil {
		return nil
	}
	return unmetTerms(FromVolume, pv.Spec.NodeAffinity.Required.NodeSelectorTerms, node)
}

// ClaimFault is what is wrong with a PersistentVolumeClaim.
type ClaimFault string

// The faults of a claim. The first six hold on every node.
const (
	ClaimMissing       ClaimFault = "Missing"       // the claim does not exist
	ClaimDeleting      ClaimFault = "Deleting"      // it is being deleted
	ClaimNotOwned      ClaimFault = "NotOwned"      // an ephemeral volume's claim belongs to another pod
	ClaimVolumeMissing ClaimFault = "VolumeMissing" // its volume does not exist
	ClaimClassMissing  ClaimFault = "ClassMissing"  // it is unbound and its class does not exist
	ClaimUnbound       ClaimFault = "Unbound"       // it must be bound before scheduling and is not
	ClaimElsewhere     ClaimFault = "Elsewhere"     // its volume cannot be reached from the node
	ClaimNoVolume      ClaimFault = "NoVolume"      // no volume on the node fits, and none is provisioned
	ClaimTopology      ClaimFault = "Topology"      // its class does not provision for the node
	ClaimNoCapacity    ClaimFault = "NoCapacity"    // the driver reports too little room at the node
	ClaimOtherNode     ClaimFault = "OtherNode"     // it is being provisioned for another node
)

// ClaimProblem is a claim that the pod cannot mount, and why.
type ClaimProblem struct {
	Claim string     `json:"claim"`
	Fault ClaimFault `json:"fault"`
	Class string     `json:"class,omitempty"`
	// Provisioner is the class's, unless it provisions nothing.
	Provisioner string `json:"provisioner,omitempty"`
	// Volume is the PersistentVolume that the claim names.
	Volume    string             `json:"volume,omitempty"`
	Requested *resource.Quantity `json:"requested,omitempty"`
	// Available is the largest volume that the driver can make at the node.
	Available *resource.Quantity `json:"available,omitempty"`
	// Node is the one for which the claim is being provisioned.
	Node string `json:"node,omitempty"`
	// Labels are the volume's or class's requirements that the node fails.
	Labels []LabelMismatch `json:"labels,omitempty"`
	// Nearest are up to three volumes that come closest to binding, closest first.
	Nearest []NearVolume `json:"nearest,omitempty"`
}

// NearVolume is a PersistentVolume that does not bind to a claim.
type NearVolume struct {
	Name        string       `json:"name"`
	Differences []Difference `json:"differences"`
}

// Difference is a field of a PersistentVolume that does not suit a claim.
type Difference struct {
	// Field is the volume's, such as "capacity", "accessModes" or "claimRef.uid".
	Field  string `json:"field"`
	Wanted string `json:"wanted"`
	Found  string `json:"found"`
}

func (p ClaimProblem) String() string {
	text := "claim " + p.Claim + " " + p.fault()
	if len(p.Nearest) > 0 {
		text += ". The closest match is volume " + p.Nearest[0].String()
	}
	return text
}

func (p ClaimProblem) fault() string {
	switch p.Fault {
	case ClaimMissing:
		return "does not exist"
	case ClaimDeleting:
		return "is being deleted"
	case ClaimNotOwned:
		return "was not created for this pod"
	case ClaimVolumeMissing:
		return fmt.Sprintf("names volume %s, which does not exist", p.Volume)
	case ClaimClassMissing:
		return fmt.Sprintf("asks for StorageClass %s, which does not exist", p.Class)
	case ClaimElsewhere:
		return fmt.Sprintf("is bound to volume %s, which needs %s", p.Volume, requirements(p.Labels))
	case ClaimNoVolume:
		return fmt.Sprintf("finds no volume on the node, and StorageClass %s provisions none", p.Class)
	case ClaimTopology:
		return fmt.Sprintf("has StorageClass %s, which provisions only for %s", p.Class, requirements(p.Labels))
	case ClaimOtherNode:
		return "is being provisioned for node " + p.Node
	case ClaimNoCapacity:
		if p.Available == nil {
			return fmt.Sprintf("needs %s, and %s reports no capacity at the node", p.Requested, p.Provisioner)
		}
		return fmt.Sprintf("needs %s, and %s can make at most %s at the node", p.Requested, p.Provisioner, p.Available)
	}
	switch {
	case p.Volume != "":
		return "is not bound to the volume that it names"
	case p.Provisioner != "":
		return "is unbound, waiting for " + p.Provisioner + " to provision it"
	case p.Class == "":
		return "is unbound: it has no class, and no volume matches"
	}
	return fmt.Sprintf("is unbound: no volume matches, and StorageClass %s provisions none", p.Class)
}

func requirements(mismatches []LabelMismatch) string {
	var text strings.Builder
	for i, m := range mismatches {
		if i > 0 && m.Term == mismatches[i-1].Term {
			text.WriteString(" and ")
		} else if i > 0 {
			text.WriteString(" or ")
		}
		text.WriteString(m.Requirement())
	}
	return text.String()
}

func (v NearVolume) String() string {
	return v.Name + ", which " + prose.List(prose.Strings(v.Differences))
}

func (d Difference) String() string {
	switch d.Field {
	case "claimRef":
		return "belongs to claim " + d.Found
	case "claimRef.name":
		return "is Released and still names the deleted claim " + d.Found
	case "claimRef.uid":
		return "is Released and still holds the UID of an earlier claim with this name"
	case "labels":
		return "lacks the labels " + d.Wanted
	case "nodeAffinity":
		return "needs " + d.Found
	case "deletionTimestamp":
		return "is being deleted"
	}
	return fmt.Sprintf("has %s %s, not %s", d.Field, visible(d.Found), visible(d.Wanted))
}
