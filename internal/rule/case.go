package rule

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
)

// Case is one subject: a scene for each of its parts that is stuck, or else for the first.
type Case struct {
	*Survey
	subject *simulate.Subject
	parts   []part
	scenes  []*Scene
}

// Case looks at a subject of the survey's outcome, or of a trial.
func (s *Survey) Case(subject *simulate.Subject) (*Case, error) {
	parts, err := s.partsOf(subject)
	if err != nil {
		return nil, err
	}
	c := &Case{Survey: s, subject: subject, parts: parts}
	for _, p := range parts {
		if firstStuck(p.subject) != nil {
			c.scenes = append(c.scenes, s.sceneOf(p))
		}
	}
	if len(c.scenes) == 0 {
		first := parts[0]
		first.subject = subject
		c.scenes = []*Scene{s.sceneOf(first)}
	}
	return c, nil
}

// Findings returns the one that matters most first. One that holds for only some parts names each.
func (c *Case) Findings(ctx context.Context) ([]Finding, error) {
	perScene, scenesWith := make([][]Diagnosis, len(c.scenes)), map[Finding]int{}
	for i, scene := range c.scenes {
		simulated, err := scene.simulatedDiagnoses(ctx)
		if err != nil {
			return nil, err
		}
		perScene[i] = distinct(append(scene.findings(), simulated...))
		for _, d := range perScene[i] {
			scenesWith[d.Finding]++
		}
	}
	var all []Diagnosis
	for i, scene := range c.scenes {
		for _, d := range perScene[i] {
			if scenesWith[d.Finding] < len(c.scenes) {
				d.Summary = scene.title + ": " + d.Summary
			}
			all = append(all, d)
		}
	}
	var findings []Finding
	for _, d := range distinct(append(all, uncited(c.subject, all)...)) {
		findings = append(findings, d.Finding)
	}
	return findings, nil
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
func (c *Case) Pools(ctx context.Context) ([]Pool, error) { return poolReport(ctx, c.scenes[0]) }

// Advice returns what only a person can do, and podfit cannot simulate.
func (c *Case) Advice() []string {
	var diagnoses []Diagnosis
	for _, scene := range c.scenes {
		diagnoses = append(diagnoses, scene.diagnoses()...)
		for _, class := range scene.focus {
			if scene.result != nil {
				diagnoses = append(diagnoses, scene.diagnosesOn(class)...)
			}
		}
	}
	var advice []string
	for _, d := range append(diagnoses, uncited(c.subject, diagnoses)...) {
		if d.advice != "" && !slices.Contains(advice, d.advice) && (!d.lastAdvice || len(advice) == 0) {
			advice = append(advice, d.advice)
		}
	}
	return advice
}

// NeedsRepair reports whether something is broken, so that a change would only work around it.
func (c *Case) NeedsRepair() bool {
	broken := func(d Diagnosis) bool { return d.broken }
	return slices.ContainsFunc(c.scenes, func(s *Scene) bool {
		sound := func(class *Class) bool { return !slices.ContainsFunc(s.diagnosesOn(class), broken) }
		return slices.ContainsFunc(s.diagnoses(), broken) || len(s.focus) > 0 && !slices.ContainsFunc(s.focus, sound)
	})
}

// bench returns where to try a change to the subject. It has no manifests if that cannot be done.
func (s *Survey) bench(parts ...part) fix.Bench {
	bench := fix.Bench{Sim: s.sim, FromFiles: s.outcome.Manifests != nil}
	switch s.outcome.Question {
	case simulate.QuestionApply:
		bench.Manifests = s.outcome.Manifests
	case simulate.QuestionInspect:
		for _, p := range parts {
			for _, carrier := range p.carriers {
				// The sets of one object share it.
				if last := len(bench.Manifests) - 1; last < 0 || bench.Manifests[last] != carrier {
					bench.Manifests = append(bench.Manifests, carrier)
				}
			}
		}
	}
	return bench
}

// Search is a search for fixes, with the problem to start from. The caller sets its budget and
// the subjects that it excuses.
type Search struct {
	fix.Search
	Start fix.Problem
	// Part names the pods that it is for, if those are not all.
	Part string
}

// Search returns the search that makes every pod of the subject run, or nil if no change could.
func (c *Case) Search() *Search {
	if slices.ContainsFunc(c.scenes, (*Scene).needsAPerson) {
		return nil
	}
	return c.searchFrom(c.scenes[0], c.parts...)
}

// PartSearches returns a search for each stuck part that can be tried without the others.
func (c *Case) PartSearches() []*Search {
	var searches []*Search
	for _, scene := range c.scenes {
		if len(c.scenes) == 1 || c.subject.Object != nil || scene.needsAPerson() {
			continue
		}
		if search := c.searchFrom(scene, scene.part); search != nil {
			search.Part = scene.title
			searches = append(searches, search)
		}
	}
	return searches
}

func (c *Case) searchFrom(start *Scene, parts ...part) *Search {
	bench := c.bench(parts...)
	if len(bench.Manifests) == 0 {
		return nil
	}
	return &Search{Search: fix.Search{Bench: bench, Diagnose: c.problemOf}, Start: problem{start}}
}

// problemOf reads a subject of a trial. Pods whose owner the snapshot lacks are applied one by
// one, and each then stands for all those of its part.
func (c *Case) problemOf(subject *simulate.Subject) (fix.Problem, error) {
	tried, err := c.Case(subject)
	if err != nil {
		return nil, err
	}
	scene := tried.scenes[0]
	isIt := func(carrier store.Object) bool { return carrier.GetName() == subject.Name }
	for _, p := range c.parts {
		if c.subject.Object == nil && slices.ContainsFunc(p.carriers, isIt) {
			scene.scope = p.scope
		}
	}
	return problem{scene}, nil
}

func (s *Scene) needsAPerson() bool {
	if s.result == nil {
		return s.subject.Hold != simulate.NoMatchingNode && len(s.refusals()) == 0
	}
	return slices.ContainsFunc(s.diagnoses(), func(d Diagnosis) bool { return d.hopeless })
}
