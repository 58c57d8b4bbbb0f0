package scheduler_test

import (
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

// describedPod is what kubectl describe prints for a pending pod, up to its Events.
const describedPod = `Name:         web
Namespace:    shop
Priority:     0
Node:         <none>
Labels:       app=web
Annotations:  <none>
Status:       Pending
Containers:
  app:
    Image:  app
    Requests:
      cpu:  1
Node-Selectors:  <none>
Tolerations:     <none>
`

func TestUndecidedPod(t *testing.T) {
	failedScheduling := func(message string) string {
		return `Events:
  Type     Reason            Age  From               Message
  ----     ------            ---  ----               -------
  Warning  FailedScheduling  9s   default-scheduler  ` + message + "\n"
	}
	ruletest.Run(t, map[string]ruletest.Case{
		"the text has the scheduler's message and no node": {
			Cluster: describedPod + failedScheduling("0/2 nodes are available: 2 Insufficient cpu."),
			Code:    explain.Unseen, Says: "The scheduler finds no node for it: on 2 nodes", Not: explain.NoNodes,
			Fix: "kubectl describe nodes", Manual: true,
		},
		"the text has no Event": {
			Cluster: describedPod + "Events:  <none>\n",
			Code:    explain.Unseen, Says: "cannot tell whether it fits", Fix: "kubectl get pod/web --namespace=shop", Manual: true,
		},
		"a whole snapshot has a verdict": {Cluster: node + pendingPod("web", "6", "", ""), Not: explain.Unseen},
	})
}
