package simulate_test

import (
	"context"
	"fmt"
	"log"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

const fourNodes = "../testdata/four-nodes.yaml"

func podRequesting(cpu string) *v1.Pod {
	return &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: v1.PodSpec{Containers: []v1.Container{{
		Name: "app", Image: "app", Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: resource.MustParse(cpu)}},
	}}}}
}

func ExampleCheck() {
	node := &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "worker"},
		Spec:       v1.NodeSpec{Taints: []v1.Taint{{Key: "gpu", Effect: v1.TaintEffectNoSchedule}}},
		Status:     v1.NodeStatus{Allocatable: v1.ResourceList{"cpu": resource.MustParse("2"), "pods": resource.MustParse("110")}},
	}
	matrix, err := simulate.Check(context.Background(), podRequesting("3"), node)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(matrix)
	// Output:
	// 0/1 nodes are available: 1 node(s) had untolerated taint(s). preemption: 0/1 nodes are available: 1 Preemption is not helpful for scheduling.
	//
	// NODES   TAINTS  CPU
	// worker  ✗*      ✗
	// * counted in the scheduler's message
	//
	// taints  worker: the pod does not tolerate gpu:NoSchedule
	// cpu     worker: needs 3 cpu, 2 of 2 is free, short by 1
}

func ExampleSimulator_Inspect() {
	sim := must(simulate.New(must(snapshot.Load(fourNodes))))
	defer sim.Close()
	pod := must(sim.Inspect(context.Background())).Subjects[0].Pods[0]
	for _, rejection := range pod.Matrix[0].Rejections {
		fmt.Println(pod.Matrix[0].Node, rejection.Predicate, rejection.Counted, "-", rejection.Evidence())
	}
	// Output:
	// server1 TaintToleration true - the pod does not tolerate key=value:NoSchedule
	// server1 NodeAffinity false - nodeSelector wants node-role.kubernetes.io/master="", the node has no such label
}

func ExampleSimulator_Pod() {
	sim := must(simulate.New(must(snapshot.Load(fourNodes))))
	defer sim.Close()
	result := must(sim.Pod(context.Background(), podRequesting("1")))
	fmt.Println(result.Verdict, result.Node, result.Feasible())
	// Output: Schedulable server2 [server2 server3 server4]
}

func ExampleSimulator_Apply() {
	sim := must(simulate.New(must(snapshot.Load("../testdata/cases/core-quota-blocks-deployment/cluster.yaml"))))
	defer sim.Close()
	manifests := must(snapshot.LoadManifests("../testdata/cases/core-quota-blocks-deployment/workload.yaml"))
	subject := must(sim.Apply(context.Background(), manifests...)).Subjects[0]
	fmt.Println(subject.OK, subject.Refusals[0].Code, "-", subject.Refusals[0].Evidence)
	// Output: false ResourceQuota - quota default-resource-quotas allows 50m requests.cpu, 0 is used and this needs 100m
}

func ExampleSimulator_Headroom() {
	sim := must(simulate.New(must(snapshot.Load(fourNodes))))
	defer sim.Close()
	subject := must(sim.Headroom(context.Background(), podRequesting("2"))).Subjects[0]
	fmt.Println(*subject.Headroom, "more, then:", subject.Pods[0].Matrix[1].Rejections[0].Evidence())
	// Output: 5 more, then: needs 2 cpu, 0 of 4 is free, short by 2
}

// replicaOn returns a running pod that has a controller to make it again.
func replicaOn(node string) *v1.Pod {
	pod := podRequesting("3")
	pod.Spec.NodeName = node
	pod.OwnerReferences = []metav1.OwnerReference{
		{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: "web", UID: "web", Controller: new(true)},
	}
	return pod
}

func ExampleSimulator_Drain() {
	running := replicaOn("server2")
	sim := must(simulate.New(must(must(snapshot.Load(fourNodes)).With(running))))
	defer sim.Close()
	outcome := must(sim.Drain(context.Background(), "server2", "server3"))
	fmt.Println(outcome.OK(), outcome.Subjects[0].Pods[0].Node)
	// Output: true server4
}

func ExampleSimulator_LoseZone() {
	running := replicaOn("server2")
	snap := must(must(snapshot.Load(fourNodes)).With(running))
	for _, node := range []string{"server2", "server3", "server4"} {
		snap = must(snap.LabelNode(node, v1.LabelTopologyZone, "a"))
	}
	sim := must(simulate.New(snap))
	defer sim.Close()
	outcome := must(sim.LoseZone(context.Background(), "a"))
	fmt.Println(outcome.OK(), outcome.Subjects[0].Pods[0].Verdict)
	// Output: false Unschedulable
}

func ExampleSimulator_On() {
	snap := must(snapshot.Load(fourNodes))
	sim := must(simulate.New(snap))
	defer sim.Close()
	cordoned := must(sim.On(must(snap.CordonNode("server2"))))
	fmt.Println(must(cordoned.Pod(context.Background(), podRequesting("1"))).Feasible())
	// Output: [server3 server4]
}

func ExampleWithKubernetesVersion() {
	sim := must(simulate.New(must(snapshot.Load(fourNodes)), simulate.WithKubernetesVersion("1.33")))
	defer sim.Close()
	fmt.Println(must(sim.Inspect(context.Background())).Subjects[0].Pods[0].Matrix[0].Rejections[0].Reason)
	// Output: node(s) had untolerated taint {key: value}
}
