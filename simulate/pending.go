package simulate

// Pending is how far a subject has got in the cluster, by its statuses and Events alone.
type Pending struct {
	Stage PendingStage `json:"stage"`
	// Pod is the one that shows it, or "" if the subject's pods are not created.
	Pod string `json:"pod,omitempty"`
	// Seconds is how long before the snapshot it last moved on. It is nil if the input does not show that.
	Seconds *int64 `json:"seconds,omitempty"`
	// Overdue is set after ten minutes, or once the scheduler has passed the pod over for later ones. The subject is then not OK,
	// unless a new node is there for it or on its way.
	Overdue bool `json:"overdue"`
}

// PendingStage is what a pod waits for.
type PendingStage string

// The stages, in the order in which a pod passes them.
const (
	PendingNotCreated    PendingStage = "NotCreated"    // its controller has not created it
	PendingQueued        PendingStage = "Queued"        // a queue has not admitted its workload
	PendingGated         PendingStage = "Gated"         // it has scheduling gates
	PendingNotAttempted  PendingStage = "NotAttempted"  // no scheduler has looked at it
	PendingUnschedulable PendingStage = "Unschedulable" // the scheduler has found no node
	PendingUnscheduled   PendingStage = "Unscheduled"   // it has no node, and the input does not show which of those three holds
	PendingKubelet       PendingStage = "Kubelet"       // its kubelet has reported nothing
	PendingVolume        PendingStage = "Volume"        // a volume is to be provisioned, attached or mounted
	PendingSandbox       PendingStage = "Sandbox"       // it has no sandbox or no network
	PendingImage         PendingStage = "Image"         // an image is to be pulled
	PendingConfiguration PendingStage = "Configuration" // a container cannot be made from its spec
	PendingInitContainer PendingStage = "InitContainer" // an init container has not finished
	PendingStarting      PendingStage = "Starting"      // its kubelet is at work, and the input does not show on what
)
