// Package oracle checks podfit against an unmodified kube-scheduler. It generates
// random clusters, and asks a scheduler running in this process, on a fake
// clientset, what it makes of each pending pod. It shares no code with podfit.
package oracle

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/events"
	"k8s.io/kubernetes/pkg/scheduler"
)

// NewClient returns a fake clientset that holds the objects, less finished pods:
// the scheduler hides those with a field selector, which the fake ignores.
func NewClient(objects []runtime.Object) (*fake.Clientset, error) {
	client := fake.NewSimpleClientset()
	for _, object := range objects {
		if pod, ok := object.(*corev1.Pod); ok && finished(pod) {
			continue
		}
		if err := client.Tracker().Add(object); err != nil {
			return nil, err
		}
	}
	return client, nil
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// StartScheduler builds a scheduler as kube-scheduler's main does, and returns
// once it has seen every object. It does not call Run. Its goroutines end with ctx.
func StartScheduler(
	ctx context.Context, client kubernetes.Interface, options ...scheduler.Option,
) (*scheduler.Scheduler, informers.SharedInformerFactory, error) {
	factory := scheduler.NewInformerFactory(client, 0, nil)
	discardEvents := func(string) events.EventRecorderLogger { return &events.FakeRecorder{} }
	sched, err := scheduler.New(ctx, client, factory, nil, discardEvents, options...)
	if err != nil {
		return nil, nil, err
	}
	factory.Start(ctx.Done())
	factory.WaitForCacheSync(ctx.Done())
	return sched, factory, sched.WaitForHandlersSync(ctx)
}
