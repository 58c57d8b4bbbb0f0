package simtest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/simulate/simtest"
)

func TestAPartialExpectation(t *testing.T) {
	t.Setenv("PODFIT_UPDATE", "1")
	const web = "partial: true\nsubjects:\n- name: Pod shop/web\n"
	for expectation, want := range map[string]string{
		web + "  ok: false": "",
		web + "  pods: [{rejections: {only: [NodeAffinity]}}]": "",
		web + "  pods: [{verdict: Schedulable, count: 0}]":     "",
		web + "  ok: true": "missing: Pod shop/web: ok is true",
		web + "  pods: [{rejections: {only: [NodePorts]}}]":  "1 pod with: NodePorts rejects only (got 0)",
		web + "  pods: [{verdict: Unschedulable, count: 2}]": "(got 1)",
		web + "  refusedBy: [ResourceQuota]":                 "refused by ResourceQuota",
		web:                                                  "states nothing",
		web + "  okay: true":                                 "field okay not found",
		"partial: true":                                      "needs a subject",
		strings.Replace(web, "shop", "default", 1) + "  ok: false": "missing: Pod default/web",
	} {
		dir := t.TempDir()
		unrelated := strings.Replace(pickyPod, "name: web", "name: unrelated", 1)
		for name, text := range map[string]string{"cluster.yaml": oneNode, "app.yaml": pickyPod + "---\n" + unrelated, "app.want.yaml": expectation} {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
		assertFailure(t, want, strings.Join(record(func(r *recorder) { simtest.RunFixturesIn(r, dir, "shop") }).failures, "\n"))
		kept, err := os.ReadFile(filepath.Join(dir, "app.want.yaml"))
		require.NoError(t, err)
		assert.Equal(t, expectation, string(kept), "an update leaves it alone")
	}
}

func TestAPartialExpectationMayNameWhatRuns(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	const running = "---\n{apiVersion: v1, kind: Pod, metadata: {name: db}, spec: {nodeName: only, containers: [{name: db, image: db}]}}\n---\n"
	for name, text := range map[string]string{
		"cluster.yaml": oneNode + running + pickyPod, "cluster.want.yaml": "{partial: true, subjects: [{name: Pod default/db, ok: true}]}",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	simtest.RunFixtures(t, dir)
}
