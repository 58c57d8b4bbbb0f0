package rule

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
)

// SubjectContext is one subject: a scene for each of its parts that is stuck, or else for the first.
type SubjectContext struct {
	*ClusterContext
	subject   *simulate.Subject
	templates []podTemplate
	pods      []*PodContext
}

// ContextOf looks at a subject of the survey's outcome, or of a trial.
func (s *ClusterContext) ContextOf(subject *simulate.Subject) (*SubjectContext, error) {
	parts, err := s.templatesOf(subject)
	if err != nil {
		return nil, err
	}
	c := &SubjectContext{ClusterContext: s, subject: subject, templates: parts}
	for _, p := range parts {
		if isStuck(p) {
			c.pods = append(c.pods, splitBySituation(s.podContextOf(p))...)
		}
	}
	if len(c.pods) == 0 {
		first := parts[0]
		first.subject = subject
		c.pods = []*PodContext{s.podContextOf(first)}
	}
	return c, nil
}

// Findings returns the one that matters most first. One that holds for only some of the pods names them.
// It must be called before Causes, Advice and Upstream.
func (c *SubjectContext) Findings(ctx context.Context) ([]Finding, error) {
	for _, scene := range c.pods {
		if _, err := scene.simulatedDiagnoses(ctx); err != nil {
			return nil, err
		}
	}
	return c.PlainFindings(), nil
}

// PlainFindings is Findings without any further simulation.
func (c *SubjectContext) PlainFindings() []Finding {
	perScene, scenesWith := make([][]Diagnosis, len(c.pods)), map[Finding][]*PodContext{}
	for i, scene := range c.pods {
		perScene[i] = scene.findings()
		for _, d := range perScene[i] {
			scenesWith[d.Finding] = append(scenesWith[d.Finding], scene)
		}
	}
	var all []Diagnosis
	for _, diagnoses := range perScene {
		told := false
		for _, d := range diagnoses {
			if only := c.pods[0]; len(c.pods) == 1 && only.title != "" && only.set.Name != "" && only.subject != c.subject {
				if !told && d.rank >= rankContradiction && d.rank <= rankSecondary {
					d.Summary, told = only.title+": "+d.Summary, true
				}
			} else if scenes := scenesWith[d.Finding]; len(scenes) < len(c.pods) {
				// A DaemonSet's pod goes by its node, which the finding may name already.
				if !scenes[0].traits().PerNode || len(scenes) > 1 || !strings.Contains(d.Summary, workload.PinnedNode(scenes[0].pod)) {
					d.Summary = namePods(scenes, c.pods) + ": " + d.Summary
				}
				// Each scene's first word comes before any scene's second.
				if d.rank >= rankContradiction && d.rank <= rankSecondary {
					d.rank = map[bool]rank{false: rankOverview, true: rankSecondary}[told]
					told = true
				}
			}
			all = append(all, d)
		}
	}
	var findings []Finding
	for _, d := range distinct(append(all, uncited(c.subject, all)...)) {
		findings = append(findings, d.Finding)
	}
	return findings
}

// distinct ranks the diagnoses that have a finding, and keeps each finding once.
func distinct(diagnoses []Diagnosis) []Diagnosis {
	seen := sets.New[Finding]()
	return where(ranked(diagnoses), func(d Diagnosis) bool {
		known := seen.Has(d.Finding)
		seen.Insert(d.Finding)
		return d.Code != "" && !known
	})
}

// Pools says whether each node pool would take the first stuck pod.
func (c *SubjectContext) Pools(ctx context.Context) ([]Pool, error) {
	return poolReport(ctx, c.pods[0])
}

// Nearest is an explain.Nearest.
type Nearest struct{ Pods, Nodes []string }

// Nearest returns the nodes that the findings speak of.
func (c *SubjectContext) Nearest() (all []Nearest) {
	for _, scene := range c.pods {
		if len(scene.candidates) > 0 && len(scene.matrix) > 1 {
			all = append(all, Nearest{scene.podNames, nearestFirst(scene)})
		}
	}
	return all
}

// Advice is what only a person can do, and podfit cannot simulate.
type Advice struct {
	Text string
	// Repairs is set if something is broken, so that any change would only work around it.
	Repairs bool
}

// Advice returns each piece once.
func (c *SubjectContext) Advice() []Advice { return adviceFor(c.subject, c.pods...) }

func adviceFor(subject *simulate.Subject, scenes ...*PodContext) []Advice {
	var diagnoses []Diagnosis
	for _, scene := range scenes {
		diagnoses = slices.Concat(diagnoses, scene.simulated, scene.diagnoses())
		// What a supplier needs is more to the point than what the nodes lack.
		if own := scene.cause(); !own.Indirect {
			autoscaled := own.Code == "AwaitingNodes" || own.Code == "PoolRefuses" || own.Code == "PoolLimitReached"
			diagnoses = append(diagnoses, where(advisedOnNodes(scene), func(d Diagnosis) bool { return d.needsRepair || !autoscaled })...)
		}
	}
	var all []Advice
	for _, d := range append(diagnoses, uncited(subject, diagnoses)...) {
		if i := slices.IndexFunc(all, func(a Advice) bool { return a.Text == d.advice }); i >= 0 {
			all[i].Repairs = all[i].Repairs || d.needsRepair
		} else if d.advice != "" && (!d.fallbackAdvice || len(all) == 0) {
			all = append(all, Advice{d.advice, d.needsRepair})
		}
	}
	return all
}

// advisedOnNodes takes a fault of a node for one to repair first only if the node would then take
// the pod, or if every node in focus has such a fault.
func advisedOnNodes(s *PodContext) (all []Diagnosis) {
	sound := func(c *NodeSet) bool {
		return !slices.ContainsFunc(s.diagnosesOn(c), func(d Diagnosis) bool { return d.needsRepair })
	}
	someSound := slices.ContainsFunc(s.candidates, sound)
	for _, c := range s.candidates {
		also := slices.ContainsFunc(s.diagnosesOn(c), func(d Diagnosis) bool { return d.Severity == severityCause && !d.needsRepair })
		for _, d := range s.diagnosesOn(c) {
			d.needsRepair = d.needsRepair && (!also || !someSound)
			// Nodes that fail for the same kind of reason need the same done.
			if !slices.ContainsFunc(all, func(earlier Diagnosis) bool { return earlier.Code == d.Code && earlier.advice != "" }) {
				all = append(all, d)
			}
		}
	}
	return all
}
