package topology_test

import (
	"fmt"

	"github.com/podfit/podfit/internal/testing/ruletest"
)

const (
	hostname = "kubernetes.io/hostname"
	zone     = "topology.kubernetes.io/zone"
)

// nodeIn returns a node with its hostname and zone labels.
func nodeIn(name, zoneName, spec string) string {
	return ruletest.Node(name, fmt.Sprintf("%s: %s, %s: %s", hostname, name, zone, zoneName), spec)
}

// required returns a podAffinity or a podAntiAffinity to the pods of an app.
func required(kind, app, topologyKey string) string {
	return fmt.Sprintf("%s: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {app: %s}}, topologyKey: %s}]}",
		kind, app, topologyKey)
}

func affinity(app, topologyKey string) string {
	return "affinity: {" + required("podAffinity", app, topologyKey) + "}"
}

func antiAffinity(app, topologyKey string) string {
	return "affinity: {" + required("podAntiAffinity", app, topologyKey) + "}"
}

// spread returns a constraint with maxSkew 1 on the pods of an app. fields must include whenUnsatisfiable.
func spread(app, topologyKey, fields string) string {
	return fmt.Sprintf("topologySpreadConstraints: [{maxSkew: 1, labelSelector: {matchLabels: {app: %s}}, topologyKey: %s, %s}]",
		app, topologyKey, fields)
}
