package bench

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/kubernetes/pkg/controller/daemon/util"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate/simtest"
)

// This file builds the parts of the scenarios.

// full is the number of running pods that leaves a node 1 cpu.
const full = 10

// nodesWith returns one pool in three zones. The running pods' ReplicaSets have ten each.
func nodesWith(b *testing.B, nodes, podsEach int) (objects []store.Object) {
	for i := range nodes {
		name := fmt.Sprint("node-", i)
		node := simtest.Node(name).CPU("16").Memory("64Gi").Zone(fmt.Sprint("zone-", i%3)).Label("eks.amazonaws.com/nodegroup", "general")
		objects = append(objects, dumped(node.Build(b)))
		for j := range podsEach {
			app := fmt.Sprintf("app-%d-%d", j, i/10)
			pod := simtest.Pod(app).CPU("1500m").RunningOn(name).Replicated().Build(b)
			pod.Name += "-" + name
			objects = append(objects, dumped(pod))
		}
	}
	return objects
}

// withReplicaSets adds the owners of the running pods.
func withReplicaSets(objects []store.Object) []store.Object {
	added := sets.New[string]()
	for _, obj := range objects {
		pod, isPod := obj.(*v1.Pod)
		if !isPod || added.Has(pod.OwnerReferences[0].Name) {
			continue
		}
		template := v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: v1.PodSpec{Containers: pod.Spec.Containers}}
		set := &appsv1.ReplicaSet{
			ObjectMeta: metav1.ObjectMeta{Name: pod.OwnerReferences[0].Name, UID: pod.OwnerReferences[0].UID},
			Spec: appsv1.ReplicaSetSpec{
				Replicas: new(int32(10)), Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}, Template: template,
			},
		}
		objects = append(objects, dumped(set))
		added.Insert(set.Name)
	}
	return objects
}

func dumped(obj store.Object) store.Object {
	obj.SetUID(cmp.Or(obj.GetUID(), types.UID(obj.GetName())))
	obj.SetCreationTimestamp(metav1.Unix(1.79e9, 0))
	return obj
}

func deploying(b *testing.B, cluster []store.Object, pod simtest.PodBuilder, replicas int, flags ...string) question {
	return question{cluster, []store.Object{pod.BuildDeployment(b, int32(replicas))}, flags}
}

func stuckJob(b *testing.B, name string) []store.Object {
	pod := simtest.Pod(name).CPU("2").Build(b)
	pod.Spec.RestartPolicy, pod.Status.Phase = v1.RestartPolicyNever, v1.PodPending
	job := dumped(&batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: batchv1.JobSpec{
			ManualSelector: new(true), Selector: &metav1.LabelSelector{MatchLabels: pod.Labels},
			Template: v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec},
		},
		Status: batchv1.JobStatus{Active: 1},
	})
	pod.Name += "-x"
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))}
	return []store.Object{job, dumped(pod)}
}

func onLocalVolumes(b *testing.B, nodes, volumes, replicas int) question {
	cluster := append(nodesWith(b, nodes, 0), &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "local"}, Provisioner: "kubernetes.io/no-provisioner",
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	})
	for i := range volumes {
		cluster = append(cluster, simtest.Volume(fmt.Sprint("pv-", i), "10Gi").Class("local").OnNode(fmt.Sprint("node-", i%nodes)).Build(b))
	}
	set := simtest.Pod("db").CPU("10m").BuildStatefulSet(b, int32(replicas), simtest.Claim("data", "10Gi").Class("local"))
	return question{cluster: cluster, manifests: []store.Object{set}}
}

// controlled returns a dumped Deployment and its ReplicaSet.
func controlled(b *testing.B, pod simtest.PodBuilder, replicas int32) (*appsv1.Deployment, *appsv1.ReplicaSet) {
	deployment := pod.BuildDeployment(b, replicas)
	set := &appsv1.ReplicaSet{
		ObjectMeta: metav1.ObjectMeta{Name: deployment.Name + "-1", OwnerReferences: ownedBy(dumped(deployment))},
		Spec:       appsv1.ReplicaSetSpec{Replicas: &replicas, Selector: deployment.Spec.Selector, Template: deployment.Spec.Template},
	}
	dumped(set)
	return deployment, set
}

func ownedBy(owner store.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, store.KindOf(owner).GroupVersionKind)}
}

// stuck returns a Deployment whose pods are all Pending.
func stuck(b *testing.B, pod simtest.PodBuilder, replicas int32) []store.Object {
	deployment, set := controlled(b, pod, replicas)
	objects := []store.Object{deployment, set}
	for i := range replicas {
		own := pod.Build(b)
		own.Name, own.OwnerReferences, own.Status.Phase = fmt.Sprint(set.Name, "-", i), ownedBy(set), v1.PodPending
		objects = append(objects, dumped(own))
	}
	return objects
}

// crowdedDaemons returns nodes with 30 DaemonSets. Every tenth node has room for only 25 pods.
func crowdedDaemons(b *testing.B, nodes int) []store.Object {
	const sets, slots = 30, 25
	objects := nodesWith(b, nodes, 0)
	for i := 0; i < nodes; i += 10 {
		objects[i].(*v1.Node).Status.Allocatable[v1.ResourcePods] = *resource.NewQuantity(slots, resource.DecimalSI)
	}
	for j := range sets {
		builder := simtest.Pod(fmt.Sprint("ds-", j)).CPU("10m")
		set := dumped(builder.BuildDaemonSet(b))
		objects = append(objects, set)
		for i, node := range objects[:nodes] {
			pod := builder.RunningOn(node.GetName()).Build(b)
			pod.Status.Conditions = []v1.PodCondition{{Type: v1.PodReady, Status: v1.ConditionTrue}}
			if i%10 == 0 && j >= slots {
				pod = builder.Build(b)
				pod.Spec.Affinity, pod.Status.Phase = util.ReplaceDaemonSetPodNodeNameNodeAffinity(nil, node.GetName()), v1.PodPending
			}
			pod.Name, pod.OwnerReferences = fmt.Sprint(set.GetName(), "-", i), ownedBy(set)
			objects = append(objects, dumped(pod))
		}
	}
	return objects
}

// written returns the dumped objects of some YAML.
func written(b *testing.B, text string) []store.Object {
	manifests := simtest.ReadManifests(b, strings.NewReader(text))
	return xslices.Map(manifests, func(obj runtime.Object) store.Object { return dumped(obj.(store.Object)) })
}

// queuedJobs returns a queue of Kueue's, and Jobs that it has not admitted.
func queuedJobs(b *testing.B, jobs int) []store.Object {
	const kueue, template = "---\napiVersion: kueue.x-k8s.io/v1beta2\n",
		`{spec: {restartPolicy: Never, containers: [{name: app, image: app, resources: {requests: {cpu: "2"}}}]}}`
	var text strings.Builder
	text.WriteString(kueue + "kind: ResourceFlavor\nmetadata: {name: plain}\n" +
		kueue + "kind: LocalQueue\nmetadata: {name: q}\nspec: {clusterQueue: cq}\n" +
		kueue + "kind: ClusterQueue\nmetadata: {name: cq}\nspec: {namespaceSelector: {}, resourceGroups: " +
		"[{coveredResources: [cpu], flavors: [{name: plain, resources: [{name: cpu, nominalQuota: 40}]}]}]}\n")
	for i := range jobs {
		fmt.Fprintf(&text, `---
apiVersion: batch/v1
kind: Job
metadata: {name: job-%[1]d, labels: {kueue.x-k8s.io/queue-name: q}}
spec: {suspend: true, template: %[2]s}
%[3]skind: Workload
metadata: {name: for-job-%[1]d, ownerReferences: [{apiVersion: batch/v1, kind: Job, name: job-%[1]d, uid: job-%[1]d, controller: true}]}
spec: {queueName: q, active: true, podSets: [{name: main, count: 1, template: %[2]s}]}
status: {conditions: [{type: QuotaReserved, status: "False", reason: Pending, lastTransitionTime: "2026-09-21T14:13:20Z",
  message: "couldn't assign flavors to pod set main: insufficient unused quota for cpu in flavor plain, 2 more needed"}]}
`, i, template, kueue)
	}
	return written(b, text.String())
}

// nodePools returns Karpenter's. All but the first have a taint.
func nodePools(b *testing.B, count int) []store.Object {
	var text strings.Builder
	for i, taint := 0, ""; i < count; i, taint = i+1, fmt.Sprintf("{key: team, value: t%d, effect: NoSchedule}", i) {
		fmt.Fprintf(&text, `---
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: pool-%d}
spec: {template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, taints: [%s],
  requirements: [{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}]}}}
`, i, taint)
	}
	return written(b, text.String())
}

// instanceTypes returns the flag for a catalogue with sizes of 2 to 64 cpu.
func instanceTypes(b *testing.B, count int) []string {
	entries := make([]string, count)
	for i := range entries {
		cpu := 2 << (i % 8 % 6)
		entries[i] = fmt.Sprintf(`{"name": "f%d.s%d", "resources": {"cpu": "%d", "memory": "%dGi", "pods": "110"}, "offerings": [{"price": %f,
"requirements": [{"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand", "spot"]},
{"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["zone-0", "zone-1", "zone-2"]}]}]}`,
			i/8, i%8, cpu, cpu*(2+i/8%3*2), 0.025*float64(cpu)+float64(i)/1e4)
	}
	path := filepath.Join(b.TempDir(), "types.json")
	require.NoError(b, os.WriteFile(path, []byte("["+strings.Join(entries, ",")+"]"), 0o600))
	return []string{"--instance-types", path}
}
