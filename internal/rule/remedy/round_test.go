package remedy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
)

const (
	mebi = 1 << 20
	gibi = 1 << 30
	gpu  = v1.ResourceName("nvidia.com/gpu")
)

func TestRounding(t *testing.T) {
	for _, c := range []struct {
		name            v1.ResourceName
		units, down, up int64
	}{
		{v1.ResourceCPU, 0, 0, 0},
		{v1.ResourceCPU, 137, 130, 140},
		{v1.ResourceCPU, 1234, 1200, 1300},
		{v1.ResourceCPU, 3700, 3500, 4000},
		{v1.ResourceCPU, 4000, 4000, 4000},
		{v1.ResourceMemory, 1000 * mebi, 896 * mebi, gibi},
		{v1.ResourceMemory, 3 * gibi, 3 * gibi, 3 * gibi},
		{gpu, 7, 7, 7},
	} {
		assert.Equal(t, c.down, RoundDown(c.name, c.units), "%d %s down", c.units, c.name)
		assert.Equal(t, c.up, RoundUp(c.units, InBytes(c.name)), "%d %s up", c.units, c.name)
	}
}

func TestRoundingMovesLessThanAFifth(t *testing.T) {
	for units := int64(1); units < 1<<50; units += units/3 + 1 {
		for _, name := range []v1.ResourceName{v1.ResourceCPU, v1.ResourceMemory} {
			down, up := RoundDown(name, units), RoundUp(units, InBytes(name))
			require.True(t, down <= units && 5*(units-down) < units, "%d %s rounds down to %d", units, name, down)
			require.True(t, up >= units && 5*(up-units) < units, "%d %s rounds up to %d", units, name, up)
		}
	}
}

func TestLessHeadroom(t *testing.T) {
	assert.EqualValues(t, 900, LessHeadroom(v1.ResourceCPU, 1000))
	assert.EqualValues(t, 16, LessHeadroom(gpu, 16))
}

func TestMachineSize(t *testing.T) {
	for _, c := range []struct {
		name        v1.ResourceName
		units, want int64
	}{
		{v1.ResourceCPU, 100, 1000},
		{v1.ResourceCPU, 1000, 2000},
		{v1.ResourceCPU, 2000, 3000},
		{v1.ResourceCPU, 7000, 8000},
		{v1.ResourceCPU, 8000, 12000},
		{v1.ResourceMemory, 20 * gibi, 24 * gibi},
		{gpu, 3, 4},
		{gpu, 8, 8},
	} {
		assert.Equal(t, c.want, MachineSize(c.name, c.units), "%d %s", c.units, c.name)
	}
}
