package explain

import (
	"slices"
)

// headings name the kinds of cause, for a report about many workloads. A rule may give a more exact one.
var headings = map[string][]Code{
	"The control plane does not act":                  {ControllerManagerDown, SchedulerDown, Overdue},
	"The workload is paused or suspended":             {Paused, Suspended},
	"The controller waits for an earlier pod":         {WaitingOnPod, PodsNotReplaced},
	"A rollout has stopped":                           {RolloutStuck, RolloutStopped},
	"Pods cannot move to another node":                {NotRecreated, PinnedToNode, StaysOnLostNode},
	"A PodDisruptionBudget blocks the drain":          {EvictionBlocked},
	"Pods have a node and do not start":               {WaitingOnKubelet},
	"A DaemonSet that the pods need does not work":    {SupplierStuck},
	"The cluster records a failure":                   {WarningRecorded, MessageDiffers},
	"An object that the pods name does not exist":     {ObjectMissing},
	"A name or a unit is mistyped":                    {NameNearMiss, UnitSlip},
	"A ResourceQuota refuses the pods":                {QuotaExceeded, QuotaNeedsResources},
	"A LimitRange refuses the pods":                   {LimitRangeViolated, DefaultLimitBelowRequest},
	"Pod Security refuses the pods":                   {PodSecurityViolated},
	"A policy or a webhook refuses the pods":          {PolicyDenied, WebhookDown},
	"The API server refuses the pods or the change":   {Refused, UpdateRefused, RefusalRecorded},
	"No scheduler tries the pods":                     {SchedulingGated, UnknownScheduler},
	"A scheduler plugin fails or rejects the nodes":   {SchedulerError, RejectedByPlugin},
	"There are no nodes":                              {NoNodes},
	"Pods wait for preempted pods to end":             {AwaitingVictims, Preemption},
	"The input does not show why":                     {Unseen},
	"Pods wait for new nodes":                         {AwaitingNodes, PoolUnseen},
	"The autoscaler adds no node":                     {ScaleUpRefused, PoolRefuses, PoolLimitReached, PoolNotGrowing},
	"A group of pods cannot start together":           {GangMissing, GangShort, GangUnschedulable},
	"A queue holds the pods":                          {Queued},
	"The pods' own rules contradict each other":       {AffinityContradiction, SelectorContradiction, VolumesApart},
	"No usable node has the labels that are selected": {RetiredLabel, LabelNearMiss, LabelOnNoNode, LabelMismatch, NonIntegerComparison, NoMatchingNode},
	"A taint is not tolerated":                        {TolerationNearMiss, UntoleratedTaint},
	"Nodes are not ready, or are going away":          {UnhealthyNode, ZoneDown},
	"Nodes are cordoned":                              {NodeCordoned},
	"The nodes have too little room":                  {LargerThanAnyNode, NodesFull, FragmentedRoom},
	"A host port is taken":                            {HostPortTaken},
	"The nodes lack a device or a feature":            {DevicesUnavailable, FeatureUndeclared},
	"A claim is missing or has no volume":             {ClaimMissing, ClaimUnbound, StorageClassMissing, VolumeReleased, NoVolumeForNode, WaitingOnProvisioner},
	"No usable node can reach a volume":               {VolumeUnreachable, ZoneLabelsMissing},
	"A volume is in use, or cannot be attached":       {VolumeInUse, VolumeAttached, AttachLimitReached},
	"Topology spread or pod affinity allows no node":  {SpreadHeldDown, MoreReplicasThanDomains, TopologyLabelMissing, AffinityUnmet, AntiAffinityUnmet, RepelledByPod},
}

func headingOf(code Code) string {
	for heading, codes := range headings {
		if slices.Contains(codes, code) {
			return heading
		}
	}
	return "Other causes"
}
