package topology_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestAffinityContradiction(t *testing.T) {
	cluster := nodeIn("n1", "a", "") + ruletest.Pod("db", "1", "nodeName: n1")
	nearAndAway := func(near, away string) string {
		return "affinity: {" + required("podAffinity", "db", near) + ", " + required("podAntiAffinity", "db", away) + "}"
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"the same term in both": {
			Cluster: cluster, Manifests: ruletest.Pod("web", "1", nearAndAway(zone, zone)),
			Code: explain.AffinityContradiction, Says: "both share a zone with the pods that have app=db, and not share one", Fix: "preferred",
		},
		"the same zone but another node is possible": {
			Cluster: cluster, Manifests: ruletest.Pod("web", "1", nearAndAway(zone, hostname)),
			Code: explain.AntiAffinityUnmet, Not: explain.AffinityContradiction,
		},
	})
}

func TestPodAffinity(t *testing.T) {
	node := nodeIn("n1", "a", "")
	withDB := node + ruletest.Pod("db", "1", "nodeName: n1")
	dbInOtherNamespace := ruletest.Object("v1", "Pod",
		"metadata: {name: db, namespace: data, labels: {app: db}}, spec: {nodeName: n1, containers: [{name: app, image: app}]}")
	ruletest.Run(t, map[string]ruletest.Case{
		"the pod that it must be near runs": {
			Cluster: withDB, Manifests: ruletest.Pod("web", "1", affinity("db", hostname)), Not: explain.AffinityUnmet,
		},
		"no pod matches": {
			Cluster: node, Manifests: ruletest.Pod("web", "1", affinity("db", hostname)),
			Code: explain.AffinityUnmet, Says: "needs a pod with app=db, and none runs",
			Fix: "Start the pods with app=db first", Manual: true,
		},
		"the matching pod is in another namespace": {
			Cluster: node + dbInOtherNamespace, Manifests: ruletest.Pod("web", "1", affinity("db", hostname)),
			Code: explain.AffinityUnmet, Says: "(one runs in data)", Fix: "cover namespace data",
		},
		"the topology key is misspelt": {
			Cluster: withDB, Manifests: ruletest.Pod("web", "1", affinity("db", "kubernetes.io/hostnmae")),
			Code: explain.TopologyLabelMissing, Says: "(they have kubernetes.io/hostname)", Fix: "Write kubernetes.io/hostname instead of",
		},
		"it avoids a pod on the only node": {
			Cluster: withDB, Manifests: ruletest.Pod("web", "1", antiAffinity("db", hostname)),
			Code: explain.AntiAffinityUnmet, Says: "default/db keeps it off n1", Fix: "Add 1 node",
		},
		"there are more replicas than nodes": {
			Cluster: node, Manifests: ruletest.Deployment("web", 2, "1", antiAffinity("web", hostname)),
			Code: explain.MoreReplicasThanDomains, Says: "one replica per node", Not: explain.RepelledByPod, Fix: "Add 1 node",
		},
		"a running pod keeps it away": {
			Cluster:   node + ruletest.Pod("db", "1", "nodeName: n1, "+antiAffinity("web", hostname)),
			Manifests: ruletest.Pod("web", "1", ""),
			Code:      explain.RepelledByPod, Says: "default/db keeps it off n1", Fix: "Add 1 node",
		},
		"workloads that wait for the same pod share a cause": {
			Cluster: node,
			Manifests: ruletest.Pod("api", "1", affinity("db", hostname)) + ruletest.Pod("web", "1", affinity("db", zone)) +
				ruletest.Pod("worker", "1", affinity("cache", hostname)),
			Causes: [][]string{{"api", "web"}, {"worker"}},
		},
	})
}
