package explain_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

func class(name string, value int32) runtime.Object {
	return &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: value}
}

// ofRelease marks a workload as Helm does. more are further annotations, as key and value.
func ofRelease[T snapshot.Object](obj T, more ...string) T {
	annotations := map[string]string{"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "default"}
	for pair := range slices.Chunk(more, 2) {
		annotations[pair[0]] = pair[1]
	}
	obj.SetAnnotations(annotations)
	return obj
}

func standingOf(outcome *simulate.Outcome) (all []string) {
	for _, s := range outcome.Subjects {
		all = append(all, strings.TrimSpace(fmt.Sprint(s.Name, " ", s.OK, " ", s.PreemptedBy)))
	}
	return all
}

func flatText(t *testing.T, sim *simulate.Simulator, result *simtest.Result, options ...explain.Option) string {
	t.Helper()
	return strings.Join(strings.Fields(textOf(t, reportOn(t, sim, result, options...), explain.TextOptions{})), " ")
}

func TestPreemptionIsFollowedDownTheChain(t *testing.T) {
	t.Parallel()
	nodes := []runtime.Object{simtest.Node("fast").Label("disk", "ssd").Build(t), simtest.Node("slow").Label("disk", "hdd").Build(t)}
	sim := simtest.New(t, append(nodes, class("high", 20), class("middle", 10))...)
	sim = simtest.Apply(t, sim, simtest.Pod("batch").CPU("3").NodeSelector("disk", "hdd").BuildDeployment(t, 1)).After()
	sim = simtest.Apply(t, sim, simtest.Pod("api").CPU("3").PriorityClass("middle").BuildDeployment(t, 1)).After()

	result := simtest.Apply(t, sim, simtest.Pod("index").CPU("3").PriorityClass("high").NodeSelector("disk", "ssd").BuildDeployment(t, 1))
	assert.Equal(t, []string{"index true", "api true Deployment default/index", "batch false Deployment default/api"}, standingOf(result.Outcome()))
	assert.Equal(t, []string{"Deployment index"}, result.Outcome().Scope.Targets)
	result.OnlyOn("disk=ssd")
	assert.True(t, hasVerifiedFix(subjectNamed(t, reportOn(t, sim, result), "batch")))
}

func TestAPreemptedDaemonSetHasNowhereElseToGo(t *testing.T) {
	t.Parallel()
	sim := simtest.New(t, simtest.Node("only").Build(t), class("high", 20))
	sim = simtest.Apply(t, sim, simtest.Pod("agent").CPU("2").BuildDaemonSet(t)).After()
	result := simtest.Apply(t, sim, simtest.Pod("index").CPU("3").PriorityClass("high").BuildDeployment(t, 1))
	assert.Equal(t, []string{"index true", "agent false Deployment default/index"}, standingOf(result.Outcome()))
}

func TestAHelmReleaseLosesWhatItsManifestsLack(t *testing.T) {
	t.Parallel()
	exporter := func(name string) *appsv1.DaemonSet { return simtest.Pod(name).HostPort(9100).BuildDaemonSet(t) }
	for name, test := range map[string]struct {
		old     *appsv1.DaemonSet
		release string
		removed []string
	}{
		"a renamed workload replaces the old one": {ofRelease(exporter("old")), "shop", []string{"DaemonSet default/old"}},
		"the namespace may be named":              {ofRelease(exporter("old")), "default/shop", []string{"DaemonSet default/old"}},
		"the keep policy holds":                   {ofRelease(exporter("old"), "helm.sh/resource-policy", "keep"), "shop", nil},
		"another release's objects stay":          {ofRelease(exporter("old")), "other", nil},
		"so do those of its namesake elsewhere":   {ofRelease(exporter("old"), "meta.helm.sh/release-namespace", "staging"), "shop", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim := simtest.Apply(t, simtest.New(t, simtest.Node("worker").BuildPool(t, 2)), test.old).After()
			outcome := simtest.ApplyWith(t, sim, simulate.ApplyOptions{HelmRelease: test.release}, exporter("new")).Outcome()
			assert.Equal(t, test.removed, outcome.Scope.Removed)
			assert.Equal(t, test.removed != nil, outcome.OK())
		})
	}
}

func TestHelmCreatesBeforeItDeletes(t *testing.T) {
	t.Parallel()
	sim := simtest.New(t, simtest.Node("worker").Build(t), simtest.Quota("one").Hard("count/deployments.apps", "1").Build(t))
	sim = simtest.Apply(t, sim, ofRelease(simtest.Pod("old").BuildDeployment(t, 1))).Schedules().After()
	result := simtest.ApplyWith(t, sim, simulate.ApplyOptions{HelmRelease: "shop"}, simtest.Pod("new").BuildDeployment(t, 1)).RefusedBy("ResourceQuota")
	assert.Empty(t, result.Outcome().Scope.Removed)
}

func TestNewOnly(t *testing.T) {
	t.Parallel()
	cache, web := simtest.Pod("cache").CPU("3"), simtest.Pod("web").CPU("500m")
	sim := simtest.Apply(t, simtest.New(t, simtest.Node("only").Build(t)), cache.BuildDeployment(t, 2), web.BuildDeployment(t, 1)).After()
	for name, test := range map[string]struct {
		cache, web  *appsv1.Deployment
		stuckBefore bool
		ok          bool
		says        string
	}{
		"nothing changes":           {cache.BuildDeployment(t, 2), web.BuildDeployment(t, 1), true, true, "1 workload is unchanged, and is ok. Stuck before"},
		"another workload grows":    {cache.BuildDeployment(t, 2), web.BuildDeployment(t, 2), true, true, "(changes: replicas 1 → 2)"},
		"that one does not fit":     {cache.BuildDeployment(t, 2), web.BuildDeployment(t, 3), true, false, "(simulated: runs on"},
		"the stuck one grows":       {cache.BuildDeployment(t, 3), web.BuildDeployment(t, 1), false, false, "(changes: replicas 2 → 3)"},
		"its mending does not work": {cache.CPU("2500m").BuildDeployment(t, 2), web.BuildDeployment(t, 1), false, false, "cpu request 3 → 2500m"},
		"it is mended":              {cache.BuildDeployment(t, 1), web.BuildDeployment(t, 1), false, true, "1 of 1 pods can run"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := simtest.ApplyWith(t, sim, simulate.ApplyOptions{NewOnly: true}, test.cache, test.web)
			assert.Equal(t, test.stuckBefore, len(result.Outcome().Scope.StuckBefore) == 1)
			assert.Equal(t, test.ok, result.Outcome().OK())
			assert.Contains(t, flatText(t, sim, result), test.says)
		})
	}
}

// asInACluster returns a simulation's objects as an API server would have stored them.
func asInACluster(sim *simulate.Simulator) (objects []runtime.Object) {
	all := (*store.Contents)(sim.Snapshot()).Objects()
	for _, kind := range store.KindsIn(all) {
		for obj := range all.Objects(kind, "") {
			obj = store.Copy(obj)
			obj.SetUID("real-" + obj.GetUID()[len(obj.GetUID())-12:])
			obj.SetCreationTimestamp(metav1.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
			objects = append(objects, obj)
		}
	}
	return objects
}

func TestACaptureShowsWhetherHiddenFieldsChange(t *testing.T) {
	t.Parallel()
	edge := func(args ...string) *appsv1.Deployment {
		d := ofRelease(simtest.Pod("edge").AwayFrom("edge", v1.LabelHostname).BuildDeployment(t, 1))
		d.Spec.Template.Spec.Containers[0].Args = args
		return d
	}
	key, otherKey := []byte(strings.Repeat("k", 32)), []byte(strings.Repeat("o", 32))
	running := simtest.Apply(t, simtest.New(t, simtest.Node("only").Build(t)), edge("--pin=1234")).After()
	snap, err := snapshot.CaptureWithKey(t.Context(), fake.NewClientset(asInACluster(running)...), "", key)
	require.NoError(t, err)
	stored := rendered(t, snap.Write)
	require.NotContains(t, stored, "1234")

	for name, test := range map[string]struct {
		key      []byte
		manifest *appsv1.Deployment
		ok       bool
		warning  string
	}{
		"with the key, nothing changes":     {key, edge("--pin=1234"), true, ""},
		"with the key, an argument changes": {key, edge("--pin=1235"), false, ""},
		"without it, an argument is added":  {nil, edge("--pin=1234", "-v"), false, ""},
		"without it, the arguments go":      {nil, edge(), false, ""},
		"without it, one may have changed":  {nil, edge("--pin=1235"), true, "its rollout never ends: “0/1 nodes are available: 1 node(s) didn't match pod anti"},
		"another key is not taken for it":   {otherKey, edge("--pin=1234"), true, "not taken with this key"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			outcome := simtest.Apply(t, simulatorOf(t, stored, simulate.WithCaptureKey(test.key)), test.manifest).Outcome()
			assert.Equal(t, test.ok, outcome.OK())
			if test.warning == "" {
				assert.NoError(t, outcome.Strict())
			} else {
				assert.ErrorContains(t, outcome.Strict(), test.warning)
			}
		})
	}
	_, err = snapshot.CaptureWithKey(t.Context(), fake.NewClientset(), "", []byte("secret"))
	assert.ErrorIs(t, err, snapshot.ErrInvalid)
}

func TestAStuckUpgradeCanBeRolledBack(t *testing.T) {
	t.Parallel()
	web := simtest.Pod("web").CPU("1")
	for name, test := range map[string]struct {
		first, second runtime.Object
		verified      bool
		offered       bool
	}{
		"a Deployment is simulated": {ofRelease(web.BuildDeployment(t, 2)), ofRelease(web.CPU("9").BuildDeployment(t, 2)), true, true},
		"a StatefulSet is not":      {ofRelease(web.BuildStatefulSet(t, 2)), ofRelease(web.CPU("9").BuildStatefulSet(t, 2)), false, true},
		"the last did not run":      {ofRelease(web.CPU("8").BuildDeployment(t, 2)), ofRelease(web.CPU("9").BuildDeployment(t, 2)), false, false},
		"it is no release":          {web.BuildDeployment(t, 2), web.CPU("9").BuildDeployment(t, 2), false, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sim := simtest.Apply(t, simtest.Apply(t, simtest.New(t, simtest.Node("only").Build(t)), test.first).After(), test.second).After()
			objects := asInACluster(sim)
			for _, obj := range objects {
				// The real controllers name the revisions. Here the request tells them apart.
				revision := func(spec *v1.PodSpec) string { return spec.Containers[0].Resources.Requests.Cpu().String() }
				switch obj := obj.(type) {
				case *appsv1.ReplicaSet:
					obj.Annotations = map[string]string{"deployment.kubernetes.io/revision": revision(&obj.Spec.Template.Spec)}
				case *appsv1.StatefulSet:
					obj.Status.CurrentRevision, obj.Status.UpdateRevision = "1", "9"
				case *v1.Pod:
					obj.Labels[appsv1.ControllerRevisionHashLabelKey] = revision(&obj.Spec)
				}
			}
			sim = simtest.New(t, objects...)
			fixes := reportOn(t, sim, simtest.Inspect(t, sim)).Subjects[0].Fixes
			i := slices.IndexFunc(fixes, func(f explain.Fix) bool { return strings.HasPrefix(f.Summary, "Roll Helm release shop back") })
			require.Equal(t, test.offered, i >= 0, "%v", summaries(fixes))
			if !test.offered {
				return
			}
			assert.Contains(t, flatText(t, sim, simtest.Inspect(t, sim)), "helm rollback")
			if assert.Equal(t, test.verified, fixes[i].Verified); test.verified {
				snap, manifests, err := fixes[i].Apply(sim.Snapshot())
				simtest.Apply(t, on(t, sim)(snap, err), manifests...).Schedules()
			}
		})
	}
}
