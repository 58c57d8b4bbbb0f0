package snapshot_test

import (
	"encoding/binary"
	"os"
	"strings"
	"testing"
	"testing/fstest"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"github.com/podfit/podfit/snapshot"
)

func TestEveryFormOfOneClusterGivesTheSameNodesAndPods(t *testing.T) {
	want, err := snapshot.Load(forms + "readable/list.json")
	require.NoError(t, err)
	require.Len(t, want.Pods(), 4)
	entries, err := os.ReadDir(forms + "readable")
	require.NoError(t, err)
	for _, entry := range entries {
		t.Run(entry.Name(), func(t *testing.T) {
			got, err := snapshot.Load(forms + "readable/" + entry.Name())
			require.NoError(t, err)
			assert.Equal(t, want.Nodes(), got.Nodes())
			assert.Equal(t, want.Pods(), got.Pods())
			assert.Empty(t, got.Warnings())
		})
	}
}

func TestUnreadableFormsNameTheCauseAndWhatToRun(t *testing.T) {
	for name, cause := range map[string]string{
		"truncated.json":                  "cut short",
		"appended-without-separator.yaml": "no line of --- between them",
	} {
		_, err := snapshot.Load(forms + "unreadable/" + name)
		assert.ErrorContains(t, err, name)
		assert.ErrorContains(t, err, cause)
		assert.ErrorContains(t, err, "podfit capture")
	}
	table, err := os.ReadFile(forms + "unreadable/table.txt")
	require.NoError(t, err)
	_, err = snapshot.LoadFS(fstest.MapFS{"pods.yaml": {Data: table}}, "pods.yaml")
	assert.ErrorContains(t, err, "a table printed by kubectl get", "its name promises YAML")
}

func inUTF16(text string, order binary.AppendByteOrder) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestWaysToWriteTwoNodes(t *testing.T) {
	documents := nodeYAML("a") + "---\n" + nodeYAML("b")
	for name, text := range map[string]string{
		"documents":       documents,
		"CRLF":            strings.ReplaceAll(documents, "\n", "\r\n"),
		"byte-order mark": "\uFEFF" + documents,
		"UTF-16":          inUTF16("\uFEFF"+documents, binary.BigEndian),
		"Latin-1 comment": documents + "# caf\xe9\n",
		"empty documents": "---\n# none\n---\n" + documents + "---\nnull\n...\n",
		"JSON lines":      nodeJSON("a") + "\n" + nodeJSON("b"),
		"JSON, then YAML": nodeJSON("a") + "\n---\n" + nodeYAML("b"),
		"array":           "[" + nodeJSON("a") + "," + nodeJSON("b") + "]",
		"flow style":      "{kind: List, apiVersion: v1, items: [{kind: Node, metadata: {name: a}}, " + nodeJSON("b") + ",]}",
		"list in a list": `{"kind":"List","items":[{"kind":"NodeList","apiVersion":"v1","items":[{"metadata":{"name":"a"}}]},` +
			nodeJSON("b") + "]}",
		"kind after items":   `{"apiVersion":"v1","items":[{"metadata":{"name":"a"}},` + nodeJSON("b") + `],"kind":"NodeList"}`,
		"anchors and merges": "kind: List\nitems:\n- &a {apiVersion: v1, kind: Node, metadata: {name: a}}\n- <<: *a\n  metadata: {name: b}\n",
		"among other kinds": documents + "---\n{apiVersion: longhorn.io/v1beta2, kind: Node, metadata: {name: c}, spec: {taints: 1}}\n" +
			"---\n{apiVersion: v1, kind: Secret, metadata: {name: d}}\n",
	} {
		t.Run(name, func(t *testing.T) {
			snap := mustLoad(t, text)
			assert.Equal(t, []string{"Node a", "Node b"}, inventory(snap))
			assert.Empty(t, snap.Warnings())
		})
	}
}

func TestAFolderLosesNoFileWhoseLinesEndInCR(t *testing.T) {
	beside := func(name, text string) (*snapshot.Snapshot, error) {
		return snapshot.LoadFS(files(map[string]string{"a.yaml": nodeYAML("a"), name: strings.ReplaceAll(text, "\n", "\r")}), ".")
	}
	for _, name := range []string{"b.yaml", "b.txt"} {
		snap, err := beside(name, "# one more\n\n# node\n"+nodeYAML("b"))
		require.NoError(t, err, name)
		assert.Equal(t, []string{"Node a", "Node b"}, inventory(snap), name)

		_, err = beside(name, "# two more\n"+nodeYAML("b")+"---\n"+nodeYAML("c"))
		require.ErrorContains(t, err, "LF or CRLF", name)
	}
	_, err := beside("b.txt", "Name:  b\nRoles:  <none>\nLabels:  <none>\n")
	assert.ErrorContains(t, err, "b.txt: the lines of this kubectl describe text end in CR alone")
}

func TestATicketWhoseDescriptionsEndInCRIsRefused(t *testing.T) {
	for name, prose := range map[string]string{"long": strings.Repeat("It is still pending.\r", 400), "mixed": "See below.\n"} {
		ticket := prose + "Name:  b\rRoles:  <none>\rLabels:  <none>\r"
		_, err := snapshot.LoadFS(files(map[string]string{"a.yaml": nodeYAML("a"), "b.txt": ticket}), ".")
		assert.ErrorContains(t, err, "b.txt: the lines of this kubectl describe text end in CR alone", name)
	}
}

func TestBadSnapshots(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: web, namespace: shop}\nspec:\n  "
	const running = "apiVersion: v1\nkind: Pod\nmetadata: {name: web, " + stored + "}\nspec:\n  nodeName: a\n  "
	const terms = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: "
	for _, test := range []struct{ text, want string }{
		{pod + "containers: [{resources: {requests: {memory: 1 GB}}}]",
			`in.yaml: Pod shop/web: spec.containers[0].resources.requests.memory: must be a quantity such as 500m, 2 or 4Gi, not the text "1 GB"`},
		{pod + "overhead: {cpu: '1e-999999999'}", "spec.overhead.cpu: must be a quantity"},
		{
			pod + "nodeSelector: {example.com/gpu: true}",
			"spec.nodeSelector[example.com/gpu]: must be a string, not the boolean true; put it in quotes",
		},
		{pod + "containers: {name: app}", "spec.containers: must be a list, not a mapping"},
		{pod + "priority: 3000000000", "spec.priority: must be a 32-bit integer, not the number 3000000000"},
		{
			running + "containers: [{env: [{name: PORT, value: 80}]}]",
			"Pod web: spec.containers[0].env[0].value: must be a string, not the number 80",
		},
		{
			pod + terms + "[{matchExpressions: [{key: a, operator: Is}]}]}}}",
			"nodeSelectorTerms[0].matchExpressions[0].operator: Invalid value",
		},
		{pod + "topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule, labelSelector: {matchExpressions: [{key: a, operator: In}]}}]",
			"Pod shop/web: spec.topologySpreadConstraints[0].labelSelector.matchExpressions[0].values: Required value"},
		{running + "tolerations: [{effect: noschedule}]", `spec.tolerations[0].effect: Unsupported value: "noschedule"`},
		{nodeYAML("a") + "spec: {taints: [{key: k}]}", `Node a: spec.taints[0].effect: Unsupported value: ""`},
		{nodeYAML("a") + "  creationTimestamp: yesterday", `metadata.creationTimestamp: must be a time such as`},
		{nodeYAML("a") + "---\napiVersion: v1\nkind: Node\n", "the object at line 6 is a Node with no metadata.name"},
		{"apiVersion: v1\nmetadata: {name: a}\n", "the object at line 1 (a) has no kind"},
		{"kind: List\nitems:\n- " + nodeJSON("a") + "\n- metadata: {name: b}\n", "item 2 of the list at line 1 (b) has no kind"},
		{"apiVersion: v1\nitems:\n- " + nodeJSON("a") + "\n", "probably cut short"},
		{"apiVersion: v1\nkind: List\nItems: []\n", "a List with no sequence of items"},
		{`{"apiVersion":"v1","kind":"Secret","kind":"Node"}`, `duplicate key "kind"`},
		{nodeJSON("a") + "\n{\n\"kind\": \"Node\",\n\"spec\": nope}", "line 4: not valid JSON"},
		{nodeYAML("a") + "---\na: b\nc: d: e\n", "line 7: not valid YAML"},
		{"```yaml\n" + nodeYAML("a") + "```\n", "remove the Markdown fence"},
		{"apiVersion: v1\nmetadata:\n\tname: a\n", "indent with spaces"},
		{strings.ReplaceAll(nodeYAML("a"), "kind: ", "kind:\u00a0"), "no-break spaces"},
		{inUTF16(nodeYAML("a"), binary.LittleEndian), "nor in UTF-16 with a byte-order mark"},
		{"error: You must be logged in to the server\n", "this is a message from kubectl"},
		{"hello\n", `is just the text "hello", not a Kubernetes object`},
		{"{apiVersion: v1, kind: node, metadata: {name: a}}", `v1 has no kind "node"`},
		{"", "in.yaml: holds no nodes, pods or other objects"},
		{"apiVersion: v1\nkind: Config\n", "in.yaml: holds no nodes, pods or other objects"},
	} {
		_, err := load(test.text)
		assert.ErrorContains(t, err, test.want, "%s", test.text)
	}
}

func TestBadPaths(t *testing.T) {
	_, err := snapshot.Load("absent.yaml")
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.ErrorContains(t, err, "absent.yaml")
	_, err = snapshot.Load("-")
	assert.ErrorContains(t, err, "Stdin")
	_, err = snapshot.Load()
	assert.EqualError(t, err, "no file to read")
}

func TestObjectsStayAsSupplied(t *testing.T) {
	snap := mustLoad(t, `
{apiVersion: v1, kind: Node, metadata: {name: a, namespace: stray}}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  nodeName: a
  containers: [{args: [run]}]
  affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
    {matchExpressions: [{key: kernel, operator: Gt, values: ["7.2"]}]}]}}}
status: {phase: Succeeded}
`)
	require.Equal(t, []string{"Node a", "Pod default/web"}, inventory(snap))
	assert.Equal(t, []v1.Container{{Args: []string{"run"}}}, snap.Pods()[0].Spec.Containers)
	assert.Empty(t, snap.Pods()[0].Spec.SchedulerName)
}

func TestWarnings(t *testing.T) {
	for _, test := range []struct{ text, code, message string }{
		{nodeYAML("a") + "  Labels: {}\nspec: {taint: []}\n", "UnknownField",
			`in.yaml: Node a: ignored unknown field "metadata.Labels", unknown field "spec.taint"`},
		{"{apiVersion: resource.k8s.io/v1alpha3, kind: DeviceTaintRule, metadata: {name: r, " + stored +
			"}, spec: {deviceSelector: {deviceClassName: gpu}}}",
			"UnknownField", `in.yaml: DeviceTaintRule r: ignored unknown field "spec.deviceSelector.deviceClassName"`},
		{"{apiVersion: resource.k8s.io/v1alpha2, kind: ResourceClaim, metadata: {name: c}}", "UnsupportedType",
			`in.yaml: ResourceClaim c was left out: apiVersion "resource.k8s.io/v1alpha2" is misspelt, removed or not supported; use resource.k8s.io/v1`},
		{"{apiVersion: v1, kind: node, metadata: {name: a}}", "UnsupportedType", `in.yaml: node a was left out: v1 has no kind "node"`},
		{`{"kind":"NodeList","apiVersion":"v1","metadata":{"continue":"x"},"items":[]}`, "PartialList",
			"in.yaml: the NodeList is one page of a longer list; fetch it without a limit"},
		{nodeYAML("a") + "---\n" + nodeYAML("a") + "spec: {unschedulable: true}\n", "DuplicateObject",
			"in.yaml: Node a replaces an earlier, different object of that name"},
	} {
		assert.Equal(t, []snapshot.Warning{{Code: test.code, Message: test.message}},
			mustLoad(t, test.text+"\n---\n"+nodeYAML("other")).Warnings())
	}
}

func TestAnEmptyFileAmongOthersGetsAWarning(t *testing.T) {
	snap, err := snapshot.LoadFS(files(map[string]string{"nodes.yaml": nodeYAML("a"), "pods.yaml": ""}), "nodes.yaml", "./pods.yaml")
	require.NoError(t, err)
	require.Len(t, snap.Warnings(), 1)
	assert.Equal(t, "EmptyInput", snap.Warnings()[0].Code)
}

func TestRepeatedWarningsAreCounted(t *testing.T) {
	warnings := mustLoad(t, strings.Repeat(nodeYAML("a")+"typo: 1\n---\n", 25)).Warnings()
	require.Len(t, warnings, 21)
	assert.Equal(t, "5 more UnknownField warnings are not shown", warnings[20].Message)
}

func TestADumpMayComeFromANewerRelease(t *testing.T) {
	snap := mustLoad(t,
		"{apiVersion: v1, kind: Pod, metadata: {name: a, "+stored+"}, spec: {novelty: 1, tolerations: [{operator: SemverGt}]}}")
	assert.Len(t, snap.Pods(), 1)
	assert.Empty(t, snap.Warnings())
}

func TestOlderVersionsAreConverted(t *testing.T) {
	snap := mustLoad(t, `
apiVersion: resource.k8s.io/v1beta1
kind: ResourceClaimList
items:
- metadata: {name: claim}
  spec: {devices: {requests: [{name: gpu, deviceClassName: nvidia, count: 2}]}}
---
apiVersion: resource.k8s.io/v1beta1
kind: ResourceSlice
metadata: {name: slice}
spec: {nodeName: a, devices: [{name: gpu0, basic: {attributes: {model: {string: h100}}}}]}
---
{apiVersion: admissionregistration.k8s.io/v1beta1, kind: MutatingAdmissionPolicy, metadata: {name: policy}}
---
{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: nightly}}
`)
	assert.Len(t, inventory(snap), 4)
	assert.Empty(t, snap.Warnings())
	claim := snapshot.Get[*resourcev1.ResourceClaim](snap, "default", "claim")
	assert.Equal(t, "resource.k8s.io/v1", claim.APIVersion)
	assert.Equal(t, &resourcev1.ExactDeviceRequest{DeviceClassName: "nvidia", Count: 2}, claim.Spec.Devices.Requests[0].Exactly)
	slice := snapshot.Get[*resourcev1.ResourceSlice](snap, "", "slice")
	assert.Equal(t, "h100", *slice.Spec.Devices[0].Attributes["model"].StringValue)
}

func TestTheNewestDuplicateStaysWhateverTheOrder(t *testing.T) {
	duplicate := func(uid, day, version, label string) string {
		return "---\n{apiVersion: v1, kind: Node, metadata: {name: a, uid: " + uid + ", creationTimestamp: '2026-01-" + day +
			"T00:00:00Z', resourceVersion: '" + version + "', labels: {age: " + label + "}}}\n"
	}
	newest := duplicate("u2", "02", "10", "newest")
	for _, older := range []string{duplicate("u2", "02", "9", "updated"), duplicate("u1", "01", "99", "recreated"), newest} {
		for _, text := range []string{older + newest, newest + older} {
			snap := mustLoad(t, text)
			assert.Equal(t, "newest", snap.Nodes()[0].Labels["age"])
			assert.Empty(t, snap.Warnings())
		}
	}
}

func TestOnlyLeasesThatTellSomethingAreKept(t *testing.T) {
	snap := mustLoad(t, `
apiVersion: coordination.k8s.io/v1
kind: LeaseList
items:
- metadata: {namespace: kube-system, name: kube-scheduler}
- metadata: {namespace: kube-system, name: cert-manager}
- metadata: {namespace: shop, name: kube-scheduler}
- metadata: {namespace: kube-node-lease, name: a}
`)
	assert.Equal(t, []string{"Lease kube-node-lease/a", "Lease kube-system/kube-scheduler"}, inventory(snap))
}

func TestAKindIsListedOnlyIfItsListIsClusterWide(t *testing.T) {
	snap := mustLoad(t, `
{"kind":"StorageClassList","apiVersion":"storage.k8s.io/v1","items":[]}
{"kind":"PodList","apiVersion":"v1","items":[{"metadata":{"namespace":"a","name":"p"}},{"metadata":{"namespace":"b","name":"p"}}]}
{"kind":"ServiceList","apiVersion":"v1","items":[{"metadata":{"namespace":"a","name":"s"}}]}
{"kind":"LimitRangeList","apiVersion":"v1","items":[]}
{"kind":"NodeList","apiVersion":"longhorn.io/v1","items":[]}
{"kind":"NamespaceList","apiVersion":"v1","metadata":{"continue":"x"},"items":[]}
`)
	assert.Equal(t, []string{"Pod", "StorageClass"}, listed(snap))
}
