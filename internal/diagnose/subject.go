package diagnose

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// SubjectContext is one subject: a scene for each of its parts that is stuck, or else for the first.
type SubjectContext struct {
	*ClusterContext
	subject   *simulate.Subject
	Templates []PodTemplate
	Pods      []*PodContext
}

// ContextOf looks at a subject of the survey's outcome, or of a trial.
func (s *ClusterContext) ContextOf(subject *simulate.Subject) (*SubjectContext, error) {
	parts, err := s.templatesOf(subject)
	if err != nil {
		return nil, err
	}
	c := &SubjectContext{ClusterContext: s, subject: subject, Templates: parts}
	for _, p := range parts {
		if isStuck(p) {
			c.Pods = append(c.Pods, splitBySituation(s.podContextOf(p))...)
		}
	}
	if len(c.Pods) == 0 {
		first := parts[0]
		first.Subject = subject
		c.Pods = []*PodContext{s.podContextOf(first)}
	}
	return c, nil
}

// Findings returns the one that matters most first. One that holds for only some of the pods names them.
// It must be called before Causes, Advice and Upstream.
func (c *SubjectContext) Findings(ctx context.Context) ([]Finding, error) {
	for _, scene := range c.Pods {
		if _, err := scene.simulatedDiagnoses(ctx); err != nil {
			return nil, err
		}
	}
	return c.PlainFindings(), nil
}

// PlainFindings is Findings without any further simulation.
func (c *SubjectContext) PlainFindings() []Finding {
	perScene, scenesWith := make([][]Diagnosis, len(c.Pods)), map[Finding][]*PodContext{}
	for i, scene := range c.Pods {
		perScene[i] = scene.Findings()
		for _, d := range perScene[i] {
			scenesWith[d.Finding] = append(scenesWith[d.Finding], scene)
		}
	}
	var all []Diagnosis
	for _, diagnoses := range perScene {
		told := false
		for _, d := range diagnoses {
			if only := c.Pods[0]; len(c.Pods) == 1 && only.Title != "" && only.Set.Name != "" && only.Subject != c.subject {
				if !told && d.Rank >= RankContradiction && d.Rank <= RankSecondary {
					d.Summary, told = only.Title+": "+d.Summary, true
				}
			} else if scenes := scenesWith[d.Finding]; len(scenes) < len(c.Pods) {
				// A DaemonSet's pod goes by its node, which the finding may name already.
				if !scenes[0].Traits().PerNode || len(scenes) > 1 || !strings.Contains(d.Summary, workload.PinnedNode(scenes[0].Pod)) {
					d.Summary = namePods(scenes, c.Pods) + ": " + d.Summary
				}
				// Each scene's first word comes before any scene's second.
				if d.Rank >= RankContradiction && d.Rank <= RankSecondary {
					d.Rank = map[bool]Rank{false: rankOverview, true: RankSecondary}[told]
					told = true
				}
			}
			all = append(all, d)
		}
	}
	var findings []Finding
	for _, d := range distinct(append(all, c.uncited(c.subject, all)...)) {
		findings = append(findings, d.Finding)
	}
	return findings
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
	for _, scene := range c.Pods {
		if len(scene.Candidates) > 0 && len(scene.matrix) > 1 {
			all = append(all, Nearest{scene.podNames, nearestFirst(scene)})
		}
	}
	return all
}

// FirstStuck returns the context of the first pod that cannot run, or of any if all can.
func (c *SubjectContext) FirstStuck() *PodContext { return c.Pods[0] }
