package conformance

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

func TestWorkloads(t *testing.T) {
	for _, f := range folders(t, "*/workload.yaml") {
		about := f.about(t)
		if len(about.Down) > 0 {
			continue // see TestStoppedComponents
		}
		want, workload := f.truth(t), f.documents(t, "workload.yaml")
		run := func(name string, test func(*testing.T)) {
			t.Run(string(f)+"/"+name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}

		run("dumped", func(t *testing.T) {
			assertPrediction(t, want, apply(t, snapshotOf(t, f.dump(t, "before.yaml")), workload, about.options()...))
		})
		// An update's cluster.yaml lacks the old pods, which the controllers made.
		if !about.Update {
			run("hand-written", func(t *testing.T) {
				assertPrediction(t, want, apply(t, snapshotOf(t, f.documents(t, "cluster.yaml")), workload, about.options()...))
			})
		}
		// A workload that was itself refused leaves no trace in the dump.
		if len(want.Refusals) > 0 && holdsAny(t, f.dump(t, "after.yaml"), workload) {
			run("afterwards", func(t *testing.T) {
				assertFirstRefusal(t, want, inspect(t, snapshotOf(t, f.dump(t, "after.yaml"))))
			})
		}
	}
}

// Whoever is taken to have applied them, what the API server filled in must not read as a change.
func TestApplyingTheSameAgainIsNoRefusedUpdate(t *testing.T) {
	forEach(t, "*/workload.yaml", func(t *testing.T, f folder) {
		if f.truth(t).Rejected {
			t.Skip("it was not applied")
		}
		var fromHelm []document
		for _, object := range f.dump(t, "after.yaml") {
			fromHelm = append(fromHelm, helmOwned(t, object))
		}
		workload := f.documents(t, "workload.yaml")
		for name, cluster := range map[string][]document{
			"dumped": f.dump(t, "after.yaml"), "from Helm": fromHelm, "hand-written": workload,
		} {
			for _, subject := range apply(t, snapshotOf(t, cluster), workload).Subjects {
				for _, refusal := range subject.Refusals {
					assert.NotEqual(t, predicates.Update, refusal.Code, "%s: %s", name, refusal.Message)
				}
			}
		}
	})
}

func helmOwned(t *testing.T, object document) document {
	var owned unstructured.Unstructured
	require.NoError(t, owned.UnmarshalJSON(object))
	unstructured.RemoveNestedField(owned.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	owned.SetAnnotations(labels.Merge(owned.GetAnnotations(), labels.Set{"meta.helm.sh/release-name": "shop"}))
	object, err := owned.MarshalJSON()
	require.NoError(t, err)
	return object
}

func TestStoppedComponents(t *testing.T) {
	stopped := 0
	for _, f := range folders(t, "*/workload.yaml") {
		for _, component := range f.about(t).Down {
			stopped++
			outcome := inspect(t, snapshotOf(t, f.dump(t, "after.yaml")))
			assert.False(t, outcome.OK(), f)
			var blamed []string
			for _, subject := range outcome.Subjects {
				if subject.Outage != nil {
					blamed = append(blamed, subject.Outage.Component)
				}
			}
			assert.Equal(t, []string{component}, blamed, f)
		}
	}
	assert.Positive(t, stopped)
}

func holdsAny(t *testing.T, cluster, objects []document) bool {
	return slices.ContainsFunc(objects, func(object document) bool { return find(t, cluster, identify(t, object)) >= 0 })
}

// find returns the index of an object, or -1.
func find(t *testing.T, objects []document, id identity) int {
	return slices.IndexFunc(objects, func(object document) bool { return identify(t, object) == id })
}

// assertPrediction compares fates but not nodes or names, which the cluster picks at random.
func assertPrediction(t *testing.T, want truth, outcome *simulate.Outcome) {
	const placed, held = "placed", "held"
	var victims, got, wanted []string
	for _, pod := range allPods(outcome) {
		victims = append(victims, pod.Victims...)
		switch pod.Verdict {
		case simulate.NotCreated:
		case simulate.Unschedulable:
			got = append(got, pod.Message)
		case simulate.Schedulable:
			got = append(got, placed)
		default:
			got = append(got, held)
		}
	}
	if want.RolledOut != nil {
		assert.Equal(t, !want.Rejected && !slices.Contains(slices.Collect(maps.Values(want.RolledOut)), false), outcome.OK(), "rolled out")
		// Such a recording lists only the pods that are left waiting.
		got = slices.DeleteFunc(got, func(verdict string) bool { return verdict == placed })
	}
	assert.ElementsMatch(t, want.Victims, victims, "victims")
	if len(want.Victims) > 0 {
		// Without kubelets the victims never went, so the recorded preemptors still wait.
		return
	}

	for _, pod := range want.Pods {
		switch {
		case pod.Node != "":
			wanted = append(wanted, placed)
		case pod.Reason == corev1.PodReasonUnschedulable:
			wanted = append(wanted, pod.Message)
		default:
			wanted = append(wanted, held)
		}
	}
	assert.ElementsMatch(t, wanted, got)
	if len(wanted) > 0 || len(want.Refusals) > 0 {
		assert.Equal(t, len(want.pending()) == 0 && len(want.Refusals) == 0, outcome.OK(), "ok")
		assertFirstRefusal(t, want, outcome)
	}
}

func assertFirstRefusal(t *testing.T, want truth, outcome *simulate.Outcome) {
	var got, wanted []string
	for _, subject := range outcome.Subjects {
		for _, refusal := range subject.Refusals {
			got = append(got, stablePart(refusal.Message))
		}
	}
	for _, message := range want.Refusals {
		wanted = append(wanted, stablePart(message))
	}
	if len(wanted) == 0 {
		assert.Empty(t, got, "refusals")
	} else if assert.NotEmpty(t, got, "want a refusal: %s", wanted[0]) {
		assert.Contains(t, wanted, got[0])
	}
}

var (
	refusalPreamble = regexp.MustCompile(`^.*? is (forbidden|invalid): `)
	listPunctuation = regexp.MustCompile(`[\[\], ]+`)
)

// stablePart drops a refusal's generated name, and sorts the words of a list of
// errors, which the API server gives in map order.
func stablePart(message string) string {
	text := refusalPreamble.ReplaceAllString(message, "")
	if !strings.HasPrefix(text, "[") {
		return text
	}
	return strings.Join(slices.Sorted(slices.Values(listPunctuation.Split(text, -1))), " ")
}
