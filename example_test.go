package podfit_test

import (
	"context"
	"fmt"
	"log"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// The scheduler's message blames one rule for each node. The matrix has them all.
func Example() {
	snap, err := snapshot.Load("testdata/four-nodes.yaml")
	if err != nil {
		log.Panic(err)
	}
	sim, err := simulate.New(snap)
	if err != nil {
		log.Panic(err)
	}
	defer sim.Close()
	outcome, err := sim.Inspect(context.Background())
	if err != nil {
		log.Panic(err)
	}

	pod := outcome.Subjects[0].Pods[0]
	fmt.Println(pod.Message)
	for _, row := range pod.Matrix {
		for _, rejection := range row.Rejections {
			fmt.Println(row.Node, rejection.Predicate, "counted:", rejection.Counted)
		}
	}
	// Output:
	// 0/4 nodes are available: 1 node(s) had untolerated taint(s), 3 node(s) didn't match Pod's node affinity/selector. preemption: 0/4 nodes are available: 4 Preemption is not helpful for scheduling.
	// server1 TaintToleration counted: true
	// server1 NodeAffinity counted: false
	// server2 NodeAffinity counted: true
	// server2 VolumeBinding counted: false
	// server3 NodeAffinity counted: true
	// server3 VolumeBinding counted: false
	// server4 NodeAffinity counted: true
	// server4 VolumeBinding counted: false
}
