package explain

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/simulate"
)

// Brief is the short answer for one subject, for an alert, a status line or an assistant. Its JSON is under 2 kB:
// a text that would take it past that ends in "…".
type Brief struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	OK        bool   `json:"ok"`
	// Headline says how many of its pods can run.
	Headline string `json:"headline"`
	// Code is that of the cause, and never NearestNodes. It is empty for a subject that is OK, and if podfit has none.
	Code  Code   `json:"code,omitempty"`
	Cause string `json:"cause,omitempty"`
	// Fix is the first one, in words. Simulated is set if every pod ran once it was applied to a copy.
	Fix       string `json:"fix,omitempty"`
	Simulated bool   `json:"simulated"`
	// TradeOff is set if the fix gives something up, and Caution is what to know before making it.
	TradeOff bool   `json:"tradeOff,omitempty"`
	Caution  string `json:"caution,omitempty"`
	// Warning is the one that bears most on the answer.
	Warning string `json:"warning,omitempty"`
}

// Pod gives the brief answer for one pod of the simulator's cluster. For a workload, or for many subjects, use [Report.Briefs].
func Pod(ctx context.Context, sim *simulate.Simulator, namespace, name string, options ...Option) (Brief, error) {
	if sim == nil {
		return Brief{}, errors.New("the simulator is nil")
	}
	outcome, err := sim.Inspect(ctx, simulate.Ref{Kind: "Pod", Namespace: namespace, Name: name})
	if err != nil {
		return Brief{}, err
	}
	report, err := Explain(ctx, sim, outcome, options...)
	if err != nil {
		return Brief{}, err
	}
	return report.Briefs()[0], nil
}

// Briefs returns one for each subject, in their order.
func (r *Report) Briefs() []Brief {
	causes := map[SubjectRef][]RootCause{}
	for _, cause := range r.Causes {
		for _, ref := range cause.Subjects {
			causes[ref] = append(causes[ref], cause)
		}
	}
	briefs, warnings := make([]Brief, len(r.Subjects)), caveatsOf(r).Lines
	for i := range r.Subjects {
		s := &r.Subjects[i]
		b := Brief{Kind: s.Kind, Namespace: s.Namespace, Name: s.Name, OK: s.OK, Headline: layout.Headline(&s.Subject)}
		if !s.OK {
			b.Code, b.Cause = briefCause(s, causes[s.ref()])
		}
		if len(s.Fixes) > 0 && !s.OK {
			fix := s.Fixes[0]
			b.Fix, b.Simulated, b.TradeOff, b.Caution = fix.Summary, fix.Verified, fix.TradeOff, strings.Join(fix.Cautions, " ")
		}
		if len(warnings) > 0 {
			b.Warning = warnings[0]
		}
		briefs[i] = b.shortened()
	}
	return briefs
}

// briefCause prefers the finding that a root cause names, since those before it may be its symptoms. A stored report may have no root causes.
func briefCause(s *Subject, roots []RootCause) (Code, string) {
	own := slices.DeleteFunc(slices.Clone(s.Findings), func(f Finding) bool { return f.Severity != Cause || f.Code == NearestNodes })
	i := slices.IndexFunc(own, func(f Finding) bool {
		return len(roots) == 0 || slices.ContainsFunc(roots, func(root RootCause) bool { return root.Code == f.Code })
	})
	switch {
	case i < 0 && len(roots) > 0 && roots[0].Code != "" && roots[0].Code != NearestNodes:
		return roots[0].Code, roots[0].Summary
	case i < 0 && len(s.Findings) > 0:
		return "", s.Findings[0].Summary
	case i < 0:
		return "", firstMessage(s)
	case s.Findings[0].Code == NearestNodes:
		return own[i].Code, s.Findings[0].Summary + " " + own[i].Summary
	}
	return own[i].Code, own[i].Summary
}

// shortened cuts the longest text until the JSON fits.
func (b Brief) shortened() Brief {
	const mostBytes = 1999
	for {
		if text, _ := json.Marshal(b); len(text) <= mostBytes {
			return b
		}
		longest := slices.MaxFunc([]*string{&b.Warning, &b.Headline, &b.Cause, &b.Fix, &b.Caution, &b.Name, &b.Namespace, &b.Kind},
			func(x, y *string) int { return len(*x) - len(*y) })
		if len(*longest) < 40 {
			return b // only a code of a stored report can be that long
		}
		*longest = strings.ToValidUTF8((*longest)[:len(*longest)*9/10-len("…")], "") + "…"
	}
}
