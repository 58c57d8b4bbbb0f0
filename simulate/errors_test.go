package simulate_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/simtest"
	"github.com/podfit/podfit/snapshot"
)

func TestErrorsCanBeToldApart(t *testing.T) {
	t.Parallel()
	sim, closed := simtest.New(t, simtest.Node("worker").Build(t)), simtest.New(t)
	closed.Close()
	read := func(limits snapshot.Limits, text string) error {
		_, err := snapshot.Loader{Stdin: strings.NewReader(text), Limits: limits}.Load(t.Context(), "-")
		return err
	}
	failure := func(_ *simulate.Outcome, err error) error { return err }
	const node = "{apiVersion: v1, kind: Node, metadata: {name: a}}"
	_, absent := snapshot.Load("absent.yaml")
	lenient := simtest.Apply(t, sim, simtest.Pod("web").PriorityClass("unknown").Build(t)).Outcome()
	bySort := map[error][]error{
		snapshot.ErrInvalid: {read(snapshot.Limits{}, "{kind: Node"), failure(sim.Apply(t.Context(), &v1.Pod{}))},
		snapshot.ErrLimit: {
			read(snapshot.Limits{Bytes: 9}, node), read(snapshot.Limits{ObjectBytes: 9}, node),
			read(snapshot.Limits{Objects: 1}, node+"\n---\n"+node),
			failure(sim.Apply(t.Context(), simtest.Pod("web").BuildDeployment(t, simulate.MaxReplicas+1))),
		},
		snapshot.ErrNotFound: {
			failure(sim.Drain(t.Context(), "other")), failure(sim.Inspect(t.Context(), simulate.Ref{Kind: "pod", Name: "other"})),
		},
		simulate.ErrIncomplete: {lenient.Strict()},
		simulate.ErrClosed:     {failure(closed.Inspect(t.Context()))},
		fs.ErrNotExist:         {absent},
	}
	for own, errs := range bySort {
		for _, err := range errs {
			for sort := range bySort {
				assert.Equal(t, errors.Is(own, sort), errors.Is(err, sort), "%v, as %v", err, sort)
			}
		}
	}
}

func TestManifestsTakeANamespaceInAnyForm(t *testing.T) {
	t.Parallel()
	web := simtest.Pod("web").CPU("1").BuildDeployment(t, 1)
	web.Namespace = ""
	scaler := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
		ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{Kind: "Deployment", Name: "web"}, MinReplicas: new(int32(3)), MaxReplicas: 3,
	}}
	list := &v1.List{Items: []runtime.RawExtension{{Object: web}, {Object: scaler}}}
	sim := simtest.New(t, simtest.Node("worker").CPU("8").Build(t))
	subject := simtest.Apply(t, sim, simtest.InNamespace(t, "shop", list)...).Schedules().Outcome().Subjects[0]
	assert.Equal(t, "shop", subject.Namespace)
	assert.Equal(t, 3, subject.Desired)
	assert.Empty(t, web.Namespace)
}
