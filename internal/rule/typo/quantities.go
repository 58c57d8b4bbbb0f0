package typo

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/diagnose"
)

// This file finds the quantity that was probably meant.

// scale is what a quantity measures.
type scale int

const (
	each  scale = iota // what one container or pod gets
	most               // the most that one may have
	total              // what a namespace or a node pool has
	disk               // what a volume has
)

const mebi, gibi = 1 << 20, 1 << 30

// quantities returns those of cpu, memory and storage, also under names such as "requests.cpu".
func (r reader) quantities(of scale, lists ...v1.ResourceList) (all []value) {
	for _, list := range lists {
		for _, key := range slices.Sorted(maps.Keys(list)) {
			name, written := measured(key), list[key]
			if name == "" {
				continue
			}
			all = append(all, value{
				field: string(key), text: asWritten(written), quantity: true, set: func(to string) { list[key] = resource.MustParse(to) },
				readings: func() []string { return r.otherUnits(of, name, written) },
			})
		}
	}
	return all
}

// asWritten undoes the canonical form, in which 8000 is 8k.
func asWritten(q resource.Quantity) string {
	if strings.HasSuffix(q.String(), "k") {
		return strconv.FormatInt(q.Value(), 10)
	}
	return q.String()
}

// measured returns cpu, memory or storage for a resource of that kind, and "" for any other.
func measured(key v1.ResourceName) v1.ResourceName {
	for _, name := range []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory, v1.ResourceStorage} {
		if key == name || strings.HasSuffix(string(key), "."+string(name)) || strings.HasSuffix(string(key), "ephemeral-"+string(name)) {
			return name
		}
	}
	return ""
}

// otherUnits returns the same number in the units that make more sense, the likeliest first.
func (r reader) otherUnits(of scale, name v1.ResourceName, q resource.Quantity) (readings []string) {
	number := q.Value()
	if q.MilliValue()%1000 != 0 {
		number = q.MilliValue()
	}
	switch meant, mistaken := intendedQuantity(r.ClusterContext, name, q); {
	case q.IsZero():
	case name == v1.ResourceCPU && q.MilliValue() <= 32 && of != each:
		return []string{fmt.Sprint(q.MilliValue())}
	case name == v1.ResourceCPU && mistaken && of == each:
		return []string{meant.String()}
	case name == v1.ResourceCPU:
	case number < 16<<10 && (number < 16 || of >= total && number < 256):
		return []string{fmt.Sprintf("%dGi", number)}
	case number < 16<<10 && of == total:
		return []string{fmt.Sprintf("%dMi", number), fmt.Sprintf("%dGi", number)}
	case number < 16<<10:
		return []string{fmt.Sprintf("%dMi", number)}
	case (of == total || of == most) && number%mebi == 0 && number <= 32*mebi:
		return []string{fmt.Sprintf("%dGi", number/mebi)}
	case of == each && mistaken && name == v1.ResourceMemory:
		return []string{meant.String()}
	}
	return nil
}

// spelledOut says what a quantity comes to, such as "8 bytes".
func spelledOut(field, text string) string {
	q := resource.MustParse(text)
	switch amount := q.AsApproximateFloat64(); {
	case measured(v1.ResourceName(field)) == v1.ResourceCPU:
		return fmt.Sprintf("%s cores", strconv.FormatFloat(amount, 'f', -1, 64))
	case amount >= gibi && measured(v1.ResourceName(field)) == v1.ResourceStorage:
		return "1,024 times the size of a free volume"
	case amount >= gibi:
		return "far more than any node has"
	case amount >= mebi:
		return "less than most containers need"
	default:
		return fmt.Sprintf("%g bytes", amount)
	}
}

// intendedQuantity returns what a quantity was probably meant to be, such as 500m for 500 cpu, or 512Mi for 512 bytes.
// The result means nothing unless mistaken is true.
func intendedQuantity(s *diagnose.ClusterContext, name v1.ResourceName, q resource.Quantity) (_ resource.Quantity, mistaken bool) {
	switch {
	case q.IsZero():
	case name == v1.ResourceCPU && q.Value()%mebi == 0:
		return *resource.NewMilliQuantity(q.Value()/mebi, resource.DecimalSI), true
	case name == v1.ResourceCPU && q.Value()%1e6 == 0:
		return *resource.NewMilliQuantity(q.Value()/1e6, resource.DecimalSI), true
	case name == v1.ResourceCPU && q.Value() >= 50:
		return *resource.NewMilliQuantity(q.Value(), resource.DecimalSI), exceedsEveryNode(s, name, q, 2)
	case name == v1.ResourceMemory && q.Value() >= 128<<30 && q.Value()%(1<<30) == 0:
		return *resource.NewQuantity(q.Value()>>10, resource.BinarySI), exceedsEveryNode(s, name, q, 8)
	case name != v1.ResourceCPU && q.Value() < 16:
		return *resource.NewQuantity(q.MilliValue()*mebi, resource.BinarySI), true
	case name != v1.ResourceCPU && q.Value() < 16<<10:
		return *resource.NewQuantity(q.Value()*mebi, resource.BinarySI), true
	}
	return q, false
}

// exceedsEveryNode reports whether a quantity is more than factor times the size of every node. It is false if there is no node.
func exceedsEveryNode(s *diagnose.ClusterContext, name v1.ResourceName, q resource.Quantity, factor int64) bool {
	return len(s.Nodes) > 0 && !slices.ContainsFunc(s.Nodes, func(node *v1.Node) bool {
		size := max(node.Status.Capacity.Name(name, "").Value(), node.Status.Allocatable.Name(name, "").Value())
		return size*factor >= q.Value()
	})
}
