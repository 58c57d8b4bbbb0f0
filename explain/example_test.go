package explain_test

import (
	"context"
	"fmt"
	"log"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

func ExampleMessage() {
	report, err := explain.Message(context.Background(),
		"0/4 nodes are available: 1 node(s) had untolerated taint {role: ingress}, 3 Insufficient memory.")
	if err != nil {
		log.Fatal(err)
	}
	subject := report.Subjects[0]
	fmt.Println(subject.Findings[0].Code)
	for _, reason := range subject.Pods[0].RecordedReasons {
		fmt.Println(reason.Nodes, reason.Predicate)
	}
	// Output:
	// NodesFull
	// 1 TaintToleration
	// 3 NodeResourcesFit
}

func ExamplePod() {
	snap, err := snapshot.Load("../testdata/four-nodes.yaml")
	if err != nil {
		log.Panic(err)
	}
	sim, err := simulate.New(snap)
	if err != nil {
		log.Panic(err)
	}
	defer sim.Close()

	brief, err := explain.Pod(context.Background(), sim, "jenkins", "jenkins-5bfbcd9455-2m5qx")
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(brief.Code, brief.Simulated)
	fmt.Println(brief.Fix)
	// Output:
	// RetiredLabel true
	// In Deployment jenkins, select node-role.kubernetes.io/control-plane instead of node-role.kubernetes.io/master; in Deployment jenkins, tolerate key=value:NoSchedule
}

func ExampleMakePlan() {
	snap, err := snapshot.Load("../testdata/field/plan/shrink-five-nodes-to-two/cluster.yaml")
	if err != nil {
		log.Panic(err)
	}
	sim, err := simulate.New(snap)
	if err != nil {
		log.Panic(err)
	}
	defer sim.Close()

	plan, err := explain.MakePlan(context.Background(), sim, explain.Shrink, explain.PlanOptions{})
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(len(plan.Steps), "nodes can go, with", plan.Freed.Cpu(), "cpu")
	// Output: 3 nodes can go, with 12 cpu
}
