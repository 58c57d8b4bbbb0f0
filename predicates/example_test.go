package predicates_test

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/predicates"
)

func ExampleCheck() {
	size := v1.NodeStatus{Allocatable: v1.ResourceList{"cpu": resource.MustParse("2"), "pods": resource.MustParse("110")}}
	taints := []v1.Taint{{Key: "gpu", Effect: v1.TaintEffectNoSchedule}}
	nodes := []*v1.Node{
		{ObjectMeta: metav1.ObjectMeta{Name: "general"}, Status: size},
		{ObjectMeta: metav1.ObjectMeta{Name: "gpu"}, Spec: v1.NodeSpec{Taints: taints}, Status: size},
	}
	requests := v1.ResourceRequirements{Requests: v1.ResourceList{"cpu": resource.MustParse("3")}}
	pod := &v1.Pod{Spec: v1.PodSpec{Containers: []v1.Container{{Name: "app", Resources: requests}}}}

	matrix := predicates.Check(pod, predicates.Cluster{Nodes: nodes})
	fmt.Println(matrix)
	fmt.Println(matrix.Fits("general"), matrix.Rejections("general", predicates.NodeResourcesFit)[0].Evidence.Shortage.Short.String())
	// Output:
	// NODES    TAINTS  CPU
	// general  ·       ✗
	// gpu      ✗       ✗
	//
	// taints  gpu: the pod does not tolerate gpu:NoSchedule
	// cpu     needs 3 cpu, 2 of 2 is free, short by 1
	// false 1
}
