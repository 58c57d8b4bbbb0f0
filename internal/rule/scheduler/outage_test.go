package scheduler_test

import (
	"fmt"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

func TestOutage(t *testing.T) {
	leases := func(scheduler, controllerManager string) string {
		const lease = `metadata: {name: %s, namespace: kube-system}, ` +
			`spec: {leaseDurationSeconds: 15, renewTime: "2026-01-01T%s:00.000000Z"}`
		return ruletest.Object("coordination.k8s.io/v1", "Lease", fmt.Sprintf(lease, "kube-scheduler", scheduler)) +
			ruletest.Object("coordination.k8s.io/v1", "Lease", fmt.Sprintf(lease, "kube-controller-manager", controllerManager))
	}
	pods := pendingPod("api", "1", "", "") + pendingPod("web", "1", "", "")
	unobserved := ruletest.Object("apps/v1", "Deployment",
		`metadata: {name: web, uid: web, generation: 1, creationTimestamp: "2026-01-01T00:00:00Z"}, `+
			"spec: {selector: {matchLabels: {app: web}}, "+
			"template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}}")
	ruletest.Run(t, map[string]ruletest.Case{
		"the scheduler's lease is stale": {
			Cluster: node + leases("00:00", "00:10") + pods,
			Code:    explain.SchedulerDown, Says: "kube-scheduler is down: it has not renewed its lease for 10m0s",
			Fix: "Look at kube-scheduler", Manual: true, Causes: [][]string{{"api", "web"}},
		},
		"both leases are fresh": {Cluster: node + leases("00:10", "00:10") + pods, Not: explain.SchedulerDown},
		"the controller manager's lease is stale": {
			Cluster: node + leases("00:10", "00:00") + unobserved,
			Code:    explain.ControllerManagerDown, Says: "it has not acted on the Deployment",
			Fix: "Look at kube-controller-manager", Manual: true,
		},
	})
}
