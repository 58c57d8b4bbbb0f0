package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/sim/question"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// This file words what a report is about.

// scopeLine is only the answer, which may be empty, for a stored report that has no scope.
func scopeLine(r *Report, answer string) string {
	if r.Scope == nil {
		return answer
	}
	lead := questionOf(r)
	if answer != "" && r.Question == simulate.QuestionInspect {
		lead = answer
	} else if answer != "" {
		lead += ": " + answer
	}
	fromText := slices.ContainsFunc(r.Warnings, func(w snapshot.Warning) bool { return coverage.MeansText(w.Code) })
	if fromText && answer == "" && r.Question == simulate.QuestionInspect && len(r.Scope.Targets) == 0 {
		lead = "What the text shows"
	}
	where := prose.Count(r.Scope.Nodes, "node")
	if !fromText || r.Scope.ClusterVersion != "" {
		where += ", " + cmp.Or(r.Scope.ClusterVersion, r.KubernetesVersion)
	}
	if r.Scope.Nodes == 0 && slices.ContainsFunc(r.Warnings, func(w snapshot.Warning) bool { return coverage.MeansHiddenNodes(w.Code) }) {
		where = "nodes not shown"
	}
	if len(r.Scope.Namespaces) > 0 || !fromText {
		where = namespacesOf(r.Scope) + ", " + where
	}
	if len(r.Scope.Inputs) > 0 {
		where = prose.Few(r.Scope.Inputs) + ": " + where
	}
	line := fmt.Sprintf("%s (%s)", lead, where)
	if len(r.Scope.WhatIf) > 0 {
		line += ". What if: " + prose.Few(r.Scope.WhatIf)
	}
	if len(r.Scope.PassedOver) > 0 {
		line += ". Passed over: " + strings.Join(r.Scope.PassedOver, ", ")
	}
	return line
}

// asidesOf returns a line each for what the manifests delete, and for what was stuck before them.
func asidesOf(scope *simulate.Scope) (lines []string) {
	if scope != nil && len(scope.Removed) > 0 {
		lines = append(lines, "Helm deletes "+prose.Few(scope.Removed)+".")
	}
	if scope != nil && len(scope.StuckBefore) > 0 {
		lines = append(lines, "Stuck before this change, and no worse for it: "+prose.Few(scope.StuckBefore)+".")
	}
	return lines
}

func namespacesOf(scope *simulate.Scope) string {
	if scope == nil || len(scope.Namespaces) == 0 {
		return "all namespaces"
	}
	return prose.Pick(len(scope.Namespaces), "namespace ", "namespaces ") + prose.Few(scope.Namespaces)
}

func questionOf(r *Report) string {
	asked, err := question.Restore(string(cmp.Or(r.Question, simulate.QuestionInspect)), question.Asked{Targets: r.Scope.Targets})
	if err != nil {
		return string(r.Question) // a later release has written the report
	}
	return asked.Title(prose.Few(r.Scope.Targets))
}

func nothingToReport(r *Report) string {
	within := ""
	if r.Scope != nil && len(r.Scope.Namespaces) > 0 {
		within = " in " + namespacesOf(r.Scope)
	}
	switch r.Question {
	case simulate.QuestionInspect:
		if r.warns(simulate.WarningPodsMissing) {
			return "The input shows no waiting pod, but it lacks some pods."
		}
		return "No pod is waiting" + within + ", and no workload lacks pods."
	case simulate.QuestionApply:
		if r.Scope != nil && len(r.Scope.StuckBefore) > 0 {
			return "The manifests make nothing worse."
		}
		if r.warns(simulate.WarningNotChecked) {
			return "The manifests hold no workload that podfit can check."
		}
		return "The manifests hold no pod or workload."
	}
	return "No pod" + within + " has to move."
}

func (r *Report) warns(code string) bool {
	return slices.ContainsFunc(r.Warnings, func(w snapshot.Warning) bool { return w.Code == code })
}
