package baseline_test

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testing/bench/baseline"
	"github.com/podfit/podfit/internal/testing/bench/dumpgen"
)

func TestNoPendingPodOfAGeneratedDumpFits(t *testing.T) {
	config := dumpgen.Config{Nodes: 20, PodsPerNode: 15, Pending: 36, Specs: 24, Format: dumpgen.YAML, Seed: 1}
	path := filepath.Join(t.TempDir(), "dump.yaml")
	require.NoError(t, dumpgen.WriteFile(path, config))
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()

	report, err := baseline.Run(ctx, path)
	require.NoError(t, err)

	assert.Len(t, report.Messages, config.Pending)
	for pod, message := range report.Messages {
		assert.Contains(t, message, "0/20 nodes are available", pod)
		assert.NotContains(t, message, "found a potential placement", pod)
	}
	all := strings.Join(slices.Collect(maps.Values(report.Messages)), "\n")
	for _, reason := range []string{
		"Insufficient cpu", "Insufficient memory", "Insufficient nvidia.com/gpu", "untolerated taint", "free ports",
		"pod affinity rules", "pod anti-affinity rules", "topology spread", "PersistentVolume's node affinity",
		"available persistent volumes", "unbound immediate",
	} {
		assert.Contains(t, all, reason)
	}
}
