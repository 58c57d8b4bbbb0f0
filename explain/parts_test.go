package explain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate/simtest"
)

func summariesOf(findings []explain.Finding) string {
	var text strings.Builder
	for _, finding := range findings {
		text.WriteString(finding.Summary + "\n")
	}
	return text.String()
}

func TestUnlikePodsOfOneOwnerAreExplainedAndFixedSeparately(t *testing.T) {
	tuner := subjectNamed(t, explained(t, "unlike-pods"), "tuner")
	assert.Contains(t, summariesOf(tuner.Findings), "tuner-head: Its topology spread allows only nodes with the label topology.kubernetes.io/zone")
	assert.Contains(t, summariesOf(tuner.Findings), "tuner-worker: It selects kubernetes.io/os=Linux")

	fix := tuner.Fixes[len(tuner.Fixes)-1]
	require.True(t, fix.Verified)
	assert.Contains(t, fix.Steps, "in RayCluster tuner, in tuner-worker, select kubernetes.io/os=linux instead of kubernetes.io/os=Linux")
	for _, change := range fix.Changes {
		if change.Name == "tuner-worker" {
			require.Len(t, change.Patch, 1)
			assert.Equal(t, "/spec/nodeSelector/kubernetes.io~1os", change.Patch[0].Path)
		}
	}
}

func operated(pods ...*v1.Pod) (objects []runtime.Object) {
	for _, pod := range pods {
		pod.OwnerReferences = []metav1.OwnerReference{
			{APIVersion: "ray.io/v1", Kind: "RayCluster", Name: "tuner", UID: "1", Controller: new(true)},
		}
		objects = append(objects, pod)
	}
	return objects
}

func TestAPartThatCannotBeFixedHidesNoOthersFix(t *testing.T) {
	worker := simtest.Node("worker").Label(v1.LabelOSStable, "linux").Build(t)
	slipped := simtest.Pod("b").NodeSelector(v1.LabelOSStable, "Linux").Build(t)
	pulling := simtest.Pod("a").RunningOn("worker").Build(t)
	pulling.Status = v1.PodStatus{Phase: v1.PodPending, ContainerStatuses: []v1.ContainerStatus{
		{Name: "app", State: v1.ContainerState{Waiting: &v1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}},
	}}
	sim := simtest.New(t, append(operated(pulling, slipped), worker)...)

	fixes := reportOn(t, sim, simtest.Inspect(t, sim)).Subjects[0].Fixes
	require.Len(t, fixes, 2)
	assert.Equal(t, explain.Manual, fixes[0].Kind)
	assert.Equal(t, []string{"in RayCluster tuner, in b, select kubernetes.io/os=linux instead of kubernetes.io/os=Linux"}, fixes[1].Steps)
	assert.Equal(t, "b", fixes[1].For)
	assert.False(t, fixes[1].Verified, "it does not make every pod run")
}

func TestLikePodsOfAnAbsentOwnerShareEachStep(t *testing.T) {
	worker := simtest.Node("worker").Label(v1.LabelOSStable, "linux").Build(t)
	var pods []*v1.Pod
	for i := range 20 {
		pod := simtest.Pod(fmt.Sprint("pod-", i)).NodeSelector(v1.LabelOSStable, "Linux").Build(t)
		pod.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "example.com/wait"}}
		pods = append(pods, pod)
	}
	sim := simtest.New(t, append(operated(pods...), worker)...)

	fix := reportOn(t, sim, simtest.Inspect(t, sim)).Subjects[0].Fixes[0]
	assert.Equal(t, []string{
		"in RayCluster tuner, remove the scheduling gates",
		"in RayCluster tuner, select kubernetes.io/os=linux instead of kubernetes.io/os=Linux",
	}, fix.Steps)
	assert.Len(t, fix.Changes, 20)
}

func TestAPodMayHaveWhatItsTemplateLacks(t *testing.T) {
	web := simtest.Pod("web").BuildDeployment(t, 1)
	pod := simtest.Pod("web").NodeSelector(v1.LabelOSStable, "Linux").SpreadBy(v1.LabelTopologyZone, 1).Build(t)
	sim := simtest.New(t, simtest.Node("worker").Label(v1.LabelOSStable, "linux").Build(t), web, pod)

	subject := reportOn(t, sim, simtest.Inspect(t, sim)).Subjects[0]
	assert.Equal(t, "Deployment", subject.Kind)
	assert.Contains(t, summariesOf(subject.Findings), "It selects kubernetes.io/os=Linux")
}
