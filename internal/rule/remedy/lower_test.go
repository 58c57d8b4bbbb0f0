package remedy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/simulate"
)

func TestReduceTo(t *testing.T) {
	type cpus map[string]string
	for name, c := range map[string]struct {
		requests cpus
		overhead string
		injected []string
		target   int64
		// want is nil if there is no reduction.
		want cpus
	}{
		"the largest container takes a small cut": {requests: cpus{"app": "4", "proxy": "1"}, target: 3000, want: cpus{"app": "2"}},
		"all containers share a deep cut": {
			requests: cpus{"app": "4", "proxy": "2"}, target: 1500, want: cpus{"app": "1", "proxy": "500m"},
		},
		"the result is rounded down": {requests: cpus{"app": "4"}, target: 3777, want: cpus{"app": "3500m"}},
		"overhead stays":             {requests: cpus{"app": "2"}, overhead: "1", target: 2000, want: cpus{"app": "1"}},
		"an injected container stays": {
			requests: cpus{"app": "2", "proxy": "4"}, injected: []string{"proxy"}, target: 5000, want: cpus{"app": "1"},
		},
		"the total is within the target":  {requests: cpus{"app": "1"}, target: 1000},
		"overhead alone fills the target": {requests: cpus{"app": "2"}, overhead: "1", target: 1000},
		"no request is lowered to zero":   {requests: cpus{"app": "4", "proxy": "1m"}, target: 100},
	} {
		t.Run(name, func(t *testing.T) {
			s := &diagnose.PodContext{Pod: &v1.Pod{Spec: v1.PodSpec{Overhead: amounts(v1.ResourceCPU, c.overhead)}}}
			s.Subject = &simulate.Subject{Injected: &simulate.Injection{Containers: c.injected}}
			for container, cpu := range c.requests {
				resources := v1.ResourceRequirements{Requests: amounts(v1.ResourceCPU, cpu)}
				s.Pod.Spec.Containers = append(s.Pod.Spec.Containers, v1.Container{Name: container, Resources: resources})
			}
			var got cpus
			if r := reduceTo(s, Request(v1.ResourceCPU), c.target); r != nil {
				got = cpus{}
				for container, to := range r.to {
					got[container] = to.String()
				}
			}
			assert.Equal(t, c.want, got)
		})
	}
}
