package conformance

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// This file takes away from recorded dumps what collectors leave out of real ones.

var cutsPerDump = flag.Int("cuts", 6, "how many cuts of each recorded dump to judge")

// cut is what a dump is left without.
type cut struct{ kinds, namespaces sets.Set[string] }

func (c cut) String() string {
	return fmt.Sprintf("without the kinds %v and the namespaces %v", sets.List(c.kinds), sets.List(c.namespaces))
}

// cutsOf returns the same cuts each time. Events go most often, as they do by themselves.
func cutsOf(t *testing.T, name string, dump []document) []cut {
	t.Helper()
	kinds, namespaces := sets.New[string](), sets.New[string]()
	for _, object := range dump {
		id := identify(t, object)
		kinds.Insert(id.kind)
		namespaces.Insert(id.namespace)
	}
	seed := fnv.New64()
	_, _ = seed.Write([]byte(name))
	random := rand.New(rand.NewPCG(seed.Sum64(), 0))
	some := func(all sets.Set[string], oneIn int) sets.Set[string] {
		return sets.New(xslices.Filter(sets.List(all), func(string) bool { return random.IntN(oneIn) == 0 })...).Delete("")
	}
	cuts := make([]cut, *cutsPerDump)
	for i := range cuts {
		cuts[i] = cut{some(kinds, 2+i%3).Union(some(sets.New("Event"), 2)), some(namespaces, 4)}
	}
	return cuts
}

func (c cut) removes(id identity) bool {
	return c.kinds.Has(id.kind) || c.namespaces.Has(id.namespace) || id.kind == "Namespace" && c.namespaces.Has(id.name)
}

func (c cut) apply(t *testing.T, dump []document) []document {
	t.Helper()
	return xslices.Filter(dump, func(object document) bool { return !c.removes(identify(t, object)) })
}

// asks are the questions that are put to each dump. A drain makes admission and the scheduler look at what runs.
var asks = map[string]func(*testing.T, *simulate.Simulator, *snapshot.Snapshot) (*simulate.Outcome, error){
	"as it stands": func(t *testing.T, sim *simulate.Simulator, _ *snapshot.Snapshot) (*simulate.Outcome, error) {
		return sim.Inspect(t.Context())
	},
	"drained": func(t *testing.T, sim *simulate.Simulator, whole *snapshot.Snapshot) (*simulate.Outcome, error) {
		for _, pod := range whole.Pods() {
			if pod.Spec.NodeName != "" {
				return sim.Drain(t.Context(), pod.Spec.NodeName)
			}
		}
		return nil, snapshot.ErrNotFound
	},
}

// reportOn returns nil if podfit says that the input is too little for the question.
func reportOn(t *testing.T, ask string, dump []document, whole *snapshot.Snapshot, options []simulate.Option) *explain.Report {
	t.Helper()
	snap, err := snapshot.Read(bytes.NewReader(asList(t, dump)))
	if err != nil {
		require.ErrorContains(t, err, "holds no")
		return nil
	}
	sim := simulator(t, snap, options...)
	outcome, err := asks[ask](t, sim, whole)
	if errors.Is(err, simulate.ErrIncomplete) || errors.Is(err, snapshot.ErrNotFound) {
		return nil
	}
	require.NoError(t, err)
	report, err := explain.Explain(t.Context(), sim, outcome, explain.WithoutFixes())
	require.NoError(t, err)
	return report
}

var saysMissing = []explain.Code{
	explain.ObjectMissing, explain.ClaimMissing, explain.ClaimUnbound, explain.StorageClassMissing, explain.NoVolumeForNode,
	explain.NoNodes, explain.NoMatchingNode, explain.LabelOnNoNode, explain.GangMissing, explain.DevicesUnavailable,
}

func TestWhatADumpLeavesOutIsNotMissing(t *testing.T) {
	var healthy, stuck atomic.Int64
	t.Cleanup(func() {
		assert.NotZero(t, healthy.Load(), "no cut of a healthy cluster was judged")
		assert.NotZero(t, stuck.Load(), "no cut of a stuck cluster was judged")
		t.Logf("%d cuts of healthy clusters, %d of stuck ones", healthy.Load(), stuck.Load())
	})
	forEach(t, "*/before.yaml*", func(t *testing.T, f folder) {
		options := f.about(t).options()
		for _, name := range []string{"before.yaml", "after.yaml"} {
			dump := f.recorded(t, name)
			snap := snapshotOf(t, dump)
			for ask := range asks {
				whole := reportOn(t, ask, dump, snap, options)
				if whole == nil || !whole.OK() && whole.Question != simulate.QuestionInspect {
					continue
				}
				for _, c := range cutsOf(t, string(f)+name, dump) {
					report, what := reportOn(t, ask, c.apply(t, dump), snap, options), fmt.Sprintf("%s %s, %s", name, ask, c)
					switch {
					case report == nil:
					case whole.OK():
						healthy.Add(1)
						assertNothingMissing(t, report, whole, what)
					case slices.ContainsFunc(whole.Subjects, c.leavesStuck):
						stuck.Add(1)
						assert.False(t, report.OK() && len(report.Warnings) == 0, "a silent pass: %s", what)
					}
				}
			}
		}
	})
}

// leavesStuck reports whether the object of a subject that is not ok outlasts the cut.
func (c cut) leavesStuck(s explain.Subject) bool {
	return !s.OK && !c.removes(identity{s.Kind, s.Namespace, s.Name})
}

// assertNothingMissing allows only what the whole dump shows too, such as a trap for a workload with no replicas.
func assertNothingMissing(t *testing.T, report, whole *explain.Report, what string) {
	t.Helper()
	known := sets.New[string]()
	for _, subject := range whole.Subjects {
		for _, finding := range subject.Findings {
			known.Insert(finding.Summary)
		}
	}
	for _, subject := range report.Subjects {
		for _, finding := range subject.Findings {
			if slices.Contains(saysMissing, finding.Code) && !known.Has(finding.Summary) {
				assert.Fail(t, "something is said to be missing", "%s: %s %s: %s", what, subject.Kind, subject.Name, finding.Summary)
			}
		}
	}
}
