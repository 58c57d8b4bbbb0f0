package main

import (
	"fmt"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	jobset "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	kueue "sigs.k8s.io/kueue/apis/kueue/v1beta2"
	"sigs.k8s.io/kueue/pkg/controller/constants"
	"sigs.k8s.io/kueue/pkg/controller/jobs/job"
)

// This file makes a scenario's workloads.

// step applies one workload, new or changed.
type step struct {
	workload client.Object
	// with are applied just before it.
	with []client.Object
	// revision labels the pods of its template, and enough is how many of them must run.
	revision string
	enough   int
}

func (s *scenario) nextStep() step {
	if len(s.steps) > 0 {
		if next, changed := s.change(s.latest(pick(s, s.steps...).workload.GetName())); changed {
			return next
		}
	}
	next := s.newWorkload()
	if s.chance(6) {
		queue := pick(s, s.queues...)
		queue.Spec.StopPolicy = new(kueue.None)
		queue.Spec.ResourceGroups[0].Flavors[0].Resources[0].NominalQuota.Add(resource.MustParse("4"))
		next.with = []client.Object{queue.DeepCopy()}
	}
	return next
}

func (s *scenario) latest(name string) (found step) {
	for _, earlier := range s.steps {
		if earlier.workload.GetName() == name {
			found = earlier
		}
	}
	return found
}

// change may scale an earlier step's workload, or give it a new template.
func (s *scenario) change(earlier step) (step, bool) {
	next := step{workload: earlier.workload.DeepCopyObject().(client.Object), revision: earlier.revision}
	grow := func(count *int32) {
		*count += 1 + s.Int32N(3)
		next.enough = int(*count)
	}
	switch w := next.workload.(type) {
	case *appsv1.Deployment:
		if next.enough = earlier.enough; s.chance(55) {
			grow(w.Spec.Replicas)
			return next, true
		}
		next.revision = strconv.Itoa(len(s.steps))
		w.Spec.Template.Labels[revisionLabel] = next.revision
		if requests := w.Spec.Template.Spec.Containers[0].Resources.Requests; requests != nil && s.chance(50) {
			requests[v1.ResourceCPU] = s.cpu()
		}
		return next, true
	case *appsv1.StatefulSet:
		grow(w.Spec.Replicas)
		return next, s.chance(20)
	case *batchv1.Job:
		grow(w.Spec.Parallelism)
		return next, w.Spec.Completions == nil && w.Annotations == nil && s.chance(10)
	}
	return next, false
}

func (s *scenario) cpu() resource.Quantity {
	return resource.MustParse(pick(s, "500m", "1", "1", "1", "1500m", "2", "3"))
}

func (s *scenario) newWorkload() step {
	meta := metav1.ObjectMeta{Namespace: s.namespace(), Name: fmt.Sprint("w", len(s.steps)), Labels: map[string]string{}}
	template, count := s.template(meta.Name), 1+s.Int32N(4)
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{appLabel: meta.Name}}
	s.label(meta.Labels, template.Labels)
	next := step{revision: "0", enough: int(count)}
	switch kind := s.IntN(100); {
	case kind < 48:
		next.workload, next.enough = s.job(meta, template, count)
	case kind < 72:
		next.workload = &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{
			Replicas: &count, Selector: selector, Template: template, Strategy: s.strategy(),
		}}
	case kind < 81:
		next.workload = &appsv1.StatefulSet{ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{
			Replicas: &count, Selector: selector, Template: template, PodManagementPolicy: pick(s, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement),
		}}
	case kind < 84:
		next.workload = &appsv1.ReplicaSet{ObjectMeta: meta, Spec: appsv1.ReplicaSetSpec{Replicas: &count, Selector: selector, Template: template}}
	case kind < 91:
		meta.Labels, meta.Annotations = template.Labels, template.Annotations
		s.label(meta.Labels, meta.Labels)
		next.workload, next.enough = &v1.Pod{ObjectMeta: meta, Spec: template.Spec}, 1
	default:
		next.workload, next.enough = s.jobSet(meta, template, count), int(count)+1
	}
	return next
}

// label names a queue on the workload, on its template or nowhere, and may name a priority class.
func (s *scenario) label(own, ofTemplate map[string]string) {
	queue := fmt.Sprint("q", s.IntN(len(s.queues)))
	switch {
	case s.hasDefault && s.chance(55):
	case s.chance(2):
		own[constants.QueueLabel] = "missing"
	case s.chance(5):
		ofTemplate[constants.QueueLabel] = queue
	default:
		own[constants.QueueLabel] = queue
	}
	if s.chance(25) {
		own[constants.WorkloadPriorityClassLabel] = pick(s, "all-high", "all-low")
	} else if s.chance(2) {
		own[constants.WorkloadPriorityClassLabel] = "all-missing"
	}
}

func (s *scenario) strategy() appsv1.DeploymentStrategy {
	rolling := func(surge, unavailable int32) appsv1.DeploymentStrategy {
		return appsv1.DeploymentStrategy{RollingUpdate: &appsv1.RollingUpdateDeployment{
			MaxSurge: new(intstr.FromInt32(surge)), MaxUnavailable: new(intstr.FromInt32(unavailable)),
		}}
	}
	return pick(s, appsv1.DeploymentStrategy{}, appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}, rolling(1, 0), rolling(0, 1))
}

func jobSpec(template v1.PodTemplateSpec, count int32) batchv1.JobSpec {
	template.Spec.RestartPolicy = v1.RestartPolicyNever
	return batchv1.JobSpec{Parallelism: &count, Template: template}
}

// job also returns how many of its pods must run.
func (s *scenario) job(meta metav1.ObjectMeta, template v1.PodTemplateSpec, count int32) (*batchv1.Job, int) {
	j := &batchv1.Job{ObjectMeta: meta, Spec: jobSpec(template, count)}
	if meta.Labels[constants.QueueLabel] != "" && s.chance(50) {
		j.Spec.Suspend = new(true)
	}
	if s.chance(20) {
		*j.Spec.Parallelism += 3
		count = 1 + s.Int32N(4)
		j.Annotations = map[string]string{job.JobMinParallelismAnnotation: fmt.Sprint(count)}
	} else if s.chance(25) {
		j.Spec.Completions = new(1 + s.Int32N(6))
		count = min(count, *j.Spec.Completions)
	}
	return j, int(count)
}

// jobSet has a leader and some workers. It spells out what JobSet's own webhook would default.
func (s *scenario) jobSet(meta metav1.ObjectMeta, workers v1.PodTemplateSpec, count int32) *jobset.JobSet {
	role := func(name string, template v1.PodTemplateSpec, count int32) jobset.ReplicatedJob {
		spec := jobSpec(template, count)
		spec.Completions, spec.CompletionMode = &count, new(batchv1.IndexedCompletion)
		return jobset.ReplicatedJob{Name: name, Replicas: 1, Template: batchv1.JobTemplateSpec{Spec: spec}}
	}
	return &jobset.JobSet{ObjectMeta: meta, Spec: jobset.JobSetSpec{
		ReplicatedJobs: []jobset.ReplicatedJob{role("leader", s.template(meta.Name), 1), role("workers", workers, count)},
		Network:        &jobset.Network{EnableDNSHostnames: new(false)}, SuccessPolicy: &jobset.SuccessPolicy{Operator: jobset.OperatorAll},
	}}
}

func (s *scenario) container(name string) v1.Container {
	wanted := v1.ResourceList{v1.ResourceCPU: s.cpu()}
	if s.chance(60) {
		wanted[v1.ResourceMemory] = resource.MustParse(pick(s, "512Mi", "1Gi", "3Gi"))
	}
	c := v1.Container{Name: name, Image: "app"}
	switch {
	case s.chance(8):
	case s.chance(15):
		c.Resources.Limits = wanted
	case s.chance(12):
		cards := pick[v1.ResourceName](s, "0", "1", "1", "2")
		c.Resources.Requests, c.Resources.Limits = wanted, amounts(gpu, cards)
	default:
		c.Resources.Requests = wanted
	}
	return c
}

func (s *scenario) template(app string) v1.PodTemplateSpec {
	t := v1.PodTemplateSpec{Spec: v1.PodSpec{Containers: []v1.Container{s.container("main")}}}
	t.Labels = map[string]string{appLabel: app, revisionLabel: "0"}
	if s.chance(12) {
		t.Spec.InitContainers = []v1.Container{s.container("first")}
		t.Spec.InitContainers[0].RestartPolicy = pick(s, nil, new(v1.ContainerRestartPolicyAlways))
	}
	if s.chance(12) {
		t.Spec.RuntimeClassName = new("all-sandbox")
	}
	if s.chance(10) {
		t.Spec.PriorityClassName = "all-urgent"
	}
	if s.chance(25) {
		t.Spec.Tolerations = tolerating(spot)
	}
	if s.chance(10) {
		t.Spec.NodeSelector = map[string]string{poolLabel: pick(s, "a", "a", "b")}
	} else if s.chance(8) {
		term := v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{
			{Key: poolLabel, Operator: pick(s, v1.NodeSelectorOpIn, v1.NodeSelectorOpNotIn), Values: []string{pick(s, "a", "b")}},
		}}
		t.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{term}},
		}}
	}
	if s.hasRacks && s.chance(60) || s.chance(2) {
		key := pick(s, kueue.PodSetRequiredTopologyAnnotation, kueue.PodSetRequiredTopologyAnnotation, kueue.PodSetPreferredTopologyAnnotation)
		t.Annotations = map[string]string{key: pick(s, rackLabel, rackLabel, rackLabel, v1.LabelHostname, v1.LabelTopologyZone)}
	}
	return t
}
