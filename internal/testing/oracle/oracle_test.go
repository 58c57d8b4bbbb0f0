package oracle_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/internal/testing/oracle"
)

func TestFiltersAreThoseOfTheDefaultProfile(t *testing.T) {
	o, err := oracle.New(oracle.Quiet(t.Context()), nil)
	require.NoError(t, err)
	assert.Equal(t, oracle.Filters, o.DefaultFilters())
}

func TestTheSeedDecidesTheCluster(t *testing.T) {
	first := oracle.Generate(1, 20)
	assert.Len(t, first.Pending, 20)
	assert.Equal(t, first, oracle.Generate(1, 20))
	assert.NotEqual(t, first, oracle.Generate(2, 20))
}

// If an attempt left a trace in the cluster, or upstream chose at random, the
// differential test would blame podfit for it.
func TestTheOracleRepeatsItself(t *testing.T) {
	ctx := oracle.Quiet(t.Context())
	for seed := range uint64(3) {
		cluster := oracle.Generate(seed, 40)
		o, err := oracle.New(ctx, cluster.Objects)
		require.NoError(t, err)
		var rounds [2][]oracle.Answer
		for round := range rounds {
			for _, pod := range cluster.Pending {
				answer, err := o.Schedule(ctx, pod)
				require.NoError(t, err)
				if answer.Verdict == oracle.Error {
					answer.Message = withoutDevice(answer.Message)
				}
				rounds[round] = append(rounds[round], answer)
			}
		}
		assert.Equal(t, rounds[0], rounds[1], "seed %d", seed)
	}
}
