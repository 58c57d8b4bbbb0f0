package conformance

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
)

// TestFixes applies each fix as a user would, to the objects as they were written,
// and asks a new simulator whether it worked.
func TestFixes(t *testing.T) {
	forEach(t, "*/workload.yaml", func(t *testing.T, f folder) {
		about := f.about(t)
		broken := setup{f.documents(t, "cluster.yaml"), f.documents(t, "workload.yaml"), about.options()}
		if about.Update {
			broken.cluster = f.dump(t, "before.yaml")
		}
		snap := snapshotOf(t, broken.cluster)
		if len(about.Down) > 0 || len(snap.Nodes()) == 0 {
			t.Skip("no change to an object can fix this")
		}
		sim := simulator(t, snap, broken.options...)
		outcome, err := sim.Apply(t.Context(), manifestsOf(t, broken.workload)...)
		require.NoError(t, err)
		if outcome.OK() {
			t.Skip("nothing to fix")
		}
		report, err := explain.Explain(t.Context(), sim, outcome)
		require.NoError(t, err)

		if f.truth(t).Rejected {
			// Whether to keep the field or to delete what runs is not podfit's to choose.
			assert.Contains(t, report.Subjects[0].Fixes[0].Summary, "as it is in the cluster, or delete the ")
			return
		}
		var verified []explain.Fix
		for _, subject := range report.Subjects {
			for _, fix := range subject.Fixes {
				if fix.Verified {
					verified = append(verified, fix)
				}
			}
		}
		require.NotEmpty(t, verified, "no verified fix")
		for _, fix := range verified {
			assert.True(t, broken.changed(t, fix.Changes).works(t), "verified, but does not work: %s", fix.Summary)
		}
		best := verified[0]
		for i, change := range best.Changes {
			others := slices.Concat(best.Changes[:i], best.Changes[i+1:])
			assert.False(t, broken.changed(t, others).works(t), "%s: no need to %s %s %s", best.Summary, change.Op, change.Kind,
				change.Name)
		}
	})
}

// setup is a cluster and what is applied to it.
type setup struct {
	cluster, workload []document
	options           []simulate.Option
}

func (s setup) works(t *testing.T) bool {
	t.Helper()
	return apply(t, snapshotOf(t, s.cluster), s.workload, s.options...).OK()
}

// changed returns a copy with the changes made. A change to an object that is both
// in the workload and in the cluster goes to the workload.
func (s setup) changed(t *testing.T, changes []explain.Change) setup {
	t.Helper()
	s = setup{slices.Clone(s.cluster), slices.Clone(s.workload), s.options}
	for _, change := range changes {
		if change.Op == "create" {
			s.cluster = append(s.cluster, change.Object)
			continue
		}
		id, home := identity{change.Kind, change.Namespace, change.Name}, &s.workload
		if find(t, *home, id) < 0 {
			home = &s.cluster
		}
		i := find(t, *home, id)
		require.GreaterOrEqual(t, i, 0, "no object %v to %s", id, change.Op)
		if change.Op == "delete" {
			*home = slices.Delete(*home, i, i+1)
		} else {
			require.Equal(t, "patch", change.Op)
			(*home)[i] = patched(t, (*home)[i], change.Patch)
		}
	}
	return s
}

func patched(t *testing.T, object document, operations []explain.PatchOperation) document {
	t.Helper()
	text, err := json.Marshal(operations)
	require.NoError(t, err)
	patch, err := jsonpatch.DecodePatch(text)
	require.NoError(t, err)
	result, err := patch.Apply(object)
	require.NoError(t, err, "applying %s", text)
	return result
}
