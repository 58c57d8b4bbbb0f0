package predicates

import (
	"fmt"

	"github.com/podfit/podfit/internal/prose"
)

// The API server's admission steps whose evidence is a name.
const (
	// NamespaceLifecycle refuses an object whose namespace is missing or terminating.
	NamespaceLifecycle Name = "NamespaceLifecycle"
	// ServiceAccount refuses a pod whose account is missing.
	ServiceAccount Name = "ServiceAccount"
	// Priority refuses a pod whose PriorityClass is missing or disagrees with its spec.
	Priority Name = "Priority"
	// RuntimeClass refuses a pod whose RuntimeClass is missing or disagrees with its spec.
	RuntimeClass Name = "RuntimeClass"
	// PodSecurity refuses a pod that breaks the level that its namespace enforces.
	PodSecurity Name = "PodSecurity"
	// ValidatingAdmissionPolicy and MutatingAdmissionPolicy run the cluster's policies.
	ValidatingAdmissionPolicy Name = "ValidatingAdmissionPolicy"
	MutatingAdmissionPolicy   Name = "MutatingAdmissionPolicy"
	// Validation refuses an object that is invalid as its controller and admission left it.
	Validation Name = "Validation"
	// Update refuses a change to an object that the cluster has, such as to an immutable field.
	Update Name = "Update"
	// Recorded stands for a step that podfit does not run, whose refusal the cluster has recorded.
	Recorded Name = "Recorded"
	// DryRun stands for the steps that only a real API server has run, its webhooks above all.
	DryRun Name = "DryRun"
)

// The steps that an API server runs only if it is told to.
const (
	// ExtendedResourceToleration has a pod tolerate the taints that are named after its devices.
	ExtendedResourceToleration Name = "ExtendedResourceToleration"
	// PodNodeSelector adds a namespace's node selector to its pods.
	PodNodeSelector Name = "PodNodeSelector"
	// PodTolerationRestriction adds a namespace's tolerations, and refuses those that it does not allow.
	PodTolerationRestriction Name = "PodTolerationRestriction"
	// OriginPodNodeEnvironment adds OpenShift's project or default node selector.
	OriginPodNodeEnvironment Name = "OriginPodNodeEnvironment"
)

// Mutation is what a policy or an optional step gives a pod.
type Mutation struct {
	Step Name `json:"step"`
	// Policy is the name of a MutatingAdmissionPolicy.
	Policy string `json:"policy,omitempty"`
	// Inferred says why podfit takes an optional step to be on, unless it was told.
	Inferred   string   `json:"inferred,omitempty"`
	Containers []string `json:"containers,omitempty"`
	// NodeSelector has each entry as "key=value", and Tolerations each as "key=value:effect".
	NodeSelector []string `json:"nodeSelector,omitempty"`
	Tolerations  []string `json:"tolerations,omitempty"`
	// Fields are the others that it changes of those that scheduling reads, such as "affinity".
	Fields []string `json:"fields,omitempty"`
}

// PolicyDenial is an admission policy that refuses an object.
type PolicyDenial struct {
	Policy string `json:"policy"`
	// Guess is set if the policy reads the user or the authorizer, which no snapshot shows.
	Guess bool `json:"guess,omitempty"`
}

func (d PolicyDenial) String() string { return "policy " + d.Policy + " refuses it" }

// MissingObject is an object that is referred to and does not exist.
type MissingObject struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (m MissingObject) String() string {
	if m.Namespace != "" {
		return fmt.Sprintf("%s %s does not exist in namespace %s", m.Kind, m.Name, m.Namespace)
	}
	return fmt.Sprintf("%s %s does not exist", m.Kind, m.Name)
}

// SecurityViolation is a Pod Security level and the checks of it that a pod fails.
type SecurityViolation struct {
	Level   string   `json:"level"`
	Version string   `json:"version"`
	Checks  []string `json:"checks"`
	// Allowed is the strictest level that the pod meets.
	Allowed string `json:"allowed"`
}

func (v SecurityViolation) String() string {
	return fmt.Sprintf("the namespace enforces %s, which forbids %s", v.Level, prose.List(v.Checks))
}
