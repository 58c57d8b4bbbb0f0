package conformance

import (
	"bytes"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/simulate"
)

// v1.24.3 ran every filter on every node, so its message counts the columns of the
// full matrix, unless a PreFilter narrowed the nodes or rejected the pod's claims.
func TestMatrix(t *testing.T) {
	forEach(t, "*/v1.24/truth.json", func(t *testing.T, f folder) {
		dump := f.dump(t, "after.yaml")
		narrowed := sets.New[string]()
		for _, object := range dump {
			if id := identify(t, object); id.kind == "Pod" && bytes.Contains(object, []byte(`"matchFields"`)) {
				narrowed.Insert(id.namespace + "/" + id.name)
			}
		}

		pods, compared := podsByName(inspect(t, snapshotOf(t, dump))), 0
		for _, want := range f.truth(t).pending() {
			if narrowed.Has(want.Pod) || strings.Contains(strings.ToLower(want.Message), "persistentvolumeclaim") {
				continue
			}
			require.Contains(t, pods, want.Pod)
			assert.Equal(t, countsInMessage(t, want.Message), countsInMatrix(pods[want.Pod].Matrix), want.Pod)
			compared++
		}
		assert.Positive(t, compared)
	})
}

// predicatesIn124 maps a part of each v1.24 reason to its plugin. NodeResourcesFit
// is left out: each of its reasons is a column of its own.
var predicatesIn124 = map[string]string{
	"were unschedulable":           "NodeUnschedulable",
	"untolerated taint":            "TaintToleration",
	"Pod's node affinity/selector": "NodeAffinity",
	"free ports":                   "NodePorts",
	"volume node affinity":         "VolumeBinding",
	"available persistent volumes": "VolumeBinding",
	"volume zone":                  "VolumeZone",
	"topology spread":              "PodTopologySpread",
	"affinity rules":               "InterPodAffinity",
}

func countsInMessage(t *testing.T, message string) map[string]int {
	t.Helper()
	message, _, _ = strings.Cut(message, ". preemption:")
	_, reasons, _ := strings.Cut(message, ": ")
	counts := map[string]int{}
	for part := range strings.SplitSeq(reasons, ", ") {
		number, column, _ := strings.Cut(part, " ")
		count, err := strconv.Atoi(number)
		require.NoError(t, err, message)
		for text, predicate := range predicatesIn124 {
			if strings.Contains(part, text) {
				column = predicate
			}
		}
		counts[column] += count
	}
	return counts
}

func countsInMatrix(matrix []simulate.Row) map[string]int {
	counts := map[string]int{}
	for _, row := range matrix {
		columns := sets.New[string]()
		for _, rejection := range row.Rejections {
			if rejection.Predicate == "NodeResourcesFit" {
				columns.Insert(rejection.Reason)
			} else {
				columns.Insert(string(rejection.Predicate))
			}
		}
		for column := range columns {
			counts[column]++
		}
	}
	return counts
}
