// Package queue says whether Kueue or Volcano holds a workload back: from what they have recorded
// or, for a workload that they have not seen, from their quotas.
package queue

import (
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	resourcehelpers "k8s.io/component-helpers/resource"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
)

// Reason is a simulate.QueueReason.
type Reason string

// The reasons, which package simulate describes.
const (
	Missing   Reason = "Missing"
	Stopped   Reason = "Stopped"
	Uncovered Reason = "Uncovered"
	TooLarge  Reason = "TooLarge"
	Mismatch  Reason = "Mismatch"
	Busy      Reason = "Busy"
	Other     Reason = "Other"
)

// Wait is a simulate.QueueWait.
type Wait struct {
	Kind, Name string
	Reason     Reason
	Resources  []v1.ResourceName
	Detail     string
	Recorded   string
}

func waiting(kind *store.Kind, name string, reason Reason, format string, args ...any) *Wait {
	return &Wait{Kind: kind.Kind, Name: name, Reason: reason, Detail: fmt.Sprintf(format, args...)}
}

func (w *Wait) about(resources ...v1.ResourceName) *Wait {
	w.Resources = resources
	return w
}

// Set is a number of pods with the same spec.
type Set struct {
	Name  string
	Spec  *v1.PodSpec
	Count int
}

// requests returns the total requests of the set's pods. A missing request defaults to the limit.
func (s Set) requests() v1.ResourceList {
	pod := &v1.Pod{Spec: *s.Spec.DeepCopy()}
	apiserver.Default(pod)
	total := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
	for name, each := range total {
		each.Mul(int64(s.Count))
		total[name] = each
	}
	return quotav1.RemoveZeros(total)
}

// shortage returns a Wait if wanted exceeds the queue's limit, most, or what is left of it after taken. Otherwise it returns nil.
// where is printed after the resource's name.
func shortage(kind *store.Kind, queue string, name v1.ResourceName, where string, wanted, most, taken resource.Quantity) *Wait {
	free := most.DeepCopy()
	if free.Sub(taken); free.Sign() < 0 {
		free.Set(0)
	}
	switch {
	case wanted.Cmp(most) > 0:
		return waiting(kind, queue, TooLarge, "it needs %s %s%s, and the queue can give at most %s",
			prose.Amount(wanted), name, where, prose.Amount(most)).about(name)
	case wanted.Cmp(free) > 0:
		return waiting(kind, queue, Busy, "it needs %s %s%s, and %s of %s is free",
			prose.Amount(wanted), name, where, prose.Amount(free), prose.Amount(most)).about(name)
	}
	return nil
}

func namesOf(list v1.ResourceList) []v1.ResourceName { return slices.Sorted(maps.Keys(list)) }
