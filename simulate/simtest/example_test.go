package simtest_test

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

// In these examples runTest stands in for go test: it prints PASS, or the first line of each failure.
func Example() {
	runTest(func(t testing.TB) {
		sim := simtest.New(t, simtest.Node("worker").CPU("8").BuildPool(t, 6, "a", "b", "c"))
		web := simtest.Pod("web").CPU("2").SpreadBy(v1.LabelTopologyZone, 1).BuildDeployment(t, 3)

		simtest.Apply(t, sim, web).Schedules().SpreadsOver(v1.LabelTopologyZone, 3)
	})
	// Output: PASS
}

func ExampleNew() {
	runTest(func(t testing.TB) {
		sim := simtest.New(t, simtest.Node("only").CPU("4").Build(t), simtest.Pod("db").CPU("3").RunningOn("only").Build(t))

		simtest.Apply(t, sim, simtest.Pod("web").CPU("2").Build(t)).Schedules()
	})
	// Output: FAIL: Pod default/web: want every pod to run
}

func ExampleLoad() {
	runTest(func(t testing.TB) {
		sim := simtest.Load(t, "../../testdata/four-nodes.yaml")

		simtest.Apply(t, sim, simtest.Pod("web").Build(t)).Schedules().RejectedBy(predicates.TaintToleration, "server1")
	})
	// Output: PASS
}

func ExampleManifests() {
	runTest(func(t testing.TB) {
		sim := simtest.Load(t, "../../testdata/fixtures/NodePorts/cluster.yaml")
		manifests := simtest.Manifests(t, "../../testdata/fixtures/NodePorts/blocked.yaml")

		simtest.Apply(t, sim, manifests...).RejectedBy(predicates.NodePorts)
	})
	// Output: PASS
}

func ExampleApply() {
	runTest(func(t testing.TB) {
		sim := simtest.New(t, simtest.Node("worker").BuildPool(t, 2), simtest.Node("db").Label("disk", "ssd").Build(t))
		web, cache := simtest.Pod("web").Build(t), simtest.Pod("cache").NodeSelector("disk", "ssd").Build(t)

		result := simtest.Apply(t, sim, web, cache).Schedules().Preempts()
		result.Subject("cache").OnlyOn("disk=ssd")
		result.Subject("web").OnlyOn("pool=worker")
	})
	// Output: FAIL: Pod default/web: want pods only on nodes with pool=worker, but they can run on db
}

func ExampleInspect() {
	runTest(func(t testing.TB) {
		sim := simtest.Load(t, "../../testdata/four-nodes.yaml")

		simtest.Inspect(t, sim, simulate.Ref{Kind: "deploy", Name: "jenkins"}).
			RejectedBy(predicates.NodeAffinity).
			HasMessage("0/4 nodes are available: 1 node(s) had untolerated taint(s), 3 node(s) didn't match Pod's node affinity/selector. " +
				"preemption: 0/4 nodes are available: 4 Preemption is not helpful for scheduling.")
	})
	// Output: PASS
}

func ExampleDrain() {
	runTest(func(t testing.TB) {
		sim := simtest.New(t, simtest.Node("worker").CPU("4").BuildPool(t, 3))
		deployed := simtest.Apply(t, sim, simtest.Pod("web").CPU("2").BuildDeployment(t, 4)).Schedules().After()

		simtest.Drain(t, deployed, "worker-1").Schedules()
		simtest.Drain(t, deployed, "worker-1", "worker-2").Schedules()
	})
	// Output: FAIL: Deployment default/web: want every pod to run
}

func ExampleLoseZone() {
	runTest(func(t testing.TB) {
		sim := simtest.New(t, simtest.Node("worker").BuildPool(t, 3, "a", "b", "c"))
		web := simtest.Pod("web").SpreadBy(v1.LabelTopologyZone, 1).BuildDeployment(t, 3)
		deployed := simtest.Apply(t, sim, web).Schedules().After()

		// The lost zone still counts as empty, so no other may take a second replica.
		simtest.LoseZone(t, deployed, "a").RejectedBy(predicates.PodTopologySpread, "worker-2", "worker-3")
	})
	// Output: PASS
}

func ExampleHeadroom() {
	runTest(func(t testing.TB) {
		sim := simtest.New(t, simtest.Node("worker").Memory("16Gi").BuildPool(t, 2))

		simtest.Headroom(t, sim, simtest.Pod("web").Memory("5Gi").BuildDeployment(t, 2)).HasRoomFor(5)
	})
	// Output: FAIL: Deployment default/web: want room for 5 more replicas, got room for 4
}

func ExampleRunFixtures() {
	test := record(func(t *recorder) { // in a test, t is the *testing.T
		simtest.RunFixtures(t, "../../testdata/fixtures/NodePorts")
	})
	fmt.Println("subtests:", test.subtests, "failures:", test.failures)
	// Output: subtests: [blocked fits] failures: []
}

func ExampleNode() {
	runTest(func(t testing.TB) {
		for _, node := range simtest.Node("gpu").Allocatable("nvidia.com/gpu", "8").BuildPool(t, 3, "a", "b").Items {
			fmt.Println(node.Name, node.Labels["pool"], node.Labels[v1.LabelTopologyZone])
		}
	})
	// Output:
	// gpu-1 gpu a
	// gpu-2 gpu b
	// gpu-3 gpu a
	// PASS
}

func ExamplePod() {
	runTest(func(t testing.TB) {
		sim := simtest.New(t, simtest.Node("worker").BuildPool(t, 2))
		onePerNode := simtest.Pod("web").AwayFrom("web", v1.LabelHostname)

		simtest.Apply(t, sim, onePerNode.BuildDeployment(t, 2)).Schedules()
		simtest.Apply(t, sim, onePerNode.BuildDeployment(t, 3)).RejectedBy(predicates.InterPodAffinity)
	})
	// Output: PASS
}

func ExampleVolume() {
	runTest(func(t testing.TB) {
		sim := simtest.New(t,
			simtest.Node("worker").BuildPool(t, 2, "a", "b"),
			simtest.Volume("disk", "10Gi").InZone("b").Build(t),
			simtest.Claim("data", "10Gi").BoundTo("disk").Build(t))

		simtest.Apply(t, sim, simtest.Pod("db").Mount("data").Build(t)).OnlyOn(v1.LabelTopologyZone + "=b")
	})
	// Output: PASS
}

func ExampleClaim() {
	runTest(func(t testing.TB) {
		sim := simtest.New(t, simtest.Node("only").Build(t), simtest.Volume("disk", "10Gi").Build(t))

		// The second replica finds no volume.
		db := simtest.Pod("db").BuildStatefulSet(t, 2, simtest.Claim("data", "10Gi"))
		simtest.Apply(t, sim, db).RejectedBy(predicates.VolumeBinding)
	})
	// Output: PASS
}

func ExampleQuota() {
	runTest(func(t testing.TB) {
		sim := simtest.New(t, simtest.Node("only").Build(t), simtest.Quota("team").Hard("requests.cpu", "2").Build(t))

		simtest.Apply(t, sim, simtest.Pod("web").CPU("1").BuildDeployment(t, 3)).RefusedBy(predicates.ResourceQuota)
	})
	// Output: PASS
}
