package snapshot_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/podfit/podfit/snapshot"
)

func ExampleLoad() {
	snap, err := snapshot.Load("testdata/cluster.yaml")
	if err != nil {
		log.Fatal(err)
	}
	for _, node := range snap.Nodes() {
		fmt.Println(node.Name, node.Status.Allocatable.Cpu())
	}
	// Output:
	// worker-1 4
	// worker-2 8
}

func ExampleLoadFS() {
	snap, err := snapshot.LoadFS(os.DirFS("testdata"), "cluster.yaml") // or an embed.FS
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(snapshot.Get[*v1.Pod](snap, "shop", "db").Spec.NodeName)
	// Output: worker-1
}

func ExampleRead() {
	snap, err := snapshot.Read(strings.NewReader(`
apiVersion: v1
kind: Node
metadata: {name: worker-1}
spec: {unschedulabel: true}
`))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(snap.Warnings()[0].Message)
	// Output: standard input: Node worker-1: ignored unknown field "spec.unschedulabel"
}

func ExampleLoader() {
	loader := snapshot.Loader{Limits: snapshot.Limits{Objects: 2}}
	_, err := loader.Load(context.Background(), "testdata/cluster.yaml")
	fmt.Println(err)
	// Output: testdata/cluster.yaml: the input has more objects than the limit of 2
}

func ExampleLoadManifests() {
	objects, err := snapshot.LoadManifests("testdata/app.yaml") // a ConfigMap and a Job
	if err != nil {
		log.Fatal(err)
	}
	for _, obj := range objects {
		fmt.Printf("%T\n", obj)
	}
	// Output: *v1.Job
}

func ExampleNew() {
	snap, err := snapshot.New(&v1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "compute"}})
	if err != nil {
		log.Fatal(err)
	}
	for _, quota := range snapshot.List[*v1.ResourceQuota](snap) {
		fmt.Println(quota.Namespace, quota.Name)
	}
	// Output: default compute
}

func ExampleSnapshot_With() {
	snap, err := snapshot.Load("testdata/cluster.yaml")
	if err != nil {
		log.Fatal(err)
	}
	grown, err := snap.With(&v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker-3"}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(snap.Nodes()), len(grown.Nodes()))
	// Output: 2 3
}

func ExampleSnapshot_CordonNode() {
	snap, err := snapshot.Load("testdata/cluster.yaml")
	if err != nil {
		log.Fatal(err)
	}
	cordoned, err := snap.CordonNode("worker-1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(snap.Nodes()[0].Spec.Unschedulable, cordoned.Nodes()[0].Spec.Unschedulable)
	// Output: false true
}

func ExampleSnapshot_WithoutNode() {
	snap, err := snapshot.Load("testdata/cluster.yaml")
	if err != nil {
		log.Fatal(err)
	}
	shrunk, err := snap.WithoutNode("worker-1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(len(shrunk.Nodes()), "node,", len(shrunk.Pods()), "pods")
	// Output: 1 node, 0 pods
}

func ExampleSnapshot_Write() {
	snap, err := snapshot.New(&v1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "builder"}})
	if err != nil {
		log.Fatal(err)
	}
	if err := snap.Write(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// apiVersion: v1
	// podfit:
	//   format: 1
	// items:
	// - apiVersion: v1
	//   kind: ServiceAccount
	//   metadata:
	//     name: builder
	//     namespace: default
	// kind: List
}

func ExampleCapture() {
	client := fake.NewClientset(&v1.Pod{ // or kubernetes.NewForConfig
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"},
		Spec:       v1.PodSpec{Containers: []v1.Container{{Image: "web", Args: []string{"--password=hunter2"}}}},
	})
	snap, err := snapshot.Capture(context.Background(), client)
	if err != nil {
		log.Fatal(err)
	}
	container := snap.Pods()[0].Spec.Containers[0]
	fmt.Println(container.Image, container.Args)
	// Output: web []
}
