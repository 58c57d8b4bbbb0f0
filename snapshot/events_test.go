package snapshot_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/snapshot"
)

func event(name, pod, reason string, second int64) *v1.Event {
	return &v1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: "default", Name: name, Annotations: map[string]string{"token": "hunter2"}},
		InvolvedObject: v1.ObjectReference{Kind: "Pod", Name: pod},
		Source:         v1.EventSource{Component: "kubelet", Host: "hunter2"},
		Reason:         reason, Message: name, Count: int32(second), LastTimestamp: metav1.Unix(second, 0),
	}
}

func podIn(phase v1.PodPhase, name string) *v1.Pod {
	own := pod(name, "a")
	own.Namespace, own.Status.Phase = "default", phase
	return own
}

func messages(snap *snapshot.Snapshot) (all []string) {
	for _, e := range snapshot.List[*v1.Event](snap) {
		all = append(all, e.Message)
	}
	return all
}

func TestOnlyTheLatestEventsThatMatterAreRead(t *testing.T) {
	whole, err := snapshot.New(podIn(v1.PodPending, "waits"), podIn(v1.PodRunning, "runs"),
		event("early", "waits", "FailedMount", 10), event("late", "waits", "FailedMount", 20), event("chatter", "waits", "Scheduled", 30),
		event("past", "runs", "FailedMount", 10), event("orphan", "gone", "FailedMount", 10))
	require.NoError(t, err)
	assert.Equal(t, []string{"late"}, messages(mustLoad(t, written(t, whole))))
}

func TestACaptureKeepsOnlyTheWordsOfCurrentFailures(t *testing.T) {
	snap := capture(t, podIn(v1.PodPending, "waits"), podIn(v1.PodPending, "pulls"), event("current", "waits", "FailedMount", 20),
		event("overtaken", "pulls", "FailedMount", 20), event("success", "pulls", "Pulling", 30))
	assert.Equal(t, []string{"current"}, messages(snap))
	assert.NotContains(t, written(t, snap), "hunter2")
}

func TestEventsDoNotChangeTheCaptureOfAHealthyCluster(t *testing.T) {
	running := podIn(v1.PodRunning, "runs")
	assert.Equal(t, written(t, capture(t, running)), written(t, capture(t, running, event("past", "runs", "FailedMount", 10))))
}

// Like format-1.yaml, this file is never regenerated.
func TestFormatTwoIsStillReadAndWritten(t *testing.T) {
	frozen, err := os.ReadFile("testdata/format-2.yaml")
	require.NoError(t, err)
	snap := mustLoad(t, string(frozen))
	assert.Equal(t, []string{"Node", "Pod", "Event"}, listed(snap))
	assert.Equal(t, []string{`secret "tls" not found`}, messages(snap))
	assert.YAMLEq(t, string(frozen), written(t, snap))
}

func TestAnErrorInADumpIsNoEmptyList(t *testing.T) {
	for _, text := range []string{
		"Error from server (Forbidden): pods is forbidden: User \"x\" cannot list resource \"pods\"\n",
		"error: You must be logged in to the server (Unauthorized)\n",
		"Unable to connect to the server: EOF\n",
		`{"apiVersion": "v1", "kind": "Status", "status": "Failure", "message": "pods is forbidden"}`,
	} {
		_, err := snapshot.LoadFS(files(map[string]string{"dump/nodes.yaml": nodeYAML("a"), "dump/pods.json": text}), "dump")
		assert.ErrorContains(t, err, "pods.json", text)
	}
}
