package admit

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/kubernetes/pkg/kubeapiserver/options"

	"github.com/podfit/podfit/predicates"
)

const (
	offByDefault = "it is off by default, and no snapshot shows whether it is on"
	otherKinds   = "it acts only on kinds that have no effect on scheduling"
	finalizer    = "it only adds a finalizer"
)

// notRun says why each of upstream's other admission plugins has no step.
var notRun = map[string]string{
	"AlwaysAdmit":                          offByDefault,
	"AlwaysDeny":                           offByDefault,
	"AlwaysPullImages":                     offByDefault,
	"DenyServiceExternalIPs":               offByDefault,
	"EventRateLimit":                       offByDefault,
	"ImagePolicyWebhook":                   offByDefault,
	"LimitPodHardAntiAffinityTopology":     offByDefault,
	"NamespaceAutoProvision":               offByDefault,
	"NamespaceExists":                      offByDefault,
	"NodeRestriction":                      offByDefault,
	"OwnerReferencesPermissionEnforcement": offByDefault,

	"CertificateApproval":           otherKinds,
	"CertificateSigning":            otherKinds,
	"CertificateSubjectRestriction": otherKinds,
	"ClusterTrustBundleAttest":      otherKinds,
	"DefaultIngressClass":           otherKinds,

	"PodGroupProtection":           finalizer,
	"StorageObjectInUseProtection": finalizer,

	"MutatingAdmissionWebhook":     "no webhook is called, and the step for validating webhooks warns of mutating ones too",
	"NodeDeclaredFeatureValidator": "it checks only ResourceSlices, which drivers write, and updates of pods that have a node",
	"PersistentVolumeClaimResize":  "it checks only updates, for which volumes.RefuseResize stands in",
	"PodResizeValidator":           "it checks only the resize subresource, which podfit never writes",
	"PodTopologyLabels":            "it only copies a node's zone and region labels to a pod that has been given that node",
	"TaintNodesByCondition":        "it taints a new node as not ready, and podfit simulates nodes that have become ready",
}

// upstreamSteps returns the names of the steps in their order, without OpenShift's plugin, which upstream does not have.
func upstreamSteps() (plugins []string) {
	for _, s := range steps {
		if s.plugin != string(predicates.OriginPodNodeEnvironment) {
			plugins = append(plugins, s.plugin)
		}
	}
	return plugins
}

func TestStepsAreUpstreamsPluginsInUpstreamsOrder(t *testing.T) {
	want := slices.DeleteFunc(slices.Clone(options.AllOrderedPlugins), func(plugin string) bool { return notRun[plugin] != "" })
	assert.Equal(t, want, upstreamSteps(), "each of upstream's plugins needs either a step at its position or a reason in notRun")
}

func TestReasonsForNotRunningAPluginStillHold(t *testing.T) {
	off := options.DefaultOffAdmissionPlugins()
	for plugin, reason := range notRun {
		assert.Contains(t, options.AllOrderedPlugins, plugin)
		assert.Equal(t, off.Has(plugin), reason == offByDefault, "whether %s is off by default", plugin)
	}
}

func TestOptionalStepsAreThoseThatUpstreamLeavesOff(t *testing.T) {
	off := options.DefaultOffAdmissionPlugins()
	for _, plugin := range upstreamSteps() {
		assert.Equal(t, off.Has(plugin), slices.Contains(Optional, predicates.Name(plugin)), "whether %s is optional", plugin)
	}
}
