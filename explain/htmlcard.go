package explain

import (
	"math"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
)

// This file arranges one subject for the page.

// pageCard has the parts of a subject in the order in which the page shows them.
type pageCard struct {
	// Gist is the cause in brief, for the closed card.
	Gist   string
	Causes []Finding
	// CoveredBy is an earlier subject whose fixes are also this one's. The card then has none of its own.
	CoveredBy  *Subject
	FirstFixes []pageFix
	// Notes are the findings that are not causes.
	Notes      []Finding
	Passages   []passage
	OtherFixes []pageFix
	// Nodes are those that the filter finds it by.
	Nodes nodeBits
}

// CardAt takes a position in Digest.Whole.
func (p *page) CardAt(position int) pageCard {
	s := p.Digest.Whole[position]
	card := pageCard{CoveredBy: p.coveredBy(s, p.Digest.Whole[:position]), Passages: passages(s, pageGroups)}
	card.Nodes = p.nodesOf(s, card.Passages)
	if !s.OK {
		_, card.Gist = briefCause(s, p.roots[s.ref()])
	}
	findings := s.Findings
	if !p.inFull {
		findings = worthReading(s)
	}
	for i, finding := range findings {
		if !s.OK && (i == 0 || finding.Severity == Cause) {
			card.Causes = append(card.Causes, finding)
		} else {
			card.Notes = append(card.Notes, finding)
		}
	}
	if card.CoveredBy != nil {
		return card
	}
	for i, fix := range s.Fixes {
		// Fixes that are each for some of the pods are all needed.
		if i == 0 || fix.For != "" && s.Fixes[0].For != "" {
			card.FirstFixes = append(card.FirstFixes, p.FixAt(fix, i))
		} else {
			card.OtherFixes = append(card.OtherFixes, p.FixAt(fix, i))
		}
	}
	return card
}

// pageFix is a fix as the template shows it.
type pageFix struct {
	procedure
	Label    string
	Verified bool
	// ByHand is set if its commands alone would not carry it out.
	ByHand bool
}

// FixAt takes the position of a fix among its subject's.
func (p *page) FixAt(fix Fix, position int) pageFix {
	shown := pageFix{procedure: p.procedureOf(fix, math.MaxInt), Label: fix.label(position), Verified: fix.Verified}
	shown.ByHand = slices.ContainsFunc(fix.Changes, func(c Change) bool { return c.Command == "" }) || fix.Kind == Manual
	return shown
}

// Shown returns the changes of a step that are not Folded.
func (in instruction) Shown() []Change { return in.Changes[:len(in.Changes)-len(in.Folded())] }

// Folded returns those that the page shows only on request.
func (in instruction) Folded() []Change {
	if len(in.Changes) > pageChanges+1 {
		return in.Changes[pageChanges:]
	}
	return nil
}

// anchorOf is a subject's ID, and the fragment that opens the page on it.
func anchorOf(s *Subject) string {
	return url.PathEscape(s.Namespace) + "/" + url.PathEscape(strings.ToLower(s.Kind)) + "/" + url.PathEscape(s.Name)
}

// searchTerms are what the filter finds a subject by, besides its words and its nodes: kind/name as kubectl spells it, and its pods.
func searchTerms(s *Subject) string {
	terms := sets.New(s.Kind+"/"+s.Name, s.Namespace+"/"+s.Name)
	if kind := store.KindNamed(s.Kind); kind != nil {
		terms.Insert(kind.Resource+"/"+s.Name, kind.Short+"/"+s.Name)
	}
	for i := range s.Pods {
		terms.Insert("pod/" + s.Pods[i].Name)
	}
	return prose.Printable(strings.Join(sets.List(terms), " "))
}

// nodesOf returns the nodes that a subject's pods have or would get, and those of its matrices.
func (p *page) nodesOf(s *Subject, told []passage) (bits nodeBits) {
	for i := range s.Pods {
		if node := s.Pods[i].Node; node != "" {
			bits = p.addNodes(bits, node)
		}
	}
	for _, one := range told {
		for _, row := range one.Matrix {
			bits = p.addNodes(bits, row.Node)
		}
	}
	return bits
}
