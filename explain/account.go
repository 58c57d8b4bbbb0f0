package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/xslices"
)

// This file arranges what is said of one subject: its cause and first fix, and then the rest.

// account is a subject's findings and fixes, in the order in which they are read.
type account struct {
	// Causes begin with the finding that matters most, whatever its severity. They fit a part of a screen.
	Causes []Finding
	// Fixes are given in full, and Others in a line each.
	Fixes, Others []Fix
	// Notes are the remaining findings, and More counts those that are left out.
	Notes []Finding
	More  int
}

// mostCauseText is how many characters of causes leave room for the fix on a small screen.
const mostCauseText = 520

func (r *Report) accountOf(s *Subject) (a account) {
	findings, more := r.findingsOf(s)
	a.Causes, a.Notes = splitCauses(s, findings)
	a.More = more
	for i, fix := range s.Fixes {
		if i == 0 || fix.For != "" && s.Fixes[0].For != "" || r.inFull {
			a.Fixes = append(a.Fixes, fix)
		} else {
			a.Others = append(a.Others, fix)
		}
	}
	return a
}

// splitCauses moves what would push the fix off the screen to the notes: the findings that an overview sums up, further causes, and a long quotation.
func splitCauses(s *Subject, findings []Finding) (causes, notes []Finding) {
	if s.OK {
		return nil, findings
	}
	length, summedUp := 0, false
	for i, f := range findings {
		facts := f.Facts.Unpack()
		if len(facts.Records) > 0 && length+len(f.Summary) > mostCauseText && i == 0 {
			quote := layout.Citation(&facts.Records[0])
			if own, quotes := strings.CutSuffix(f.Summary, " "+quote); quotes {
				f.Summary, notes = own, append(notes, Finding{Code: f.Code, Severity: Note, Summary: quote})
			}
		}
		fits := length+len(f.Summary) <= mostCauseText || len(causes) < 2 && !summedUp && length+len(f.Summary) <= 2*mostCauseText
		if i == 0 || f.Severity == Cause && f.Code != NoMatchingNode && fits && (!summedUp || len(facts.Nodes) == 0) {
			causes, length = append(causes, f), length+len(f.Summary)
		} else {
			notes = append(notes, f)
		}
		_, clauses := prose.Items(f.Summary)
		summedUp = summedUp || f.Code == NearestNodes && len(clauses) > 0
	}
	return causes, notes
}

// label is the word in the margin of a finding that is not among the causes.
func (f Finding) label() string {
	switch f.Severity {
	case Trap:
		return "Risk"
	case Cause:
		return "Detail"
	}
	return "Note"
}

// label is the word in the margin of a fix at a position among those shown.
func (f Fix) label(position int) string {
	switch {
	case position > 0 && f.For == "":
		return "Or"
	case f.Kind == Manual:
		return "Next"
	}
	return "Fix"
}

// standing says, in brackets after a space, what a fix gives up and how it was tested. It is empty for plain advice.
func (f Fix) standing() string {
	var parts []string
	if f.TradeOff {
		parts = append(parts, "a trade-off")
	}
	switch {
	case f.Verified:
		parts = append(parts, "simulated: "+f.Result)
	case f.Result != "":
		parts = append(parts, "simulated in part: "+f.Result)
	case f.For != "" && len(f.Changes) > 0:
		parts = append(parts, "simulated only for "+f.For)
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, "; ") + ")"
}

// instruction is a step of a fix, with what carries it out.
type instruction struct {
	Text string
	// Command is the step's own. It stays on one line, so that it can be pasted.
	Command string
	Changes []Change
}

// procedure is a fix as people read it. If it is one sentence, Lead has the command and the changes, and there are no Steps.
type procedure struct {
	Lead  instruction
	Steps []instruction
	// More counts the changes that are left out.
	More int
	// Losses are the cautions about data that is lost, which the steps say too. Cautions are the others.
	Losses, Cautions []string
}

// splitCommand takes a command off the end of a step.
func splitCommand(step string) instruction {
	if at := max(strings.LastIndex(step, ": kubectl "), strings.LastIndex(step, ": helm "), strings.LastIndex(step, ": podfit ")); at >= 0 {
		return instruction{Text: step[:at], Command: step[at+2:]}
	}
	return instruction{Text: step}
}

// sentenceOf is a fix in one sentence.
func sentenceOf(fix Fix) instruction {
	in := splitCommand(fix.Summary)
	if in.Text += fix.standing(); fix.For != "" && (!strings.HasPrefix(in.Text, "In ") || fix.Verified) {
		in.Text = "For " + fix.For + ": " + in.Text
	}
	return in.ended()
}

func (in instruction) ended() instruction {
	if in.Command != "" {
		in.Text += ":"
	} else {
		in.Text = strings.TrimSuffix(in.Text, ".") + "."
	}
	return in
}

func (r *Report) procedureOf(fix Fix, mostChanges int) (p procedure) {
	changes, more := r.changesOf(fix, mostChanges)
	p.More = more
	p.Losses, p.Cautions = xslices.Filter(fix.Cautions, isLoss), xslices.Filter(fix.Cautions, func(caution string) bool { return !isLoss(caution) })
	early := slices.ContainsFunc(fix.Changes, func(c Change) bool { return c.Step > 0 && c.Step < len(fix.Steps) })
	if len(fix.Steps) < 2 || len(fix.Steps) == 2 && !early && fix.Kind != Manual {
		p.Lead = sentenceOf(fix)
		p.Lead.Changes = changes
		return p
	}
	p.Lead.Text = fmt.Sprintf("Take these %d steps, in this order%s:", len(fix.Steps), fix.standing())
	if !early && fix.Kind != Manual && len(fix.Changes) == 1 {
		p.Lead.Text = fmt.Sprintf("Make these %d changes together%s:", len(fix.Steps), fix.standing())
	}
	if len(p.Losses) > 0 {
		p.Lead.Text = "Data is lost. " + p.Lead.Text
	}
	if fix.For != "" {
		p.Lead.Text = "For " + fix.For + ": " + p.Lead.Text
	}
	for i, step := range fix.Steps {
		in := splitCommand(prose.Sentence(step)).ended()
		in.Changes = xslices.Filter(changes, func(c Change) bool { return cmp.Or(c.Step, len(fix.Steps)) == i+1 })
		p.Steps = append(p.Steps, in)
	}
	return p
}

// othersHint says how to see what the fixes that get one line leave out, or is empty.
func othersHint(others []Fix) string {
	if slices.ContainsFunc(others, func(f Fix) bool {
		return len(f.Cautions) > 0 || slices.ContainsFunc(f.Changes, func(c Change) bool { return c.Command != "" || len(c.Edits) > 0 })
	}) {
		return "Run with --all for the details of the other " + prose.Pick(len(others), "fix.", "fixes.")
	}
	return ""
}
