package release_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/sched/release"
)

func TestForReadsVersionsAsClustersReportThem(t *testing.T) {
	for _, tc := range []struct {
		text, want string
		exact      bool
	}{
		{"1.33", "v1.33.13", true},
		{"1.33+", "v1.33.13", true},
		{"v1.33.4", "v1.33.4", true},
		{"v1.32.9-eks-113cf36", "v1.32.9", true},
		{"1.34.1+k3s1", "v1.34.1", true},
		{"v1.35.2-gke.1074000", "v1.35.2", true},
		{"v1.24.3", "v1.32.0", false},
		{"0.37", "v1.32.0", false},
		{"1.38", release.Latest().Version, false},
		{"v2.0.0", release.Latest().Version, false},
	} {
		got, exact, err := release.For(tc.text)
		require.NoError(t, err, tc.text)
		assert.Equal(t, tc.want, got.Version, tc.text)
		assert.Equal(t, tc.exact, exact, tc.text)
	}
}

func TestForRefusesWhatIsNotAVersion(t *testing.T) {
	for _, text := range []string{"", "latest", "1", "1.x", "1.33.4.5", "1.99999999999999999999"} {
		_, _, err := release.For(text)
		assert.ErrorContains(t, err, "not a Kubernetes version", text)
	}
}

func TestTaintsAreNamedUntilAPatchRelease(t *testing.T) {
	for text, want := range map[string]bool{"1.33.13": true, "1.34.1": true, "1.34.2": false, "1.34": false} {
		got, _, err := release.For(text)
		require.NoError(t, err)
		assert.Equal(t, want, got.NamesTaints, text)
	}
}

func TestCallersCannotChangeTheTable(t *testing.T) {
	first, _, err := release.For("1.32")
	require.NoError(t, err)
	clear(first.Reworded)

	second, _, err := release.For("1.32")
	require.NoError(t, err)
	assert.NotEmpty(t, second.Reworded)
}
