package explain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// This file has helpers for scenarios that are written where they are tested.

// twoNodes have 4 cpu and 16Gi each.
const twoNodes = `
{apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}}
---
{apiVersion: v1, kind: Node, metadata: {name: n2}, status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}}
`

// template is that of a pod with one container and a label. more continues its spec.
func template(app, cpu, more string) string {
	return fmt.Sprintf(`{metadata: {labels: {app: %s}}, spec: {containers: [{name: app, image: app, resources: {requests: {cpu: "%s"}}}], %s}}`,
		app, cpu, more)
}

func deployment(name string, replicas int, cpu, more string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s},
  spec: {replicas: %d, selector: {matchLabels: {app: %[1]s}}, template: %[3]s}}`, name, replicas, template(name, cpu, more))
}

func documents(each ...string) string { return "---\n" + strings.Join(each, "\n---\n") }

func manifestsOf(t *testing.T, text string) []runtime.Object {
	t.Helper()
	manifests, err := snapshot.Loader{Stdin: strings.NewReader(documents(text)), AllKinds: true}.Manifests(t.Context(), "-")
	require.NoError(t, err)
	return manifests
}

func simulatorOf(t *testing.T, cluster string, options ...simulate.Option) *simulate.Simulator {
	t.Helper()
	snap, err := snapshot.Read(strings.NewReader(documents(cluster)))
	require.NoError(t, err)
	sim, err := simulate.New(snap, options...)
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	return sim
}

// told reports on manifests or, if there are none, on the cluster as it stands. It also returns the text, on one line.
func told(t *testing.T, cluster, manifests string, options ...simulate.Option) (*explain.Report, string) {
	t.Helper()
	sim := simulatorOf(t, cluster, options...)
	outcome, err := sim.Inspect(t.Context())
	if manifests != "" {
		outcome, err = sim.Apply(t.Context(), manifestsOf(t, manifests)...)
	}
	require.NoError(t, err)
	report, err := explain.Explain(t.Context(), sim, outcome)
	require.NoError(t, err)
	var text strings.Builder
	require.NoError(t, report.WriteText(&text, explain.TextOptions{}))
	return report, strings.Join(strings.Fields(text.String()), " ")
}

// situation is a scenario, and what its report must and must not say.
type situation struct {
	cluster, manifests string
	options            []simulate.Option
	ok                 bool
	says, never        []string
}

func runSituations(t *testing.T, situations map[string]situation) {
	t.Helper()
	for name, s := range situations {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, text := told(t, s.cluster, s.manifests, s.options...)
			t.Log(text)
			assert.Equal(t, s.ok, report.OK())
			for _, want := range s.says {
				assert.Contains(t, text, want)
			}
			for _, wrong := range s.never {
				assert.NotContains(t, text, wrong)
			}
		})
	}
}

func staging(s situation) func(*testing.T) *explain.Report {
	return func(t *testing.T) *explain.Report {
		report, _ := told(t, s.cluster, s.manifests, s.options...)
		return report
	}
}
