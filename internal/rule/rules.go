// Package rule lists the rules that read causes off a simulation. Each topic is a package below it, in which every
// finding has its remedies beside it.
package rule

import (
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/rule/admission"
	"github.com/podfit/podfit/internal/rule/capacity"
	"github.com/podfit/podfit/internal/rule/kubelet"
	"github.com/podfit/podfit/internal/rule/node"
	"github.com/podfit/podfit/internal/rule/scheduler"
	"github.com/podfit/podfit/internal/rule/stage"
	"github.com/podfit/podfit/internal/rule/storage"
	"github.com/podfit/podfit/internal/rule/topology"
	"github.com/podfit/podfit/internal/rule/typo"
	"github.com/podfit/podfit/internal/rule/unseen"
	"github.com/podfit/podfit/internal/rule/workload"
	"github.com/podfit/podfit/predicates"
)

// All is in the order in which findings of one rank are read, and the steps of a fix are taken.
var All = []diagnose.Rule{
	{Refusal: admission.MissingObject},
	{Refusal: admission.MissingParameter},
	{Refusal: admission.RecordedRefusal},
	{Refusal: admission.UpdateRefused},
	{Refusal: admission.QuotaRefusal},
	{Refusal: admission.LimitRange},
	{Refusal: admission.DefaultLimitBelowRequest},
	{Refusal: admission.PodSecurity},
	{Refusal: admission.PolicyRefusal},
	{Refusal: admission.SelectorRefusal},
	{Refusal: admission.AnyRefusal},

	{Subject: scheduler.Outage},
	{Subject: node.ZoneDown},
	{Subject: workload.ControllerHold},
	{Subject: scheduler.Queued},
	{Subject: scheduler.PartlyAdmitted},
	{Subject: workload.WaitingOnPod},
	{Subject: workload.RolloutStuck},
	{Subject: workload.FewerReplicas},
	{Subject: workload.OutdatedPods},
	{Subject: workload.UnmovablePods},
	{Subject: storage.WaitingOnProvisioner},
	{Subject: kubelet.WaitingOnKubelet},
	{Subject: kubelet.Crashing},
	{Subject: node.OnDeadNode},
	{Subject: stage.OtherWarnings},
	{Subject: stage.Overdue},
	{Subject: scheduler.Preempts},
	{Subject: unseen.FailureOver},
	{Subject: unseen.UndecidedPod},
	{Subject: scheduler.MessageDiffers},
	{Subject: admission.Mutated},
	{Subject: admission.Injected},
	{Subject: workload.Generated},
	{Subject: scheduler.SchedulingGates},
	{Subject: scheduler.Gangs},
	{Subject: workload.ScalerMinimum},
	{Subject: scheduler.ErrorOrUnknownScheduler},
	{Subject: scheduler.NoNodes},
	{Subject: scheduler.CannotPreempt},
	{Subject: topology.AffinityContradiction},
	{Subject: node.SelectorContradiction},
	{Subject: storage.VolumesApart},
	{Subject: typo.UnitMistakes},
	{Subject: typo.Corrections},
	{Subject: node.ResourceWithheld},
	{Subject: topology.UnknownTopologyKeys},
	{Subject: storage.SharedReadWriteOnce},

	{Node: node.Labels, Filters: []predicates.Name{predicates.NodeName, predicates.NodeAffinity}},
	{Node: node.Cordon, Filters: []predicates.Name{predicates.NodeUnschedulable}},
	{Node: node.Taints, Filters: []predicates.Name{predicates.TaintToleration}},
	{Node: storage.Claims, Filters: []predicates.Name{predicates.VolumeBinding, predicates.VolumeZone}},
	{Node: storage.VolumesInUse, Filters: []predicates.Name{predicates.VolumeRestrictions}},
	{Node: storage.AttachLimits, Filters: []predicates.Name{predicates.NodeVolumeLimits}},
	{Node: node.HostPorts, Filters: []predicates.Name{predicates.NodePorts}, ReportLast: true},
	{Node: node.Resources},
	{Node: topology.Spread, Filters: []predicates.Name{predicates.PodTopologySpread}},
	{Node: topology.PodAffinity, Filters: []predicates.Name{predicates.InterPodAffinity}},
	{Node: node.Devices, Filters: []predicates.Name{predicates.DynamicResources}, ReportLast: true},
	{Node: node.DeclaredFeatures, Filters: []predicates.Name{predicates.NodeDeclaredFeatures}, ReportLast: true},
	{Node: node.OtherPlugins, ReportLast: true},

	{Simulated: typo.Confirmed, OncePerTemplate: true},
	{Simulated: node.DaemonSetDependency},
	{Simulated: workload.AfterTermination, OncePerTemplate: true},
	{Simulated: workload.AfterScalingFromZero},
	{Simulated: workload.ScalerMaximum},
	{Simulated: workload.RolloutUnderWay},
	{Simulated: workload.AfterFullRollout},
	{Simulated: capacity.ScaleUp, OncePerTemplate: true},

	{Record: admission.CreateRecord},
	{Record: capacity.ScaleUpRecord},
	{Record: storage.ProvisionRecord},
	{Record: workload.RolloutRecord},
	{Record: kubelet.StartRecord},
	{Record: scheduler.AnyRecord},
}
