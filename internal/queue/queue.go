// Package queue says whether Kueue or Volcano holds a workload back: from what they have recorded
// or, for a workload that they have not seen, from their quotas.
package queue

import (
	"fmt"
	"maps"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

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
	Invalid   Reason = "Invalid"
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

// shortage returns a Wait if wanted exceeds the most that a queue can give, or what is free of that. Otherwise it returns nil.
// where is printed after the resource's name.
func shortage(kind *store.Kind, queue string, name v1.ResourceName, where string, wanted, most, free resource.Quantity) *Wait {
	free = larger(free, resource.Quantity{})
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

func sum(amounts ...resource.Quantity) (total resource.Quantity) {
	for _, amount := range amounts {
		total.Add(amount)
	}
	return total
}

func minus(a, b resource.Quantity) resource.Quantity {
	a = a.DeepCopy()
	a.Sub(b)
	return a
}

// excess returns by how much a exceeds b, or zero.
func excess(a, b resource.Quantity) resource.Quantity {
	return larger(minus(a, b), resource.Quantity{})
}

func larger(a, b resource.Quantity) resource.Quantity {
	if a.Cmp(b) >= 0 {
		return a
	}
	return b
}

func smaller(a, b resource.Quantity) resource.Quantity {
	if a.Cmp(b) <= 0 {
		return a
	}
	return b
}

// timesIn returns how many pods that each request so much fit into some room.
func timesIn(each v1.ResourceList, room func(v1.ResourceName) resource.Quantity) int {
	times := float64(math.MaxInt32)
	for name, amount := range each {
		if has := room(name); amount.Sign() > 0 {
			times = min(times, has.AsApproximateFloat64()/amount.AsApproximateFloat64()+1e-9)
		}
	}
	return max(0, int(times))
}
