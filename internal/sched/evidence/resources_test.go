package evidence

import (
	"testing"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/sched/cluster"
	"github.com/podfit/podfit/predicates"
)

func TestAnUnknownReasonIsAboutNoResource(t *testing.T) {
	pod := &v1.Pod{Spec: v1.PodSpec{Containers: []v1.Container{{Resources: v1.ResourceRequirements{
		Requests: v1.ResourceList{"example.com/gpu": resource.MustParse("1")},
	}}}}}
	source := For(cluster.Empty().With(&v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "worker"}}), pod, nil, nil)
	shortage := func(reason string) *predicates.Shortage {
		return source.Of(predicates.NodeResourcesFit, reason, 0).Shortage
	}

	assert.Equal(t, v1.ResourcePods, shortage("Too many pods").Resource)
	assert.Equal(t, v1.ResourceName("example.com/gpu"), shortage("Insufficient example.com/gpu").Resource)
	assert.Nil(t, shortage("a reason of a later release"))
}
