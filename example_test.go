package podfit_test

import (
	"context"
	"fmt"
	"log"

	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/cache"

	"github.com/podfit/podfit/explain"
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

// A tool that has informers lets a Mirror follow them, and asks about a pod when it needs to.
func Example_embed() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	dump := must(snapshot.Load("testdata/four-nodes.yaml"))
	pod := dump.Pods()[0]
	factory := informers.NewSharedInformerFactory(fake.NewClientset(dump.Nodes()[0], pod), 0)

	var mirror snapshot.Mirror
	nodes := must(factory.Core().V1().Nodes().Informer().AddEventHandler(&mirror))
	pods := must(factory.Core().V1().Pods().Informer().AddEventHandler(&mirror))
	factory.Start(ctx.Done())
	cache.WaitForCacheSync(ctx.Done(), nodes.HasSynced, pods.HasSynced)

	sim := must(simulate.New(must(mirror.Snapshot())))
	defer sim.Close()
	// Later, sim.On(mirror.Snapshot()) catches up.
	brief := must(explain.Pod(ctx, sim, pod.Namespace, pod.Name))
	fmt.Println(brief.OK, brief.Code)
	// Output: false RetiredLabel
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
