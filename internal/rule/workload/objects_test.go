package workload_test

import (
	"context"
	"fmt"

	"github.com/podfit/podfit/internal/testing/ruletest"
	"github.com/podfit/podfit/simulate"
)

var worker = ruletest.Node("node-1", "topology.kubernetes.io/zone: a", "")

// controller returns a workload with the selector app=name. spec has its other fields, each followed by a comma.
func controller(kind, name, cpu, spec, status string) string {
	return ruletest.Object("apps/v1", kind, fmt.Sprintf(`metadata: {name: %s, uid: %[1]s},
  spec: {%[3]s selector: {matchLabels: {app: %[1]s}},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: app, image: app, resources: {requests: {cpu: %[2]q}}}]}}},
  status: {%[4]s}`, name, cpu, spec, status))
}

func job(name, spec, status string) string {
	return ruletest.Object("batch/v1", "Job", fmt.Sprintf(`metadata: {name: %s},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}, %s}, status: {%s}`, name, spec, status))
}

const (
	ready    = `phase: Running, conditions: [{type: Ready, status: "True"}]`
	notReady = `phase: Running, conditions: [{type: Ready, status: "False"}]`
)

// podOf returns a pod of the controller web. Its revision is web-old. spec is like that of controller.
func podOf(kind, name, cpu, spec, status string) string {
	return ruletest.Object("v1", "Pod", fmt.Sprintf(`metadata: {name: %s, labels: {app: web, controller-revision-hash: web-old},
  ownerReferences: [{apiVersion: apps/v1, kind: %s, name: web, uid: web, controller: true}]},
  spec: {%s containers: [{name: app, image: app, resources: {requests: {cpu: %q}}}]}, status: {%s}`, name, kind, spec, cpu, status))
}

// inspectWeb asks about the workload web, which Inspect leaves out by default if it is healthy.
func inspectWeb(kind string) func(context.Context, *simulate.Simulator) (*simulate.Outcome, error) {
	return func(ctx context.Context, sim *simulate.Simulator) (*simulate.Outcome, error) {
		return sim.Inspect(ctx, simulate.Ref{Kind: kind, Namespace: "default", Name: "web"})
	}
}
