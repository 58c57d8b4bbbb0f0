package bench

import (
	"cmp"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate/simtest"
)

type question struct {
	cluster, manifests []store.Object
	flags              []string
}

// scenarios are ordinary questions that can each be asked at any scale.
var scenarios = []struct {
	name    string
	fixable bool
	at      func(b *testing.B, scale int) question
}{
	{"many-manifests", true, func(b *testing.B, scale int) question {
		q := question{cluster: nodesWith(b, 20, full)}
		for i := range 10 * scale {
			q.manifests = append(q.manifests, simtest.Pod(fmt.Sprint("web-", i)).CPU("2").BuildDeployment(b, 2))
		}
		return q
	}},
	{"job-queue", true, func(b *testing.B, scale int) question {
		q := question{cluster: nodesWith(b, 100, full)}
		for i := range 500 * scale {
			q.cluster = append(q.cluster, stuckJob(b, fmt.Sprint("job-", i))...)
		}
		return q
	}},
	{"many-volumes", false, func(b *testing.B, scale int) question { return onLocalVolumes(b, 100*scale, 400*scale, 3) }},
	{"a-volume-each", false, func(b *testing.B, scale int) question { return onLocalVolumes(b, 10*scale, 100*scale, 100*scale) }},
	{"replicas", false, func(b *testing.B, scale int) question {
		return deploying(b, nodesWith(b, 100, 0), simtest.Pod("web").CPU("10m"), 1000*scale)
	}},
	{"one-to-a-node", true, func(b *testing.B, scale int) question {
		return deploying(b, nodesWith(b, 100, full/2), simtest.Pod("web").CPU("100m").AwayFrom("web", v1.LabelHostname), 120*scale)
	}},
	{"headroom", false, func(b *testing.B, scale int) question {
		return deploying(b, nodesWith(b, 20*scale, 0), simtest.Pod("web").CPU("1m"), 1, "--headroom")
	}},
	{"lost-zone", false, func(b *testing.B, scale int) question {
		return question{cluster: nodesWith(b, 100*scale, full), flags: []string{"--lose-zone", "zone-0"}}
	}},
	{"lost-zone-with-owners", true, func(b *testing.B, scale int) question {
		return question{cluster: withReplicaSets(nodesWith(b, 100*scale, full)), flags: []string{"--lose-zone", "zone-0"}}
	}},
}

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
