package conformance

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/simulate"
)

func TestMessages(t *testing.T) {
	for _, f := range folders(t, "*/truth.json") {
		if len(f.about(t).Down) > 0 || len(f.truth(t).pending()) == 0 {
			continue
		}
		t.Run(string(f), func(t *testing.T) {
			t.Parallel()
			assertRecordedMessages(t, f)
		})
	}
}

func TestVersions(t *testing.T) {
	forEach(t, "*/v1.3*/truth.json", func(t *testing.T, f folder) {
		assertRecordedMessages(t, f, simulate.WithKubernetesVersion(f.truth(t).Kubernetes))
	})
}

func assertRecordedMessages(t *testing.T, f folder, options ...simulate.Option) {
	pending := f.truth(t).pending()
	assert.NotEmpty(t, pending)
	pods := podsByName(inspect(t, snapshotOf(t, f.dump(t, "after.yaml")), options...))
	for _, want := range pending {
		got, found := pods[want.Pod]
		switch {
		case !found:
			t.Errorf("no answer for %s", want.Pod)
		case want.Reason == corev1.PodReasonUnschedulable:
			assert.Equal(t, want.Message, got.Message, want.Pod)
		default:
			assert.Contains(t, []simulate.Verdict{simulate.Gated, simulate.NoScheduler}, got.Verdict, want.Pod)
		}
	}
}
