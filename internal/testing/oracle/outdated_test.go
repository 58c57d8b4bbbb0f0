package oracle_test

import (
	"cmp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
)

// A pod is asked about, and straight away again after one change that alters the answer.
func TestShortcutsForgetWhatAChangeOutdates(t *testing.T) {
	node := func(name, zone string) *corev1.Node {
		return simtest.Node(name).Zone(zone).Label("rack", name).Build(t)
	}
	db := func(name, node string) *corev1.Pod {
		return simtest.Pod(name).Label("app", "db").RunningOn(node).Build(t)
	}
	volume := func(node string) *corev1.PersistentVolume { return simtest.Volume("pv", "1Gi").OnNode(node).Build(t) }
	team := func(name string) *corev1.Namespace {
		return &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "default", Labels: map[string]string{"team": name}}}
	}
	class := func(rack string) *storagev1.StorageClass {
		return &storagev1.StorageClass{
			ObjectMeta: metav1.ObjectMeta{Name: "disk"}, Provisioner: "disk.example.com",
			VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
			AllowedTopologies: []corev1.TopologySelectorTerm{
				{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: "rack", Values: []string{rack}}}},
			},
		}
	}
	local := class("a")
	local.Provisioner, local.AllowedTopologies = "kubernetes.io/no-provisioner", nil
	free := func(node string) *corev1.PersistentVolume {
		return simtest.Volume(node, "1Gi").Class("disk").OnNode(node).Build(t)
	}
	kept := free("b")
	kept.Spec.ClaimRef = &corev1.ObjectReference{Namespace: "default", Name: "own"}
	web := simtest.Pod("web")
	shy := web.AwayFrom("db", corev1.LabelHostname).Build(t)
	shy.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].NamespaceSelector = &metav1.LabelSelector{
		MatchLabels: map[string]string{"team": "red"},
	}
	spread := web.Label("app", "db").SpreadBy(corev1.LabelTopologyZone, 1).Build(t)
	spread.Spec.TopologySpreadConstraints[0].WhenUnsatisfiable = corev1.ScheduleAnyway
	// Spread leaves out the nodes that a pod does not select, and so the pods on a.
	choosy := spread.DeepCopy()
	choosy.Spec.NodeSelector = map[string]string{"large": "yes"}
	large := func(name, zone string) *corev1.Node {
		return simtest.Node(name).Zone(zone).Label("large", "yes").Build(t)
	}

	type objects = []runtime.Object
	for name, test := range map[string]struct {
		cluster, change objects
		pod, thenPod    *corev1.Pod
	}{
		"a volume moves": {
			objects{volume("a"), simtest.Claim("data", "1Gi").BoundTo("pv").Build(t)}, objects{volume("b")}, web.Mount("data").Build(t), nil,
		},
		"a volume is added": {
			objects{local, free("a"), simtest.Claim("data", "1Gi").Class("disk").Build(t), simtest.Pod("busy").CPU("2").RunningOn("a").Build(t)},
			objects{free("b")}, web.Mount("data").Build(t), nil,
		},
		"the claim has a volume kept for it": {
			objects{local, kept, free("a"), simtest.Claim("data", "1Gi").Class("disk").Build(t),
				simtest.Claim("own", "1Gi").Class("disk").Build(t)},
			nil, web.Mount("data").Build(t), web.Mount("own").Build(t),
		},
		"a class provisions elsewhere": {
			objects{class("a"), simtest.Claim("data", "1Gi").Class("disk").Build(t)}, objects{class("b")}, web.Mount("data").Build(t), nil,
		},
		"a pod moves": {objects{team("red"), db("db", "a")}, objects{db("db", "b")}, shy, nil},
		"a namespace is relabeled": {
			objects{team("red"), db("db", "a"), simtest.Pod("busy").CPU("2").RunningOn("b").Build(t)}, objects{team("blue")}, shy, nil,
		},
		"a node is relabeled": {
			objects{db("db", "a"), node("c", "one")}, objects{node("a", "two")}, web.AwayFrom("db", corev1.LabelTopologyZone).Build(t), nil,
		},
		"the pod selects fewer nodes": {
			objects{db("x", "a"), db("y", "a"), large("c", "one"), large("d", "two"), db("z", "d")}, nil, spread, choosy,
		},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := slices.Concat(objects{node("a", "one"), node("b", "two")}, test.cluster)
			placements := func(sim *simulate.Simulator) []string {
				before, err := sim.Pod(t.Context(), test.pod)
				require.NoError(t, err)
				changed, err := sim.Snapshot().With(test.change...)
				require.NoError(t, err)
				sim, err = sim.On(changed)
				require.NoError(t, err)
				after, err := sim.Pod(t.Context(), cmp.Or(test.thenPod, test.pod))
				require.NoError(t, err)
				return []string{before.Node, after.Node}
			}
			want := placements(simulatorOf(t, cluster, withoutShortcuts))
			require.NotEqual(t, want[0], want[1])
			assert.Equal(t, want, placements(simulatorOf(t, cluster)))
		})
	}
}

// The last manifest's pod differs only slightly from an earlier one, but must get another answer.
func TestShortcutsTellSimilarPodsApart(t *testing.T) {
	type objects = []runtime.Object
	job := func(name, class string) runtime.Object {
		return simtest.Pod(name).CPU("2").PriorityClass(class).BuildDeployment(t, 1)
	}
	apart := simtest.Pod("web").SpreadBy(corev1.LabelHostname, 1).BuildDeployment(t, 2)
	apart.Spec.Template.Spec.TopologySpreadConstraints[0].WhenUnsatisfiable = corev1.ScheduleAnyway
	apart.Spec.Template.Spec.TopologySpreadConstraints[0].LabelSelector = &metav1.LabelSelector{
		MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "app", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"busy"}}},
	}
	for name, test := range map[string]struct{ cluster, manifests objects }{
		"a pod in between has freed room": {objects{
			simtest.Pod("victim").CPU("4").RunningOn("a").Build(t),
			&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "pushy"}, Value: 10},
			&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "polite"}, Value: 10, PreemptionPolicy: new(corev1.PreemptNever)},
		}, objects{job("first", "polite"), job("second", "pushy"), job("third", "polite")}},
		"a running pod shuns only the first": {
			objects{simtest.Pod("shy").AwayFrom("first", corev1.LabelHostname).RunningOn("a").Build(t)},
			objects{job("first", ""), job("second", "")},
		},
		"it spreads by a label that it lacks": {
			objects{simtest.Node("b").CPU("4").Build(t), simtest.Pod("busy").CPU("1").RunningOn("b").Build(t)}, objects{apart},
		},
	} {
		cluster := append(test.cluster, simtest.Node("a").CPU("4").Build(t))
		apply := func(sim *simulate.Simulator) (*simulate.Outcome, error) {
			return sim.Apply(t.Context(), test.manifests...)
		}
		assert.Equal(t, reportOn(t, simulatorOf(t, cluster, withoutShortcuts), apply), reportOn(t, simulatorOf(t, cluster), apply), name)
	}
}
