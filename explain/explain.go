// Package explain turns the facts of a simulation into causes and fixes, and renders them.
//
// [Explain] names the root cause of each subject and searches for the smallest changes that
// make it run. A fix is marked verified only after it was applied to a copy of the inputs and
// simulated again, through admission and scheduling, for every replica.
package explain

import (
	"cmp"
	"context"
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/source"
	"github.com/podfit/podfit/internal/rule"
	"github.com/podfit/podfit/internal/rule/capacity"
	"github.com/podfit/podfit/simulate"
)

// Option changes how much Explain does.
type Option func(*settings)

type settings struct {
	noFixes bool
	budget  int
	// work is what is left for the searches. until may be nil.
	work      int
	until     context.Context
	templates []*v1.Node
	sources   *source.Index
}

// WithoutFixes finds causes only. It skips the search for fixes and the node pools.
func WithoutFixes() Option { return func(s *settings) { s.noFixes = true } }

// WithSearchBudget sets how many simulations the search may spend on one cause. The default
// falls from 240 to 16 as the cluster grows. Proving a fix minimal may take 40 more.
// [WithWorkLimit] holds as well.
func WithSearchBudget(simulations int) Option {
	return func(s *settings) { s.budget = max(1, simulations) }
}

// WithWorkLimit sets how much all the searches for fixes may simulate together, in pairs of a pod and a node. The default
// of 150 million takes a minute or two of one core. Equal inputs run out at the same place, and [Subject.CutShort] says where.
func WithWorkLimit(pairs int) Option { return func(s *settings) { s.work = max(0, pairs) } }

// WithSearchUntil stops the search for fixes, and all other simulations, when a context ends. Explain then
// returns the causes and what else it has found, with [Subject.CutShort] set where something is missing.
func WithSearchUntil(until context.Context) Option { return func(s *settings) { s.until = until } }

// WithNodeTemplates adds a model node for each pool and zone that has no node now. Its
// labels name the pool as a real node's would.
func WithNodeTemplates(nodes ...*v1.Node) Option {
	return func(s *settings) { s.templates = append(s.templates, nodes...) }
}

// Explain explains an outcome that sim gave.
//
// Subjects with one cause share the fixes that make all of them run, where there are such. So do
// those that compete: manifests that are applied together, and the workloads that a drain displaces.
func Explain(ctx context.Context, sim *simulate.Simulator, outcome *simulate.Outcome, options ...Option) (_ *Report, err error) {
	defer fault.Recover(&err)
	e := &explainer{outcome: outcome, settings: settings{work: defaultWork}}
	for _, option := range options {
		option(&e.settings)
	}
	if sim == nil || outcome == nil || slices.Contains(e.templates, nil) {
		return nil, errors.New("the simulator, the outcome or a node template is nil")
	}
	e.nodes = len(sim.Snapshot().Nodes())
	setup := diagnose.Options{Rules: rule.All, NoPools: e.noFixes, NodeTemplates: e.templates}
	e.cluster, err = diagnose.NewClusterContext(sim, outcome, setup)
	if err != nil {
		return nil, err
	}
	report := &Report{
		APIVersion: APIVersion, Question: outcome.Question, KubernetesVersion: outcome.KubernetesVersion,
		Scope: new(outcome.Scope), Warnings: outcome.Warnings, Subjects: make([]Subject, len(outcome.Subjects)),
	}
	e.subjects, e.cases = report.Subjects, make([]*diagnose.SubjectContext, len(outcome.Subjects))
	var release func()
	e.searching, release = endingWith(ctx, e.until)
	defer release()
	if err = fault.Each(ctx, len(e.subjects), e.diagnose); err != nil {
		return nil, err
	}
	groups := e.groupByCause()
	if !e.noFixes {
		if err = e.findFixes(ctx, groups); err != nil {
			return nil, err
		}
	}
	report.Causes = e.rootCauses(groups)
	if e.sources != nil {
		e.locateAll()
	}
	if cuts := e.warningsOfCuts(); len(cuts) > 0 {
		report.Warnings = append(cuts, report.Warnings...)
	}
	return report, nil
}

// explainer is one call of Explain.
type explainer struct {
	settings
	outcome *simulate.Outcome
	cluster *diagnose.ClusterContext
	nodes   int
	// searching is the context of every simulation.
	searching context.Context
	// subjects and cases are in the outcome's order.
	subjects []Subject
	cases    []*diagnose.SubjectContext
	// failedTrial is the first error that has cost a fix.
	failedTrial error
}

// diagnose fills in all of the subject at a position but its fixes.
func (e *explainer) diagnose(ctx context.Context, position int) error {
	subject := Subject{Subject: e.outcome.Subjects[position], Findings: []Finding{}, Fixes: []Fix{}}
	c, err := e.cluster.ContextOf(&e.outcome.Subjects[position])
	if err != nil {
		return err
	}
	findings, err := c.Findings(e.searching)
	if e.stopped(err) {
		subject.CutShort, findings = Stopped, c.PlainFindings()
	} else if err != nil {
		return err
	}
	for _, f := range findings {
		facts, err := factsOf(f).pack()
		if err != nil {
			return err
		}
		subject.Findings = append(subject.Findings, Finding{Code(f.Code), Severity(f.Severity), f.Summary, f.Field, Location{}, facts})
	}
	for _, nearest := range c.Nearest() {
		subject.Nearest = append(subject.Nearest, Nearest(nearest))
	}
	pools, err := capacity.Pools(e.searching, c.FirstStuck())
	if e.stopped(err) {
		subject.CutShort, err = Stopped, nil
	}
	for _, pool := range pools {
		subject.Pools = append(subject.Pools, Pool(pool))
	}
	e.subjects[position], e.cases[position] = subject, c
	return cmp.Or(err, ctx.Err())
}
