package predicates

import (
	"fmt"

	"github.com/podfit/podfit/internal/prose"
)

// PodTopologySpread rejects a node where the pod would break a DoNotSchedule spread constraint.
const PodTopologySpread Name = "PodTopologySpread"

// Skew is a spread constraint that the pod would break on a node.
type Skew struct {
	// Constraint is the index in spec.topologySpreadConstraints, or -1 for a scheduler's default.
	Constraint  int    `json:"constraint"`
	TopologyKey string `json:"topologyKey"`
	MaxSkew     int    `json:"maxSkew"`
	// MissingLabel is set when the node has no TopologyKey; the fields below are then empty.
	MissingLabel bool `json:"missingLabel,omitempty"`
	// Domain is the node's own, before the pod joins it.
	Domain DomainCount `json:"domain,omitzero"`
	// Skew is what it would be with the pod on the node.
	Skew int `json:"skew,omitempty"`
	// Domains are the ten emptiest, emptiest first, of DomainsTotal.
	Domains      []DomainCount `json:"domains,omitempty"`
	DomainsTotal int           `json:"domainsTotal,omitempty"`
	// MinDomains is set when there are fewer domains than this, so that the minimum counts as 0.
	MinDomains int `json:"minDomains,omitempty"`
}

// DomainCount is the number of matching pods in one topology domain.
type DomainCount struct {
	Name string `json:"name"`
	Pods int    `json:"pods"`
}

func (s Skew) String() string {
	if s.MissingLabel {
		return fmt.Sprintf("the pod spreads over %s, and the node has no such label", s.TopologyKey)
	}
	text := fmt.Sprintf("skew over %s would be %d, above maxSkew %d; of the matching pods, %s", s.TopologyKey, s.Skew, s.MaxSkew,
		prose.Some(prose.Strings(s.Domains), s.DomainsTotal))
	if s.MinDomains > 0 {
		text += fmt.Sprintf(", with fewer domains than minDomains %d", s.MinDomains)
	}
	return text
}

func (d DomainCount) String() string { return fmt.Sprintf("%s has %d", visible(d.Name), d.Pods) }
