package convention

import (
	"cmp"
	"path"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
)

// agents maps the domain of a label or a start-up taint to substrings of the names of the DaemonSets that manage it.
var agents = map[string][]string{
	"feature.node.kubernetes.io":  {"node-feature-discovery", "nfd-worker"},
	"nvidia.com":                  {"gpu-feature-discovery"},
	"amd.com":                     {"amdgpu-labeller", "node-labeller"},
	"kubevirt.io":                 {"virt-handler"},
	"katacontainers.io":           {"kata-deploy"},
	"topology.ebs.csi.aws.com":    {"ebs-csi-node"},
	"topology.gke.io":             {"pdcsi-node"},
	"topology.disk.csi.azure.com": {"csi-azuredisk-node"},
	"ebs.csi.aws.com":             {"ebs-csi-node"},
	"efs.csi.aws.com":             {"efs-csi-node"},
	"node.cilium.io":              {"cilium", "anetd"},
	"cni.istio.io":                {"istio-cni"},
}

// IsManagedBy reports whether a DaemonSet's name is that of the agent which sets a label or lifts a taint.
func IsManagedBy(key, daemonSet string) bool {
	domain, _, _ := strings.Cut(key, "/")
	return slices.ContainsFunc(agents[domain], func(part string) bool { return strings.Contains(daemonSet, part) })
}

// Advertises reports whether a DaemonSet is a device plugin, and named after a resource or its vendor.
func Advertises(resource v1.ResourceName, daemonSet string, spec *v1.PodSpec) bool {
	registers := func(v v1.Volume) bool {
		return v.HostPath != nil && strings.Contains(v.HostPath.Path, "device-plugins")
	}
	if !strings.Contains(daemonSet, "device-plugin") && !slices.ContainsFunc(spec.Volumes, registers) {
		return false
	}
	names := daemonSet
	for _, c := range spec.Containers {
		_, path, _ := strings.Cut(c.Image, "/")
		names += " " + path
	}
	domain, name, _ := strings.Cut(string(resource), "/")
	words := strings.Split(domain, ".")
	// Every vendor has a "gpu".
	return strings.Contains(names, words[max(0, len(words)-2)]) || name != "gpu" && strings.Contains(names, name)
}

// networkPlugins are substrings of the names of the DaemonSets that set up a node's pod network.
var networkPlugins = []string{
	"anetd", "antrea-agent", "aws-node", "azure-cni", "azure-cns", "calico-node", "canal", "cilium", "flannel", "kindnet", "kube-ovn-cni",
	"kube-router", "ovnkube-node", "terway", "weave-net",
}

// IsNetworkPlugin reports whether a DaemonSet's name is that of a CNI plugin's agent.
func IsNetworkPlugin(daemonSet string) bool {
	return !strings.Contains(daemonSet, "termination-handler") && !strings.Contains(daemonSet, "envoy") &&
		slices.ContainsFunc(networkPlugins, func(part string) bool { return strings.Contains(daemonSet, part) })
}

// IsClusterDNS reports whether a pod's name, or its start, is like that of the cluster's DNS server, which on a new cluster is the first to need the pod network.
func IsClusterDNS(pod string) bool {
	return strings.HasPrefix(pod+"-", "coredns-") || strings.HasPrefix(pod+"-", "kube-dns-")
}

// Provisions reports whether a pod is named like the controller of a provisioner, as ebs-csi-controller-0 is for ebs.csi.aws.com.
func Provisions(provisioner, pod string) bool {
	word, _, _ := strings.Cut(path.Base(provisioner), ".")
	return word != "" && word != "csi" && strings.Contains(pod, word) && (strings.Contains(pod, "provisioner") || strings.Contains(pod, "csi-controller"))
}

// unhealthyDevices has what to do about a resource whose devices are all unhealthy, where that has one usual reason.
var unhealthyDevices = map[v1.ResourceName]string{
	"devices.kubevirt.io/kvm": "turn on hardware virtualization (nested, if the nodes are virtual machines), or set useEmulation in the KubeVirt object",
	"nvidia.com/gpu":          "run nvidia-smi to check the driver and the cards, then restart the device plugin",
}

// ForUnhealthyDevices returns what to do on the nodes whose devices of some resource are all unhealthy.
func ForUnhealthyDevices(resource v1.ResourceName) string {
	return cmp.Or(unhealthyDevices[resource], "read in the log of its device plugin why they fail their health check")
}
