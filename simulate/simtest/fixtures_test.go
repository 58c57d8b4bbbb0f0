package simtest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

const fixtures = "../../testdata/fixtures"

func TestFixtures(t *testing.T) {
	t.Parallel()
	simtest.RunFixtures(t, fixtures)
}

// An update would accept any answer. This holds each pair to its purpose.
func TestEachFilterBlocksAPodButNotItsTwin(t *testing.T) {
	t.Parallel()
	for _, filter := range []predicates.Name{
		predicates.NodeName, predicates.NodeUnschedulable, predicates.TaintToleration, predicates.NodeAffinity,
		predicates.NodePorts, predicates.NodeResourcesFit, predicates.VolumeRestrictions, predicates.NodeVolumeLimits,
		predicates.VolumeBinding, predicates.VolumeZone, predicates.PodTopologySpread, predicates.InterPodAffinity,
		predicates.DynamicResources, predicates.NodeDeclaredFeatures,
	} {
		t.Run(string(filter), func(t *testing.T) {
			t.Parallel()
			dir := filepath.Join(fixtures, string(filter))
			sim := simtest.Load(t, filepath.Join(dir, "cluster.yaml"))
			simtest.Apply(t, sim, simtest.Manifests(t, filepath.Join(dir, "fits.yaml"))...).Schedules()

			blocked := simtest.Apply(t, sim, simtest.Manifests(t, filepath.Join(dir, "blocked.yaml"))...).RejectedBy(filter).Outcome()
			assert.False(t, blocked.OK())
			for _, row := range blocked.Subjects[0].Pods[0].Matrix {
				for _, rejection := range row.Rejections {
					assert.Equal(t, filter, rejection.Predicate)
					assert.NotEmpty(t, rejection.Evidence().Facts())
				}
			}
		})
	}
}

const (
	oneNode = `apiVersion: v1
kind: Node
metadata: {name: only}
status: {allocatable: {cpu: "1", memory: 1Gi, pods: "10"}}
`
	pickyPod = `apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  nodeSelector: {disk: ssd}
  containers: [{name: main, image: app, resources: {requests: {cpu: "2"}}}]
`
	pickyAnswer = `subjects:
- name: Pod default/web
  ok: false
  pods:
  - verdict: Unschedulable
    message: '0/1 nodes are available: 1 node(s) didn''t match Pod''s node affinity/selector. preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling.'
    rejections:
      only: [NodeAffinity, NodeResourcesFit]
`
)

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func runFixtures(dir string, options ...simulate.Option) *recorder {
	return record(func(r *recorder) { simtest.RunFixtures(r, dir, options...) })
}

func pickyFixture(t *testing.T, want string) string {
	t.Helper()
	t.Setenv("PODFIT_UPDATE", "")
	return writeFiles(t, map[string]string{"cluster.yaml": oneNode, "web.yaml": pickyPod, "web.want.yaml": want})
}

func TestExpectationAsSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(pickyAnswer)
	require.NoError(t, err)
	for name, want := range map[string]string{
		"plain":           pickyAnswer,
		"CRLF":            strings.ReplaceAll(pickyAnswer, "\n", "\r\n"),
		"byte-order mark": "\uFEFF" + pickyAnswer,
		"UTF-16":          utf16,
		"markers":         "# why\n---\n" + pickyAnswer + "---\n",
		"rules reordered": strings.Replace(pickyAnswer, "NodeAffinity, NodeResourcesFit", "NodeResourcesFit, NodeAffinity", 1),
	} {
		got := runFixtures(pickyFixture(t, want))
		assert.Empty(t, got.failures, name)
		assert.Equal(t, []string{"web"}, got.subtests, name)
	}
}

func TestWrongExpectationFails(t *testing.T) {
	for _, test := range []struct{ old, new, complaint string }{
		{", NodeResourcesFit", "", "surplus: Pod default/web, pod 1: NodeResourcesFit rejects only"},
		{"NodeAffinity,", "NodeAffinity, NodePorts,", "missing: Pod default/web, pod 1: NodePorts rejects only"},
		{"ok: false", "ok: true", "missing: Pod default/web: ok is true"},
		{"0/1 nodes", "0/2 nodes", "missing: Pod default/web, pod 1: message 0/2"},
		{"    message", "    count: 2\n    message", "missing: Pod default/web, pods 1 to 2: verdict Unschedulable"},
		{"rejections:", "rejection:", "line 7: field rejection not found"},
		{"  ok: false", "  ok: false\n  ok: true", `"ok" already defined`},
		{"subjects:", "subjects: []\n---\nsubjects:", "want one YAML document"},
		{pickyAnswer, "", "want one YAML document"},
	} {
		got := runFixtures(pickyFixture(t, strings.Replace(pickyAnswer, test.old, test.new, 1)))
		if assert.Len(t, got.failures, 1, test.complaint) {
			assert.Contains(t, got.failures[0], test.complaint)
			assert.Contains(t, got.failures[0], "web.want.yaml")
		}
	}
}

func TestUpdateWritesOnlyWhatDiffers(t *testing.T) {
	commented := "# Kept.\n" + pickyAnswer
	dir := writeFiles(t, map[string]string{
		"cluster.yaml": oneNode, "new.yaml": pickyPod,
		"stale.yaml": pickyPod, "stale.want.yaml": "subjects: []\n",
		"same.yaml": pickyPod, "same.want.yaml": commented,
	})
	t.Setenv("PODFIT_UPDATE", "1")
	require.Empty(t, runFixtures(dir).failures)
	for name, want := range map[string]string{"new": pickyAnswer, "stale": pickyAnswer, "same": commented} {
		text, err := os.ReadFile(filepath.Join(dir, name+".want.yaml"))
		require.NoError(t, err)
		assert.Equal(t, want, string(text), name)
	}
}

func TestClusterAloneIsInspected(t *testing.T) {
	t.Setenv("PODFIT_UPDATE", "")
	dir := writeFiles(t, map[string]string{
		"cluster.yaml": oneNode + "---\n" + pickyPod, "cluster.want.yaml": pickyAnswer, "notes.md": "Not a fixture.",
	})
	got := runFixtures(dir)
	assert.Empty(t, got.failures)
	assert.Equal(t, []string{"cluster"}, got.subtests)

	got = runFixtures(dir, simulate.WithKubernetesVersion("newest"))
	require.Len(t, got.failures, 1)
	assert.Contains(t, got.failures[0], "newest")
}

func TestMisnamedFilesFail(t *testing.T) {
	t.Setenv("PODFIT_UPDATE", "")
	for complaint, files := range map[string]map[string]string{
		"holds no fixture":           {},
		"but no cluster.yaml":        {"web.yaml": pickyPod},
		"has no api.yaml beside it":  {"cluster.yaml": oneNode, "api.want.yaml": pickyAnswer},
		"ends in .want.yaml":         {"cluster.yaml": oneNode, "web.yaml": pickyPod, "web.want.yml": pickyAnswer},
		"would share an expectation": {"cluster.yaml": oneNode, "web.yaml": pickyPod, "web.yml": pickyPod},
		"with PODFIT_UPDATE=1":       {"cluster.yaml": oneNode, "web.yaml": pickyPod},
	} {
		got := runFixtures(writeFiles(t, files))
		if assert.Len(t, got.failures, 1, complaint) {
			assert.Contains(t, got.failures[0], complaint)
		}
	}
}

// inline runs subtests as part of a benchmark's own iteration.
type inline struct{ *testing.B }

func (b inline) Run(_ string, subtest func(inline)) bool {
	subtest(b)
	return !b.Failed()
}

// Each of the thousand reads its files, builds a simulator and compares. The target is 5 s.
func BenchmarkThousandFixtures(b *testing.B) {
	for b.Loop() {
		for range 1000 {
			simtest.RunFixtures(inline{b}, filepath.Join(fixtures, "four-nodes"))
		}
	}
}
