package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodename"

	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/internal/sched/release"
	"github.com/podfit/podfit/internal/sched/view"
)

func TestAPanicOutsideThePluginsIsNotTheirs(t *testing.T) {
	config, err := NewConfig(nil, nil, release.Latest())
	require.NoError(t, err)
	e, err := New(t.Context(), config, view.New())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, e.Close()) })
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}

	_, err = e.run(t.Context(), cluster.Empty(), pod, PodSignature{}, func(*cycle, bool) Decision { panic("ours") })
	assert.ErrorContains(t, err, "internal error, please report it: ours")
	assert.ErrorContains(t, err, "blame_test.go")

	_, err = e.run(t.Context(), cluster.Empty(), pod, PodSignature{}, func(c *cycle, _ bool) Decision {
		pod.Spec.NodeName = "worker"
		c.plugins[nodename.Name].(fwk.FilterPlugin).Filter(t.Context(), c.state, pod, nil)
		return Decision{}
	})
	assert.ErrorContains(t, err, "the scheduler plugin NodeName panicked on Pod shop/web")
}
