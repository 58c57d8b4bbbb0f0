package explain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/simulate/karpenter"
	"github.com/podfit/podfit/snapshot"
)

const poolNode = `{apiVersion: v1, kind: Node, status: {capacity: {cpu: "4", memory: 16Gi, pods: "110"}},
  metadata: {name: n1, labels: {eks.amazonaws.com/nodegroup: general}}}`

// textStatus is cluster-autoscaler's status as releases up to 1.29 write it.
func textStatus(maxSize int, scaleUp string) string {
	return autoscalerStatus(fmt.Sprintf(`Cluster-autoscaler status at 2026-01-01 10:00:00 +0000 UTC:
Cluster-wide:
  Health:      Healthy (ready=1 unready=0 notStarted=0 longNotStarted=0 registered=1 longUnregistered=0)
NodeGroups:
  Name:        eks-general-1a2b
  Health:      Healthy (ready=1 unready=0 notStarted=0 registered=1 longUnregistered=0 cloudProviderTarget=1 (minSize=1, maxSize=%d))
  ScaleUp:     %s (ready=1 cloudProviderTarget=1)`, maxSize, scaleUp))
}

func yamlStatus(maxSize int, scaleUp string) string {
	return autoscalerStatus(fmt.Sprintf(`{autoscalerStatus: Running, nodeGroups: [{name: eks-general-1a2b, scaleUp: %s,
  health: {status: Healthy, cloudProviderTarget: 1, maxSize: %d, nodeCounts: {registered: {total: 1}}}}]}`, scaleUp, maxSize))
}

func autoscalerStatus(status string) string {
	return documents(poolNode, fmt.Sprintf(
		`{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-autoscaler-status, namespace: kube-system}, data: {status: %q}}`, status))
}

func machines(cpu string) string {
	return documents(poolNode, `{apiVersion: cluster.x-k8s.io/v1beta1, kind: MachineDeployment, spec: {replicas: 0}, metadata: {name: big,
  annotations: {cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "2",
    capacity.cluster-autoscaler.kubernetes.io/memory: 64Gi, capacity.cluster-autoscaler.kubernetes.io/cpu: "`+cpu+`"}}}`)
}

// nodePool has a node of 4 cpu.
func nodePool(spec string, others ...string) string {
	return documents(append(others,
		`{apiVersion: v1, kind: Node, status: {capacity: {cpu: "4", memory: 16Gi, pods: "110"}}, metadata: {name: n1, labels: {
  karpenter.sh/nodepool: general, node.kubernetes.io/instance-type: m6i.xlarge, topology.kubernetes.io/zone: a}}}`,
		`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: general}, spec: {`+spec+`}}`)...)
}

func withKarpenter(others ...simulate.Option) []simulate.Option {
	option, _ := karpenter.Option(nil) // only a catalogue can be wrong
	return append(others, option)
}

const (
	onlyFamily = `template: {spec: {requirements: [{key: karpenter.k8s.aws/instance-family, operator: In, values: [m6i]}]}}`
	noCapacity = `{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: general-x7k2p, labels: {karpenter.sh/nodepool: general}},
  status: {conditions: [{type: Launched, status: Unknown, reason: InsufficientCapacityError, message: no capacity in zone a}]}}`
)

var (
	twoOf3   = deployment("web", 2, "3", "")
	scaledUp = []simulate.Option{simulate.WithScaleUp()}
)

var autoscalerSituations = map[string]situation{
	"a node that gives only what is allocatable counts against its NodePool's limit": {
		cluster:   strings.Replace(nodePool(`limits: {cpu: "4"}`), "capacity:", "allocatable:", 1),
		manifests: twoOf3, options: scaledUp, says: []string{"has used 4 of its limit of 4 cpu"},
	},
	"a group with room is waited for": {
		cluster: textStatus(3, "NoActivity"), manifests: twoOf3, says: []string{"cluster-autoscaler would add 1 node to eks-general-1a2b"},
	},
	"and passes where scale-up is allowed": {cluster: yamlStatus(3, "{}"), manifests: twoOf3, options: scaledUp, ok: true},
	"but only up to its maximum": {
		cluster: yamlStatus(2, "{}"), manifests: deployment("web", 3, "3", ""), options: scaledUp,
		says: []string{"2 of 3 pods", "is at its maximum size of 2"},
	},
	"the text form gives the maximum": {
		cluster: textStatus(1, "NoActivity"), manifests: twoOf3, options: scaledUp, says: []string{"maximum size of 1"},
	},
	"the text form gives a backoff": {cluster: textStatus(3, "Backoff"), manifests: twoOf3, options: scaledUp, says: []string{"Backoff"}},
	"the YAML form gives its reason": {
		cluster:   yamlStatus(3, "{status: Backoff, backoffInfo: {errorCode: OutOfResource, errorMessage: vCPU quota exceeded}}"),
		manifests: twoOf3, options: scaledUp, says: []string{"vCPU quota exceeded"}, never: []string{"Add 1 node"},
	},
	"a status in neither form is named": {
		cluster: autoscalerStatus("all fine"), manifests: twoOf3, says: []string{"ConfigMap kube-system/cluster-autoscaler-status: data.status"},
	},
	"Cluster API's annotations describe a group at zero": {
		cluster: machines("16"), manifests: deployment("web", 1, "12", ""), options: scaledUp, ok: true,
	},
	"whose nodes may be too small": {cluster: machines("8"), manifests: deployment("web", 1, "12", ""), options: scaledUp},
	"an annotation that does not parse is named": {
		cluster: machines("many"), manifests: twoOf3, says: []string{"MachineDeployment default/big", `"many", not a quantity`},
	},
	"without Karpenter's code a limit is still read": {
		cluster: nodePool(`limits: {cpu: 4}`), manifests: twoOf3, options: scaledUp,
		says: []string{"has used 4 of its limit of 4 cpu", "Karpenter's scheduler was not run"},
	},
	"without a catalogue the nodes' types are known": {
		cluster: nodePool(onlyFamily), manifests: twoOf3, options: withKarpenter(), says: []string{"would add 1 m6i.xlarge"},
	},
	"and a larger one is not": {
		cluster: nodePool(onlyFamily), manifests: deployment("web", 1, "12", ""), options: withKarpenter(scaledUp...),
		says: []string{"its size is unknown"}, never: []string{"cannot help"},
	},
	"a provider's label is held against the pool's": {
		cluster: nodePool(onlyFamily), manifests: deployment("web", 1, "1", "nodeSelector: {karpenter.k8s.aws/instance-family: c7g}"),
		options: withKarpenter(), says: []string{"allows only karpenter.k8s.aws/instance-family m6i"},
	},
	"a failed launch is no pass": {
		cluster: nodePool("", noCapacity), manifests: twoOf3, options: withKarpenter(scaledUp...), says: []string{"no capacity in zone a"},
	},
	"a DaemonSet for a pool at zero is no failure": {
		cluster: documents(twoNodes, `{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: gpu}}`),
		manifests: `{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: driver}, spec: {selector: {matchLabels: {app: driver}},
  template: ` + template("driver", "100m", "nodeSelector: {karpenter.sh/nodepool: gpu}") + `}}`,
		options: withKarpenter(), ok: true, says: []string{"until Karpenter launches a node"},
	},
}

func TestAutoscalers(t *testing.T) { runSituations(t, autoscalerSituations) }

func TestAMalformedNodePoolIsAnError(t *testing.T) {
	_, err := snapshot.Read(strings.NewReader(nodePool(`limits: [cpu]`)))
	require.ErrorContains(t, err, "NodePool general: spec.limits")
}
