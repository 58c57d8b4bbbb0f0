package nearmiss_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/internal/convention/nearmiss"
)

func TestSlipsAreToldFromSiblings(t *testing.T) {
	for pair, slip := range map[[2]string]bool{
		{"standard-sdd", "standard-ssd"}: true, {"pool_class", "pool-class"}: true, {"Linux", "linux"}: true, {"prdo", "prod"}: true,
		{"pool-1", "pool-2"}: false, {"us-east-1a", "us-east-1b"}: false, {"gp2", "gp3"}: false, {"ssd", "hdd"}: false,
		{"same", "same"}: false, {"", "a"}: false, {"sdd", "ssd"}: true, {"cpu", "gpu"}: false,
	} {
		assert.Equal(t, slip, nearmiss.Name(pair[0], pair[1]), pair)
	}
	assert.True(t, nearmiss.Key("zone", "topology.kubernetes.io/zone"))
	assert.False(t, nearmiss.Key("a.example/team", "other.example/team"))
	assert.True(t, nearmiss.Value("role", "true", ""))
	assert.True(t, nearmiss.Value("kubernetes.io/arch", "x86_64", "amd64"))
	assert.False(t, nearmiss.Value("kubernetes.io/arch", "arm64", "amd64"))
	assert.Equal(t, "standard", nearmiss.Closest("standrd", []string{"premium", "stondard", "standard"}))
}
