package remedy

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/sched/evidence"
)

// This file gives amounts, in the scheduler's units, the shape that a person would write.

func InBytes(name v1.ResourceName) bool {
	return evidence.Quantity(name, 1).Format == resource.BinarySI
}

// grain is the step between round amounts of about some size: a power of two for bytes, and
// one or five times a power of ten for the rest.
func grain(units int64, bytes bool) int64 {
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

func RoundDown(name v1.ResourceName, units int64) int64 {
	step := grain(units, InBytes(name))
	return units / step * step
}

func RoundUp(units int64, bytes bool) int64 {
	step := grain(units, bytes)
	return (units + step - 1) / step * step
}

// LessHeadroom leaves a tenth of some room unused, so that the next small change does not undo a fix.
func LessHeadroom(name v1.ResourceName, units int64) int64 {
	if diagnose.Divisible(name) {
		return units - units/10
	}
	return units
}

// MachineSize returns the next of 1, 2, 3, 4, 6, 8, 12… cores, gibibytes or devices that holds some amount.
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
