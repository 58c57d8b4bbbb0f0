// Package explain turns the facts of a simulation into causes and fixes, and renders them.
package explain

import (
	"context"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/simulate"
)

// Code identifies a kind of finding.
type Code string

// Option changes how much Explain does.
type Option func(*settings)

type settings struct {
	noFixes   bool
	templates []*v1.Node
}

// WithoutFixes finds causes only.
func WithoutFixes() Option { return func(s *settings) { s.noFixes = true } }

// WithNodeTemplates adds pools that have no node now.
func WithNodeTemplates(nodes ...*v1.Node) Option {
	return func(s *settings) { s.templates = append(s.templates, nodes...) }
}

// Explain explains an outcome of sim.
func Explain(_ context.Context, _ *simulate.Simulator, outcome *simulate.Outcome, _ ...Option) (*Report, error) {
	report := &Report{APIVersion: APIVersion, Question: outcome.Question, KubernetesVersion: outcome.KubernetesVersion, Warnings: outcome.Warnings, Subjects: []Subject{}}
	for _, subject := range outcome.Subjects {
		report.Subjects = append(report.Subjects, Subject{Subject: subject, Findings: []Finding{}, Fixes: []Fix{}})
	}
	return report, nil
}
