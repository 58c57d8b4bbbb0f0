package main

import (
	"context"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/snapshot"
)

// This file has the tools that podfit mcp offers, with their arguments and their answer.

type detail struct {
	Full bool `json:"full,omitempty" jsonschema:"also give the whole report, with each node's rejections and the commands for each fix"`
}

func (d detail) wantsReport() bool { return d.Full }

type textArguments struct {
	Text string `json:"text" jsonschema:"a FailedScheduling or other message, output of kubectl get or describe, YAML, or a whole ticket"`
	detail
}

type explainArguments struct {
	Names     []string `json:"names,omitempty" jsonschema:"pods or workloads as KIND/NAME, such as deploy/web; with none, all that is stuck"`
	Namespace string   `json:"namespace,omitempty"`
	detail
}

type manifestArguments struct {
	Manifests string `json:"manifests" jsonschema:"the YAML or JSON itself, and not a path"`
	Namespace string `json:"namespace,omitempty" jsonschema:"for the manifests that give none"`
	detail
}

type headroomArguments struct {
	Name      string `json:"name" jsonschema:"a workload as KIND/NAME, such as deploy/web"`
	Namespace string `json:"namespace,omitempty"`
	detail
}

type drainArguments struct {
	Nodes []string `json:"nodes"`
	detail
}

type zoneArguments struct {
	Zone string `json:"zone" jsonschema:"a value of the label topology.kubernetes.io/zone"`
	detail
}

func (s *assistantServer) addTextTool(server *mcp.Server) {
	addTool(server, "explain_text", "Explain pasted text about a stuck pod. It needs no cluster.",
		func(ctx context.Context, a textArguments) (*explain.Report, error) {
			return explain.Message(ctx, a.Text, s.explaining...)
		})
}

func (s *assistantServer) addClusterTools(server *mcp.Server) {
	addTool(server, "explain", "Explain why pods in the cluster are Pending or were never created, with a fix for each.",
		func(ctx context.Context, a explainArguments) (*explain.Report, error) {
			return s.ask(ctx, question{namespace: a.Namespace}, a.Names, "")
		})
	addTool(server, "check_manifests", "Simulate applying manifests: would their pods be admitted and placed? Nothing is applied.",
		func(ctx context.Context, a manifestArguments) (*explain.Report, error) {
			if strings.TrimSpace(a.Manifests) == "" {
				return nil, errEmpty
			}
			return s.ask(ctx, question{namespace: a.Namespace}, nil, a.Manifests)
		})
	addTool(server, "headroom", "Count how many more replicas of a workload fit, and say what stops the next.",
		func(ctx context.Context, a headroomArguments) (*explain.Report, error) {
			return s.ask(ctx, question{namespace: a.Namespace, headroom: true}, []string{a.Name}, "")
		})
	addTool(server, "simulate_drain", "Simulate kubectl drain of some nodes: would it end, and would their pods run again? Nothing is drained.",
		func(ctx context.Context, a drainArguments) (*explain.Report, error) {
			if len(a.Nodes) == 0 || slices.Contains(a.Nodes, "") {
				return nil, errEmpty
			}
			return s.ask(ctx, question{drain: a.Nodes}, nil, "")
		})
	addTool(server, "simulate_zone_loss", "Simulate an outage of a zone: would its pods run again elsewhere?",
		func(ctx context.Context, a zoneArguments) (*explain.Report, error) {
			if a.Zone == "" {
				return nil, errEmpty
			}
			return s.ask(ctx, question{loseZones: []string{a.Zone}}, nil, "")
		})
}

func addTool[A interface{ wantsReport() bool }](server *mcp.Server, name, description string, ask func(context.Context, A) (*explain.Report, error)) {
	tool := &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, OpenWorldHint: new(false)}}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, arguments A) (*mcp.CallToolResult, *toolAnswer, error) {
		report, err := ask(ctx, arguments)
		if err != nil {
			return nil, nil, err
		}
		answer, err := answerOf(report, arguments.wantsReport())
		return nil, answer, err
	})
}

type toolAnswer struct {
	OK       bool            `json:"ok" jsonschema:"whether all the subjects can run"`
	Subjects []explain.Brief `json:"subjects" jsonschema:"the first ten, those that cannot run first"`
	Total    int             `json:"total" jsonschema:"how many subjects there are"`
	Failing  int             `json:"failing" jsonschema:"how many of them cannot run"`
	Warnings []string        `json:"warnings,omitempty" jsonschema:"what went unchecked"`
	Report   string          `json:"report,omitempty" jsonschema:"the whole report in Markdown, if full was set"`
}

func answerOf(report *explain.Report, full bool) (*toolAnswer, error) {
	const mostSubjects = 10
	briefs := report.Briefs()
	for i := range briefs {
		briefs[i].Warning = ""
	}
	failing := xslices.Filter(briefs, func(b explain.Brief) bool { return !b.OK })
	briefs = slices.Concat(failing, xslices.Filter(briefs, func(b explain.Brief) bool { return b.OK }))
	answer := &toolAnswer{OK: report.OK(), Total: len(briefs), Failing: len(failing)}
	answer.Subjects = append([]explain.Brief{}, briefs[:min(mostSubjects, len(briefs))]...)
	answer.Warnings, _ = store.Digest(xslices.Map(report.Warnings, func(w snapshot.Warning) store.Warning { return store.Warning(w) }))
	if !full {
		return answer, nil
	}
	var text strings.Builder
	err := report.WriteMarkdown(&text)
	answer.Report = text.String()
	return answer, err
}
