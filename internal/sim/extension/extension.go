// Package extension has what other projects add to a simulation: queues, gangs, autoscalers and the API server's webhooks.
// Each is one file, and takes part at the points that sim.Extension lists.
package extension

import (
	"github.com/podfit/podfit/internal/autoscale"
	"github.com/podfit/podfit/internal/sim"
)

// All returns the extensions for one question, in the order in which each point calls them.
func All() []sim.Extension {
	return []sim.Extension{&gangs{}, &kueue{}, scaleUp{added: map[string]autoscale.NewNode{}}, dryRuns{}}
}
