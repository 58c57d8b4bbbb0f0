package node_test

import (
	"fmt"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestHostPorts(t *testing.T) {
	listening := func(name string, port int, spec string) string {
		return podWith(name, fmt.Sprintf("ports: [{containerPort: %d, hostPort: %[1]d}]", port), spec)
	}
	cluster := ruletest.Node("n1", "", "") + listening("proxy", 80, "nodeName: n1") + listening("tls", 443, "nodeName: n1")
	ruletest.Run(t, map[string]ruletest.Case{
		"another pod holds the port": {
			Cluster: cluster, Manifests: listening("web", 80, ""),
			Code: explain.HostPortTaken, Says: "80 by default/proxy on n1", Fix: "Add 1 node",
		},
		"a free port": {Cluster: cluster, Manifests: listening("web", 8080, ""), Not: explain.HostPortTaken},
		"hostNetwork makes every port a host port": {
			Cluster: cluster, Manifests: podWith("web", "ports: [{containerPort: 80}]", "hostNetwork: true"),
			Code: explain.HostPortTaken, Says: "With hostNetwork",
		},
		"each port is one cause": {
			Cluster: cluster, Manifests: listening("api", 80, "") + listening("web", 80, "hostNetwork: true") + listening("db", 443, ""),
			Causes: [][]string{{"api", "web"}, {"db"}},
		},
	})
}
