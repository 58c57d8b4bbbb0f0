package fix

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// Fix is a plan that worked, in words and as data.
type Fix struct {
	Kind            Kind
	Steps, Cautions []string
	// Result says where the pods then ran.
	Result  string
	Changes []Change
	// Undoes is set if it only undoes a mistake, TradeOff if it gives something up, and Harmful if
	// that is replicas or safety.
	Undoes, TradeOff, Harmful bool
	// Undecided is set if the input hides whether some pod then finds a node.
	Undecided bool
}

func describe(p Plan, proof *trial) (Fix, error) {
	fix := Fix{
		Kind: p.kind(), Steps: p.wording(), Result: result(proof.outcome),
		Undoes: p.tier() == undoes, TradeOff: p.tier() >= tradesOff, Harmful: p.tier() == harms,
	}
	for _, subject := range proof.outcome.Subjects {
		if slices.ContainsFunc(subject.Pods, func(r simulate.PodResult) bool { return r.Verdict == simulate.Unknown }) {
			fix.Undecided, fix.Result = true, "podfit then sees nothing in the way, but cannot see all"
		}
	}
	var err error
	if fix.Changes, err = proof.draft.changes(proof.outcome); err != nil {
		return Fix{}, err
	}
	var cautions []string
	for _, s := range p {
		cautions = append(cautions, s.cautions...)
	}
	for _, caution := range slices.Concat(cautions, whereToMake(fix.Changes), assumptions(proof.outcome)) {
		if !slices.Contains(fix.Cautions, caution) {
			fix.Cautions = append(fix.Cautions, caution)
		}
	}
	return fix, nil
}

func result(outcome *simulate.Outcome) string {
	nodes := sets.New[string]()
	var victims []string
	var added []simulate.NewNode
	for _, subject := range outcome.Subjects {
		for _, node := range subject.NewNodes {
			if !slices.Contains(added, node) {
				added = append(added, node)
			}
		}
		for _, pod := range subject.Pods {
			if victims = append(victims, pod.Victims...); pod.Placed() {
				nodes.Insert(pod.Node)
			}
		}
	}
	if len(outcome.Subjects) > 0 && outcome.Subjects[0].Headroom != nil {
		return "room for " + prose.Count(*outcome.Subjects[0].Headroom, "more replica")
	}
	text := "every pod runs"
	if len(added) > 0 {
		text = layout.NewNodes(added)
	} else if len(nodes) > 0 {
		text = "runs on " + prose.Few(sets.List(nodes))
	}
	if len(victims) > 0 {
		text += ", evicting " + prose.Few(victims)
	}
	return text
}

// assumptions are what the simulation took for granted.
func assumptions(outcome *simulate.Outcome) []string {
	var cautions []string
	for _, subject := range outcome.Subjects {
		if pods := subject.MustDelete; len(pods) > 0 {
			cautions = append(cautions,
				"The controller will not replace "+prose.Few(pods)+" by itself: delete "+prose.Pick(len(pods), "it", "them")+" last.")
		}
	}
	if slices.ContainsFunc(outcome.Warnings, func(w snapshot.Warning) bool { return w.Code == simulate.WarningUnchecked }) {
		cautions = append(cautions, "It also relies on a reference that went unchecked: see the warnings.")
	}
	return cautions
}

// wording returns the steps in words, with new nodes that are made alike counted together.
func (p Plan) wording() []string {
	zones := map[string][]string{}
	for _, s := range p {
		if s.Growth != nil {
			zones[s.Growth.Model] = append(zones[s.Growth.Model], s.Growth.Zone)
		}
	}
	var texts []string
	for _, s := range p {
		if len(s.places) > 0 {
			texts = append(texts, "in "+prose.Few(slices.Compact(slices.Clone(s.places)))+", "+s.Summary)
		} else if s.Growth == nil {
			texts = append(texts, s.Summary)
		} else if in := zones[s.Growth.Model]; in != nil {
			texts = append(texts, s.Growth.wording(in))
			delete(zones, s.Growth.Model)
		}
	}
	return texts
}

// wording takes the zone of each new node.
func (g Growth) wording(zones []string) string {
	text := fmt.Sprintf("add %s %s", prose.Count(len(zones), "node"), g.Place)
	// A pool is often named after its zone.
	if zones = sets.List(sets.New(zones...)); !strings.Contains(text, zones[0]) {
		text += ", in " + prose.List(zones)
	}
	return text
}
