package simtest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
)

// This file holds an answer against an expectation that states only what its author cares about.

// checkPartial refuses a partial expectation, or a part of one, that could not fail.
func (e expectation) checkPartial() error {
	if e.Partial && len(e.Subjects) == 0 {
		return errors.New("a partial expectation needs a subject")
	}
	for _, s := range e.Subjects {
		empty := func(p expectedPods) bool { return len(p.stated()) == 0 && p.Count == nil }
		switch {
		case !e.Partial:
		case !strings.Contains(s.Name, " ") || !strings.Contains(s.Name, "/"):
			return fmt.Errorf("the name %q is not like \"Deployment shop/web\"", s.Name)
		case s.OK == nil && len(s.RefusedBy)+len(s.Pods) == 0 || slices.ContainsFunc(s.Pods, empty):
			return fmt.Errorf("%s, or an entry of its pods, states nothing", s.Name)
		}
	}
	return nil
}

func (e expectation) names() []simulate.Ref {
	return xslices.Map(e.Subjects, func(s expectedSubject) simulate.Ref {
		kind, key, _ := strings.Cut(s.Name, " ")
		namespace, name := store.SplitName(key)
		return simulate.Ref{Kind: kind, Namespace: namespace, Name: name}
	})
}

// stated is statements without a verdict that is left out.
func (p expectedPods) stated() []string {
	if p.Verdict == "" {
		return p.statements()[1:]
	}
	return p.statements()
}

func (e expectation) assertPartly(r *Result, path string) {
	r.t.Helper()
	var missing []string
	var failed []int
	for _, want := range e.Subjects {
		i := slices.IndexFunc(r.outcome.Subjects, func(s simulate.Subject) bool { return title(&s) == want.Name })
		if i < 0 {
			missing = append(missing, "  missing: "+want.Name)
			continue
		}
		for _, statement := range want.unmetBy(&r.outcome.Subjects[i]) {
			missing, failed = append(missing, "  missing: "+want.Name+": "+statement), xslices.AppendNew(failed, i)
		}
	}
	if len(missing) > 0 {
		r.fail(append([]string{"the answer differs from " + path}, missing...), failed)
	}
}

// unmetBy returns the statements that are not true of a subject. An entry of pods must be true of count pods, or else of at least one.
func (s expectedSubject) unmetBy(got *simulate.Subject) (unmet []string) {
	if s.OK != nil && *s.OK != got.OK {
		unmet = append(unmet, fmt.Sprintf("ok is %t", *s.OK))
	}
	for _, step := range s.RefusedBy {
		if !slices.Contains(refusingSteps(got), step) {
			unmet = append(unmet, "refused by "+step)
		}
	}
	for _, want := range s.Pods {
		matching := 0
		for i := range got.Pods {
			if sets.New(expectedPodOf(&got.Pods[i]).statements()...).HasAll(want.stated()...) {
				matching++
			}
		}
		if want.Count == nil && matching == 0 || want.Count != nil && *want.Count != matching {
			unmet = append(unmet, fmt.Sprintf("%s with: %s (got %d)", prose.Count(want.count(), "pod"), strings.Join(want.stated(), "; "), matching))
		}
	}
	return unmet
}
