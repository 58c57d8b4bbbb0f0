package explain

// Code identifies a kind of finding. Codes are stable, and new ones may be added.
// docs/findings.md has an example of each.
type Code string

// Controllers and the control plane.
const (
	Paused                Code = "Paused"
	Suspended             Code = "Suspended"
	ZeroReplicas          Code = "ZeroReplicas"
	NoMatchingNode        Code = "NoMatchingNode"
	WaitingOnPod          Code = "WaitingOnPod"
	RolloutStuck          Code = "RolloutStuck"
	RolloutStopped        Code = "RolloutStopped"
	PodsNotReplaced       Code = "PodsNotReplaced"
	NotRecreated          Code = "NotRecreated"
	ControllerManagerDown Code = "ControllerManagerDown"
	SchedulerDown         Code = "SchedulerDown"
	WaitingOnProvisioner  Code = "WaitingOnProvisioner"
	WaitingOnKubelet      Code = "WaitingOnKubelet"
	RolloutUnderWay       Code = "RolloutUnderWay"
	JobFailed             Code = "JobFailed"
	ManagedElsewhere      Code = "ManagedElsewhere"
	EvictionBlocked       Code = "EvictionBlocked"
	PinnedToNode          Code = "PinnedToNode"
	StaysOnLostNode       Code = "StaysOnLostNode"
	Generated             Code = "Generated"
	SupplierStuck         Code = "SupplierStuck"
	Overdue               Code = "Overdue"
	WarningRecorded       Code = "WarningRecorded"
	Crashing              Code = "Crashing"
)

// Admission.
const (
	ObjectMissing            Code = "ObjectMissing"
	NameNearMiss             Code = "NameNearMiss"
	QuotaExceeded            Code = "QuotaExceeded"
	QuotaNeedsResources      Code = "QuotaNeedsResources"
	LimitRangeViolated       Code = "LimitRangeViolated"
	DefaultLimitBelowRequest Code = "DefaultLimitBelowRequest"
	PodSecurityViolated      Code = "PodSecurityViolated"
	Refused                  Code = "Refused"
	UpdateRefused            Code = "UpdateRefused"
	RefusalRecorded          Code = "RefusalRecorded"
	PolicyDenied             Code = "PolicyDenied"
	WebhookDown              Code = "WebhookDown"
	Injected                 Code = "Injected"
)

// The scheduler as a whole.
const (
	SchedulingGated   Code = "SchedulingGated"
	UnknownScheduler  Code = "UnknownScheduler"
	SchedulerError    Code = "SchedulerError"
	NoNodes           Code = "NoNodes"
	Preemption        Code = "Preemption"
	AwaitingVictims   Code = "AwaitingVictims"
	MessageDiffers    Code = "MessageDiffers"
	FailureOver       Code = "FailureOver"
	Unseen            Code = "Unseen"
	MessageExplained  Code = "MessageExplained"
	NearestNodes      Code = "NearestNodes"
	RulesConflict     Code = "RulesConflict"
	RejectedByPlugin  Code = "RejectedByPlugin"
	ScaleUpHelps      Code = "ScaleUpHelps"
	ScaleUpCannotHelp Code = "ScaleUpCannotHelp"
	ScaleUpRefused    Code = "ScaleUpRefused"
)

// Autoscalers.
const (
	AwaitingNodes    Code = "AwaitingNodes"
	PoolRefuses      Code = "PoolRefuses"
	PoolLimitReached Code = "PoolLimitReached"
	PoolNotGrowing   Code = "PoolNotGrowing"
	PoolUnseen       Code = "PoolUnseen"
)

// Gangs, queues, and what scales a workload.
const (
	GangMissing       Code = "GangMissing"
	GangShort         Code = "GangShort"
	GangUnschedulable Code = "GangUnschedulable"
	Queued            Code = "Queued"
	PartlyAdmitted    Code = "PartlyAdmitted"
	ScalerMinimum     Code = "ScalerMinimum"
	ScalerMaximum     Code = "ScalerMaximum"
)

// Contradictions, which no cluster can satisfy.
const (
	AffinityContradiction Code = "AffinityContradiction"
	SelectorContradiction Code = "SelectorContradiction"
	VolumesApart          Code = "VolumesApart"
)

// Labels and taints.
const (
	RetiredLabel         Code = "RetiredLabel"
	LabelNearMiss        Code = "LabelNearMiss"
	LabelOnNoNode        Code = "LabelOnNoNode"
	LabelMismatch        Code = "LabelMismatch"
	NonIntegerComparison Code = "NonIntegerComparison"
	TolerationNearMiss   Code = "TolerationNearMiss"
	UntoleratedTaint     Code = "UntoleratedTaint"
	UnhealthyNode        Code = "UnhealthyNode"
	NodeCordoned         Code = "NodeCordoned"
	ZoneDown             Code = "ZoneDown"
)

// Resources, ports and devices.
const (
	LargerThanAnyNode  Code = "LargerThanAnyNode"
	NodesFull          Code = "NodesFull"
	FragmentedRoom     Code = "FragmentedRoom"
	RequestOrigin      Code = "RequestOrigin"
	UnitSlip           Code = "UnitSlip"
	HostPortTaken      Code = "HostPortTaken"
	DevicesUnavailable Code = "DevicesUnavailable"
	FeatureUndeclared  Code = "FeatureUndeclared"
)

// Volumes.
const (
	ClaimMissing        Code = "ClaimMissing"
	ClaimUnbound        Code = "ClaimUnbound"
	StorageClassMissing Code = "StorageClassMissing"
	ClassOrigin         Code = "ClassOrigin"
	VolumeReleased      Code = "VolumeReleased"
	MixedBindingModes   Code = "MixedBindingModes"
	VolumeUnreachable   Code = "VolumeUnreachable"
	ZoneLabelsMissing   Code = "ZoneLabelsMissing"
	NoVolumeForNode     Code = "NoVolumeForNode"
	VolumeInUse         Code = "VolumeInUse"
	VolumeAttached      Code = "VolumeAttached"
	AttachLimitReached  Code = "AttachLimitReached"
	SharedReadWriteOnce Code = "SharedReadWriteOnce"
)

// Spread and affinity.
const (
	SpreadHeldDown          Code = "SpreadHeldDown"
	MoreReplicasThanDomains Code = "MoreReplicasThanDomains"
	TopologyLabelMissing    Code = "TopologyLabelMissing"
	UnknownTopologyKey      Code = "UnknownTopologyKey"
	AffinityUnmet           Code = "AffinityUnmet"
	AntiAffinityUnmet       Code = "AntiAffinityUnmet"
	RepelledByPod           Code = "RepelledByPod"
)
