package simulate

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Stage is the step of a pod's life that a Record is about.
type Stage string

// The stages. A subject with a record of any but StageScaleUp is not OK.
const (
	StageCreate    Stage = "Create"    // its controller could not create a pod
	StageSchedule  Stage = "Schedule"  // the scheduler found no node
	StageScaleUp   Stage = "ScaleUp"   // an autoscaler added none
	StageProvision Stage = "Provision" // a claim got no volume
	StageStart     Stage = "Start"     // a pod that has a node did not start
	StageRollout   Stage = "Rollout"   // an update has stopped
	StageOther     Stage = "Other"     // any other Warning Event or failed condition of a pod that waits, its owners, its group or its claims
)

// Record is a failure that the cluster itself has recorded, in a status or an Event, and that
// nothing has overtaken.
type Record struct {
	Stage Stage `json:"stage"`
	// Kind and Name are those of the object that it is about.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Source is "Event", "DryRun", the type of a condition, or "" for another field of the status.
	Source string `json:"source,omitempty"`
	// Reporter is the component that sent an Event.
	Reporter string `json:"reporter,omitempty"`
	// Line is where a text has the message, if it does not show it as an Event of a named object.
	Line int `json:"line,omitempty"`
	// Reason and Message are the cluster's own words.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// AgeSeconds is how long before the snapshot an Event was last seen or a status began to
	// say so. It is nil if that is not recorded.
	AgeSeconds *int64 `json:"ageSeconds,omitempty"`
	// Reproduced is set if podfit's own simulation accounts for it.
	Reproduced bool `json:"reproduced"`
}

// Injection is what a workload's pods carry and its template lacks, and so what something adds
// to them. The workload's new pods are simulated with it.
type Injection struct {
	// Pod is the one that shows it.
	Pod string `json:"pod"`
	// Containers are the names of those added, init containers first.
	Containers []string `json:"containers,omitempty"`
	// NodeSelector has each entry as "key=value", and Tolerations each as "key=value:effect".
	NodeSelector []string `json:"nodeSelector,omitempty"`
	Tolerations  []string `json:"tolerations,omitempty"`
	// Requests are those of the template's own containers that are set to something else.
	Requests []InjectedRequest `json:"requests,omitempty"`
}

// InjectedRequest is a request that a pod has, and its template has not.
type InjectedRequest struct {
	Container string            `json:"container"`
	Resource  v1.ResourceName   `json:"resource"`
	Value     resource.Quantity `json:"value"`
	// Written is what the template requests, or nil for nothing.
	Written *resource.Quantity `json:"written,omitempty"`
	// Autoscaler is the VerticalPodAutoscaler that has set it, or "" if the pod does not say who has.
	Autoscaler string `json:"autoscaler,omitempty"`
}

// Outage is evidence that a control-plane component is not doing its work. Ages are
// measured from the newest time in the snapshot that two of the cluster's clocks vouch for.
type Outage struct {
	// Component is "kube-controller-manager" or "kube-scheduler".
	Component  string     `json:"component"`
	Confidence Confidence `json:"confidence"`
	// IgnoredSeconds is the age of the workload or pod that the component has not touched.
	IgnoredSeconds int64 `json:"ignoredSeconds"`
	// LeaseAgeSeconds is nil if the snapshot lacks the component's lease.
	LeaseAgeSeconds *int64 `json:"leaseAgeSeconds,omitempty"`
}

// Confidence is how sure the evidence of an outage is.
type Confidence string

// A subject is not OK if an outage is Certain or Likely.
const (
	Certain  Confidence = "Certain"  // its lease is stale while another is fresh
	Likely   Confidence = "Likely"   // its lease is stale, or it has ignored the object for a minute
	Possible Confidence = "Possible" // the snapshot may have been taken too soon
)
