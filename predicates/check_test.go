package predicates_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/predicates"
)

// The differential test holds these rules against the plugins, on objects that have their defaults. These are the objects that people write.

func parsed[T any](t *testing.T, text string) *T {
	t.Helper()
	object := new(T)
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), object))
	return object
}

func TestHandWrittenObjects(t *testing.T) {
	const worker = `{metadata: {name: worker}, status: {allocatable: {cpu: 2, pods: 9}}}`
	for name, test := range map[string]struct {
		pod, node string
		others    []string
		want      string
	}{
		"a limit stands in for its request": {
			pod:  `{spec: {containers: [{resources: {limits: {example.com/gpu: 1}}}]}}`,
			node: worker, want: "needs 1 example.com/gpu, the node has none",
		},
		"so does a pod-level limit": {
			pod: `{spec: {resources: {limits: {cpu: 3}}, containers: [{}]}}`, node: worker, want: "needs 3 cpu, 2 of 2 is free, short by 1",
		},
		"unless a container requests that resource": {
			pod: `{spec: {resources: {limits: {cpu: 3}}, containers: [{resources: {requests: {cpu: 1}}}]}}`, node: worker,
		},
		"capacity stands in for allocatable": {
			pod: `{spec: {containers: [{resources: {requests: {cpu: 2}}}]}}`, node: `{metadata: {name: worker}, status: {capacity: {cpu: 2, pods: 9}}}`,
		},
		"only unfinished pods on the node count, and not the pod itself": {
			pod: `{metadata: {name: web}, spec: {containers: [{resources: {requests: {cpu: 2}}}]}}`, node: worker,
			others: []string{
				`{metadata: {name: web, namespace: default}, spec: {nodeName: worker, containers: [{resources: {requests: {cpu: 2}}}]}}`,
				`{metadata: {name: done}, spec: {nodeName: worker, containers: [{resources: {requests: {cpu: 2}}}]}, status: {phase: Succeeded}}`,
				`{metadata: {name: far}, spec: {nodeName: other, containers: [{resources: {requests: {cpu: 2}}}]}}`,
				`{metadata: {name: db}, spec: {nodeName: worker, containers: [{resources: {limits: {cpu: 500m}}}]}}`,
			},
			want: "needs 2 cpu, 1500m of 2 is free, short by 500m",
		},
		"pods with no names are not the pod itself": {
			pod: `{spec: {containers: [{resources: {requests: {cpu: 2}}}]}}`, node: worker,
			others: []string{`{spec: {nodeName: worker, containers: [{resources: {requests: {cpu: 1}}}]}}`},
			want:   "needs 2 cpu, 1 of 2 is free, short by 1",
		},
		"a cordon needs no taint": {
			pod: `{}`, node: `{metadata: {name: worker}, spec: {unschedulable: true}, status: {allocatable: {pods: 9}}}`, want: "the node is cordoned",
		},
	} {
		t.Run(name, func(t *testing.T) {
			pod, cluster := parsed[v1.Pod](t, test.pod), predicates.Cluster{Nodes: []*v1.Node{parsed[v1.Node](t, test.node)}}
			for _, other := range test.others {
				cluster.Pods = append(cluster.Pods, parsed[v1.Pod](t, other))
			}
			matrix := predicates.Check(pod, cluster)
			if assert.Equal(t, test.want == "", matrix.Fits("worker"), "%s", matrix); test.want != "" {
				assert.Equal(t, test.want, matrix.Rows[0].Rejections[0].Evidence.String())
			}
			assert.Equal(t, parsed[v1.Pod](t, test.pod), pod, "the pod is left as it was")
		})
	}
}

func TestWhatIsLeftOutGetsAWarning(t *testing.T) {
	pod := parsed[v1.Pod](t, `{spec: {containers: [{ports: [{hostPort: 80}]}], volumes: [{persistentVolumeClaim: {claimName: data}}]}}`)
	matrix := predicates.Check(pod, predicates.Cluster{Nodes: []*v1.Node{parsed[v1.Node](t, `{metadata: {name: a}, status: {allocatable: {pods: 9}}}`)}})
	assert.Equal(t, "No rule rejects the only node.\n\n"+
		"Warning: These were not checked, and may rule out more nodes: host ports and claim data (not given).", matrix.String())
	assert.False(t, matrix.Fits("no-such-node"))
}

func TestANodesNameStaysText(t *testing.T) {
	node := parsed[v1.Node](t, `{metadata: {name: "a\e[2J"}}`)
	assert.NotContains(t, predicates.Check(&v1.Pod{}, predicates.Cluster{Nodes: []*v1.Node{node}}).String(), "\x1b")
}
