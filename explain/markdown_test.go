package explain_test

import (
	"fmt"
	"log"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

func ExampleReport_WriteMarkdown() {
	var comment strings.Builder
	if err := openFrozen().WriteMarkdown(&comment); err != nil {
		log.Panic(err)
	}
	for line := range strings.Lines(comment.String()) {
		if strings.HasPrefix(line, "|") {
			fmt.Print(line)
		}
	}
	// Output:
	// | nodes | taints | selector | volumes |
	// |:--|:-:|:-:|:-:|
	// | server1 | ✗\* | ✗ | · |
	// | server2, server3, server4 | · | ✗\* | ✗ |
}

// withTextEverywhere returns the frozen report with a text in every place where a user's can be.
func withTextEverywhere(text string) *explain.Report {
	report := openFrozen()
	report.KubernetesVersion, report.Warnings = text, []snapshot.Warning{{Message: text, Command: text}}
	report.Scope = &simulate.Scope{Inputs: []string{text}, Namespaces: []string{text}, Targets: []string{text}, WhatIf: []string{text}}
	s := &report.Subjects[0]
	s.Name, s.Findings[0].Summary, s.Findings[0].Field = text, text, text
	s.Records = []simulate.Record{{Kind: text, Name: text, Source: text, Reproduced: true}}
	s.Refusals = append(s.Refusals, simulate.Refusal{Message: text})
	s.Pools = []explain.Pool{{Name: text, Detail: text}, {Helps: true, Zones: []string{text}}}
	pod := &s.Pods[0]
	pod.Name, pod.Message, pod.Matrix[0].Node = text, text, text
	pod.Matrix[0].Rejections[0].Evidence().Taints[0].Key = text
	pod.Matrix[0].Rejections = append(pod.Matrix[0].Rejections, simulate.Rejection{Predicate: predicates.Name(text), Reason: text})
	s.Fixes = []explain.Fix{{
		Verified: true, Result: text, Steps: []string{text}, Cautions: []string{text},
		Changes: []explain.Change{{Name: text, Edits: []string{text}, Command: text}},
	}}
	return report
}

var backticks = regexp.MustCompile("`+")

// outsideCode drops code spans and fences: from a run of backticks to the next of the same length.
func outsideCode(markdown string) string {
	var kept strings.Builder
	from, open := 0, 0
	for _, run := range backticks.FindAllStringIndex(markdown, -1) {
		switch open {
		case 0:
			kept.WriteString(markdown[from:run[0]])
			from, open = run[0], run[1]-run[0]
		case run[1] - run[0]:
			from, open = run[1], 0
		}
	}
	return kept.String() + markdown[from:]
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"<b>boom</b>", "[boom](x)", "@boom", "*boom*", "_boom_", "~boom~", "$boom$", "&boom;", "#1boom", ":boom:",
		"https://boom.example.com", "www.boom.example.com", "boom@example.com", "GH-1boom",
		"`boom", "boom``", "\n```\n#boom", `boom\`, "boom|boom", `boom\|boom`, "\x1b[2Jboom", "\u202eboom",
	} {
		markdown := rendered(t, withTextEverywhere(text).WriteMarkdown)
		assert.Greater(t, strings.Count(markdown, "boom"), 12, text)
		assert.NotContains(t, outsideCode(markdown), "boom", text)
		assert.NotRegexp(t, "[\x1b\u202e]", markdown, text)
		for line := range strings.Lines(markdown) {
			if strings.HasPrefix(line, "|") {
				assert.Equal(t, 6, strings.Count(line, "|"), line)
			}
		}
	}
	assert.Contains(t, rendered(t, withTextEverywhere("1. first").WriteMarkdown), "\n- `1.` first\n")
}

func TestMarkdownFitsAComment(t *testing.T) {
	t.Parallel()
	many := openFrozen()
	many.Subjects = slices.Repeat(many.Subjects, 500)
	for i := range 499 {
		many.Subjects[i].OK = true
	}
	many = many.InFull()
	many.Warnings = slices.Repeat([]snapshot.Warning{{Message: "A kind is missing."}}, 5000)
	steps := openFrozen()
	steps.Subjects[0].Fixes[0].Steps = slices.Repeat([]string{"add a node"}, 50_000)

	for name, report := range map[string]*explain.Report{
		"many subjects":  many,
		"many steps":     steps,
		"long words":     withTextEverywhere(strings.Repeat("é", 100_000)),
		"many backticks": withTextEverywhere(strings.Repeat("` ", 100_000)),
	} {
		markdown := rendered(t, report.WriteMarkdown)
		assert.Less(t, len(markdown), 65_000, name)
		assert.True(t, utf8.ValidString(markdown), name)
		assert.NotContains(t, outsideCode(markdown), "`", name)
		assert.Contains(t, markdown, "### ❌", name)
		assert.Contains(t, markdown, "JSON report", name)
	}
	assert.Contains(t, rendered(t, many.WriteMarkdown), "**Warning:** A kind is missing.")
	assert.NotContains(t, rendered(t, steps.WriteMarkdown), "add a node", "half a fix")
}
