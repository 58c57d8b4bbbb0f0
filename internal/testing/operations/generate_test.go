package operations

import (
	"fmt"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podfit/podfit/internal/store"
)

// scenario is a small, tight cluster and one operation on it.
type scenario struct {
	nodes []*v1.Node
	// objects are created in turn, each once the last has settled.
	objects []store.Object
	// spareQuota is what the quota then allows beyond what is used, or -1 if there is none.
	spareQuota int64

	// Exactly one of these is set.
	update          store.Object
	drain, loseZone string
}

type dice struct{ *rand.Rand }

func pick[T any](d dice, options ...T) T { return options[d.IntN(len(options))] }

func inCores(n int64) resource.Quantity { return *resource.NewQuantity(n, resource.DecimalSI) }

func generate(seed uint64) scenario {
	d := dice{rand.New(rand.NewPCG(seed, 13))}
	s := scenario{spareQuota: pick[int64](d, -1, -1, -1, 0, 1, 2)}
	for i := range 2 + d.IntN(3) {
		name, room := fmt.Sprint("node-", i), v1.ResourceList{v1.ResourceCPU: inCores(2 + d.Int64N(3)), v1.ResourcePods: inCores(110)}
		s.nodes = append(s.nodes, &v1.Node{
			ObjectMeta: metav1.ObjectMeta{
				Name: name, Labels: map[string]string{v1.LabelHostname: name, v1.LabelTopologyZone: "ab"[i%2 : i%2+1]},
			},
			Status: v1.NodeStatus{Capacity: room, Allocatable: room},
		})
	}
	var updatable []store.Object
	for i := range 1 + d.IntN(3) {
		name := fmt.Sprint("app-", i)
		obj := pick(d, d.deployment, d.deployment, d.statefulSet, d.statefulSet, d.daemonSet, d.replicaSet, d.job)(name)
		s.objects, updatable = append(s.objects, obj), append(updatable, obj)
		if d.IntN(3) == 0 {
			s.objects = append(s.objects, d.budget(name))
		}
	}
	switch d.IntN(4) {
	case 0:
		s.drain = pick(d, s.nodes...).Name
	case 1:
		s.loseZone = pick(d, "a", "b")
	default:
		s.update = d.updated(pick(d, updatable...))
	}
	return s
}

// priorities has the value of each class.
var priorities = map[string]int32{"low": 10, "middle": 20, "high": 30}

// generateWithPriorities gives each of a scenario's workloads a priority, and adds one of the lowest that fills what room is left.
// It has no quota, which would mostly refuse the pods that could preempt.
func generateWithPriorities(seed uint64) scenario {
	s, d := generate(seed), dice{rand.New(rand.NewPCG(seed, 17))}
	s.spareQuota = -1
	room := int64(0)
	for _, node := range s.nodes {
		room += node.Status.Capacity.Cpu().Value()
	}
	for _, obj := range s.objects {
		if _, isBudget := obj.(*policyv1.PodDisruptionBudget); isBudget {
			continue
		}
		template, replicas := partsOf(obj)
		template.Spec.PriorityClassName = pick(d, "middle", "high", "high")
		if room -= int64(len(s.nodes)); replicas != nil {
			room += int64(len(s.nodes)) - int64(**replicas)
		}
		if s.update != nil && s.update.GetName() == obj.GetName() {
			updated, _ := partsOf(s.update)
			updated.Spec.PriorityClassName = template.Spec.PriorityClassName
		}
	}
	filler := d.replicaSet("filler").(*appsv1.ReplicaSet)
	filler.Spec.Template.Spec.Affinity, filler.Spec.Template.Spec.Containers[0].Ports = nil, nil
	filler.Spec.Template.Spec.PriorityClassName, filler.Spec.Replicas = "low", new(int32(max(0, room-d.Int64N(2))))
	s.objects = append(s.objects, filler)
	return s
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
}

func selecting(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

func (d dice) replicas() *int32 { return new(1 + d.Int32N(4)) }

func (d dice) template(name string) v1.PodTemplateSpec {
	c := v1.Container{Name: "app", Image: "v1", Resources: v1.ResourceRequirements{Requests: v1.ResourceList{v1.ResourceCPU: inCores(1)}}}
	var spec v1.PodSpec
	switch d.IntN(8) {
	case 0:
		c.Ports = []v1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	case 1:
		apart := []v1.PodAffinityTerm{{LabelSelector: selecting(name), TopologyKey: v1.LabelHostname}}
		spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: apart}}
	case 2:
		spec.Tolerations = []v1.Toleration{{Key: v1.TaintNodeUnreachable, Operator: v1.TolerationOpExists, Effect: v1.TaintEffectNoExecute}}
	}
	spec.Containers = []v1.Container{c}
	return v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: selecting(name).MatchLabels}, Spec: spec}
}

func count(n int32) *intstr.IntOrString { return new(intstr.FromInt32(n)) }

func (d dice) deployment(name string) store.Object {
	rolling := func(surge, unavailable *intstr.IntOrString) appsv1.DeploymentStrategy {
		return appsv1.DeploymentStrategy{RollingUpdate: &appsv1.RollingUpdateDeployment{MaxSurge: surge, MaxUnavailable: unavailable}}
	}
	strategy := pick(d, rolling(nil, nil), rolling(count(1), count(0)), rolling(count(0), count(1)), rolling(count(2), count(1)),
		rolling(new(intstr.FromString("100%")),
			new(intstr.FromString("50%"))), appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType})
	return &appsv1.Deployment{ObjectMeta: named(name), Spec: appsv1.DeploymentSpec{
		Replicas: d.replicas(), Selector: selecting(name), Template: d.template(name), Strategy: strategy,
	}}
}

func (d dice) statefulSet(name string) store.Object {
	strategy := appsv1.StatefulSetUpdateStrategy{
		Type: appsv1.RollingUpdateStatefulSetStrategyType,
		RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{
			Partition: new(pick[int32](d, 0, 0, 1, 3)), MaxUnavailable: count(pick[int32](d, 1, 1, 2)),
		},
	}
	if d.IntN(6) == 0 {
		strategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
	}
	return &appsv1.StatefulSet{ObjectMeta: named(name), Spec: appsv1.StatefulSetSpec{
		Replicas: d.replicas(), Selector: selecting(name), Template: d.template(name), UpdateStrategy: strategy,
		PodManagementPolicy: pick(d, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement),
	}}
}

func (d dice) daemonSet(name string) store.Object {
	rolling := func(surge, unavailable int32) appsv1.DaemonSetUpdateStrategy {
		return appsv1.DaemonSetUpdateStrategy{
			RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxSurge: count(surge), MaxUnavailable: count(unavailable)},
		}
	}
	strategy := pick(d, rolling(0, 1), rolling(0, 2), rolling(1, 0), rolling(2, 0),
		appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType})
	return &appsv1.DaemonSet{ObjectMeta: named(name), Spec: appsv1.DaemonSetSpec{
		Selector: selecting(name), Template: d.template(name), UpdateStrategy: strategy,
	}}
}

func (d dice) replicaSet(name string) store.Object {
	return &appsv1.ReplicaSet{ObjectMeta: named(name), Spec: appsv1.ReplicaSetSpec{
		Replicas: d.replicas(), Selector: selecting(name), Template: d.template(name),
	}}
}

func (d dice) job(name string) store.Object {
	spec := batchv1.JobSpec{
		Parallelism: d.replicas(), Completions: new(int32(4)), Template: d.template(name), BackoffLimit: new(pick[int32](d, 0, 1, 6)),
		PodReplacementPolicy: new(pick(d, batchv1.TerminatingOrFailed, batchv1.Failed)),
		CompletionMode:       new(pick(d, batchv1.NonIndexedCompletion, batchv1.IndexedCompletion)),
	}
	spec.Template.Spec.RestartPolicy = v1.RestartPolicyNever
	return &batchv1.Job{ObjectMeta: named(name), Spec: spec}
}

func (d dice) budget(name string) store.Object {
	spec := pick(d,
		policyv1.PodDisruptionBudgetSpec{MaxUnavailable: count(d.Int32N(3))}, policyv1.PodDisruptionBudgetSpec{MaxUnavailable: count(1)},
		policyv1.PodDisruptionBudgetSpec{MinAvailable: count(1 + d.Int32N(2))},
		policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromString("50%"))})
	spec.Selector = selecting(name)
	return &policyv1.PodDisruptionBudget{ObjectMeta: named(name), Spec: spec}
}

// partsOf returns a workload's template, and its count if it has one.
func partsOf(obj store.Object) (*v1.PodTemplateSpec, **int32) {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return &obj.Spec.Template, &obj.Spec.Replicas
	case *appsv1.StatefulSet:
		return &obj.Spec.Template, &obj.Spec.Replicas
	case *appsv1.ReplicaSet:
		return &obj.Spec.Template, &obj.Spec.Replicas
	case *batchv1.Job:
		return &obj.Spec.Template, &obj.Spec.Parallelism
	}
	return &obj.(*appsv1.DaemonSet).Spec.Template, nil
}

// updated gives a workload another image, size or count, as far as its kind allows.
func (d dice) updated(obj store.Object) store.Object {
	obj = store.Copy(obj)
	template, replicas := partsOf(obj)
	_, isJob := obj.(*batchv1.Job)
	if replicas != nil && (isJob || d.IntN(3) == 0) {
		*replicas = d.replicas()
	}
	if !isJob && d.IntN(8) > 0 {
		template.Spec.Containers[0].Image = "v2"
		template.Spec.Containers[0].Resources.Requests[v1.ResourceCPU] = inCores(pick[int64](d, 1, 1, 1, 2, 5))
	}
	return obj
}
