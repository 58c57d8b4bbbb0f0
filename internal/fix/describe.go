package fix

import (
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// Fix is a plan that worked, in words and as data.
type Fix struct {
	Kind Kind
	// Summary has the decisions, of which there are so many. Steps have all that it takes to carry them out, in order.
	Summary         string
	Decisions       int
	Steps, Cautions []string
	Result          Result
	Changes         []Change
	// Undoes is set if it only undoes a mistake, TradeOff if it gives something up, and Harmful if
	// that is replicas or safety.
	Undoes, TradeOff, Harmful bool
	// Undecided is set if the input hides whether some pod then finds a node.
	Undecided bool
}

func describe(p Plan, proof *trial) (Fix, error) {
	changes, err := proof.draft.changes(proof.outcome)
	if err != nil {
		return Fix{}, err
	}
	tier := proof.tierOf(p)
	fix := Fix{
		Kind: p.kind(), Changes: changes, Result: resultOf(proof.outcome, changes), Undecided: undecided(proof.outcome),
		Undoes: tier == undoes, TradeOff: tier >= tradesOff, Harmful: tier == harms,
	}
	steps, decisions := procedure(p, changes)
	fix.Steps, fix.Summary = steps, summaryOf(decisions)
	fix.Decisions = len(xslices.Filter(decisions, func(in *instruction) bool { return !in.follows }))
	var cautions []string
	for _, s := range p {
		cautions = append(cautions, s.cautions...)
	}
	if slices.ContainsFunc(proof.outcome.Warnings, func(w snapshot.Warning) bool { return w.Code == simulate.WarningUnchecked }) {
		cautions = append(cautions, "It relies on an object that the snapshot does not show: see the warnings.")
	}
	for _, caution := range slices.Concat(cautions, whereToMake(changes)) {
		fix.Cautions = xslices.AppendNew(fix.Cautions, caution)
	}
	return fix, nil
}

// tierOf makes a trade-off of a plan that works by evicting the pods of another namespace.
func (t *trial) tierOf(p Plan) tier {
	for _, subject := range t.outcome.Subjects {
		for _, pod := range subject.Pods {
			if slices.ContainsFunc(pod.Victims, func(victim string) bool { return !strings.HasPrefix(victim, subject.Namespace+"/") }) {
				return max(p.tier(), tradesOff)
			}
		}
	}
	return p.tier()
}
