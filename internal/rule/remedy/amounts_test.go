package remedy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// amounts returns a list with one resource, or nil if value is "".
func amounts(name v1.ResourceName, value string) v1.ResourceList {
	if value == "" {
		return nil
	}
	return v1.ResourceList{name: resource.MustParse(value)}
}

func TestSetKeepsTheContainerValid(t *testing.T) {
	type pair struct{ request, limit string }
	for name, c := range map[string]struct {
		amount        Amount
		to            string
		before, after pair
	}{
		"a request within the limit":     {Request(v1.ResourceCPU), "2", pair{"1", "4"}, pair{"2", "4"}},
		"a request above the limit":      {Request(v1.ResourceCPU), "8", pair{"1", "4"}, pair{"8", "8"}},
		"a request with no limit":        {Request(v1.ResourceCPU), "2", pair{}, pair{"2", ""}},
		"a limit above the request":      {Limit(v1.ResourceCPU), "4", pair{"1", ""}, pair{"1", "4"}},
		"a limit below the request":      {Limit(v1.ResourceCPU), "1", pair{"2", "4"}, pair{"1", "1"}},
		"a device's request and limit":   {Request(gpu), "1", pair{"2", "2"}, pair{"1", "1"}},
		"a device that has only a limit": {Request(gpu), "1", pair{"", "2"}, pair{"", "1"}},
	} {
		t.Run(name, func(t *testing.T) {
			of := func(p pair) v1.ResourceRequirements {
				return v1.ResourceRequirements{Requests: amounts(c.amount.Name, p.request), Limits: amounts(c.amount.Name, p.limit)}
			}
			got := of(c.before)
			c.amount.set(&got, resource.MustParse(c.to))
			assert.Equal(t, of(c.after), got)
		})
	}
}

func TestNotedAsDefault(t *testing.T) {
	pod := &v1.Pod{}
	pod.Annotations = map[string]string{
		"kubernetes.io/limit-ranger": "LimitRanger plugin set: cpu, memory request for container app; " +
			"memory limit for init container setup",
	}
	assert.True(t, notedAsDefault(pod, "cpu", "request", "app"))
	assert.True(t, notedAsDefault(pod, "memory", "limit", "setup"))
	assert.False(t, notedAsDefault(pod, "memory", "limit", "app"))
	assert.False(t, notedAsDefault(pod, "cpu", "limit", "setup"))
}
