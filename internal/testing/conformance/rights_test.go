package conformance

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
)

// Each cluster is read as the capture of a user who may list pods in only one namespace, with the nodes and without.
func TestAPartialCaptureIsExplainedAndPromisesNoRoom(t *testing.T) {
	t.Parallel()
	const header = `{"apiVersion": "v1", "kind": "List", "items": [], "podfit": {"format": 1, "listed": ["Pod"], "warnings": [
		{"code": "PartialNamespaces", "message": "few pods"}, {"code": "CaptureForbidden", "message": "few kinds"}]}}`
	for _, q := range questions(t) {
		noNodes := slices.DeleteFunc(slices.Clone(q.cluster), func(object document) bool { return identify(t, object).kind == "Node" })
		for _, cluster := range [][]document{q.cluster, noNodes} {
			snap := readSnapshot(t, fmt.Appendf(nil, "%s\n%s", header, asList(t, cluster)))
			outcome := inspect(t, snap)
			if q.workload != nil {
				outcome = apply(t, snap, q.workload)
			}
			for _, pod := range allPods(outcome) {
				assert.NotContains(t, []simulate.Verdict{simulate.Schedulable, simulate.Preempts}, pod.Verdict, "%s: %s", q.name, pod.Name)
			}
			_, err := explain.Explain(t.Context(), simulator(t, snap), outcome, explain.WithSearchBudget(20))
			assert.NoError(t, err, q.name)
		}
	}
}
