package predicates

import (
	"fmt"

	"github.com/podfit/podfit/internal/prose"
)

// InterPodAffinity rejects a node that breaks a required pod affinity or anti-affinity term.
const InterPodAffinity Name = "InterPodAffinity"

// AffinityRule says whose term is broken.
type AffinityRule string

// The three checks of InterPodAffinity.
const (
	OwnAffinity          AffinityRule = "affinity"
	OwnAntiAffinity      AffinityRule = "antiAffinity"
	ExistingAntiAffinity AffinityRule = "existingAntiAffinity" // a running pod's term repels this pod
)

// AffinityConflict is one broken term, with the pods and the topology domain behind it.
type AffinityConflict struct {
	Rule AffinityRule `json:"rule"`
	// Term is the index among the required terms of the pod that has the rule.
	Term        int    `json:"term"`
	Selector    string `json:"selector"`
	TopologyKey string `json:"topologyKey"`
	// Domain is the node's value of TopologyKey, or nil if it has none.
	Domain *string `json:"domain,omitempty"`
	// Pods are the first ten, as "namespace/name", of PodsTotal. For anti-affinity they
	// are the pods in the way; for affinity, the matching pods, all in other domains.
	Pods      []string `json:"pods,omitempty"`
	PodsTotal int      `json:"podsTotal"`
}

func (c AffinityConflict) String() string {
	pods := prose.Some(c.Pods, c.PodsTotal)
	switch {
	case c.Domain == nil:
		return fmt.Sprintf("the pod must be near %s by %s, and the node has no such label", c.Selector, c.TopologyKey)
	case c.Rule == OwnAntiAffinity:
		return fmt.Sprintf("the pod avoids %s, and %s=%s has %s", c.Selector, c.TopologyKey, *c.Domain, pods)
	case c.Rule == ExistingAntiAffinity:
		return fmt.Sprintf("the anti-affinity of %s keeps %s out of %s=%s", pods, c.Selector, c.TopologyKey, *c.Domain)
	case c.PodsTotal == 0:
		return fmt.Sprintf("the pod must be near %s, and no running pod matches all its affinity terms", c.Selector)
	}
	return fmt.Sprintf("the pod must share a %s with %s, and none is in the node's (elsewhere: %s)", c.TopologyKey, c.Selector, pods)
}
