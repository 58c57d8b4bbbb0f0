// Package baseline answers podfit's question the obvious way, to measure podfit
// against: decode a dump with client-go, and run an unmodified scheduler on a fake
// clientset until each pending pod has its message.
package baseline

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"

	"github.com/podfit/podfit/internal/testing/oracle"
)

// Report is what one run found, and how long each phase took.
type Report struct {
	Decode, Start, Schedule time.Duration
	// Messages holds the PodScheduled message of each pending pod, by
	// namespace/name. It is "" for a pod that was bound.
	Messages map[string]string
}

// Run schedules the pending pods of a dump, which is one List in JSON or YAML.
// A pod that the scheduler never tries, such as one with a missing
// ResourceClaim, keeps it waiting until ctx ends.
func Run(ctx context.Context, path string) (Report, error) {
	ctx, stop := context.WithCancel(logr.NewContext(ctx, logr.Discard()))
	defer stop()
	var report Report

	began := time.Now()
	objects, err := decode(path)
	if err != nil {
		return Report{}, fmt.Errorf("decoding %s: %w", path, err)
	}
	report.Decode = time.Since(began)

	began = time.Now()
	answers := awaitPending(objects)
	client, err := oracle.NewClient(objects)
	if err != nil {
		return Report{}, err
	}
	client.PrependReactor("create", "pods", answers.onBinding)
	sched, informers, err := oracle.StartScheduler(ctx, client)
	if err != nil {
		return Report{}, err
	}
	if _, err := informers.Core().V1().Pods().Informer().
		AddEventHandler(cache.ResourceEventHandlerFuncs{UpdateFunc: answers.onUpdate}); err != nil {
		return Report{}, err
	}
	report.Start = time.Since(began)

	began = time.Now()
	go sched.Run(ctx)
	select {
	case <-answers.complete:
	case <-ctx.Done():
		return Report{}, fmt.Errorf("waiting for every pending pod to be tried: %w", ctx.Err())
	}
	report.Schedule, report.Messages = time.Since(began), answers.messages
	return report, nil
}

func decode(path string) ([]runtime.Object, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	decoder := scheme.Codecs.UniversalDeserializer()
	var list corev1.List
	if err := runtime.DecodeInto(decoder, text, &list); err != nil {
		return nil, err
	}
	objects := make([]runtime.Object, len(list.Items))
	for i, item := range list.Items {
		if objects[i], err = runtime.Decode(decoder, item.Raw); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// answers collects the first outcome of each pending pod.
type answers struct {
	mu       sync.Mutex
	awaited  map[string]bool
	messages map[string]string
	complete chan struct{}
}

// awaitPending also clears the pending pods' conditions, so that the scheduler
// has to write each anew.
func awaitPending(objects []runtime.Object) *answers {
	a := &answers{awaited: map[string]bool{}, messages: map[string]string{}, complete: make(chan struct{})}
	for _, object := range objects {
		pod, ok := object.(*corev1.Pod)
		if ok && pod.Spec.NodeName == "" && pod.Status.Phase == corev1.PodPending && pod.DeletionTimestamp == nil &&
			pod.Spec.SchedulerName == corev1.DefaultSchedulerName && len(pod.Spec.SchedulingGates) == 0 {
			pod.Status.Conditions = nil
			a.awaited[pod.Namespace+"/"+pod.Name] = true
		}
	}
	if len(a.awaited) == 0 {
		close(a.complete)
	}
	return a
}

func (a *answers) record(pod, message string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.awaited[pod] {
		return
	}
	delete(a.awaited, pod)
	a.messages[pod] = message
	if len(a.awaited) == 0 {
		close(a.complete)
	}
}

func (a *answers) onUpdate(_, updated any) {
	pod := updated.(*corev1.Pod)
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled {
			a.record(pod.Namespace+"/"+pod.Name, condition.Message)
		}
	}
}

func (a *answers) onBinding(action clienttesting.Action) (bool, runtime.Object, error) {
	binding, ok := action.(clienttesting.CreateAction).GetObject().(*corev1.Binding)
	if ok {
		a.record(binding.Namespace+"/"+binding.Name, "")
	}
	return ok, binding, nil
}
