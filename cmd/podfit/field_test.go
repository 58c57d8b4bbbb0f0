package main

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/explain"
)

const fieldDir = "../../testdata/field"

// fieldRun is one of the runs in an about.yaml, which the README of fieldDir describes.
type fieldRun struct {
	Command     []string         `json:"command"`
	Steps       map[string]*bool `json:"steps"`
	StepCount   int              `json:"step_count"`
	Args        []string         `json:"args"`
	Exit        []int            `json:"exit"`
	Says        []string         `json:"says"`
	Never       []string         `json:"never"`
	FirstScreen []string         `json:"first_screen"`
	Lines       int              `json:"lines"`
	OK          map[string]bool  `json:"ok"`
	Pools       []string         `json:"pools"`
	FirstFix    string           `json:"first_fix"`
	NoFix       string           `json:"no_fix"`
}

func TestFieldCases(t *testing.T) {
	t.Parallel()
	cases, err := filepath.Glob(filepath.Join(fieldDir, "*", "*", "about.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	for _, about := range cases {
		dir := filepath.Dir(about)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			for _, run := range runsIn(t, dir) {
				run.check(t, dir)
			}
		})
	}
}

// runsIn fails on a key that check would pass over.
func runsIn(t *testing.T, dir string) []fieldRun {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "about.yaml"))
	require.NoError(t, err)
	var about struct {
		Source, Situation, Truth, Cause, Fix, Note, Basis string
		Flags                                             map[string][]string
		Kinds                                             []string
		Runs                                              []fieldRun
	}
	require.NoError(t, yaml.UnmarshalStrict(text, &about))
	require.NotEmpty(t, about.Runs)
	return about.Runs
}

func (r fieldRun) check(t *testing.T, dir string) {
	t.Helper()
	words := slices.Clone(r.Args)
	for i := 1; i < len(words); i++ {
		if slices.Contains([]string{"-s", "-f", "--instance-types", "--values"}, words[i-1]) {
			words[i] = filepath.Join(dir, words[i])
			if _, err := os.Stat(words[i]); err != nil {
				words[i] += ".gz" // as most recorded dumps are kept
			}
		}
	}
	args := strings.Join(words, " ")
	command := "podfit " + cmp.Or(strings.Join(r.Command, " "), "explain") + " " + args
	got := execute(t.Context(), command, "")
	require.Contains(t, r.Exit, got.status, "%s: %s", args, got.stderr)
	// A path must not be what says it.
	lines := strings.SplitAfter(strings.ReplaceAll(got.stdout+got.stderr, dir+string(filepath.Separator), ""), "\n")
	flat := func(lines []string) string {
		return strings.ToLower(strings.Join(strings.Fields(strings.Join(lines, "")), " "))
	}
	text := flat(lines)
	for _, want := range r.FirstScreen {
		assert.Contains(t, flat(lines[:min(16, len(lines))]), strings.ToLower(want), args)
	}
	for _, want := range r.Says {
		assert.Contains(t, text, strings.ToLower(want), args)
	}
	for _, wrong := range r.Never {
		assert.NotContains(t, text, strings.ToLower(wrong), args)
	}
	if r.Lines > 0 {
		assert.LessOrEqual(t, strings.Count(got.stdout+got.stderr, "\n"), r.Lines, args)
	}
	if r.Command != nil {
		r.checkSteps(t, execute(t.Context(), command+" -o json", "").stdout)
	} else if got.status != exitNoAnswer && !slices.Contains(words, "-o") {
		r.checkSubjects(t, explainAsJSON(t, args, "").Subjects)
	}
}

func (r fieldRun) checkSteps(t *testing.T, output string) {
	t.Helper()
	var plan explain.Plan
	require.NoError(t, json.Unmarshal([]byte(output), &plan))
	steps := map[string]*bool{}
	for _, step := range plan.Steps {
		steps[step.Target] = &step.OK
	}
	for target, want := range r.Steps {
		assert.Equal(t, want, steps[target], target)
	}
	if r.StepCount > 0 {
		assert.Len(t, steps, r.StepCount)
	}
}

func (r fieldRun) checkSubjects(t *testing.T, subjects []explain.Subject) {
	t.Helper()
	for name, ok := range r.OK {
		assert.True(t, slices.ContainsFunc(subjects, func(s explain.Subject) bool { return s.Name == name && s.OK == ok }), name)
	}
	if r.FirstFix+r.NoFix == "" && r.Pools == nil {
		return
	}
	first := slices.IndexFunc(subjects, func(s explain.Subject) bool { return !s.OK })
	require.GreaterOrEqual(t, first, 0)
	helping := []string{}
	for _, pool := range subjects[first].Pools {
		if pool.Helps {
			helping = append(helping, pool.Name)
		}
	}
	if r.Pools != nil {
		assert.ElementsMatch(t, r.Pools, helping)
	}
	// Go's expressions have no lookahead.
	if unwanted, negated := strings.CutPrefix(r.FirstFix, "^(?!"); negated {
		assert.NotRegexp(t, "(?i)^("+unwanted, subjects[first].Fixes[0].Summary)
	} else if r.FirstFix != "" {
		require.NotEmpty(t, subjects[first].Fixes)
		assert.Regexp(t, "(?i)"+r.FirstFix, subjects[first].Fixes[0].Summary)
	}
	for _, fix := range subjects[first].Fixes {
		if r.NoFix != "" {
			assert.NotRegexp(t, "(?i)"+r.NoFix, fix.Summary)
		}
	}
}

func TestAnEmptyAnswerNamesItsNamespace(t *testing.T) {
	t.Parallel()
	got := execute(t.Context(), "podfit explain -s ../../explain/testdata/scenarios/records.yaml -n kube-system", "")
	assert.Equal(t, exitOK, got.status)
	assert.Contains(t, got.stdout, "No pod is waiting in namespace kube-system")
}

func TestStrictPassesAWholeSnapshot(t *testing.T) {
	t.Parallel()
	got := execute(t.Context(), "podfit explain --strict -s ../../testdata/cases/core-single-node-insufficient-cpu/after.yaml.gz", "")
	assert.Equal(t, exitNotOK, got.status, got.stderr)
}
