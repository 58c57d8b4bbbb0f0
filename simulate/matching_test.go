package simulate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testing/ruletest"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

func TestMatchingPicksByOwnTemplateAndPodLabels(t *testing.T) {
	t.Parallel()
	pod := func(metadata, rest string) string {
		return ruletest.Object("v1", "Pod", "metadata: {"+metadata+"}, spec: {containers: [{name: app, image: app}]}"+rest)
	}
	cluster := ruletest.Node("worker", "", "") + ruletest.Deployment("cart", 1, "1", "") +
		strings.Replace(ruletest.Deployment("web", 1, "1", ""), "name: web", "name: web, labels: {team: sales}", 1) +
		ruletest.Object("apps/v1", "ReplicaSet", `metadata: {name: web-1, labels: {app: web},
			ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: web, controller: true}]},
			spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}}`) +
		pod(`name: web-1-a, labels: {app: web, role: leader},
			ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-1, uid: web-1, controller: true}]`, "") +
		pod("name: probe, namespace: ops, labels: {app: web}", "") +
		ruletest.Object("v1", "Pod", `metadata: {name: done, namespace: ops, labels: {job: gone},
			ownerReferences: [{apiVersion: batch/v1, kind: Job, name: gone, uid: gone, controller: true}]},
			spec: {nodeName: worker, containers: [{name: app, image: app}]}, status: {phase: Succeeded}`) +
		pod(`name: etcd, namespace: ops, labels: {tier: control},
			ownerReferences: [{apiVersion: v1, kind: Node, name: worker, uid: w, controller: true}]`, "") +
		pod("name: ended, labels: {app: web}", ", status: {phase: Failed}")
	snap, err := snapshot.Loader{Stdin: strings.NewReader(cluster)}.Load(t.Context(), "-")
	require.NoError(t, err)
	sim, err := simulate.New(snap)
	require.NoError(t, err)
	defer sim.Close()

	for _, c := range []struct{ namespace, selector, want string }{
		{"", "team=sales", "Deployment default/web"},
		{"", "app=cart", "Deployment default/cart"},
		{"", "role=leader", "Deployment default/web"},
		{"", "app=web", "Deployment default/web, Pod ops/probe"},
		{"ops", "app in (web,cart)", "Pod ops/probe"},
		{"", "tier=control", "Pod ops/etcd"},
		{"", "job=gone", "Pod ops/done"},
		{"default", "app!=web", "Deployment default/cart"},
	} {
		names, err := sim.Matching(c.namespace, c.selector)
		require.NoError(t, err, c.selector)
		outcome, err := sim.Inspect(t.Context(), names...)
		require.NoError(t, err, c.selector)
		var got []string
		for _, s := range outcome.Subjects {
			got = append(got, s.Kind+" "+s.Namespace+"/"+s.Name)
		}
		assert.Equal(t, c.want, strings.Join(got, ", "), c.selector)
	}
	_, err = sim.Matching("ops", "app=cart")
	assert.ErrorIs(t, err, snapshot.ErrNotFound)
	_, err = sim.Matching("", "app=(")
	assert.ErrorIs(t, err, snapshot.ErrInvalid)
}
