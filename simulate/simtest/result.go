package simtest

import (
	"slices"
	"strings"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/simulate"
)

// Result is the answer to a question. Its assertions chain, and each must hold for every
// subject; [Result.Subject] picks one. A Result belongs to the test that asked.
type Result struct {
	t       testing.TB
	sim     *simulate.Simulator
	outcome *simulate.Outcome
	// chosen are indexes into the outcome's subjects.
	chosen []int
	// undisturbed stands in for them once Subject has named a workload that a drain or a lost zone leaves alone.
	undisturbed *simulate.Subject
	shown       *shownReport
}

// shownReport is shared by the Results of one question, so that fixes are searched for
// once and a subject is printed once.
type shownReport struct {
	report   *explain.Report
	subjects []int
}

func newResult(t testing.TB, sim *simulate.Simulator, outcome *simulate.Outcome) *Result {
	r := &Result{t: t, sim: sim, outcome: outcome, shown: &shownReport{}}
	for i := range outcome.Subjects {
		r.chosen = append(r.chosen, i)
	}
	return r
}

// Outcome returns the facts about all subjects, for assertions of your own.
func (r *Result) Outcome() *simulate.Outcome { return r.outcome }

// Strict fails the test if the answer rests on something that went unchecked, as [simulate.Outcome.Strict] tells.
func (r *Result) Strict() *Result {
	r.t.Helper()
	if err := r.outcome.Strict(); err != nil {
		var lines []string
		for line := range strings.SplitSeq(err.Error(), "\n") {
			lines = append(lines, prose.Printable(line))
		}
		r.t.Errorf("%s", inGo.Replace(strings.Join(lines, "\n")))
	}
	return r
}

// Subject narrows the result to one subject, named "web", "shop/web" or "Deployment shop/web".
// It stops the test unless exactly one has that name. In a result of [Drain] or [LoseZone] it may also be a workload that
// has no pod to move, so that one test can loop over all nodes.
func (r *Result) Subject(name string) *Result {
	r.t.Helper()
	narrow := *r
	narrow.chosen = nil
	var all []string
	for _, i := range r.chosen {
		s := &r.outcome.Subjects[i]
		if all = append(all, title(s)); isNamed(s, name) {
			narrow.chosen = append(narrow.chosen, i)
		}
	}
	if len(narrow.chosen) == 0 && len(r.chosen) == len(r.outcome.Subjects) && r.displaces() {
		if others := r.undisturbedNamed(name); len(others) == 1 {
			narrow.undisturbed = others[0]
			return &narrow
		}
	}
	if len(narrow.chosen) != 1 {
		r.t.Fatalf("simtest: want one subject named %q, got %d; the subjects are: %s", name, len(narrow.chosen),
			prose.Printable(listOr(all, "none")))
	}
	return &narrow
}

// After returns a simulator for the cluster once all that can be placed is,
// for a next question such as [Drain]. It is closed along with the one that was asked.
func (r *Result) After() *simulate.Simulator {
	r.t.Helper()
	after := r.outcome.After
	if after == nil && len(r.chosen) == 0 {
		return r.sim
	} else if after == nil {
		after = r.outcome.Subjects[r.chosen[len(r.chosen)-1]].After
	}
	sim, err := r.sim.On(after)
	must(r.t, err)
	return sim
}

// check fails the test for each subject about which complain has something to say.
func (r *Result) check(complain func(*simulate.Subject) string) *Result {
	r.t.Helper()
	var complaints []string
	var failed []int
	for _, i := range r.chosen {
		s := &r.outcome.Subjects[i]
		if complaint := complain(s); complaint != "" {
			complaints, failed = append(complaints, title(s)+": "+complaint), append(failed, i)
		}
	}
	if r.undisturbed != nil {
		if complaint := complain(r.undisturbed); complaint != "" {
			complaints = append(complaints, title(r.undisturbed)+": "+complaint)
		}
	}
	if len(complaints) > 0 {
		r.fail(complaints, failed)
	}
	return r
}

// checkSome is check for a claim that would hold of no subjects only by accident. It is not about the workloads that manifests
// preempt, unless Subject has picked one.
func (r *Result) checkSome(complain func(*simulate.Subject) string) *Result {
	r.t.Helper()
	if ofOwn := complain; len(r.chosen) > 1 && !r.displaces() {
		complain = func(s *simulate.Subject) string {
			if s.PreemptedBy != "" {
				return ""
			}
			return ofOwn(s)
		}
	}
	if len(r.chosen) == 0 && r.undisturbed == nil {
		r.t.Errorf("the result has no subject to assert on")
	}
	return r.check(complain)
}

// checkPlacement is checkSome, but holds for a node or a zone that has no pod to move.
func (r *Result) checkPlacement(complain func(*simulate.Subject) string) *Result {
	r.t.Helper()
	if r.displaces() {
		return r.check(complain)
	}
	return r.checkSome(complain)
}

func (r *Result) displaces() bool {
	return slices.Contains([]simulate.Question{simulate.QuestionDrain, simulate.QuestionLoseNode, simulate.QuestionLoseZone}, r.outcome.Question)
}

// inGo gives, for each flag that a report may name, what a test would use.
var inGo = strings.NewReplacer(
	"--admission-plugins", "simulate.WithAdmissionPlugins", "--allow-scale-up", "simulate.WithScaleUp", "--instance-types", "karpenter.Option",
	"--node-template", "explain.WithNodeTemplates", "--scheduler-config", "simulate.WithSchedulerConfig", "--server-dry-run", "simulate.WithDryRun",
)

func (r *Result) fail(complaints []string, subjects []int) {
	r.t.Helper()
	var text strings.Builder
	for _, complaint := range complaints {
		headline, cause, hasCause := strings.Cut(complaint, "\n")
		if text.WriteString(prose.Printable(headline) + "\n"); hasCause && cause != "" {
			text.WriteString("  " + prose.Printable(cause) + "\n")
		}
	}
	if err := r.writeReport(&text, subjects); err != nil {
		text.WriteString("simtest: explaining the failure: " + prose.Printable(err.Error()))
	}
	r.t.Errorf("%s", inGo.Replace(strings.TrimSpace(text.String())))
}

func (r *Result) writeReport(text *strings.Builder, subjects []int) (err error) {
	if len(subjects) == 0 {
		return nil
	} else if r.shown.report == nil {
		if r.shown.report, err = explain.Explain(r.t.Context(), r.sim, r.outcome); err != nil {
			return err
		}
	}
	// In full, since a test has no flag for asking for more.
	part := r.shown.report.InFull()
	part.Subjects = nil
	for _, i := range subjects {
		if !slices.Contains(r.shown.subjects, i) {
			r.shown.subjects = append(r.shown.subjects, i)
			part.Subjects = append(part.Subjects, r.shown.report.Subjects[i])
		}
	}
	if len(part.Subjects) == 0 {
		return nil
	}
	text.WriteString("\n")
	return part.WriteText(text, explain.TextOptions{})
}

func title(s *simulate.Subject) string { return s.Kind + " " + s.Namespace + "/" + s.Name }

func listOr(items []string, none string) string {
	const most = 12
	switch {
	case len(items) == 0:
		return none
	case len(items) > most:
		return prose.Few(items)
	}
	return prose.List(items)
}
