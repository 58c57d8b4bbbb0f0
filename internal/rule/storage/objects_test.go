package storage_test

import (
	"fmt"
	"strings"

	"github.com/podfit/podfit/internal/testing/ruletest"
)

var nodeA = ruletest.Node("node-a", "kubernetes.io/hostname: node-a, topology.kubernetes.io/zone: a", "")

var (
	// local provisions nothing, and binds a claim once its pod has a node.
	local = class("local", "kubernetes.io/no-provisioner", "WaitForFirstConsumer")
	// manual provisions nothing, and binds a claim at once.
	manual = class("manual", "kubernetes.io/no-provisioner", "Immediate")
)

func class(name, provisioner, bindingMode string) string {
	return ruletest.Object("storage.k8s.io/v1", "StorageClass",
		fmt.Sprintf("metadata: {name: %s}, provisioner: %s, volumeBindingMode: %s", name, provisioner, bindingMode))
}

// claim returns an unbound ReadWriteOnce claim for 10Gi.
func claim(name, class, annotations string) string {
	return ruletest.Object("v1", "PersistentVolumeClaim", fmt.Sprintf(`metadata: {name: %s, annotations: {%s}},
  spec: {storageClassName: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}`, name, annotations, class))
}

// boundClaim returns a claim and its CSI volume, pv-NAME, which only nodes with a label can reach.
func boundClaim(name, accessMode, key, value string) string {
	return ruletest.Object("v1", "PersistentVolumeClaim", fmt.Sprintf(`
  metadata: {name: %s, annotations: {pv.kubernetes.io/bind-completed: "yes"}},
  spec: {volumeName: pv-%[1]s, accessModes: [%[2]s], resources: {requests: {storage: 10Gi}}}, status: {phase: Bound}`, name, accessMode)) +
		ruletest.Object("v1", "PersistentVolume", fmt.Sprintf(`metadata: {name: pv-%s}, spec: {capacity: {storage: 10Gi},
  accessModes: [%[2]s], csi: {driver: disk.example.com, volumeHandle: %[1]s}, claimRef: {namespace: default, name: %[1]s},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %[3]s, operator: In, values: [%[4]s]}]}]}}},
  status: {phase: Bound}`, name, accessMode, key, value))
}

func claimInZone(name, zone string) string {
	return boundClaim(name, "ReadWriteOnce", "topology.kubernetes.io/zone", zone)
}

// mounts returns the field of a pod spec that has a volume for each claim.
func mounts(claims ...string) string {
	var volumes []string
	for _, name := range claims {
		volumes = append(volumes, fmt.Sprintf("{name: %s, persistentVolumeClaim: {claimName: %[1]s}}", name))
	}
	return "volumes: [" + strings.Join(volumes, ", ") + "]"
}

func podMounting(name string, claims ...string) string {
	return ruletest.Pod(name, "1", mounts(claims...))
}
