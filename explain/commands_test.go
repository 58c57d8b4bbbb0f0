//go:build controlplane

package explain_test

import (
	"encoding/json"
	"os/exec"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/controlplane"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// Each fault of the scenario is captured from a real API server and explained. The printed
// commands then run in their order, and a new capture must show the workload as ok.
func TestPrintedCommandsWork(t *testing.T) {
	admin, _ := controlplane.Start(t)
	env := []string{
		"PATH=" + controlplane.Bin(t) + ":/usr/bin:/bin", "KUBECONFIG=" + controlplane.Kubeconfig(t, admin), "HOME=" + t.TempDir(),
	}
	shell := func(command string) {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
		cmd.Env = env
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s\n%s", command, output)
	}
	explainNow := func(name string) explain.Subject {
		snap, err := snapshot.Capture(t.Context(), kubernetes.NewForConfigOrDie(admin))
		require.NoError(t, err)
		sim, err := simulate.New(snap)
		require.NoError(t, err)
		defer sim.Close()
		outcome, err := sim.Inspect(t.Context(), simulate.Ref{Kind: "Deployment", Name: name})
		require.NoError(t, err)
		report, err := explain.Explain(t.Context(), sim, outcome)
		require.NoError(t, err)
		return report.Subjects[0]
	}
	shell("kubectl create -f testdata/commands.yaml && kubectl taint node --all node.kubernetes.io/not-ready:NoSchedule-")

	verbs, verb := sets.New[string](), regexp.MustCompile(`kubectl (\w+)`)
	for _, tc := range []struct{ name, fix string }{
		{"typo", "Select"}, {"cordoned", "Uncordon"}, {"tainted", "Remove the taint"}, {"unlabelled", "Label node"},
		{"no-account", "Create ServiceAccount"}, {"sandboxed", "Select disk=ssd instead of disk=SSD in RuntimeClass"},
	} {
		fixes := explainNow(tc.name).Fixes
		i := slices.IndexFunc(fixes, func(fix explain.Fix) bool { return regexp.MustCompile("^" + tc.fix).MatchString(fix.Summary) })
		require.GreaterOrEqual(t, i, 0, "%s: %q", tc.name, summaries(fixes))
		for _, change := range fixes[i].Changes {
			require.NotEmpty(t, change.Command, fixes[i].Summary)
			shell(change.Command)
			verbs.Insert(verb.FindStringSubmatch(change.Command)[1])
		}
		// No controller runs here, so the pods are podfit's to place.
		after := explainNow(tc.name)
		require.NotEmpty(t, after.Pods, tc.name)
		pods, err := json.Marshal(after.Pods)
		require.NoError(t, err)
		assert.False(t, slices.ContainsFunc(after.Pods, func(pod simulate.PodResult) bool {
			return !pod.Placed()
		}), "%s: %s", tc.name, pods)
	}
	assert.Equal(t, []string{"create", "delete", "label", "patch", "taint", "uncordon"}, sets.List(verbs))
}
