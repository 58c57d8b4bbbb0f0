package slim

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
)

func runningPod() *v1.Pod {
	ready := []v1.PodCondition{{Type: v1.PodReady, Status: v1.ConditionTrue}}
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			UID: "u", CreationTimestamp: metav1.Unix(1, 0),
			Annotations:   map[string]string{v1.MirrorPodAnnotationKey: "x", v1.LastAppliedConfigAnnotation: "{}"},
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubectl"}},
		},
		Spec: v1.PodSpec{
			NodeName: "a",
			Containers: []v1.Container{{
				Name: "app", Image: "app", Args: []string{"run"}, Env: []v1.EnvVar{{Name: "A"}},
				Ports: []v1.ContainerPort{{HostPort: 80}}, VolumeMounts: []v1.VolumeMount{{Name: "scratch"}},
			}},
			Volumes: []v1.Volume{
				{Name: "scratch", VolumeSource: v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}}},
				{Name: "data", VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{}}},
				{Name: "disk", VolumeSource: v1.VolumeSource{ISCSI: &v1.ISCSIVolumeSource{}}},
			},
		},
		Status: v1.PodStatus{Phase: v1.PodRunning, Conditions: ready, ContainerStatuses: []v1.ContainerStatus{{
			Name: "app", ContainerID: "id", State: v1.ContainerState{Waiting: &v1.ContainerStateWaiting{Reason: "ErrImagePull"}},
		}}},
	}
}

func TestARunningPodKeepsWhatSchedulingReads(t *testing.T) {
	pod := runningPod()
	shared := pod.Annotations
	Load(pod)
	assert.Equal(t, map[string]string{v1.MirrorPodAnnotationKey: "x"}, pod.Annotations)
	assert.Len(t, shared, 2, "other pods may share the map")
	assert.Nil(t, pod.ManagedFields)
	assert.Equal(t, []v1.Container{{Name: "app", Image: "app", Ports: []v1.ContainerPort{{HostPort: 80}}}}, pod.Spec.Containers)
	assert.Equal(t, runningPod().Spec.Volumes[1:], pod.Spec.Volumes)
	assert.Nil(t, pod.Status.ContainerStatuses)
}

func TestUnscheduledAndHandWrittenPodsStayWhole(t *testing.T) {
	unscheduled, handWritten := runningPod(), runningPod()
	unscheduled.Spec.NodeName, handWritten.UID = "", ""
	for _, pod := range []*v1.Pod{unscheduled, handWritten} {
		before := pod.DeepCopy()
		Load(pod)
		assert.Equal(t, before.Spec, pod.Spec)
		assert.Equal(t, before.Status, pod.Status)
	}
}

func TestAPodThatIsNotReadyKeepsWhyItWaits(t *testing.T) {
	for _, phase := range []v1.PodPhase{v1.PodPending, v1.PodRunning} {
		pod := runningPod()
		pod.Status.Phase, pod.Status.Conditions = phase, nil
		Load(pod)
		assert.Equal(t, "ErrImagePull", pod.Status.ContainerStatuses[0].State.Waiting.Reason)
	}
}

func TestMountsStayIfTheyNeedANodeFeature(t *testing.T) {
	pod := runningPod()
	pod.Spec.Containers[0].VolumeMounts[0].BindMountOptions = []string{"noexec"}
	Load(pod)
	assert.Len(t, pod.Spec.Containers[0].VolumeMounts, 1)
	assert.Len(t, pod.Spec.Volumes, 3)
}

func TestAResizedPodTakesTheSameRoom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	cpu := func() v1.ResourceList {
		one := v1.ResourceList{v1.ResourceCPU: resource.MustParse("1")}
		return []v1.ResourceList{nil, {}, one, one, one, {v1.ResourceCPU: resource.MustParse("2")}}[random.IntN(6)]
	}
	container := func(name string) ([]v1.Container, []v1.ContainerStatus) {
		status := v1.ContainerStatus{Name: name, AllocatedResources: cpu()}
		if random.IntN(2) == 0 {
			status.Resources = &v1.ResourceRequirements{Requests: cpu(), Limits: cpu()}
		}
		return []v1.Container{{Name: name,
			Resources: v1.ResourceRequirements{Requests: cpu(), Limits: cpu()}}}, []v1.ContainerStatus{status}
	}
	options := resourcehelper.PodResourcesOptions{UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true}
	dropped := 0
	for range 3000 {
		pod := runningPod()
		pod.Spec.Containers, pod.Status.ContainerStatuses = container("app")
		pod.Spec.InitContainers, pod.Status.InitContainerStatuses = container("init")
		if random.IntN(4) == 0 {
			pod.Status.Conditions = []v1.PodCondition{{Type: v1.PodResizePending, Reason: v1.PodReasonInfeasible}}
		}
		whole := pod.DeepCopy()
		Load(pod)
		require.True(t,
			equality.Semantic.DeepEqual(resourcehelper.PodRequests(whole, options), resourcehelper.PodRequests(pod, options)), whole)
		require.True(t, equality.Semantic.DeepEqual(resourcehelper.PodLimits(whole, options), resourcehelper.PodLimits(pod, options)),
			whole)
		if pod.Status.ContainerStatuses == nil {
			dropped++
		}
	}
	assert.Greater(t, dropped, 100)
}
