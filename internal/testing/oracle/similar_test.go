package oracle_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/simulate/simtest"
)

// similarPods is a small cluster and some manifests whose pods differ only slightly. A faulty shortcut would confuse such pods.
type similarPods struct {
	t      *testing.T
	random *rand.Rand
	nodes  []string
	// traits are the few that its pods are given, so that many pods share one.
	traits             []trait
	objects, manifests []runtime.Object
}

type trait func(*corev1.PodSpec)

func oneOf[T any](c *similarPods, choices ...T) T { return choices[c.random.IntN(len(choices))] }

func newSimilarPods(t *testing.T, seed uint64) *similarPods {
	c := &similarPods{t: t, random: rand.New(rand.NewPCG(seed, 1))}
	for i := range 4 + c.random.IntN(4) {
		c.addNode(fmt.Sprint("node-", i), []string{"a", "b", "c"}[i%3])
	}
	c.addStorage()
	c.objects = append(c.objects, simtest.Quota("pods").Namespace("green").Hard(corev1.ResourcePods, oneOf(c, "20", "99")).Build(t))
	for range 4 {
		c.traits = append(c.traits, c.trait())
	}
	for i := range 8 {
		pod := c.pod(fmt.Sprint("old-", i)).RunningOn(oneOf(c, c.nodes...)).Replicated().Build(t)
		if c.objects = append(c.objects, pod); c.random.IntN(5) == 0 {
			pod.DeletionTimestamp = new(metav1.Unix(1e9, 0))
		}
		c.vary(&pod.Spec)
	}
	for i := range 5 {
		pod := c.pod(fmt.Sprint("waiting-", i)).CPU(oneOf(c, "1", "7")).Build(t)
		c.vary(&pod.Spec)
		c.objects = append(c.objects, pod)
	}
	for i := range 6 {
		c.addManifest(fmt.Sprint("new-", i))
	}
	return c
}

func (c *similarPods) addNode(name, zone string) {
	builder := simtest.Node(name).Zone(zone).CPU(oneOf(c, "4", "6", "8")).Label("disk", oneOf(c, "ssd", "hdd"))
	node := builder.Allocatable(corev1.ResourcePods, "12").Build(c.t)
	node.Status.Images = []corev1.ContainerImage{{Names: []string{oneOf(c, "app:1", "app:2")}, SizeBytes: 2e9}}
	c.nodes, c.objects = append(c.nodes, name), append(c.objects, node)
}

// addStorage gives the nodes volumes, of which some are kept for a replica's claim by name.
func (c *similarPods) addStorage() {
	c.objects = append(c.objects, &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "local"}, Provisioner: "kubernetes.io/no-provisioner",
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	})
	for i := range 10 {
		builder := simtest.Volume(fmt.Sprint("pv-", i), oneOf(c, "1Gi", "5Gi")).Class("local")
		volume := oneOf(c, builder.OnNode(oneOf(c, c.nodes...)), builder.OnNode(oneOf(c, c.nodes...)), builder.InZone("b")).Build(c.t)
		if c.objects = append(c.objects, volume); i < 2 {
			volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: "blue", Name: fmt.Sprintf("data-new-%d-%d", c.random.IntN(6), i)}
		}
	}
	for _, namespace := range []string{"blue", "green"} {
		volume := simtest.Volume(namespace, "1Gi").OnNode(oneOf(c, c.nodes...)).Build(c.t)
		c.objects = append(c.objects, volume, simtest.Claim("shared", "1Gi").Namespace(namespace).BoundTo(namespace).Build(c.t))
	}
}

func (c *similarPods) pod(name string) simtest.PodBuilder {
	return simtest.Pod(name).Namespace(oneOf(c, "blue", "blue", "green")).Label("app", oneOf(c, "web", "db")).CPU(oneOf(c, "500m", "1"))
}

func (c *similarPods) addManifest(name string) {
	pod, replicas := c.pod(name), int32(2+c.random.IntN(7))
	if c.random.IntN(3) == 0 {
		set := pod.BuildStatefulSet(c.t, replicas, simtest.Claim("data", oneOf(c, "1Gi", "5Gi")).Class("local"))
		set.Spec.PodManagementPolicy = "Parallel"
		c.vary(&set.Spec.Template.Spec)
		c.manifests = append(c.manifests, set)
	} else {
		deployment := pod.BuildDeployment(c.t, replicas)
		c.vary(&deployment.Spec.Template.Spec)
		c.manifests = append(c.manifests, deployment)
	}
}

func (c *similarPods) vary(spec *corev1.PodSpec) {
	spec.Containers[0].Image = oneOf(c, "app:1", "app:2")
	if c.random.IntN(3) > 0 {
		oneOf(c, c.traits...)(spec)
	}
}

func (c *similarPods) trait() trait {
	key := oneOf(c, corev1.LabelHostname, corev1.LabelTopologyZone)
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{"app": oneOf(c, "web", "db")}}
	if c.random.IntN(4) == 0 {
		operator := oneOf(c, metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn)
		selector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "app", Operator: operator, Values: oneOf(c, []string{"db"}, []string{"cache", "db"})},
		}}
	}
	required := []corev1.PodAffinityTerm{{TopologyKey: key, LabelSelector: selector}}
	required[0].NamespaceSelector = oneOf(c, nil, nil, &metav1.LabelSelector{})
	preferred := []corev1.WeightedPodAffinityTerm{{Weight: 50, PodAffinityTerm: required[0]}}
	with := func(affinity corev1.Affinity) trait {
		return func(spec *corev1.PodSpec) { spec.Affinity = affinity.DeepCopy() }
	}
	spread := func(otherwise corev1.UnsatisfiableConstraintAction, nodes map[string]string) trait {
		return func(spec *corev1.PodSpec) {
			spec.NodeSelector = nodes
			spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{
				{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: otherwise, LabelSelector: selector},
			}
		}
	}
	ssd := map[string]string{"disk": "ssd"}
	return oneOf(c,
		with(corev1.Affinity{PodAffinity: &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}),
		with(corev1.Affinity{PodAffinity: &corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: preferred}}),
		with(corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}),
		with(corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: preferred}}),
		spread(corev1.DoNotSchedule, nil), spread(corev1.ScheduleAnyway, nil), spread(corev1.ScheduleAnyway, ssd),
		func(spec *corev1.PodSpec) { spec.NodeSelector = ssd },
		func(spec *corev1.PodSpec) {
			spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
		},
		func(spec *corev1.PodSpec) { spec.Volumes = simtest.Pod("").Mount("shared").Build(c.t).Spec.Volumes },
	)
}
