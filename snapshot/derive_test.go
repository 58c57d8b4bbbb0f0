package snapshot_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourcev1beta2 "k8s.io/api/resource/v1beta2"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/snapshot"
)

func unstructuredFrom(t *testing.T, text string) runtime.Object {
	obj, _, err := unstructured.UnstructuredJSONScheme.Decode([]byte(text), nil, nil)
	require.NoError(t, err)
	return obj
}

func TestNewTakesEveryFormOfObject(t *testing.T) {
	snap, err := snapshot.New(
		node("a"),
		&v1.NodeList{Items: []v1.Node{*node("b")}},
		unstructuredFrom(t, nodeJSON("c")),
		unstructuredFrom(t, `{"apiVersion":"v1","kind":"List","items":[`+nodeJSON("d")+`]}`),
		&v1.List{Items: []runtime.RawExtension{{Raw: []byte(nodeJSON("e"))}, {Object: node("f")}}},
		&resourcev1beta2.DeviceClass{ObjectMeta: metav1.ObjectMeta{Name: "gpu"}},
		&v1.Secret{},
		unstructuredFrom(t, `{"apiVersion":"serving.knative.dev/v1","kind":"Service","metadata":{"name":"other"}}`),
	)
	require.NoError(t, err)
	assert.Equal(t, []string{"Node a", "Node b", "Node c", "Node d", "Node e", "Node f", "DeviceClass gpu"}, inventory(snap))
}

func TestNewCopiesItsObjects(t *testing.T) {
	original := pod("web", "a")
	snap, err := snapshot.New(original)
	require.NoError(t, err)
	assert.Equal(t, pod("web", "a"), original)
	original.Spec.NodeName = "b"
	kept := snapshot.Get[*v1.Pod](snap, "default", "web")
	assert.Equal(t, "a", kept.Spec.NodeName)
	assert.Equal(t, metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, kept.TypeMeta)
	assert.Nil(t, snapshot.Get[*v1.Pod](snap, "default", "absent"))
}

func TestNewRefusesBadObjects(t *testing.T) {
	for _, obj := range []runtime.Object{nil, (*v1.Pod)(nil), &v1.Pod{}, &unstructured.Unstructured{Object: map[string]any{"spec": 1}}} {
		_, err := snapshot.New(obj)
		assert.Error(t, err, "%#v", obj)
	}
}

func TestDerivingLeavesTheOriginalAloneAndSharesTheRest(t *testing.T) {
	original, err := snapshot.New(node("a"), node("b"), pod("on-a", "a"), pod("on-b", "b"),
		&storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: "a"}})
	require.NoError(t, err)
	before := written(t, original)
	derived := func(snap *snapshot.Snapshot, err error) *snapshot.Snapshot {
		t.Helper()
		require.NoError(t, err)
		assert.Equal(t, before, written(t, original))
		assert.Same(t, snapshot.Get[*v1.Node](original, "", "b"), snapshot.Get[*v1.Node](snap, "", "b"))
		return snap
	}

	assert.Len(t, derived(original.With(node("c"), node("a"))).Nodes(), 3)
	assert.Len(t, derived(original.Without(pod("on-a", ""))).Pods(), 1)
	assert.Equal(t, []string{"Node b", "Pod default/on-b"}, inventory(derived(original.WithoutNode("a"))))
	assert.Equal(t, map[string]string{"disk": "ssd"}, derived(original.LabelNode("a", "disk", "ssd")).Nodes()[0].Labels)

	first := v1.Taint{Key: "team", Value: "x", Effect: v1.TaintEffectNoSchedule}
	second := v1.Taint{Key: "team", Value: "y", Effect: v1.TaintEffectNoSchedule}
	tainted := derived(derived(original.TaintNode("a", first)).TaintNode("a", second))
	assert.Equal(t, []v1.Taint{second}, tainted.Nodes()[0].Spec.Taints)

	cordon := v1.Taint{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule}
	assert.Equal(t, v1.NodeSpec{Unschedulable: true, Taints: []v1.Taint{cordon}}, derived(original.CordonNode("a")).Nodes()[0].Spec)
}

func TestBadChanges(t *testing.T) {
	snap := mustLoad(t, nodeYAML("a"))
	problem := func(_ *snapshot.Snapshot, err error) error { return err }
	assert.EqualError(t, problem(snap.CordonNode("b")), "the snapshot has no Node b")
	assert.EqualError(t, problem(snap.WithoutNode("b")), "the snapshot has no Node b")
	assert.EqualError(t, problem(snap.Without(pod("web", ""))), "the snapshot has no Pod default/web")
	assert.ErrorContains(t, problem(snap.LabelNode("a", "disk", "very fast")), `Invalid value: "very fast"`)
	assert.ErrorContains(t, problem(snap.TaintNode("a", v1.Taint{Key: "team"})), "one of the effects")
	typo := unstructuredFrom(t, `{"apiVersion":"v1","kind":"Node","metadata":{"name":"b"},"spek":{}}`)
	assert.ErrorContains(t, problem(snap.With(typo)), `unknown field "spek"`)
}

func TestTheZeroSnapshotIsAnEmptyCluster(t *testing.T) {
	var empty snapshot.Snapshot
	assert.Empty(t, inventory(mustLoad(t, written(t, &empty))))
	grown, err := empty.With(node("a"))
	require.NoError(t, err)
	assert.Len(t, grown.Nodes(), 1)
}

func BenchmarkWith(b *testing.B) {
	for _, size := range []int{1500, 150000} {
		pods := make([]runtime.Object, size)
		for i := range pods {
			pods[i] = pod(fmt.Sprint("pod-", i), "a")
		}
		snap, err := snapshot.New(pods...)
		require.NoError(b, err)
		b.Run(fmt.Sprint(size, " pods"), func(b *testing.B) {
			for b.Loop() {
				if _, err := snap.With(pod("pod-700", "b")); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
