package operations

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/flowcontrol"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/controller/daemon"
	"k8s.io/kubernetes/pkg/controller/deployment"
	"k8s.io/kubernetes/pkg/controller/disruption"
	"k8s.io/kubernetes/pkg/controller/job"
	"k8s.io/kubernetes/pkg/controller/replicaset"
	"k8s.io/kubernetes/pkg/controller/statefulset"
	"k8s.io/kubernetes/pkg/controller/tainteviction"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/testing/oracle"
)

// plane is a control plane within a synctest bubble.
type plane struct {
	*server
	t      *testing.T
	client *fake.Clientset
	// dead has the nodes whose kubelet is gone, and delays draws how long a kubelet takes. The server's lock guards both.
	dead   map[string]bool
	delays *rand.Rand
}

// startPlane runs until the test ends.
func startPlane(t *testing.T, timing uint64) *plane {
	p := &plane{t: t, dead: map[string]bool{}, delays: rand.New(rand.NewPCG(timing, 0))}
	p.server, p.client = newServer()
	ctx, stop := context.WithCancel(oracle.Quiet(context.Background()))
	factory := informers.NewSharedInformerFactory(p.client, 0)
	apps, pods, nodes := factory.Apps().V1(), factory.Core().V1().Pods(), factory.Core().V1().Nodes()
	controllers := []interface{ Run(context.Context, int) }{
		must(deployment.NewDeploymentController(ctx, apps.Deployments(), apps.ReplicaSets(), pods, p.client)),
		replicaset.NewReplicaSetController(ctx, apps.ReplicaSets(), pods, p.client, replicaset.BurstReplicas),
		statefulset.NewStatefulSetController(ctx, pods, apps.StatefulSets(), factory.Core().V1().PersistentVolumeClaims(),
			apps.ControllerRevisions(), p.client),
		must(daemon.NewDaemonSetsController(ctx, apps.DaemonSets(), apps.ControllerRevisions(), pods, nodes, p.client,
			flowcontrol.NewBackOff(time.Second, 15*time.Minute))),
		must(job.NewController(ctx, p.client, pods, factory.Batch().V1().Jobs(), nil, nil)),
		disruption.NewDisruptionController(ctx, pods, factory.Policy().V1().PodDisruptionBudgets(),
			factory.Core().V1().ReplicationControllers(), apps.ReplicaSets(), apps.Deployments(), apps.StatefulSets(), p.client,
			meta.NewDefaultRESTMapper(nil), nil, nil),
	}
	evictor := must(tainteviction.New(ctx, p.client, pods, nodes, "taint-eviction"))
	must(pods.Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: p.kubelet, UpdateFunc: func(_, pod any) {
		p.kubelet(pod)
	}}))
	scheduler, schedulerFactory, err := oracle.StartScheduler(ctx, p.client)
	require.NoError(t, err)
	factory.Start(ctx.Done())

	var running sync.WaitGroup
	for _, controller := range controllers {
		running.Go(func() { controller.Run(ctx, 1) })
	}
	running.Go(func() { evictor.Run(ctx) })
	running.Go(func() { scheduler.Run(ctx) })
	t.Cleanup(func() {
		stop()
		running.Wait()
		factory.Shutdown()
		schedulerFactory.Shutdown()
		time.Sleep(time.Hour) // for the timers that are still set
	})
	return p
}

// kubelet starts a pod that has a node, and ends one that is being deleted, each after some seconds.
func (p *plane) kubelet(obj any) {
	seen := obj.(*v1.Pod)
	if seen.Spec.NodeName == "" || seen.DeletionTimestamp == nil && seen.Status.Phase == v1.PodRunning {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	time.AfterFunc(time.Duration(1000+p.delays.IntN(9000))*time.Millisecond, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		stored, _ := p.Get(podResource, seen.Namespace, seen.Name) // it may have gone
		pod, exists := stored.(*v1.Pod)
		switch {
		case !exists || pod.UID != seen.UID || p.dead[pod.Spec.NodeName]:
			return
		case pod.DeletionTimestamp != nil:
			pod.Status.Phase, pod.DeletionGracePeriodSeconds = v1.PodFailed, new(int64(0))
		default:
			pod.Status.Phase, pod.Status.StartTime = v1.PodRunning, new(metav1.Now())
		}
		p.setReady(pod, pod.Status.Phase == v1.PodRunning)
	})
}

func (p *plane) setReady(pod *v1.Pod, ready bool) {
	status := map[bool]v1.ConditionStatus{true: v1.ConditionTrue, false: v1.ConditionFalse}[ready]
	podutil.UpdatePodCondition(&pod.Status, &v1.PodCondition{Type: v1.PodReady, Status: status})
	require.NoError(p.t, p.Update(podResource, pod, pod.Namespace))
}

// submit creates an object.
func (p *plane) submit(obj store.Object) {
	kind := store.KindOf(obj)
	_, err := p.client.Invokes(clienttesting.NewCreateAction(kind.GroupVersion().WithResource(kind.Resource), obj.GetNamespace(), obj), nil)
	require.NoError(p.t, err)
}

// edit changes the object that has another's kind and name.
func edit[T store.Object](p *plane, obj T, change func(T)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	resource := store.KindOf(obj).GroupVersion().WithResource(store.KindOf(obj).Resource)
	live := must(p.Get(resource, obj.GetNamespace(), obj.GetName())).(T)
	change(live)
	require.NoError(p.t, p.Update(resource, live, obj.GetNamespace()))
}

// quiet is longer than anything in the cluster still waits. Simulated time is what a run costs.
func (p *plane) quiet() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case len(p.refused) > 0:
		return 1100 * time.Second // a controller's longest backoff
	case len(p.dead) > 0:
		return 400 * time.Second // the default toleration
	}
	return 120 * time.Second // a Job's backoff
}

// settle waits until no pod has changed for that long. It calls each now and then.
func (p *plane) settle(each func()) {
	versions := func() (all []string) {
		for _, pod := range p.livePods() {
			all = append(all, fmt.Sprint(pod.UID, pod.Spec.NodeName, pod.Status.Phase, pod.DeletionTimestamp != nil))
		}
		return slices.Sorted(slices.Values(all))
	}
	const step = 20 * time.Second
	for last, still := versions(), time.Duration(0); still < p.quiet(); still += step {
		each()
		time.Sleep(step)
		if now := versions(); !slices.Equal(now, last) {
			last, still = now, -step
		}
	}
}

func (p *plane) livePods() []*v1.Pod {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.pods()
}

// dump is what kubectl would save.
func (p *plane) dump() (objects []runtime.Object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, kind := range store.KindsNamed("Node", "Pod", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Job",
		"PodDisruptionBudget") {
		objects = append(objects, p.list(kind)...)
	}
	for name, value := range priorities {
		objects = append(objects, &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Value: value})
	}
	if p.quota > 0 {
		hard := v1.ResourceList{v1.ResourceRequestsCPU: inCores(p.quota)}
		objects = append(objects, &v1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "cpu"}, Spec: v1.ResourceQuotaSpec{Hard: hard}})
	}
	return objects
}
