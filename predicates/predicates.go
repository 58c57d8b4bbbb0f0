// Package predicates names the rules that can stop a pod, holds the evidence for each, and runs the five that
// look at one node alone. It does not import k8s.io/kubernetes, so a program that needs no more stays small.
//
// A rule is one of kube-scheduler's filter plugins or one of the API server's admission
// steps, under its upstream name. Evidence has the names and numbers that upstream throws away.
//
// [Check] gives the [Matrix] of a pod and some nodes. Each of its rules is also a function that returns nothing if the
// node passes: [UntoleratedTaints], [UnmetNodeSelector], [UnmetNodeAffinity], [Shortages] and [UnmetVolumeAffinity].
// They rest on k8s.io/component-helpers, and are tested against the scheduler's own plugins.
//
// # What is left out
//
// These functions do not check spec.nodeName, host ports, pod affinity and anti-affinity (the pod's own or that of others),
// topology spread, unbound claims, volumes' zone labels, attach limits, volumes in use, devices, declared features,
// nominated pods or preemption. An extended resource that only a DeviceClass serves counts as missing. They run no validation and
// no admission, such as quotas, LimitRanges and RuntimeClasses. So a node that passes may still not get the pod.
// simulate.Check runs all of those, and returns the same Matrix.
//
// Fields and JSON are stable. The String methods are prose for people and may change.
package predicates

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/prose"
)

// Name is a rule's upstream name. An out-of-tree plugin goes by its own.
type Name string

// Evidence is what lies behind a rejection or a refusal. Each rule fills the fields that
// name it. An out-of-tree plugin has none, and neither has a plugin that fails with an error.
type Evidence struct {
	// Taints that the pod does not tolerate: TaintToleration and NodeUnschedulable.
	Taints []v1.Taint `json:"taints,omitempty"`
	// Labels that the node fails to match: NodeAffinity and NodeName.
	Labels []LabelMismatch `json:"labels,omitempty"`
	// Ports that are taken: NodePorts.
	Ports []PortConflict `json:"ports,omitempty"`
	// Shortage of the resource that the reason names: NodeResourcesFit.
	Shortage *Shortage `json:"shortage,omitempty"`
	// Claims that cannot be mounted: any of the four volume rules.
	Claims []ClaimProblem `json:"claims,omitempty"`
	// VolumesInUse by other pods: VolumeRestrictions.
	VolumesInUse []VolumeConflict `json:"volumesInUse,omitempty"`
	// AttachLimits that would be passed: NodeVolumeLimits.
	AttachLimits []AttachLimit `json:"attachLimits,omitempty"`
	// Spread constraints that would be broken: PodTopologySpread.
	Spread []Skew `json:"spread,omitempty"`
	// Affinity terms that would be broken, also those after the plugin's first: InterPodAffinity.
	Affinity []AffinityConflict `json:"affinity,omitempty"`
	// Devices that cannot be had: DynamicResources.
	Devices []DeviceShortage `json:"devices,omitempty"`
	// Features that the node does not declare: NodeDeclaredFeatures.
	Features []string `json:"features,omitempty"`

	// Missing is the object that an admission step did not find.
	Missing *MissingObject `json:"missing,omitempty"`
	// Limits that are broken: LimitRanger.
	Limits []LimitViolation `json:"limits,omitempty"`
	// Security is the policy that is broken: PodSecurity.
	Security *SecurityViolation `json:"security,omitempty"`
	// Policy is the one that refuses: either kind of admission policy.
	Policy *PolicyDenial `json:"policy,omitempty"`
	// Quotas that would be exceeded: ResourceQuota.
	Quotas []QuotaExcess `json:"quotas,omitempty"`
	// Defaults are the numbers in a refusal that the user never wrote.
	Defaults []InjectedDefault `json:"defaults,omitempty"`
}

// Facts words the evidence, one fact to an entry. It is empty when there is no evidence.
func (e Evidence) Facts() []string {
	var facts []string
	if len(e.Taints) > 0 {
		facts = append(facts, taintFact(e.Taints))
	}
	facts = appendAll(facts, e.Labels)
	facts = appendAll(facts, e.Ports)
	facts = appendSet(facts, e.Shortage)
	facts = appendAll(facts, e.Claims)
	facts = appendAll(facts, e.VolumesInUse)
	facts = appendAll(facts, e.AttachLimits)
	facts = appendAll(facts, e.Spread)
	facts = appendAll(facts, e.Affinity)
	facts = appendAll(facts, e.Devices)
	if len(e.Features) > 0 {
		facts = append(facts, "the node does not declare "+prose.List(e.Features))
	}
	facts = appendSet(facts, e.Missing)
	facts = appendAll(facts, e.Limits)
	facts = appendSet(facts, e.Security)
	facts = appendSet(facts, e.Policy)
	facts = appendAll(facts, e.Quotas)
	return appendAll(facts, e.Defaults)
}

// String joins the Facts.
func (e Evidence) String() string { return strings.Join(e.Facts(), "; ") }

func appendAll[T fmt.Stringer](facts []string, items []T) []string {
	return append(facts, prose.Strings(items)...)
}

func appendSet[T fmt.Stringer](facts []string, item *T) []string {
	if item == nil {
		return facts
	}
	return append(facts, (*item).String())
}
