package kueue

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

var recordings = flag.String("recordings", "testdata/*.json.gz", "the recorder's files to replay")

// recording and decision are as the recorder writes them.
type recording struct {
	Seed     int
	Start    objects
	Steps    []decision
	Restless bool
}

type objects map[string]json.RawMessage

type decision struct {
	Manifests []json.RawMessage
	Refusal   string
	Runs      bool
	Pools     map[string]int
	Changes   objects
}

const poolLabel = "example.com/pool"

func read(t *testing.T, path string) (all []recording) {
	packed, err := os.ReadFile(path)
	require.NoError(t, err)
	text, err := gzip.NewReader(bytes.NewReader(packed))
	require.NoError(t, err)
	for decoder := json.NewDecoder(text); decoder.More(); {
		var r recording
		require.NoError(t, decoder.Decode(&r))
		all = append(all, r)
	}
	return all
}

func (o objects) change(changes objects) {
	maps.Copy(o, changes)
	maps.DeleteFunc(o, func(_ string, text json.RawMessage) bool { return string(text) == "null" })
}

func (o objects) simulator(t *testing.T) *simulate.Simulator {
	var dump bytes.Buffer
	for _, key := range slices.Sorted(maps.Keys(o)) {
		fmt.Fprintf(&dump, "%s\n", o[key])
	}
	snap, err := snapshot.Read(&dump)
	require.NoError(t, err)
	sim, err := simulate.New(snap.DeclareWhole())
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	return sim
}

func (d decision) manifests(t *testing.T) (all []runtime.Object, workload simulate.Ref) {
	for _, text := range d.Manifests {
		obj := &unstructured.Unstructured{}
		require.NoError(t, obj.UnmarshalJSON(text))
		all, workload = append(all, obj), simulate.Ref{Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName()}
	}
	return all, workload
}

// replacesPods reports whether a pod went. The flavors of the new ones then depend on which of equal pods went first.
func (d decision) replacesPods() bool {
	for key, text := range d.Changes {
		if strings.HasPrefix(key, "Pod ") && string(text) == "null" {
			return true
		}
	}
	return false
}

func sum(counts map[string]int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

// How an answer compares with what happened. One with a warning that fails --strict is unchecked, whatever its verdict.
const (
	rightPass        = "passed, and ran"
	rightRefusal     = "refused, and did not run"
	uncheckedRight   = "unchecked, with the right verdict"
	uncheckedPass    = "unchecked, passed, and did not run"
	uncheckedRefusal = "unchecked, refused, and ran"
	falsePass        = "passed, and did not run"
	falseRefusal     = "refused, and ran"
	otherPods        = "passed, and ran with other flavors or another count"
)

func compare(t *testing.T, outcome *simulate.Outcome, workload simulate.Ref, d decision) string {
	i := slices.IndexFunc(outcome.Subjects, func(s simulate.Subject) bool { return s.Name == workload.Name })
	require.GreaterOrEqual(t, i, 0)
	subject, unchecked := outcome.Subjects[i], outcome.Strict() != nil
	if subject.OK != d.Runs || unchecked {
		t.Logf("%s: ok %t, queue %+v, warnings %v, the server's refusal %q", workload.Kind, subject.OK, subject.Queue, outcome.Warnings, d.Refusal)
	}
	switch {
	case unchecked && subject.OK == d.Runs:
		return uncheckedRight
	case unchecked && subject.OK:
		return uncheckedPass
	case unchecked:
		return uncheckedRefusal
	case subject.OK && !d.Runs:
		return falsePass
	case !subject.OK && d.Runs:
		return falseRefusal
	case !subject.OK:
		return rightRefusal
	}
	pools := map[string]int{}
	for _, pod := range subject.After.Pods() {
		if pod.Labels["app"] == workload.Name && pod.Status.Phase == "Running" {
			pools[pod.Spec.NodeSelector[poolLabel]]++
		}
	}
	if !maps.Equal(pools, d.Pools) && (!d.replacesPods() || sum(pools) != sum(d.Pools)) {
		t.Logf("%s: podfit's pools are %v, and Kueue's %v", workload.Kind, pools, d.Pools)
		return otherPods
	}
	return rightPass
}

// Each decision is asked twice: before it, as an apply, and after it, from what Kueue has recorded.
func TestRecordedDecisions(t *testing.T) {
	paths, err := filepath.Glob(*recordings)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	tally, total := map[string]int{}, 0
	for _, path := range paths {
		for _, r := range read(t, path) {
			t.Run(fmt.Sprint("seed-", r.Seed), func(t *testing.T) {
				if r.Restless {
					t.Skip("Kueue never settled")
				}
				sim := r.Start.simulator(t)
				for n, d := range r.Steps {
					before := sim
					r.Start.change(d.Changes)
					sim = r.Start.simulator(t)
					t.Run(fmt.Sprint("step-", n), func(t *testing.T) {
						manifests, workload := d.manifests(t)
						outcome, err := before.Apply(t.Context(), manifests...)
						require.NoError(t, err)
						verdict := compare(t, outcome, workload, d)
						tally[verdict]++
						total++
						assert.NotContains(t, []string{falsePass, falseRefusal, otherPods}, verdict)
						if d.Refusal == "" {
							outcome, err = sim.Inspect(t.Context(), workload)
							require.NoError(t, err)
							assert.Equal(t, d.Runs, outcome.Subjects[0].OK, "afterwards")
							assert.NotEqual(t, simulate.Suspended, outcome.Subjects[0].Hold, "the suspension is Kueue's")
						}
					})
				}
			})
		}
	}
	for _, verdict := range slices.Sorted(maps.Keys(tally)) {
		t.Logf("%4d of %d %s", tally[verdict], total, verdict)
	}
	// Calling everything unchecked must not pass.
	assert.Greater(t, tally[rightPass]+tally[rightRefusal], total*3/4)
}
