package convention

import (
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/convention/nearmiss"
)

// PoolLabels name a node's pool, and are tried in order.
var PoolLabels = []string{
	"karpenter.sh/nodepool", "karpenter.sh/provisioner-name",
	"spotinst.io/ocean-vng-id", "spotinst.io/virtual-node-group",
	"eks.amazonaws.com/nodegroup", "alpha.eksctl.io/nodegroup-name",
	"cloud.google.com/gke-nodepool",
	"kubernetes.azure.com/agentpool", "agentpool",
	v1.LabelInstanceTypeStable, v1.LabelInstanceType,
}

// ownedDomains are the label domains, with their subdomains, that a provider or an operator sets to report facts about a machine.
var ownedDomains = []string{
	"karpenter.sh", "k8s.aws", "amazonaws.com", "csi.aws.com", "eksctl.io", "cloud.google.com", "gke.io", "azure.com",
	"spotinst.io", "cast.ai", "digitalocean.com", "linode.com", "oraclecloud.com", "ibm-cloud.kubernetes.io", "alibabacloud.com",
	"hetzner.cloud", "scaleway.com", "cluster.x-k8s.io", "kops.k8s.io", "gardener.cloud", "openshift.io",
	"feature.node.kubernetes.io", "nvidia.com", "amd.com", "intel.com", "kubevirt.io", "katacontainers.io",
}

// Settable reports whether a person may set a label on a node. Other labels state a fact about the machine, which setting them
// would not make true.
func Settable(node *v1.Node, key string) bool {
	facts := []string{v1.LabelHostname, v1.LabelOSStable, v1.LabelArchStable, metav1.ObjectNameField, nearmiss.ControlPlane, ""}
	if node.Spec.ProviderID != "" && !strings.HasPrefix(node.Spec.ProviderID, "k3s:") && !strings.HasPrefix(node.Spec.ProviderID, "kind:") {
		facts = append(facts, v1.LabelTopologyZone, v1.LabelTopologyRegion)
	}
	domain, _, _ := strings.Cut(key, "/")
	owned := func(owner string) bool { return strings.HasSuffix("."+domain, "."+owner) }
	return !slices.Contains(facts, key) && !slices.Contains(PoolLabels, key) && nearmiss.Successor(key) == "" &&
		!slices.ContainsFunc(ownedDomains, owned) && !strings.Contains(key, "gpu") && !strings.Contains(key, "accelerator")
}

// StatesAFact reports whether a label says where a cloud's machine is or what it is, so that setting it would not make it true.
func StatesAFact(key string) bool {
	return !Settable(&v1.Node{Spec: v1.NodeSpec{ProviderID: "cloud:"}}, key)
}

// Pooled reports whether a node is made from a pool's settings, so that a change to it alone does not last.
func Pooled(node *v1.Node) bool {
	return slices.ContainsFunc(PoolLabels, func(key string) bool { return node.Labels[key] != "" })
}
