// Package simtest asserts, in go test, where pods would run.
//
//	sim := simtest.New(t, simtest.Node("worker").CPU("8").BuildPool(t, 6, "a", "b", "c"))
//	web := simtest.Pod("web").CPU("2").SpreadBy(v1.LabelTopologyZone, 1).BuildDeployment(t, 3)
//	simtest.Apply(t, sim, web).Schedules().SpreadsOver(v1.LabelTopologyZone, 3)
//
// A cluster comes from [New] or [Load]; any other [simulate.Simulator] serves as well. [Apply],
// [Inspect], [Drain], [LoseZone] and [Headroom] each ask a question and return a [Result],
// whose methods assert. [RunFixtures] runs a folder of YAML files against the answers stored
// beside them.
//
// A failed assertion marks the test failed, prints the matrix and the fix, and lets the test go
// on. Bad input, or a question that cannot be answered, stops the test. Simulators and builders
// never change, so parallel tests can share them.
package simtest

import (
	"io"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// New returns a simulator for a cluster of objects and lists. It is closed when the test ends.
func New(t testing.TB, objects ...runtime.Object) *simulate.Simulator {
	t.Helper()
	snap, err := snapshot.New(objects...)
	must(t, err)
	return start(t, snap)
}

// Load is [New] for files, folders and archives.
// An unknown field in a hand-written object stops the test, as it is most likely misspelt.
func Load(t testing.TB, paths ...string) *simulate.Simulator {
	t.Helper()
	return start(t, load(t, paths...))
}

// With returns a simulator for another's cluster that has some options, and none of the other's.
//
//	sim = simtest.With(t, sim, simulate.WithScaleUp())
func With(t testing.TB, sim *simulate.Simulator, options ...simulate.Option) *simulate.Simulator {
	t.Helper()
	return start(t, sim.Snapshot(), options...)
}

// Manifests reads objects for [Apply] or [Headroom] from files and folders.
func Manifests(t testing.TB, paths ...string) []runtime.Object {
	t.Helper()
	return readManifests(t, nil, paths...)
}

// ReadManifests is [Manifests] for a stream, such as the output of helm template.
func ReadManifests(t testing.TB, r io.Reader) []runtime.Object {
	t.Helper()
	return readManifests(t, r, "-")
}

func readManifests(t testing.TB, stdin io.Reader, paths ...string) []runtime.Object {
	t.Helper()
	warn := func(w snapshot.Warning) { t.Logf("simtest: %s", prose.Printable(w.Message)) }
	manifests, err := snapshot.Loader{Stdin: stdin, AllKinds: true, Warn: warn}.Manifests(t.Context(), paths...)
	must(t, err)
	return manifests
}

// InNamespace gives a namespace to the manifests that have none, as kubectl's -n does.
func InNamespace(t testing.TB, namespace string, manifests ...runtime.Object) []runtime.Object {
	t.Helper()
	manifests, err := snapshot.InNamespace(namespace, manifests...)
	must(t, err)
	return manifests
}

// Apply asks what would become of manifests, which must hold a pod or workload.
func Apply(t testing.TB, sim *simulate.Simulator, manifests ...runtime.Object) *Result {
	t.Helper()
	return ApplyWith(t, sim, simulate.ApplyOptions{}, manifests...)
}

// ApplyWith is [Apply] for a whole Helm release, or for only what the manifests make worse.
func ApplyWith(t testing.TB, sim *simulate.Simulator, options simulate.ApplyOptions, manifests ...runtime.Object) *Result {
	t.Helper()
	outcome, err := sim.ApplyWith(t.Context(), options, manifests...)
	must(t, err)
	if len(outcome.Subjects)+len(outcome.Scope.StuckBefore) == 0 {
		t.Fatalf("simtest: the manifests hold no pod or workload")
	}
	return newResult(t, sim, outcome)
}

// Inspect asks about the named pods and workloads of the cluster, or else about all that is stuck.
func Inspect(t testing.TB, sim *simulate.Simulator, names ...simulate.Ref) *Result {
	t.Helper()
	outcome, err := sim.Inspect(t.Context(), names...)
	must(t, err)
	return newResult(t, sim, outcome)
}

// Drain asks whether all that runs on some nodes finds another place.
// DaemonSet and static pods stay where they are.
func Drain(t testing.TB, sim *simulate.Simulator, nodes ...string) *Result {
	t.Helper()
	outcome, err := sim.Drain(t.Context(), nodes...)
	must(t, err)
	return newResult(t, sim, outcome)
}

// LoseZone is [Drain] for an outage of all nodes in a zone.
func LoseZone(t testing.TB, sim *simulate.Simulator, zone string) *Result {
	t.Helper()
	outcome, err := sim.LoseZone(t.Context(), zone)
	must(t, err)
	return newResult(t, sim, outcome)
}

// LoseNode is [LoseZone] for some nodes.
func LoseNode(t testing.TB, sim *simulate.Simulator, nodes ...string) *Result {
	t.Helper()
	outcome, err := sim.LoseNode(t.Context(), nodes...)
	must(t, err)
	return newResult(t, sim, outcome)
}

// Headroom asks how many more replicas fit once manifests with one workload are applied.
// The pod in its result is the first that does not. See [Result.HasRoomFor].
func Headroom(t testing.TB, sim *simulate.Simulator, manifests ...runtime.Object) *Result {
	t.Helper()
	outcome, err := sim.Headroom(t.Context(), manifests...)
	must(t, err)
	return newResult(t, sim, outcome)
}

func load(t testing.TB, paths ...string) *snapshot.Snapshot {
	t.Helper()
	snap, err := snapshot.Loader{}.Load(t.Context(), paths...)
	must(t, err)
	return snap
}

func start(t testing.TB, snap *snapshot.Snapshot, options ...simulate.Option) *simulate.Simulator {
	t.Helper()
	for _, warning := range snap.Warnings() {
		if warning.Code == snapshot.WarningUnknownField {
			t.Fatalf("simtest: %s", prose.Printable(warning.Message))
		}
	}
	sim, err := simulate.New(snap, options...)
	must(t, err)
	t.Cleanup(sim.Close)
	return sim
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("simtest: %s", prose.Printable(err.Error()))
	}
}
