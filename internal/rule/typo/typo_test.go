package typo_test

import (
	"fmt"
	"testing"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/testing/ruletest"
)

// podWith returns a pod whose one container has some further fields.
func podWith(name, container, spec string) string {
	return ruletest.Object("v1", "Pod",
		fmt.Sprintf("metadata: {name: %s}, spec: {containers: [{name: app, image: app, %s}], %s}", name, container, spec))
}

func claim(spec string) string {
	return ruletest.Object("v1", "PersistentVolumeClaim",
		"metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 5Gi}}, "+spec+"}")
}

func volume(labels, size, spec string) string {
	return ruletest.Object("v1", "PersistentVolume", fmt.Sprintf(
		"metadata: {name: disk, labels: {%s}}, spec: {accessModes: [ReadWriteOnce], capacity: {storage: %q}, hostPath: {path: /d}, %s}", labels, size, spec))
}

func class(fields string) string {
	return ruletest.Object("storage.k8s.io/v1", "StorageClass", "metadata: {name: local-disks}, volumeBindingMode: WaitForFirstConsumer, "+fields)
}

var (
	node     = ruletest.Node("worker-a", "topology.kubernetes.io/zone: north-one, kubernetes.io/hostname: worker-a", "")
	mounting = ruletest.Pod("web", "1", "volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]")
	static   = class("provisioner: kubernetes.io/no-provisioner")
)

func TestNames(t *testing.T) {
	near := "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {%s}}}]}}"
	cache := ruletest.Pod("memcache", "1", "nodeName: worker-a")
	ruletest.Run(t, map[string]ruletest.Case{
		"a scheduler": {
			Cluster: node, Manifests: ruletest.Pod("web", "1", "schedulerName: default-schedular"),
			Code: explain.NameNearMiss, Says: "default-scheduler was probably meant", Fix: "Write default-scheduler instead of default-schedular for schedulerName",
		},
		"a scheduler that is like no other": {
			Cluster: node, Manifests: ruletest.Pod("web", "1", "schedulerName: packer"), Not: explain.NameNearMiss,
		},
		"a node": {
			Cluster: node, Manifests: ruletest.Pod("web", "1", "nodeName: wroker-a"), Fix: "Write worker-a instead of wroker-a for nodeName",
		},
		"the value of a pod affinity": {
			Cluster: node + cache, Manifests: ruletest.Pod("web", "1", fmt.Sprintf(near, "app: memcahce")),
			Code: explain.NameNearMiss, Fix: "Write memcache instead of memcahce for the label app of its pod affinity",
		},
		"the key of a pod affinity": {
			Cluster: node + cache, Manifests: ruletest.Pod("web", "1", fmt.Sprintf(near, "App: memcache")), Fix: "Write app instead of App",
		},
		"a claim's selector": {
			Cluster:   node + static + volume("tier: archive", "5Gi", "storageClassName: local-disks"),
			Manifests: claim("storageClassName: local-disks, selector: {matchLabels: {tier: archve}}") + mounting,
			Fix:       "Write archive instead of archve for the label tier of the selector in claim data",
		},
		"a volume's class": {
			Cluster: node + static + volume("", "5Gi", "storageClassName: local-disk"), Manifests: claim("storageClassName: local-disks") + mounting,
			Code: explain.NameNearMiss, Fix: "Write local-disks instead of local-disk for the storage class in PersistentVolume disk",
		},
		"a class that only a volume has": {
			Cluster: node + volume("", "5Gi", "storageClassName: manual"), Manifests: claim("storageClassName: manaul") + mounting,
			Fix: "Write manual instead of manaul for the storage class in claim data",
		},
		"a class's topology": {
			Cluster: node + class("provisioner: disk.example.com, "+
				"allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [north_one]}]}]"),
			Manifests: claim("storageClassName: local-disks") + mounting, Fix: "Write north-one instead of north_one",
		},
		"another workload's claim is not meant": {
			Cluster: node + static + volume("", "5Gi", "storageClassName: local-disks") + claim("storageClassName: local-disks, volumeName: disk") +
				ruletest.Pod("db", "1", "nodeName: worker-a, volumes: [{name: d, persistentVolumeClaim: {claimName: data}}]") +
				ruletest.Object("storage.k8s.io/v1", "StorageClass",
					`metadata: {name: cloud, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: disk.example.com, volumeBindingMode: WaitForFirstConsumer`),
			Manifests: ruletest.Pod("web", "1", "volumes: [{name: d, persistentVolumeClaim: {claimName: dtaa}}]"), Fix: "Create claim dtaa",
		},
		"another real name is no typo": {
			Cluster: node + ruletest.Pod("mysql", "1", "nodeName: worker-a"), Manifests: ruletest.Pod("web", "1", fmt.Sprintf(near, "app: mssql")),
			Not: explain.NameNearMiss, Fix: "Start the pods", Manual: true,
		},
		"a typo and a taint": {
			Cluster:   ruletest.Node("worker-a", "", "taints: [{key: team, effect: NoSchedule}]") + ruletest.Object("v1", "ServiceAccount", "metadata: {name: builder}"),
			Manifests: ruletest.Pod("web", "1", "serviceAccountName: biulder"), Fix: "Write builder instead of biulder for serviceAccountName; tolerate team",
		},
	})
}

func TestQuantities(t *testing.T) {
	quota := func(hard string) string {
		return ruletest.Object("v1", "ResourceQuota", "metadata: {name: team}, spec: {hard: {"+hard+"}}")
	}
	needsMemory := podWith("web", "resources: {requests: {memory: 1Gi}}", "")
	ruletest.Run(t, map[string]ruletest.Case{
		"a quota in bytes": {
			Cluster: node + quota(`requests.memory: "8"`), Manifests: needsMemory,
			Code: explain.UnitSlip, Says: "In ResourceQuota team, requests.memory is 8. That is 8 bytes", Fix: "Write 8Gi instead of 8",
		},
		"a quota in millicores": {
			Cluster: node + quota("requests.cpu: 4m"), Manifests: ruletest.Pod("web", "1", ""), Fix: "Write 4 instead of 4m",
		},
		"a quota that is only small": {
			Cluster: node + quota("requests.cpu: 500m"), Manifests: ruletest.Pod("web", "1", ""), Not: explain.UnitSlip, Fix: "Raise",
		},
		"a slip that is not in the way": {
			Cluster: node + quota(`requests.storage: "8"`), Manifests: ruletest.Pod("web", "6", ""), Not: explain.UnitSlip,
		},
		"a maximum in millicores": {
			Cluster:   node + ruletest.Object("v1", "LimitRange", `metadata: {name: sizes}, spec: {limits: [{type: Container, max: {cpu: 2m, memory: 2Mi}}]}`),
			Manifests: ruletest.Pod("web", "1", ""), Fix: "Write 2 instead of 2m for cpu in LimitRange sizes",
		},
		"a volume that is only small": {
			Cluster: node + static + volume("", "10Mi", "storageClassName: local-disks"), Manifests: claim("storageClassName: local-disks") + mounting,
			Not: explain.UnitSlip,
		},
		"a default in cores": {
			Cluster:   node + ruletest.Object("v1", "LimitRange", `metadata: {name: sizes}, spec: {limits: [{type: Container, default: {cpu: "250"}}]}`),
			Manifests: needsMemory, Code: explain.UnitSlip, Fix: "Write 250m instead of 250 for cpu in LimitRange sizes",
		},
		"an overhead in cores": {
			Cluster:   node + ruletest.Object("node.k8s.io/v1", "RuntimeClass", `metadata: {name: vm}, handler: vm, overhead: {podFixed: {cpu: "250"}}`),
			Manifests: ruletest.Pod("web", "1", "runtimeClassName: vm"), Fix: "Write 250m instead of 250 for cpu in RuntimeClass vm",
		},
		"a volume in bytes": {
			Cluster: node + static + volume("", "10", "storageClassName: local-disks"), Manifests: claim("storageClassName: local-disks") + mounting,
			Fix: "Write 10Gi instead of 10 for storage in PersistentVolume disk",
		},
	})
}
