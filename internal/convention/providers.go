package convention

import (
	"iter"
	"strings"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/predicates"
)

// Provider is a Kubernetes distribution, with the admission plugins that its API servers are documented to run.
type Provider struct {
	Name string
	// Plugins says whether each optional admission plugin is on. A plugin is absent if that is unknown.
	Plugins map[predicates.Name]bool

	// version is a substring of the provider's version strings. label is a label that its nodes have.
	version, label string
}

// OpenShift is the name of one provider.
const OpenShift = "OpenShift"

var providers = []Provider{
	{"EKS", map[predicates.Name]bool{
		predicates.ExtendedResourceToleration: true, predicates.PodNodeSelector: false, predicates.PodTolerationRestriction: false,
	}, "-eks-", "eks.amazonaws.com/nodegroup"},
	{"GKE", map[predicates.Name]bool{predicates.ExtendedResourceToleration: true}, "-gke.", "cloud.google.com/gke-nodepool"},
	{"AKS", map[predicates.Name]bool{
		predicates.ExtendedResourceToleration: true, predicates.PodNodeSelector: true, predicates.PodTolerationRestriction: true,
	}, "", "kubernetes.azure.com/cluster"},
	{OpenShift, map[predicates.Name]bool{
		predicates.ExtendedResourceToleration: false, predicates.PodNodeSelector: true, predicates.PodTolerationRestriction: true,
		predicates.OriginPodNodeEnvironment: true,
	}, "", "node.openshift.io/os_id"},
}

// ProviderOf infers the provider from the server's version or the nodes. It returns the zero Provider if neither shows it.
func ProviderOf(serverVersion string, nodes iter.Seq[*v1.Node]) Provider {
	for _, p := range providers {
		releases := func(version string) bool { return p.version != "" && strings.Contains(version, p.version) }
		if releases(serverVersion) {
			return p
		}
		for node := range nodes {
			if releases(node.Status.NodeInfo.KubeletVersion) || metav1.HasLabel(node.ObjectMeta, p.label) {
				return p
			}
		}
	}
	return Provider{}
}

// SecondProfiles are the schedulerNames that providers serve with a second profile of kube-scheduler, which differs only in scoring.
var SecondProfiles = []string{"gke.io/optimize-utilization-scheduler"}

// IsKarpenter reports whether the source of an Event is Karpenter, which EKS Auto Mode runs under another name.
func IsKarpenter(source string) bool {
	return source == "karpenter" || source == "eks-auto-mode/compute"
}
