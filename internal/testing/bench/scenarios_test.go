package bench

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/simulate/simtest"
)

type question struct {
	cluster, manifests []store.Object
	flags              []string
}

// scenarios are ordinary questions that can each be asked at any scale.
var scenarios = []struct {
	name    string
	fixable bool
	at      func(b *testing.B, scale int) question
}{
	{"many-manifests", true, func(b *testing.B, scale int) question {
		q := question{cluster: nodesWith(b, 20, full)}
		for i := range 10 * scale {
			q.manifests = append(q.manifests, simtest.Pod(fmt.Sprint("web-", i)).CPU("2").BuildDeployment(b, 2))
		}
		return q
	}},
	{"job-queue", true, func(b *testing.B, scale int) question {
		q := question{cluster: nodesWith(b, 100, full)}
		for i := range 500 * scale {
			q.cluster = append(q.cluster, stuckJob(b, fmt.Sprint("job-", i))...)
		}
		return q
	}},
	{"many-volumes", false, func(b *testing.B, scale int) question { return onLocalVolumes(b, 100*scale, 400*scale, 3) }},
	{"a-volume-each", false, func(b *testing.B, scale int) question { return onLocalVolumes(b, 10*scale, 100*scale, 100*scale) }},
	{"replicas", false, func(b *testing.B, scale int) question {
		return deploying(b, nodesWith(b, 100, 0), simtest.Pod("web").CPU("10m"), 1000*scale)
	}},
	{"one-to-a-node", true, func(b *testing.B, scale int) question {
		return deploying(b, nodesWith(b, 100, full/2), simtest.Pod("web").CPU("100m").AwayFrom("web", v1.LabelHostname), 120*scale)
	}},
	{"headroom", false, func(b *testing.B, scale int) question {
		return deploying(b, nodesWith(b, 20*scale, 0), simtest.Pod("web").CPU("1m"), 1, "--headroom")
	}},
	{"lost-zone", true, func(b *testing.B, scale int) question {
		return question{cluster: nodesWith(b, 100*scale, full), flags: []string{"--lose-zone", "zone-0"}}
	}},
	{"lost-zone-with-owners", true, func(b *testing.B, scale int) question {
		return question{cluster: withReplicaSets(nodesWith(b, 100*scale, full)), flags: []string{"--lose-zone", "zone-0"}}
	}},
	{"kueue-backlog", false, func(b *testing.B, scale int) question {
		return question{cluster: append(nodesWith(b, 20, full/2), queuedJobs(b, 500*scale)...)}
	}},
	{"twenty-pools", false, func(b *testing.B, scale int) question {
		q := question{cluster: append(nodesWith(b, 20, full), nodePools(b, 20)...), flags: instanceTypes(b, 800)}
		for i := range 10 * scale {
			q.cluster = append(q.cluster, stuck(b, simtest.Pod(fmt.Sprint("w-", i)).CPU(fmt.Sprint(2000+i, "m")), 2)...)
		}
		return q
	}},
	{"daemonset-without-room", true, func(b *testing.B, scale int) question {
		return question{cluster: nodesWith(b, 100*scale, full), manifests: []store.Object{simtest.Pod("new").CPU("2").BuildDaemonSet(b)}}
	}},
	{"daemonsets-stuck", false, func(b *testing.B, scale int) question { return question{cluster: crowdedDaemons(b, 200*scale)} }},
	{"webhook-down", false, func(b *testing.B, scale int) question {
		q := question{cluster: nodesWith(b, 100, 2)}
		for i := range 300 * scale {
			deployment, set := controlled(b, simtest.Pod(fmt.Sprint("w-", i)).CPU("10m"), 2)
			set.Status.Conditions = []appsv1.ReplicaSetCondition{{
				Type: appsv1.ReplicaSetReplicaFailure, Status: v1.ConditionTrue, Reason: "FailedCreate", LastTransitionTime: set.CreationTimestamp,
				Message: `Internal error occurred: failed calling webhook "x.example.com": context deadline exceeded`,
			}}
			q.cluster = append(q.cluster, deployment, set)
		}
		return q
	}},
	{"distinct-workloads", true, func(b *testing.B, scale int) question {
		q := question{cluster: nodesWith(b, 100, full)}
		for i := range 50 * scale {
			q.cluster = append(q.cluster, stuck(b, simtest.Pod(fmt.Sprint("large-", i)).CPU(fmt.Sprint(2000+2*i, "m")), 1)...)
			q.cluster = append(q.cluster, stuck(b, simtest.Pod(fmt.Sprint("choosy-", i)).CPU("100m").NodeSelector("team", fmt.Sprint("t", i)), 1)...)
		}
		return q
	}},
	{"quota-backlog", true, func(b *testing.B, scale int) question {
		// The quota is used up by the pods that run.
		q := question{cluster: append(nodesWith(b, 20*scale, full/2), written(b, fmt.Sprintf(
			"apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: team}\nspec: {hard: {pods: %d}}", 20*scale*full/2))...)}
		for i := range 50 * scale {
			deployment, set := controlled(b, simtest.Pod(fmt.Sprint("w-", i)).CPU("10m"), 2)
			q.cluster = append(q.cluster, deployment, set)
		}
		return q
	}},
	{"scale-up", false, func(b *testing.B, scale int) question {
		cluster := append(nodesWith(b, 20, full), nodePools(b, 1)...)
		return deploying(b, cluster, simtest.Pod("web").CPU("2"), 2000*scale, append(instanceTypes(b, 80), "--allow-scale-up")...)
	}},
}
