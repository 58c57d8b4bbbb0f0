package main

import (
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/explain"
)

// serving runs a command line, and returns the SDK's client at the other end of its standard input and output.
func serving(t *testing.T, line string) *mcp.ClientSession {
	t.Helper()
	stdin, requests := io.Pipe()
	answers, stdout := io.Pipe()
	var stderr strings.Builder
	ended := make(chan int)
	go func() {
		status := run(t.Context(), strings.Split(paths.Replace(line), " "), stdin, stdout, &stderr)
		_, _ = stdout.Close(), stdin.Close()
		ended <- status
	}()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: answers, Writer: requests}, nil)
	t.Cleanup(func() { <-ended })
	require.NoError(t, err)
	return session
}

// call returns a tool's answer, or its error's text. arguments are JSON.
func call(t *testing.T, session *mcp.ClientSession, tool, arguments string) (answer toolAnswer, failure string) {
	t.Helper()
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	require.NoError(t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		return answer, text
	}
	require.NoError(t, json.Unmarshal([]byte(text), &answer))
	return answer, ""
}

func toolsOf(t *testing.T, session *mcp.ClientSession) (names []string) {
	t.Helper()
	for tool, err := range session.Tools(t.Context(), nil) {
		require.NoError(t, err)
		assert.True(t, tool.Annotations.ReadOnlyHint, tool.Name)
		names = append(names, tool.Name)
	}
	return names
}

func TestMCPAnswersAboutItsFiles(t *testing.T) {
	t.Parallel()
	session := serving(t, "podfit mcp -s FOUR")
	assert.Len(t, toolsOf(t, session), 6)

	stuck, _ := call(t, session, "explain", `{}`)
	require.Len(t, stuck.Subjects, 1)
	assert.Equal(t, []any{false, 1, true, ""}, []any{stuck.OK, stuck.Failing, stuck.Subjects[0].Simulated, stuck.Report})
	full, _ := call(t, session, "explain", `{"names": ["deploy/jenkins"], "namespace": "jenkins", "full": true}`)
	assert.Contains(t, full.Report, "kubectl patch")

	manifests, err := json.Marshal(manifestArguments{Manifests: webPod})
	require.NoError(t, err)
	applied, _ := call(t, session, "check_manifests", string(manifests))
	assert.Equal(t, "Pod default/new: 1 of 1 pods can run", applied.Subjects[0].Headline)
	room, _ := call(t, session, "headroom", `{"name": "deploy/jenkins"}`)
	assert.Equal(t, 1, room.Failing)
	drained, failure := call(t, session, "simulate_drain", `{"nodes": ["server2"]}`)
	assert.True(t, drained.OK, failure)
}

func TestMCPReadsNoOtherFileAndPassesNoEmptyQuestion(t *testing.T) {
	t.Parallel()
	session := serving(t, "podfit mcp -s FOUR")
	for _, c := range [][3]string{
		{"check_manifests", `{"manifests": "testdata/shop.yaml"}`, "standard input"},
		{"explain_text", `{"text": "testdata/shop.yaml"}`, "standard input"},
		{"explain", `{"snapshot": "testdata/shop.yaml"}`, "snapshot"},
		{"check_manifests", `{"manifests": " "}`, "empty"},
		{"simulate_drain", `{"nodes": []}`, "empty"},
		{"simulate_zone_loss", `{"zone": ""}`, "empty"},
		{"simulate_zone_loss", `{"zone": "mars"}`, `no node is in zone "mars"`},
		{"explain", `{"namespace": "jenkinz"}`, "nothing in namespace"},
	} {
		_, failure := call(t, session, c[0], c[1])
		assert.Contains(t, failure, c[2], c)
	}
	assert.Contains(t, execute(t.Context(), "podfit mcp -s -", "").stderr, "carries the protocol")
}

func TestMCPWithNoClusterExplainsOnlyText(t *testing.T) {
	t.Parallel()
	session := serving(t, "podfit mcp")
	assert.Equal(t, []string{"explain_text"}, toolsOf(t, session))
	answer, _ := call(t, session, "explain_text", `{"text": "0/3 nodes are available: 3 Insufficient cpu."}`)
	assert.Equal(t, explain.NodesFull, answer.Subjects[0].Code)
	assert.Equal(t, exitOK, execute(t.Context(), "podfit mcp", "").status, "it ends with its input")
}
