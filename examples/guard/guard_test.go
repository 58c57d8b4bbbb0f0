// Package guard is a test that an application's repository would run on every pull request.
// Refresh its snapshot with: podfit capture -o testdata/cluster.yaml
package guard

import (
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/simulate/simtest"
)

func TestRelease(t *testing.T) {
	cluster := simtest.Load(t, "testdata/cluster.yaml")
	release := simtest.Apply(t, cluster, simtest.Manifests(t, "manifests")...)

	// Every pod is admitted and placed, and nobody else's is evicted for it.
	release.Schedules().Preempts()
	release.Subject("web").SpreadsOver(v1.LabelTopologyZone, 3).OnlyOn("pool=general")
	release.Subject("cache").OnlyOn("pool=memory")

	deployed := release.After()
	for _, node := range deployed.Snapshot().Nodes() {
		t.Run("drain "+node.Name, func(t *testing.T) {
			t.Parallel()
			simtest.Drain(t, deployed, node.Name).Schedules().Subject("web").KeepsRunning(2)
		})
	}
	for _, zone := range []string{"eu-1a", "eu-1b", "eu-1c"} {
		t.Run("lose "+zone, func(t *testing.T) {
			t.Parallel()
			// Not the cache: a StatefulSet's pod is not replaced while its node is unreachable.
			simtest.LoseZone(t, deployed, zone).Subject("web").Schedules()
		})
	}
	t.Run("web can double", func(t *testing.T) {
		t.Parallel()
		simtest.Headroom(t, deployed, simtest.Manifests(t, "manifests/web.yaml")...).HasRoomFor(3)
	})
}
