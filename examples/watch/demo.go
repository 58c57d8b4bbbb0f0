package main

import (
	_ "embed"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/podfit/podfit/snapshot"
)

//go:embed demo.yaml
var demo string

// demoCluster returns a fake cluster with a pod that is Pending.
func demoCluster() (kubernetes.Interface, error) {
	snap, err := snapshot.Read(strings.NewReader(demo))
	if err != nil {
		return nil, err
	}
	var objects []runtime.Object
	for _, node := range snap.Nodes() {
		objects = append(objects, node)
	}
	for _, pod := range snap.Pods() {
		objects = append(objects, pod)
	}
	return fake.NewClientset(objects...), nil
}
