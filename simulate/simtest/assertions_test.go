package simtest_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

const zone = v1.LabelTopologyZone

// shop has a worker in each of three zones, a tainted GPU node and a pod on worker-1.
func shop(t testing.TB) *simulate.Simulator {
	return simtest.New(t,
		simtest.Node("worker").BuildPool(t, 3, "a", "b", "c"),
		simtest.Node("gpu").Zone("a").Allocatable("example.com/gpu", "1").Taint("gpu", "", v1.TaintEffectNoSchedule).Build(t),
		simtest.Pod("db").CPU("3").Mount("data").RunningOn("worker-1").Replicated().Build(t),
		simtest.Volume("disk", "10Gi").InZone("a").Build(t),
		simtest.Claim("data", "10Gi").BoundTo("disk").Build(t),
		simtest.Quota("small").Namespace("team").Hard("pods", "2").Build(t),
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "high"}, Value: 100},
	)
}

func TestAssertions(t *testing.T) {
	t.Parallel()
	sim, web := shop(t), simtest.Pod("web")
	apply := func(pod simtest.PodBuilder, replicas int32) func(testing.TB) *simtest.Result {
		return func(t testing.TB) *simtest.Result { return simtest.Apply(t, sim, pod.BuildDeployment(t, replicas)) }
	}
	type claim = func(*simtest.Result) *simtest.Result
	type result = *simtest.Result
	const tooBig = "0/4 nodes are available: 1 node(s) had untolerated taint(s), 3 Insufficient cpu. " +
		"preemption: 0/4 nodes are available: 4 Preemption is not helpful for scheduling."

	for name, test := range map[string]struct {
		ask          func(testing.TB) *simtest.Result
		holds, fails claim
		complaint    string
	}{
		"one replica too many does not schedule": {
			ask: apply(web.CPU("4"), 3),
			holds: func(r result) result {
				return r.RejectedBy(predicates.NodeResourcesFit, "worker-1", "worker-2", "worker-3")
			},
			fails:     result.Schedules,
			complaint: "Deployment default/web: want every pod to run",
		},
		"a node that would take a pod counts, though none went there": {
			ask:       apply(web.Tolerate("gpu").CPU("2"), 1),
			holds:     func(r result) result { return r.OnlyOn("kubernetes.io/hostname!=worker-1") },
			fails:     func(r result) result { return r.OnlyOn("pool=worker") },
			complaint: "want pods only on nodes with pool=worker, but they can run on gpu",
		},
		"pods with no node are not only on matching ones": {
			ask:       apply(web.NodeSelector("disk", "ssd"), 1),
			holds:     func(r result) result { return r.RejectedBy(predicates.NodeAffinity) },
			fails:     func(r result) result { return r.OnlyOn("disk=ssd") },
			complaint: "but no pod has a node",
		},
		"two replicas cover two zones": {
			ask:       apply(web.SpreadBy(zone, 1).CPU("2"), 2),
			holds:     func(r result) result { return r.SpreadsOver(zone, 2) },
			fails:     func(r result) result { return r.SpreadsOver(zone, 3) },
			complaint: "want pods in 3 values of topology.kubernetes.io/zone, got b and c",
		},
		"pods that ran already count": {
			ask: func(t testing.TB) result {
				return apply3(t, apply3(t, sim).After())
			},
			holds:     func(r result) result { return r.SpreadsOver(zone, 3).OnlyOn("pool=worker") },
			fails:     func(r result) result { return r.OnlyOn(zone + " in (a, b)") },
			complaint: "but they can run on worker-3",
		},
		"a surplus rejection fails": {
			ask:       apply(web.Mount("data"), 1),
			holds:     func(r result) result { return r.RejectedBy(predicates.VolumeBinding, "worker-3", "worker-2") },
			fails:     func(r result) result { return r.RejectedBy(predicates.VolumeBinding, "worker-2") },
			complaint: "want VolumeBinding to reject worker-2, but it rejects worker-2 and worker-3",
		},
		"a missing rejection fails": {
			ask:       apply(web.AwayFrom("db", zone), 1),
			holds:     func(r result) result { return r.RejectedBy(predicates.InterPodAffinity, "gpu", "worker-1") },
			fails:     func(r result) result { return r.RejectedBy(predicates.NodePorts) },
			complaint: "but it rejects no node",
		},
		"a reference that went unchecked is not strict": {
			ask:       apply(web.Namespace("unheard-of"), 1),
			holds:     result.Schedules,
			fails:     result.Strict,
			complaint: "the answer rests on what went unchecked",
		},
		"a refusal is by one step": {
			ask:       apply(web.Namespace("team"), 3),
			holds:     func(r result) result { return r.RefusedBy(predicates.ResourceQuota) },
			fails:     func(r result) result { return r.RefusedBy(predicates.LimitRanger) },
			complaint: "want a refusal by LimitRanger, got ResourceQuota",
		},
		"a part of the message is not the message": {
			ask:       apply(web.CPU("5"), 1),
			holds:     func(r result) result { return r.HasMessage(tooBig) },
			fails:     func(r result) result { return r.HasMessage("0/4 nodes are available") },
			complaint: `got "` + tooBig,
		},
		"preemption names its victims": {
			ask:       apply(web.CPU("2").NodeSelector(zone, "a").PriorityClass("high"), 1),
			holds:     func(r result) result { return r.Preempts("default/db").Subject("web").Schedules() },
			fails:     func(r result) result { return r.Preempts() },
			complaint: "want it to preempt no pod, but it preempts default/db",
		},
		"headroom is a lower bound": {
			ask:       func(t testing.TB) result { return simtest.Headroom(t, sim, web.CPU("1").BuildDeployment(t, 2)) },
			holds:     func(r result) result { return r.HasRoomFor(7) },
			fails:     func(r result) result { return r.HasRoomFor(8) },
			complaint: "want room for 8 more replicas, got room for 7",
		},
		"a zonal volume does not survive its zone": {
			ask:       func(t testing.TB) result { return simtest.LoseZone(t, sim, "a") },
			holds:     func(r result) result { return r.RejectedBy(predicates.VolumeBinding, "worker-2", "worker-3") },
			fails:     result.Schedules,
			complaint: "ReplicaSet default/db: want every pod to run",
		},
		"an empty node drains, and leaves nothing to assert on": {
			ask:       func(t testing.TB) result { return simtest.Drain(t, sim, "worker-2") },
			holds:     func(r result) result { return r.Schedules().Preempts() },
			fails:     func(r result) result { return r.RejectedBy(predicates.NodePorts) },
			complaint: "the result has no subject",
		},
		"a claim holds for every subject unless one is picked": {
			ask: func(t testing.TB) result {
				return simtest.Apply(t, sim, web.Near("db", v1.LabelHostname).Build(t),
					simtest.Pod("train").Request("example.com/gpu", "1").Tolerate("gpu").Build(t))
			},
			holds: func(r result) result {
				return r.Schedules().Subject("default/web").OnlyOn("kubernetes.io/hostname=worker-1")
			},
			fails:     func(r result) result { return r.OnlyOn("pool=worker") },
			complaint: "Pod default/train: want pods only on nodes with pool=worker",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.holds(test.ask(t))

			got := record(func(r *recorder) { test.fails(test.ask(r)) })
			require.Len(t, got.failures, 1)
			assert.Contains(t, got.failures[0], test.complaint)
			assert.False(t, got.stopped)
			assert.Equal(t, "assertions_test.go", filepath.Base(got.places[0]))
		})
	}
}

func apply3(t testing.TB, sim *simulate.Simulator) *simtest.Result {
	return simtest.Apply(t, sim, simtest.Pod("web").SpreadBy(zone, 1).BuildDeployment(t, 3))
}

func TestFailureShowsTheMatrixAndTheFixOnce(t *testing.T) {
	t.Parallel()
	got := record(func(r *recorder) {
		sim := simtest.New(r, simtest.Node("only").Taint("team", "data", v1.TaintEffectNoSchedule).Build(r))
		simtest.Apply(r, sim, simtest.Pod("web").Build(r)).Schedules().RejectedBy(predicates.NodePorts)
	})
	require.Len(t, got.failures, 2)
	assert.Regexp(t, `NODES +TAINTS\n +only +✗`, got.failures[0])
	assert.Contains(t, got.failures[0], "(simulated: ")
	assert.Equal(t, 0, strings.Count(got.failures[1], "\n"))
}

func TestMisuseStopsTheTest(t *testing.T) {
	t.Parallel()
	sim, web := shop(t), simtest.Pod("web")
	misspelt := writeFiles(t, map[string]string{"cluster.yaml": oneNode + "spec: {taint: []}\n"})
	for message, misuse := range map[string]func(t testing.TB){
		`cpu: "two" is not a quantity`:   func(t testing.TB) { web.CPU("two").Build(t) },
		`"10 GB" is not a quantity`:      func(t testing.TB) { simtest.Claim("data", "10 GB").Build(t) },
		"a pool cannot have -1 nodes":    func(t testing.TB) { simtest.Node("n").BuildPool(t, -1) },
		"hold no pod or workload":        func(t testing.TB) { simtest.Apply(t, sim, simtest.Quota("q").Build(t)) },
		"metadata.name":                  func(t testing.TB) { simtest.Apply(t, sim, simtest.Pod("Not A Name").Build(t)) },
		"absent.yaml":                    func(t testing.TB) { simtest.Load(t, "absent.yaml") },
		"spec.taint":                     func(t testing.TB) { simtest.Load(t, misspelt) },
		`no node named "worker-9"`:       func(t testing.TB) { simtest.Drain(t, sim, "worker-9") },
		`no node is in zone "d"`:         func(t testing.TB) { simtest.LoseZone(t, sim, "d") },
		"is not a label selector":        func(t testing.TB) { apply3(t, sim).OnlyOn("") },
		"needs the result of Headroom":   func(t testing.TB) { apply3(t, sim).HasRoomFor(1) },
		"subjects are: Deployment defau": func(t testing.TB) { apply3(t, sim).Subject("api") },
	} {
		got := record(func(r *recorder) { misuse(r) })
		if assert.Len(t, got.failures, 1, message) {
			assert.Contains(t, got.failures[0], message)
			assert.True(t, got.stopped, message)
			assert.Equal(t, "assertions_test.go", filepath.Base(got.places[0]), message)
		}
	}
}

func TestBuildersLeaveTheirBaseAlone(t *testing.T) {
	t.Parallel()
	base := simtest.Pod("web").CPU("1").Tolerate("a")
	left, right := base.Tolerate("left").CPU("2"), base.Tolerate("right")
	base.Build(t).Labels["app"] = "changed"

	assert.Equal(t, "left", left.Build(t).Spec.Tolerations[1].Key)
	assert.Equal(t, "right", right.Build(t).Spec.Tolerations[1].Key)
	assert.Len(t, left.Build(t).Spec.Containers, 1)
	assert.Equal(t, "1", right.Build(t).Spec.Containers[0].Resources.Requests.Cpu().String())
	assert.Equal(t, map[string]string{"app": "web"}, base.Build(t).Labels)
}

func TestBuildersReachTheirRules(t *testing.T) {
	t.Parallel()
	sim := simtest.New(t,
		simtest.Node("closed").Cordoned().Build(t),
		simtest.Node("small").Memory("1Gi").Build(t),
		simtest.Node("open").Build(t),
		simtest.Pod("proxy").HostPort(80).RunningOn("open").Build(t),
		simtest.Volume("local", "1Gi").Class("fast").OnNode("open").Build(t),
	)
	simtest.Apply(t, sim, simtest.Pod("web").Limit(v1.ResourceMemory, "2Gi").HostPort(80).Build(t)).
		RejectedBy(predicates.NodeUnschedulable, "closed").RejectedBy(predicates.NodeResourcesFit, "small").
		RejectedBy(predicates.NodePorts, "open")
	simtest.Apply(t, sim, simtest.Pod("agent").BuildDaemonSet(t)).Schedules().SpreadsOver(v1.LabelHostname, 3)
	simtest.Apply(t, sim, simtest.Pod("db").BuildStatefulSet(t, 1, simtest.Claim("data", "1Gi").Class("fast"))).
		Schedules().OnlyOn("kubernetes.io/hostname=open")
}
