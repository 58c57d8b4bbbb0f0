package simulate

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/predicates"
)

// Row is every rule that rejects one node, in the scheduler's order.
type Row struct {
	Node       string      `json:"node"`
	Rejections []Rejection `json:"rejections"`
}

// Rejection is one reason of one rule.
type Rejection struct {
	Predicate predicates.Name
	// Reason is the plugin's own text.
	Reason string
	// Counted is set if the scheduler's message blames this rule for the node.
	Counted bool
	// Preemptible is set if the plugin says that evicting pods could cure it.
	Preemptible bool

	node   int32
	source evidenceSource
}

type evidenceSource interface {
	Of(rule predicates.Name, reason string, node int) predicates.Evidence
	Room(reason string, node int) (free, allocatable resource.Quantity)
}

// Evidence gathers what lies behind the rejection. It costs nothing until it is called.
func (r Rejection) Evidence() predicates.Evidence {
	if r.source == nil {
		return predicates.Evidence{}
	}
	return r.source.Of(r.Predicate, r.Reason, int(r.node))
}

// Room returns the Free and the Allocatable of the evidence's Shortage, or zeros if it has none. It is much quicker than
// Evidence, for going over thousands of nodes.
func (r Rejection) Room() (free, allocatable resource.Quantity) {
	if r.source == nil || r.Predicate != predicates.NodeResourcesFit {
		return free, allocatable
	}
	return r.source.Room(r.Reason, int(r.node))
}

type rejectionJSON struct {
	Predicate   predicates.Name     `json:"predicate"`
	Reason      string              `json:"reason"`
	Counted     bool                `json:"counted"`
	Preemptible bool                `json:"preemptible"`
	Evidence    predicates.Evidence `json:"evidence"`
}

// MarshalJSON writes the rejection with its evidence.
func (r Rejection) MarshalJSON() (_ []byte, err error) {
	defer fault.Recover(&err)
	return json.Marshal(rejectionJSON{r.Predicate, r.Reason, r.Counted, r.Preemptible, r.Evidence()})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (r *Rejection) UnmarshalJSON(data []byte) error {
	var stored rejectionJSON
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*r = Rejection{
		Predicate: stored.Predicate, Reason: stored.Reason, Counted: stored.Counted, Preemptible: stored.Preemptible, source: &stored,
	}
	return nil
}

func (r *rejectionJSON) Of(predicates.Name, string, int) predicates.Evidence { return r.Evidence }

func (r *rejectionJSON) Room(string, int) (free, allocatable resource.Quantity) {
	short := ptr.Deref(r.Evidence.Shortage, predicates.Shortage{})
	return short.Free(), short.Allocatable
}
