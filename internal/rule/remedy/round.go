package remedy

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/units"
)

// This file rounds amounts to numbers that a person would write. All are in the scheduler's units.

// InBytes reports whether a resource is measured in bytes.
func InBytes(name v1.ResourceName) bool {
	return units.Quantity(name, 1).Format == resource.BinarySI
}

// roundingStep returns the multiple to round an amount to: the largest that is at most a fifth of it, and at least 1.
// It is a power of two for bytes, and otherwise one or five times a power of ten.
func roundingStep(units int64, bytes bool) int64 {
	step := int64(1)
	for next := step; next > 0 && next <= units/5; {
		switch step = next; {
		case bytes:
			next *= 2
		case step == powerOfTen(step):
			next *= 5
		default:
			next *= 2
		}
	}
	return step
}

func powerOfTen(atMost int64) int64 {
	power := int64(1)
	for power <= atMost/10 {
		power *= 10
	}
	return power
}

// RoundDown rounds an amount of a resource down, by less than a fifth.
func RoundDown(name v1.ResourceName, units int64) int64 {
	step := roundingStep(units, InBytes(name))
	return units / step * step
}

// RoundUp rounds an amount up, by less than a fifth. bytes selects multiples of a power of two.
func RoundUp(units int64, bytes bool) int64 {
	step := roundingStep(units, bytes)
	return (units + step - 1) / step * step
}

// LessHeadroom takes a tenth off an amount of cpu, memory or ephemeral storage, so that a small change does not undo a fix.
func LessHeadroom(name v1.ResourceName, units int64) int64 {
	if diagnose.Divisible(name) {
		return units - units/10
	}
	return units
}

// MachineSize returns the smallest usual size of a machine that holds an amount. For cores and gibibytes that is
// one of 1, 2, 3, 4, 6, 8, 12…, with a tenth to spare. For devices it is a power of two.
func MachineSize(name v1.ResourceName, units int64) int64 {
	size := int64(1)
	if name == v1.ResourceCPU {
		size = 1000
	} else if InBytes(name) {
		size = 1 << 30
	}
	if diagnose.Divisible(name) {
		units += units / 10
	}
	for first := size; size < units && size > 0; size *= 2 {
		if between := size + size/2; size > first && between >= units && diagnose.Divisible(name) {
			return between
		}
	}
	return max(size, units)
}
