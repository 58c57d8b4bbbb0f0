//go:build helm

package pullrequest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// runWorkflow runs the workflow's commands in a repository that has the chart with some values, until one fails.
func runWorkflow(t *testing.T, bin string, values *strings.Replacer) (repository, output string, _ error) {
	t.Helper()
	read := func(path string) []byte {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return text
	}
	var workflow struct {
		Jobs map[string]struct {
			Env   map[string]string
			Steps []struct{ Run string }
		}
	}
	require.NoError(t, yaml.Unmarshal(read("workflow.yml"), &workflow))
	checkout, err := filepath.Abs("../..")
	require.NoError(t, err)

	repository = t.TempDir()
	require.NoError(t, os.Symlink(checkout, filepath.Join(repository, "podfit")))
	require.NoError(t, os.CopyFS(filepath.Join(repository, "chart"), os.DirFS("chart")))
	require.NoError(t, os.WriteFile(filepath.Join(repository, "chart/values.yaml"), []byte(values.Replace(string(read("chart/values.yaml")))), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(repository, "cluster.yaml"), read("../guard/testdata/cluster.yaml"), 0o600))

	env := append(os.Environ(), "GOBIN="+bin, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "KUBECONFIG="+os.DevNull,
		"GITHUB_STEP_SUMMARY=summary.md", "PODFIT_KEY="+strings.Repeat("k", 64))
	for name, value := range workflow.Jobs["podfit"].Env {
		env = append(env, name+"="+value)
	}
	for _, step := range workflow.Jobs["podfit"].Steps {
		command := exec.CommandContext(t.Context(), "bash", "-eo", "pipefail", "-c", step.Run)
		command.Dir, command.Env = repository, env
		printed, err := command.CombinedOutput()
		if output += string(printed); err != nil {
			return repository, output, err
		}
	}
	return repository, output, nil
}

func TestWorkflow(t *testing.T) {
	bin := t.TempDir()
	_, output, err := runWorkflow(t, bin, strings.NewReplacer())
	require.NoError(t, err, output)
	assert.Contains(t, output, "::notice title=podfit::1 workload checked, no problem.")

	repository, output, err := runWorkflow(t, bin, strings.NewReplacer("general", "genral"))
	require.ErrorContains(t, err, "exit status 1", output)
	assert.Contains(t, output, "::error file=chart/values.yaml,line=4,")
	for file, want := range map[string]string{"summary.md": "web/templates/deployment.yaml", "podfit.sarif": `"startLine": 4`} {
		text, err := os.ReadFile(filepath.Join(repository, file))
		require.NoError(t, err)
		assert.Contains(t, string(text), want)
	}
}
