package snapshot_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/snapshot"
)

// wholeness words what a snapshot knows of some kinds' lists, such as "Node whole", "Pod in shop" and "Pod partial".
func wholeness(snap *snapshot.Snapshot, kinds ...string) (words []string) {
	facts := contents(snap).Facts()
	for _, kind := range store.KindsNamed(kinds...) {
		var namespaces []string
		for list := range facts.ListedIn {
			if list.Kind == kind {
				namespaces = append(namespaces, list.Namespace)
			}
		}
		if facts.Listed[kind] {
			words = append(words, kind.Kind+" whole")
		}
		if slices.Sort(namespaces); len(namespaces) > 0 {
			words = append(words, kind.Kind+" in "+strings.Join(namespaces, ","))
		}
		if facts.Partial[kind] {
			words = append(words, kind.Kind+" partial")
		}
	}
	return words
}

// dumpOf is what kubectl cluster-info dump prints for a namespace with one pod.
func dumpOf(namespace, pod string) (text string) {
	for _, kind := range []string{"Event", "ReplicationController", "Service", "DaemonSet", "Deployment", "ReplicaSet"} {
		text += typedList(kind)
	}
	return text + typedList("Pod", bare(namespace, pod))
}

func containerLog(text string) string {
	return "==== START logs for container app of pod shop/web ====\n" + text + "==== END logs for container app of pod shop/web ====\n"
}

func TestCollectorsSayWhichListsAreWhole(t *testing.T) {
	const sos = "sosreport-a/sos_commands/kubernetes/kubectl_--kubeconfig_.etc.kubernetes.admin.conf_"
	node, web, quoted := dumped("Node", "", "a"), dumped("Pod", "shop", "web"), typedList("Node", bare("", "quoted"))
	tests := map[string]struct {
		files map[string]string
		want  []string
	}{
		"troubleshoot.sh": {map[string]string{
			"app/web/app.log":                          quoted,
			"cluster-resources/nodes.json":             "[" + bare("", "a") + "]",
			"cluster-resources/nodes-errors.json":      "null",
			"cluster-resources/pods/shop.json":         typedList("Pod", bare("shop", "web")),
			"cluster-resources/pods/idle.json":         "[]",
			"cluster-resources/pvcs/shop.json":         "null",
			"cluster-resources/pvcs-errors.json":       `{"idle":"forbidden"}`,
			"cluster-resources/ingress/shop.json":      `[{"metadata":{"name":"web","uid":"u"},"spec":{}}]`,
			"cluster-resources/pods/logs/shop/web.log": quoted,
		}, []string{"Node whole", "Pod in idle,shop", "PersistentVolumeClaim in shop", "PersistentVolumeClaim partial",
			"ServiceAccount partial"}},
		"cluster-info dump": {map[string]string{
			"nodes.json":        typedList("Node", bare("", "a")),
			"idle/pods.json":    typedList("Pod"),
			"shop/pods.json":    typedList("Pod", bare("shop", "web")),
			"shop/web/logs.txt": containerLog(quoted)[:90],
		}, []string{"Node whole", "Pod in idle,shop", "PersistentVolumeClaim partial", "ServiceAccount partial"}},
		"cluster-info dump in one file": {map[string]string{
			"dump.out": typedList("Node", bare("", "a")) + dumpOf("shop", "web") + containerLog(quoted) +
				"Cluster info dumped to standard output\n",
		}, []string{"Node whole", "Pod in shop", "PersistentVolumeClaim partial", "ServiceAccount partial"}},
		"must-gather": {map[string]string{
			"cluster-scoped-resources/core/nodes/a.yaml":       node,
			"namespaces/shop/core/pods.yaml":                   typedList("Pod", web),
			"namespaces/shop/core/persistentvolumeclaims.yaml": "",
			"namespaces/shop/pods/web/app/logs/current.log":    quoted,
		}, []string{"Pod in shop", "PersistentVolumeClaim partial", "ServiceAccount partial"}},
		"Velero": {map[string]string{
			"resources/nodes/cluster/a.json":          node,
			"resources/pods/namespaces/shop/web.json": web,
		}, []string{"Pod partial", "PersistentVolumeClaim partial", "ServiceAccount partial"}},
		"Insights": {map[string]string{
			"config/node/a":            bare("", "a"),
			"config/pod/shop/web.json": bare("shop", "web"),
			"config/version.json":      `{"metadata":{"name":"version","uid":"u"},"spec":{}}`,
			"events/shop.json":         `{"items":[{"namespace":"shop","reason":"Failed"}]}`,
		}, []string{"Pod partial", "PersistentVolumeClaim partial", "ServiceAccount partial"}},
		"sosreport": {map[string]string{
			"sosreport-a/etc/kubernetes/manifests/etcd.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: etcd}}",
			"sosreport-a/etc/kubernetes/cut.yaml":            "kind: [Pod",
			sos + "get_-o_json_nodes":                        kubectlList(node),
			sos + "get_nodes":                                "NAME   STATUS\na      Ready\n",
			sos + "config_view":                              "apiVersion: v1\nkind: Config\n",
			sos + "get_-o_json_--namespace_shop_pods":        kubectlList(web),
			sos + "get_-o_json_--namespace_shop_pvc":         kubectlList(),
			sos + "--namespace_shop_describe_services_web":   "Name:  web\nNamespace:  shop\nType:  ClusterIP\n",
			sos + "--namespace_shop_logs_web":                quoted,
		}, []string{"Node whole", "Pod in shop", "PersistentVolumeClaim in shop", "ServiceAccount partial"}},
		"support-bundle-kit": {map[string]string{
			"yamls/cluster/v1/nodes.yaml":                  kubectlList(node),
			"yamls/cluster/longhorn.io/v1beta1/nodes.yaml": `{"apiVersion":"v1","items":[],"kind":"List"}`,
			"yamls/namespaced/shop/v1/pods.yaml": kubectlList(strings.TrimSuffix(web, "}") +
				`,"status":{"message":"said \"null","conditions":[{"lastProbeTime":"null"}]}}`),
		}, []string{"Node whole", "Pod in shop", "PersistentVolumeClaim partial", "ServiceAccount partial"}},
		"Sonobuoy": {map[string]string{
			"resources/cluster/core_v1_nodes.json": typedList("Node", node),
			"resources/ns/shop/core_v1_pods.json":  typedList("Pod", web),
			"podlogs/shop/web/logs/app.txt":        quoted,
		}, []string{"Node whole", "Pod in shop", "PersistentVolumeClaim partial", "ServiceAccount partial"}},
		"somebody's own folder": {map[string]string{"nodes.json": kubectlList(node), "shop/pods.json": kubectlList(web)}, nil},
		"fixtures with a collector's paths": {map[string]string{
			"config/node/a.json": nodeJSON("a"), "etc/web.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: shop}}",
		}, nil},
	}
	kinds := []string{"Node", "Pod", "PersistentVolumeClaim", "ServiceAccount"}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			packagings(t, files(test.files), func(t *testing.T, snap *snapshot.Snapshot, err error) {
				require.NoError(t, err)
				assert.Equal(t, []string{"Node a", "Pod shop/web"}, inventory(snap))
				assert.Empty(t, snap.Warnings())
				assert.Equal(t, test.want, wholeness(snap, kinds...))
				assert.Equal(t, test.want, wholeness(mustLoad(t, written(t, snap)), kinds...), "once written")
			})
		})
	}
}

func TestInputsAddUpWhatTheyShow(t *testing.T) {
	fsys := files(map[string]string{
		"bundle/cluster-resources/nodes.json":     `{"kind":"NodeList","apiVersion":"v1","items":[{"metadata"`,
		"bundle/cluster-resources/pods/shop.json": typedList("Pod", bare("shop", "web")),
		"nodes.json":  typedList("Node", bare("", "a")),
		"dump.txt":    dumpOf("till", "till"),
		"page-1.json": `{"kind":"NamespaceList","apiVersion":"v1","metadata":{"continue":"x"},"items":[]}`,
		"page-2.json": typedList("Namespace", bare("", "shop")),
	})
	snap, err := snapshot.LoadFS(fsys, "bundle", "nodes.json", "dump.txt", "page-1.json", "page-2.json")
	require.NoError(t, err)
	assert.Equal(t, []string{"Node whole", "Node partial", "Pod in shop,till", "Namespace partial"},
		wholeness(snap, "Node", "Pod", "Namespace"))
}

func TestAListWithObjectsThatCannotBeReadIsNotWhole(t *testing.T) {
	old := `{"kind":"DaemonSetList","apiVersion":"extensions/v1beta1","items":[` + bare("shop", "agent") + "]}\n"
	snap := mustLoad(t, strings.Replace(dumpOf("shop", "web"), typedList("DaemonSet"), old, 1))
	assert.Equal(t, []string{"Pod in shop", "DaemonSet partial"}, wholeness(snap, "Pod", "DaemonSet"))
}

func TestADumpThatEndsWithinALogIsReadThatFar(t *testing.T) {
	log := containerLog(strings.Repeat("x", 200_000) + "\n")
	for _, length := range []int{10, 40, 100_000} {
		snap := mustLoad(t, typedList("Node", bare("", "a"))+dumpOf("shop", "web")+log+log[:length])
		assert.Equal(t, []string{"Node a", "Pod shop/web"}, inventory(snap))
		assert.Equal(t, []string{"Node whole", "Pod in shop", "Pod partial"}, wholeness(snap, "Node", "Pod"))
		require.Len(t, snap.Warnings(), 1)
		assert.Contains(t, snap.Warnings()[0].Message, "the answer may miss the pods")
	}
	assert.Len(t, mustLoad(t, nodeYAML("a")+"Cluster info dumped to standard output\n").Nodes(), 1)
}

func TestADumpedObjectWithNoKindIsKnownByItsLinkOrItsFields(t *testing.T) {
	const meta = `"uid":"u","creationTimestamp":"2026-01-02T03:04:05Z","namespace":"shop"`
	snap := mustLoadFolder(t, map[string]string{
		"ping/ping.json": `{"metadata":{"name":"ping",` + meta + `},"spec":{"containers":[]},"status":{"phase":"Running"}}`,
		"linked.json": `{"metadata":{"selfLink":"/api/v1/nodes"},"items":[` +
			`{"metadata":{"name":"a","selfLink":"/api/v1/nodes/a",` + meta + `}}]}`,
		"internal.json": `{"selfLink":"/apis/extensions/v1beta1/namespaces/shop/deployments","Items":[{"name":"web",` + meta +
			`,"selfLink":"/apis/extensions/v1beta1/namespaces/shop/deployments/web",` +
			`"Spec":{"Replicas":3,"Template":{"labels":{"a":"b"}}}}]}`,
	})
	require.Equal(t, []string{"Node a", "Pod shop/ping", "Deployment shop/web"}, inventory(snap))
	assert.Empty(t, snap.Warnings())
	assert.Equal(t, []string{"Node whole"}, wholeness(snap, "Node"))
	spec := snapshot.Get[*appsv1.Deployment](snap, "shop", "web").Spec
	assert.EqualValues(t, 3, *spec.Replicas)
	assert.Equal(t, "b", spec.Template.Labels["a"])
}

func TestAnyCopyOutranksOneThatInsightsHasMasked(t *testing.T) {
	labelled := func(value string) string {
		return strings.Replace(dumped("Node", "", "a"), `"uid"`, `"labels":{"team":"`+value+`"},"uid"`, 1)
	}
	for _, name := range []string{"a.json", "z.json"} {
		snap := mustLoadFolder(t, map[string]string{name: labelled("shop"), "insights/config/node/a.json": labelled("xxxx")})
		assert.Equal(t, "shop", snap.Nodes()[0].Labels["team"])
		assert.Empty(t, snap.Warnings())
	}
}

// People commit such files, so this one is never regenerated.
func TestFormatThreeIsStillReadAndWritten(t *testing.T) {
	frozen, err := os.ReadFile("testdata/format-3.yaml")
	require.NoError(t, err)
	snap := mustLoad(t, string(frozen))
	assert.Equal(t, []string{"Node whole", "Pod in idle,shop", "ServiceAccount partial"}, wholeness(snap, "Node", "Pod", "ServiceAccount"))
	assert.YAMLEq(t, string(frozen), written(t, snap))
}
