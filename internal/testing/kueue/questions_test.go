package kueue

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// This file has the questions that the recordings do not ask.

const queueOfFourCPU = `
{apiVersion: v1, kind: List, items: [
  {apiVersion: v1, kind: Node, metadata: {name: n1}, status: {allocatable: {cpu: 16, memory: 16Gi, pods: 100}}},
  {apiVersion: v1, kind: Node, metadata: {name: n2}, status: {allocatable: {cpu: 16, memory: 16Gi, pods: 100}}},
  {apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: plain}, spec: {}},
  {apiVersion: kueue.x-k8s.io/v1beta2, kind: LocalQueue, metadata: {name: default}, spec: {clusterQueue: pool}},
  {apiVersion: kueue.x-k8s.io/v1beta2, kind: ClusterQueue, metadata: {name: pool}, spec: {namespaceSelector: {},
    resourceGroups: [{coveredResources: [cpu], flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 4}]}]}]}}]}`

func open(t *testing.T) *simulate.Simulator {
	snap, err := snapshot.Read(strings.NewReader(queueOfFourCPU))
	require.NoError(t, err)
	sim, err := simulate.New(snap.DeclareWhole())
	require.NoError(t, err)
	t.Cleanup(sim.Close)
	return sim
}

// ofOneCPU returns a Deployment or a Job with one pod.
func ofOneCPU(t *testing.T, kind string) *unstructured.Unstructured {
	version, selector, restart := "apps/v1", "selector: {matchLabels: {app: web}},", "Always"
	if kind == "Job" {
		version, selector, restart = "batch/v1", "", "Never"
	}
	obj := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, `{apiVersion: %s, kind: %s, metadata: {name: web}, spec: {%s template: {metadata: {labels: {app: web}},
  spec: {restartPolicy: %s, containers: [{name: app, image: app, resources: {requests: {cpu: "1"}}}]}}}}`, version, kind, selector, restart), obj))
	return obj
}

func TestTheQueueEndsADeploymentsHeadroom(t *testing.T) {
	outcome, err := open(t).Headroom(t.Context(), ofOneCPU(t, "Deployment"))
	require.NoError(t, err)
	assert.Equal(t, 3, *outcome.Subjects[0].Headroom)
	require.NotNil(t, outcome.Subjects[0].Queue)
	assert.NoError(t, outcome.Strict())
}

func TestAJobsHeadroomIsUnchecked(t *testing.T) {
	outcome, err := open(t).Headroom(t.Context(), ofOneCPU(t, "Job"))
	require.NoError(t, err)
	assert.ErrorContains(t, outcome.Strict(), "only for the pods that it asks for")
}

func TestAFurtherQuestionIsUnchecked(t *testing.T) {
	sim := open(t)
	first, err := sim.Apply(t.Context(), ofOneCPU(t, "Deployment"))
	require.NoError(t, err)
	require.NoError(t, first.Strict())
	sim, err = sim.On(first.After)
	require.NoError(t, err)

	applied, err := sim.Apply(t.Context(), ofOneCPU(t, "Job"))
	require.NoError(t, err)
	assert.ErrorContains(t, applied.Strict(), "an earlier question")

	drained, err := sim.Drain(t.Context(), first.Subjects[0].Pods[0].Node)
	require.NoError(t, err)
	assert.ErrorContains(t, drained.Strict(), "replacements of evicted pods")
}
