package dumpgen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	generalPool = "general"
	memoryPool  = "highmem"
	spotPool    = "spot"
	gpuPool     = "gpu"
	armPool     = "arm"

	poolLabel      = "example.com/node-pool"
	gpuResource    = "nvidia.com/gpu"
	region         = "eu-west-1"
	retiredZone    = region + "d"
	maxPodsPerNode = 110
	daemonsPerNode = 3
)

var zones = []string{region + "a", region + "b", region + "c"}

type poolShape struct {
	name, instanceType, arch string
	percent                  int
	allocatable              amounts
	tainted                  bool
}

// The last pool takes the nodes that rounding leaves over.
var poolShapes = []poolShape{
	{generalPool, "m6i.4xlarge", "amd64", 60, amounts{15890, 60100, 0}, false},
	{memoryPool, "r6i.4xlarge", "amd64", 15, amounts{15890, 123400, 0}, false},
	{gpuPool, "g5.12xlarge", "amd64", 4, amounts{47810, 183200, 4}, true},
	{armPool, "m7g.2xlarge", "arm64", 6, amounts{7910, 29900, 0}, true},
	{spotPool, "c6i.8xlarge", "amd64", 0, amounts{31850, 58700, 0}, true},
}

type pool struct {
	poolShape
	nodes     []*node
	next      int // whose turn it is to get a pod
	vacancies int // pods still to be placed
}

type node struct {
	name, ip, zone string
	index          int
	pool           *pool
	pods           []*pod
}

func (c *cluster) planNodes() {
	c.pools = map[string]*pool{}
	for i, shape := range poolShapes {
		size := max(1, c.config.Nodes*shape.percent/100)
		switch {
		case shape.name == generalPool:
			size -= size % len(zones)
		case i == len(poolShapes)-1:
			size = c.config.Nodes - len(c.nodes)
		}
		p := &pool{poolShape: shape, vacancies: size * (c.config.PodsPerNode - daemonsPerNode)}
		for j := range size {
			index := len(c.nodes)
			ip := fmt.Sprintf("10.%d.%d.%d", j%len(zones), index/200, 10+index%200)
			n := &node{
				name: "ip-" + strings.ReplaceAll(ip, ".", "-") + "." + region + ".compute.internal",
				ip:   ip, zone: zones[j%len(zones)], index: index, pool: p,
			}
			p.nodes, c.nodes = append(p.nodes, n), append(c.nodes, n)
		}
		c.pools[shape.name] = p
	}
	slices.SortFunc(c.nodes, func(a, b *node) int { return cmp.Compare(a.name, b.name) })
}

// freeFor is the room that a pod of this priority could get by preempting.
func (n *node) freeFor(incoming priority) amounts {
	free := n.pool.allocatable
	for _, p := range n.pods {
		if p.owner.priority.value >= incoming.value {
			free = free.minus(p.owner.request)
		}
	}
	return free
}

func (p *pool) mostFreeFor(incoming priority) (most amounts) {
	for _, n := range p.nodes {
		free := n.freeFor(incoming)
		most = amounts{max(most.cpu, free.cpu), max(most.memory, free.memory), max(most.gpus, free.gpus)}
	}
	return most
}

func (a amounts) resources() corev1.ResourceList {
	list := corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(a.cpu, resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(a.memory<<20, resource.BinarySI),
	}
	if a.gpus > 0 {
		list[gpuResource] = *resource.NewQuantity(a.gpus, resource.DecimalSI)
	}
	return list
}

func (n *node) podCIDRPrefix() string { return fmt.Sprintf("100.%d.%d.", 64+n.index/256, n.index%256) }

func (c *cluster) instanceID(n *node) string {
	return "i-0" + c.digest("instance", n.name).hex()[:16]
}

func (c *cluster) nodeObject(n *node) *corev1.Node {
	meta := c.meta("Node", "", n.name, 20*day)
	meta.Labels = map[string]string{
		"beta.kubernetes.io/arch": n.pool.arch, "beta.kubernetes.io/os": "linux",
		corev1.LabelArchStable: n.pool.arch, corev1.LabelOSStable: "linux", corev1.LabelHostname: n.name,
		corev1.LabelInstanceTypeStable: n.pool.instanceType, poolLabel: n.pool.name,
		corev1.LabelTopologyRegion: region, corev1.LabelTopologyZone: n.zone,
	}
	meta.Annotations = map[string]string{
		"csi.volume.kubernetes.io/nodeid":                        fmt.Sprintf("{%q:%q}", blockDriver, c.instanceID(n)),
		"node.alpha.kubernetes.io/ttl":                           "60",
		"volumes.kubernetes.io/controller-managed-attach-detach": "true",
	}
	cidr := n.podCIDRPrefix() + "0/24"
	spec := corev1.NodeSpec{PodCIDR: cidr, PodCIDRs: []string{cidr}, ProviderID: "aws:///" + n.zone + "/" + c.instanceID(n)}
	if n.pool.tainted {
		spec.Taints = []corev1.Taint{{Key: poolLabel, Value: n.pool.name, Effect: corev1.TaintEffectNoSchedule}}
	}
	return &corev1.Node{TypeMeta: typeOf("v1", "Node"), ObjectMeta: meta, Spec: spec, Status: c.nodeStatus(n, meta.CreationTimestamp)}
}

func (c *cluster) nodeStatus(n *node, joined metav1.Time) corev1.NodeStatus {
	resources := func(a amounts, disk string) corev1.ResourceList {
		list := a.resources()
		list[corev1.ResourcePods] = *resource.NewQuantity(maxPodsPerNode, resource.DecimalSI)
		list[corev1.ResourceEphemeralStorage] = resource.MustParse(disk)
		list["hugepages-1Gi"], list["hugepages-2Mi"] = resource.Quantity{}, resource.Quantity{}
		return list
	}
	condition := func(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason, message string) corev1.NodeCondition {
		return corev1.NodeCondition{Type: kind, Status: status, Reason: reason, Message: message,
			LastHeartbeatTime: metav1.NewTime(dumpedAt), LastTransitionTime: joined}
	}
	allocatable, id := n.pool.allocatable, c.digest("machine", n.name)
	status := corev1.NodeStatus{
		Allocatable: resources(allocatable, "95491281146"),
		Capacity:    resources(amounts{(allocatable.cpu/1000 + 1) * 1000, allocatable.memory + 3000, allocatable.gpus}, "104779756Ki"),
		Addresses:   []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: n.ip}, {Type: corev1.NodeHostName, Address: n.name}},
		Conditions: []corev1.NodeCondition{
			condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory",
				"kubelet has sufficient memory available"),
			condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure", "kubelet has no disk pressure"),
			condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID", "kubelet has sufficient PID available"),
			condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady", "kubelet is posting ready status"),
		},
		DaemonEndpoints: corev1.NodeDaemonEndpoints{KubeletEndpoint: corev1.DaemonEndpoint{Port: 10250}},
		NodeInfo: corev1.NodeSystemInfo{
			Architecture: n.pool.arch, OperatingSystem: "linux", OSImage: "Debian GNU/Linux 13 (trixie)", KernelVersion: "6.12.43",
			ContainerRuntimeVersion: "containerd://2.1.4", KubeletVersion: "v1.37.2",
			MachineID: id.hex()[:32], SystemUUID: string(id.uid()), BootID: string(c.digest("boot", n.name).uid()),
		},
	}
	const kubeletImageLimit = 50
	listed := map[*workload]bool{}
	for _, p := range n.pods {
		if w := p.owner; !listed[w] && len(listed) < kubeletImageLimit {
			listed[w] = true
			status.Images = append(status.Images, corev1.ContainerImage{
				Names: []string{c.imageID(w), c.image(w)}, SizeBytes: int64(20<<20 + c.digest("size", w.name).below(400<<20)),
			})
		}
	}
	return status
}
