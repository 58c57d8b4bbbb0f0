package source

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const controller = `kind: Deployment
metadata: {name: edge-controller}
spec:
  replicas: 2
  template:
    spec:
      nodeSelector:
        kubernetes.io/os: linux
        example.com/disk: sdd
      containers:
      - name: first
        resources: &size
          requests: {cpu: "2"}
      - name: second
        resources: *size
`

func indexOf(t *testing.T, values ...string) *Manifest {
	t.Helper()
	var x Index
	x.Add(Name{Kind: "Deployment", Name: "edge-controller"}, &Document{File: "release.yaml", Line: 101, Text: []byte(controller)})
	x.Add(Name{Kind: "Deployment", Name: "edge-defaultbackend"}, &Document{})
	for _, text := range values {
		require.NoError(t, x.AddValues("values.yaml", strings.NewReader(text)))
	}
	return x.Find(Name{Kind: "Deployment", Namespace: "shop", Name: "edge-controller"})
}

func TestAFieldOrItsNearestParent(t *testing.T) {
	m := indexOf(t)
	for path, line := range map[string]int{
		"": 101, "spec.replicas": 104, "spec.strategy.type": 103, "spec.template.spec.tolerations": 106, "spec.template.spec.nodeSelector": 107,
		"spec.template.spec.nodeSelector.example.com/disk": 109, "spec.template.spec.nodeSelector[example.com/disk]": 109,
		"spec.template.spec.containers[1].resources.requests.cpu": 113, "spec.template.spec.containers[7].name": 110,
	} {
		assert.Equal(t, line, m.AtField(path, nil).Line, path)
	}
	assert.Equal(t, 109, m.AtField("spec.template.spec.nodeSelector", []string{"sdd"}).Line)
	assert.Equal(t, 109, m.AtPointer("/spec/template/spec/nodeSelector/example.com~1disk", true).Line)
	assert.Equal(t, 114, m.AtPointer("/spec/template/spec/containers/1/ports", false).Line)
}

func TestAnItemOfAList(t *testing.T) {
	var x Index
	const list = `{"kind": "List", "items": [
{"kind": "Pod", "metadata": {"name": "web", "namespace": "other"}, "spec": {}},
{"kind": "Pod", "metadata": {"name": "web", "namespace": "shop"},
 "spec": {}}]}`
	name := Name{"Pod", "shop", "web"}
	x.Add(name, &Document{Line: 1, Text: []byte(list)})
	assert.Equal(t, 4, x.Find(name).AtField("spec.nodeSelector", nil).Line)
}

func TestAValueIsNamedOnlyIfItIsSingledOut(t *testing.T) {
	const cpu = "spec.template.spec.containers[0].resources.requests.cpu"
	for name, test := range map[string]struct {
		values []string
		field  string
		line   int
	}{
		"the path outranks an equal value": {[]string{"replicaCount: 2\nlimits: {cpu: 2}\nresources: {requests: {cpu: 2}}"}, cpu, 3},
		"a chart's own word":               {[]string{"cpu: 2\nreplicaCount: 2"}, "spec.replicas", 2},
		"an equal quantity":                {[]string{"cpu: 2000m"}, cpu, 1},
		"the workload's own part":          {[]string{"defaultBackend: {replicas: 2}\ncontroller: {replicas: 2}"}, "spec.replicas", 2},
		"another workload's part":          {[]string{"defaultBackend: {replicas: 2}"}, "spec.replicas", 0},
		"two that are alike":               {[]string{"blue: {replicas: 2}\ngreen: {replicas: 2}"}, "spec.replicas", 0},
		"only the value":                   {[]string{"retries: 2"}, "spec.replicas", 0},
		"only the path":                    {[]string{"replicas: 3"}, "spec.replicas", 0},
		"a later file overrides":           {[]string{"replicas: 2", "# production\nreplicas: 2", ""}, "spec.replicas", 2},
		"a field that is absent":           {[]string{"replicas: 2"}, "spec.replicas.absent", 0},
	} {
		assert.Equal(t, test.line, indexOf(t, test.values...).AtField(test.field, nil).ValuesLine, name)
	}
}

func TestBadValues(t *testing.T) {
	for text, want := range map[string]string{"a: [": "not valid YAML", "- a": "line 1 is none", strings.Repeat("#", mostValuesBytes+1): "limit"} {
		assert.ErrorContains(t, new(Index).AddValues("values.yaml", strings.NewReader(text)), want)
	}
}
