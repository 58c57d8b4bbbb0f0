package node_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestNodeLabels(t *testing.T) {
	ssd := ruletest.Node("n1", "disk: ssd", "")
	runtimeClass := ruletest.Object("node.k8s.io/v1", "RuntimeClass",
		"metadata: {name: sandbox}, handler: runsc, scheduling: {nodeSelector: {disk: tape}}")
	apart := ruletest.Node("n1", "disk: ssd, team: red", "") + ruletest.Node("n2", "disk: tape, team: blue", "")
	pinned := func(name, node string) string {
		return ruletest.Pod(name, "1", "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "+
			"{nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: ["+node+"]}]}]}}}")
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"a selector that a node meets": {
			Cluster: ssd, Manifests: ruletest.Pod("web", "1", "nodeSelector: {disk: ssd}"), Not: explain.LabelOnNoNode,
		},
		"a value in another case is corrected": {
			Cluster: ssd, Manifests: ruletest.Pod("web", "1", "nodeSelector: {disk: SSD}"),
			Code: explain.LabelNearMiss, Says: "selects disk=SSD, but n1 has disk=ssd", Fix: "disk=ssd",
		},
		"an unrelated value is on no node": {
			Cluster: ssd, Manifests: ruletest.Pod("web", "1", "nodeSelector: {disk: tape}"),
			Code: explain.LabelOnNoNode, Says: "the nodes have only ssd", Not: explain.LabelNearMiss, Fix: "disk=tape",
		},
		"a retired label has a successor": {
			Cluster:   ruletest.Node("n1", "topology.kubernetes.io/zone: a", ""),
			Manifests: ruletest.Pod("web", "1", "nodeSelector: {failure-domain.beta.kubernetes.io/zone: a}"),
			Code:      explain.RetiredLabel, Says: "n1 has the label that replaced it, topology.kubernetes.io/zone",
			Fix: "Select topology.kubernetes.io/zone instead",
		},
		"Gt does not compare decimals": {
			Cluster:   ruletest.Node("n1", `driver: "7.5"`, ""),
			Manifests: ruletest.Pod("web", "1", nodeAffinity(`{key: driver, operator: Gt, values: ["7"]}`)),
			Code:      explain.NonIntegerComparison, Says: "the nodes have 7.5", Fix: "driver=7.5",
		},
		"two labels are on different nodes": {
			Cluster: apart, Manifests: ruletest.Pod("web", "1", "nodeSelector: {disk: ssd, team: blue}"),
			Code: explain.LabelMismatch, Says: "No node matches both team=blue (from its nodeSelector) and disk=ssd",
		},
		"an empty term matches no node": {
			Cluster: ssd, Manifests: ruletest.Pod("api", "1", nodeAffinity("")) + ruletest.Pod("web", "1", nodeAffinity("")),
			Code: explain.LabelOnNoNode, Says: "has an empty term", Causes: [][]string{{"api", "web"}},
		},
		"pods that are pinned to the same missing node share a cause": {
			Cluster: ssd, Manifests: pinned("api", "gone") + pinned("web", "gone") + pinned("db", "deleted"),
			Code: explain.LabelOnNoNode, Says: "there is no such node", Causes: [][]string{{"api", "web"}, {"db"}},
		},
		"workloads that select the same missing value share a cause": {
			Cluster: ssd,
			Manifests: ruletest.Pod("api", "1", "nodeSelector: {disk: tape}") + ruletest.Pod("web", "2", "nodeSelector: {disk: tape}") +
				ruletest.Pod("db", "1", "nodeSelector: {disk: optane}"),
			Causes: [][]string{{"api", "web"}, {"db"}},
		},
		"the same selector from a RuntimeClass is another cause": {
			Cluster:   ssd + runtimeClass,
			Manifests: ruletest.Pod("api", "1", "runtimeClassName: sandbox") + ruletest.Pod("web", "1", "nodeSelector: {disk: tape}"),
			Code:      explain.LabelOnNoNode, Says: "RuntimeClass sandbox selects disk=tape", Causes: [][]string{{"api"}, {"web"}},
		},
	})
}
