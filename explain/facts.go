package explain

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

// Facts are the names and numbers behind a finding about nodes, a refusal or a recorded failure.
// Those behind any other are fields of the subject, such as Queue, Gang, Pending and Pools.
type Facts struct {
	// Nodes are the first ten, of NodesTotal, that come nearest to taking the pod and reject it for these reasons.
	Nodes      []string `json:"nodes,omitempty"`
	NodesTotal int      `json:"nodesTotal,omitempty"`
	// Evidence is that of the rules which the finding explains. It is the first node's, or for a shortage that of the node with the most room.
	Evidence []predicates.Evidence `json:"evidence,omitempty"`
	// Records are those that it quotes.
	Records []simulate.Record `json:"records,omitempty"`
}

// PackedFacts holds [Facts] in a form that leaves findings comparable with ==. Its JSON is that of the Facts.
type PackedFacts struct{ text string }

// Unpack returns a copy of the facts.
func (p PackedFacts) Unpack() (facts Facts) {
	_ = json.Unmarshal([]byte(p.text), &facts) // it is empty, or pack wrote it
	return facts
}

// MarshalJSON writes the Facts.
func (p PackedFacts) MarshalJSON() ([]byte, error) { return json.Marshal(p.Unpack()) }

// UnmarshalJSON reads what MarshalJSON wrote.
func (p *PackedFacts) UnmarshalJSON(data []byte) (err error) {
	var facts Facts
	if err = json.Unmarshal(data, &facts); err == nil {
		*p, err = facts.pack()
	}
	return err
}

func (f Facts) pack() (PackedFacts, error) {
	text, err := json.Marshal(f)
	if string(text) == "{}" {
		return PackedFacts{}, nil
	}
	return PackedFacts{string(text)}, err
}

func factsOf(d diagnose.Diagnosis) (facts Facts) {
	for _, set := range d.Nodes {
		for _, row := range set.Rows[:min(10-len(facts.Nodes), len(set.Rows))] {
			facts.Nodes = append(facts.Nodes, row.Node)
		}
		facts.NodesTotal += len(set.Rows)
	}
	for _, e := range d.Evidence {
		if len(e.Facts()) > 0 && !slices.ContainsFunc(facts.Evidence, func(other predicates.Evidence) bool { return reflect.DeepEqual(e, other) }) {
			facts.Evidence = append(facts.Evidence, e)
		}
	}
	for _, r := range d.Cites {
		facts.Records = append(facts.Records, *r)
	}
	return facts
}
