package diagnose

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// SubjectContext is one subject. It has a PodContext for each way in which its pods are stuck, or else one for its first template.
type SubjectContext struct {
	*ClusterContext
	subject   *simulate.Subject
	Templates []PodTemplate
	Pods      []*PodContext
}

// ContextOf looks at a subject of the outcome, or of a trial.
func (s *ClusterContext) ContextOf(subject *simulate.Subject) (*SubjectContext, error) {
	templates, err := s.templatesOf(subject)
	if err != nil {
		return nil, err
	}
	c := &SubjectContext{ClusterContext: s, subject: subject, Templates: templates}
	for _, p := range templates {
		if isStuck(p) {
			c.Pods = append(c.Pods, splitBySituation(s.podContextOf(p))...)
		}
	}
	if len(c.Pods) == 0 {
		first := templates[0]
		first.Subject = subject
		c.Pods = []*PodContext{s.podContextOf(first)}
	}
	return c, nil
}

// Findings returns the one that matters most first. One that holds for only some of the pods names them.
// Call it before Causes, Advice and DependencySearch.
func (c *SubjectContext) Findings(ctx context.Context) ([]Diagnosis, error) {
	for _, pc := range c.Pods {
		if _, err := pc.simulatedDiagnoses(ctx); err != nil {
			return nil, err
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return c.PlainFindings(), nil
}

// PlainFindings is Findings without any further simulation.
func (c *SubjectContext) PlainFindings() []Diagnosis {
	perContext, contextsWith := make([][]Diagnosis, len(c.Pods)), map[Finding][]*PodContext{}
	for i, pc := range c.Pods {
		perContext[i] = pc.Findings()
		for _, d := range perContext[i] {
			contextsWith[d.Finding] = append(contextsWith[d.Finding], pc)
		}
	}
	var all []Diagnosis
	for _, diagnoses := range perContext {
		reported := false
		for _, d := range diagnoses {
			if only := c.Pods[0]; len(c.Pods) == 1 && only.Title != "" && only.Set.Name != "" && only.Subject != c.subject {
				if !reported && d.Rank >= RankContradiction && d.Rank <= RankSecondary {
					d.Summary, reported = only.Title+": "+d.Summary, true
				}
			} else if contexts := contextsWith[d.Finding]; len(contexts) < len(c.Pods) {
				// A DaemonSet's pod is named by its node, which the finding may name already.
				if !contexts[0].Traits().PerNode || len(contexts) > 1 || !strings.Contains(d.Summary, workload.PinnedNode(contexts[0].Pod)) {
					d.Summary = namePods(contexts, c.Pods) + ": " + d.Summary
				}
				// Each context's first finding comes before any context's second.
				if d.Rank >= RankContradiction && d.Rank <= RankSecondary {
					d.Rank = map[bool]Rank{false: RankOverview, true: RankSecondary}[reported]
					reported = true
				}
			}
			all = append(all, d)
		}
	}
	return distinct(append(all, c.uncited(c.subject, all)...))
}

// distinct ranks the diagnoses that have a finding, and keeps each finding once.
func distinct(diagnoses []Diagnosis) []Diagnosis {
	seen := sets.New[Finding]()
	return xslices.Filter(ranked(diagnoses), func(d Diagnosis) bool {
		known := seen.Has(d.Finding)
		seen.Insert(d.Finding)
		return d.Code != "" && !known
	})
}

// Nearest is an explain.Nearest.
type Nearest struct{ Pods, Nodes []string }

// Nearest returns the nodes that the findings speak of.
func (c *SubjectContext) Nearest() (all []Nearest) {
	for _, pc := range c.Pods {
		if len(pc.Candidates) > 0 && len(pc.matrix) > 1 {
			all = append(all, Nearest{pc.podNames, nearestFirst(pc)})
		}
	}
	return all
}

// Ref names the subject.
func (c *SubjectContext) Ref() simulate.Ref { return RefOf(c.subject) }

// FirstStuck returns the context of the first pod that cannot run, or of any if all can.
func (c *SubjectContext) FirstStuck() *PodContext { return c.Pods[0] }
