package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNodesThatGo(t *testing.T) {
	t.Parallel()
	const hog = `{apiVersion: v1, kind: Pod, metadata: {name: hog}, spec: {containers: [{name: c, image: x, resources: {requests: {cpu: 1}}}],
  nodeSelector: {topology.kubernetes.io/zone: two}}}`
	const huge = `{apiVersion: v1, kind: Pod, metadata: {name: huge}, spec: {containers: [{name: c, image: x, resources: {requests: {cpu: 9}}}]}}`
	for _, c := range []struct {
		args, stdin string
		status      int
		says        string
	}{
		{"explain -s SHOP --drain topology.kubernetes.io/zone=one", "", exitOK, "Draining a"},
		{"explain -s SHOP --drain pool=none", "", exitNoAnswer, `no node that matches "pool=none"`},
		{"explain -s SHOP --lose-node a", "", exitOK, "Losing node a"},
		{"explain -s SHOP --lose-zone one --lose-zone two", "", exitNotOK, "Losing zone one and two"},
		{"explain -s SHOP --drain a -f -", hog, exitNotOK, "ReplicaSet shop/web: 0 of 1 displaced pods can run"},
		{"explain -s SHOP --lose-zone one -f -", hog, exitNotOK, "Pod hog applied"},
		{"explain -s SHOP --drain a -f -", huge, exitNotOK, "Pod default/huge"},
		{"plan outages -s SHOP", "", exitOK, "Every pod would run again"},
		{"plan outages -s SHOP -f -", hog, exitNotOK, "shop/web: no other node has 3 cpu free"},
		{"plan outages -s SHOP -f -", huge, exitNotOK, "Pod default/huge"},
		{"plan upgrade -s SHOP --cordon b -l topology.kubernetes.io/zone=one", "", exitNotOK, "no other node is uncordoned"},
		{"plan upgrade -s SHOP --timeout 1ns", "", exitNoAnswer, "--timeout of 1ns ran out"},
		{"plan upgrade -s SHOP --surge -1", "", exitNoAnswer, "--surge is negative"},
		{"plan shrink -s SHOP -o sarif", "", exitNoAnswer, "text, json, markdown or html"},
		{"plan shrnk", "", exitNoAnswer, "outages, upgrade or shrink"},
	} {
		got := execute(t.Context(), "podfit "+c.args, c.stdin)
		assert.Equal(t, c.status, got.status, c.args)
		assert.Contains(t, got.stdout+got.stderr, c.says, c.args)
	}
}
