package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// k9sPlugin has the keys of k9s' plug-in format that the example uses.
type k9sPlugin struct {
	ShortCut    string   `json:"shortCut"`
	Description string   `json:"description"`
	Scopes      []string `json:"scopes"`
	Command     string   `json:"command"`
	Background  bool     `json:"background"`
	Args        []string `json:"args"`
}

// podfitArgs runs the plug-in on a selected object as k9s would, with stand-ins for podfit and less, and returns podfit's arguments.
func (p k9sPlugin) podfitArgs(t *testing.T, resource, name string) []string {
	t.Helper()
	bin := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(bin, "podfit"), []byte("#!/bin/sh\nprintf '%s\\n' \"$KUBECONFIG\" \"$@\"\n"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(bin, "less"), []byte("#!/bin/sh\nexec cat\n"), 0o700))
	selected := strings.NewReplacer("$KUBECONFIG", "one:my two", "$CONTEXT", "my prod", "$NAMESPACE", "shop", "$RESOURCE_NAME", resource, "$NAME", name)
	command := exec.CommandContext(t.Context(), p.Command)
	for _, arg := range p.Args {
		command.Args = append(command.Args, selected.Replace(arg))
	}
	command.Env = []string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")}
	printed, err := command.Output()
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(printed)), "\n")
	require.Equal(t, "one:my two", lines[0])
	return lines[1:]
}

// It is not parallel, since Linux cannot run a script that another test's forked process still has open for writing.
func TestTheK9sPlugin(t *testing.T) {
	text, err := os.ReadFile("../../examples/k9s/podfit.yaml")
	require.NoError(t, err)
	var file struct {
		Plugins map[string]k9sPlugin `json:"plugins"`
	}
	require.NoError(t, yaml.UnmarshalStrict(text, &file))
	require.NotEmpty(t, file.Plugins)

	selected := map[string]string{"pods": "search-6b8d9c7f54-v7h2d", "deployments": "search", "nodes": "worker-2"}
	for _, plugin := range file.Plugins {
		assert.Regexp(t, `^(Shift|Ctrl)-[A-Z]$`, plugin.ShortCut)
		assert.NotEmpty(t, plugin.Description)
		assert.NotEmpty(t, plugin.Scopes)
		for _, resource := range plugin.Scopes {
			name, exists := selected[resource]
			if !exists {
				name = "absent"
			}
			args := plugin.podfitArgs(t, resource, name)
			require.Contains(t, args, "--context=my prod")

			// podfit checks the whole command line before it opens the kubeconfig.
			absent := filepath.Join(t.TempDir(), "no-kubeconfig")
			var stdout, stderr strings.Builder
			run(t.Context(), slices.Concat([]string{"podfit"}, args, []string{"--kubeconfig", absent}), nil, &stdout, &stderr)
			assert.Contains(t, stderr.String(), absent, resource)

			// A snapshot in place of the cluster shows that podfit knows k9s' name for the kind.
			offline := slices.DeleteFunc(args, func(arg string) bool { return arg == "--live" || arg == "--context=my prod" })
			got := execute(t.Context(), "podfit "+strings.Join(offline, " ")+" -s ../../examples/tutorial/cluster.yaml", "")
			if exists {
				assert.Equal(t, exitNotOK, got.status, "%s: %s", resource, got.stderr)
			} else {
				assert.Regexp(t, "(?i)"+strings.TrimSuffix(resource, "s")+".*absent", got.stderr)
			}
		}
	}
}
