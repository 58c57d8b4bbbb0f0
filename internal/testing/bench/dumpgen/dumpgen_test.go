package dumpgen_test

import (
	"bytes"
	"encoding/json"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/testing/bench/dumpgen"
)

var small = dumpgen.Config{Nodes: 12, PodsPerNode: 8, Pending: 25, Specs: 12, Format: dumpgen.JSON, Seed: 1}

func dump(t *testing.T, config dumpgen.Config) []byte {
	t.Helper()
	var out bytes.Buffer
	require.NoError(t, dumpgen.Write(&out, config))
	return out.Bytes()
}

func TestStreamedListsEqualListsPrintedWhole(t *testing.T) {
	asJSON := dump(t, small)
	var list map[string]any
	require.NoError(t, json.Unmarshal(asJSON, &list))
	wantJSON, err := json.MarshalIndent(list, "", "    ")
	require.NoError(t, err)
	assert.Equal(t, string(wantJSON)+"\n", string(asJSON))

	config := small
	config.Format = dumpgen.YAML
	wantYAML, err := yaml.JSONToYAML(asJSON)
	require.NoError(t, err)
	assert.Equal(t, string(wantYAML), string(dump(t, config)))
}

func TestTheSeedDecidesTheBytes(t *testing.T) {
	other := small
	other.Seed++
	first := dump(t, small)
	assert.True(t, bytes.Equal(first, dump(t, small)))
	assert.False(t, bytes.Equal(first, dump(t, other)))
}

func TestPodsAgreeWithTheirNodesAndOwners(t *testing.T) {
	config := dumpgen.Config{Nodes: 50, PodsPerNode: 30, Pending: 50, Specs: 24, Seed: 2}
	objects, err := dumpgen.Objects(config)
	require.NoError(t, err)

	var nodes []*corev1.Node
	var replicaSets []*appsv1.ReplicaSet
	uids, onNode, ofOwner := map[types.UID]bool{}, map[string][]*corev1.Pod{}, map[types.UID][]*corev1.Pod{}
	for object := range objects {
		meta := object.(metav1.Object)
		require.False(t, uids[meta.GetUID()], "%s appears twice", meta.GetName())
		uids[meta.GetUID()] = true
		switch o := object.(type) {
		case *corev1.Node:
			nodes = append(nodes, o)
		case *appsv1.ReplicaSet:
			replicaSets = append(replicaSets, o)
		case *corev1.Pod:
			owner := metav1.GetControllerOf(o).UID
			onNode[o.Spec.NodeName], ofOwner[owner] = append(onNode[o.Spec.NodeName], o), append(ofOwner[owner], o)
		}
	}

	assert.Len(t, nodes, config.Nodes)
	assert.Len(t, onNode[""], config.Pending)
	for _, node := range nodes {
		assert.Len(t, onNode[node.Name], config.PodsPerNode)
		for name, free := range node.Status.Allocatable {
			for _, pod := range onNode[node.Name] {
				free.Sub(pod.Spec.Containers[0].Resources.Requests[name])
			}
			assert.GreaterOrEqual(t, free.Sign(), 0, "%s of %s", name, node.Name)
		}
	}
	for owner, pods := range ofOwner {
		assert.True(t, uids[owner], "the owner of %s is missing", pods[0].Name)
	}
	require.NotEmpty(t, replicaSets)
	for _, set := range replicaSets {
		assert.True(t, uids[metav1.GetControllerOf(set).UID], "the owner of %s is missing", set.Name)
		assert.Len(t, ofOwner[set.UID], int(*set.Spec.Replicas), set.Name)
		for _, pod := range ofOwner[set.UID] {
			assert.True(t, labels.SelectorFromSet(set.Spec.Selector.MatchLabels).Matches(labels.Set(pod.Labels)), pod.Name)
		}
	}
}

func TestImpossibleConfigsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*dumpgen.Config){
		"at least 12 nodes": func(c *dumpgen.Config) { c.Nodes = 3 },
		"pods per node":     func(c *dumpgen.Config) { c.PodsPerNode = 200 },
		"needs a spec":      func(c *dumpgen.Config) { c.Specs = 0 },
		"too many specs":    func(c *dumpgen.Config) { c.Pending, c.Specs = 500, 500 },
		"unknown format":    func(c *dumpgen.Config) { c.Format = "toml" },
	} {
		config := small
		change(&config)
		assert.ErrorContains(t, dumpgen.Write(io.Discard, config), want)
	}
}
