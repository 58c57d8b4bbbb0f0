// Package rule reads causes off a simulation. Each topic has a file, in which every finding has
// its remedies beside it.
package rule

import (
	"context"

	"github.com/podfit/podfit/simulate"
)

// rule has exactly one of its functions set, which says what it looks at.
type rule struct {
	// refusal returns nil to leave the refusal to a later rule.
	refusal func(*PodContext, simulate.Refusal) []Diagnosis
	subject func(*PodContext) []Diagnosis
	// node is asked about each class of nodes that matters.
	node func(*PodContext, *NodeSet) []Diagnosis
	// simulated asks the simulator a further question.
	simulated func(context.Context, *PodContext) ([]Diagnosis, error)

	// reportLast puts the findings of a node rule after those of the commoner causes.
	reportLast bool
	// oncePerTemplate spares a simulation for each further pod that is stuck in a way of its own.
	oncePerTemplate bool
}

// rules is in the order in which findings of one rank are read, and the steps of a fix are taken.
var rules []rule

// The list is filled here because some rules ask what the others say.
func init() {
	rules = []rule{
		{refusal: recordedRefusal},
		{refusal: updateRefused},
		{refusal: missingObject},
		{refusal: quotaRefusal},
		{refusal: limitRange},
		{refusal: defaultLimitBelowRequest},
		{refusal: podSecurity},
		{refusal: policyRefusal},
		{refusal: selectorRefusal},
		{refusal: anyRefusal},

		{subject: outage},
		{subject: controllerHold},
		{subject: queued},
		{subject: waitingOnPod},
		{subject: rolloutStuck},
		{subject: fewerReplicas},
		{subject: podsLeftBehind},
		{subject: unmovablePods},
		{subject: waitingOnProvisioner},
		{subject: waitingOnKubelet},
		{subject: preempts},
		{subject: undecidedPod},
		{subject: messageDiffers},
		{subject: mutated},
		{subject: injected},
		{subject: generated},
		{subject: schedulingGates},
		{subject: gangs},
		{subject: scalerMinimum},
		{subject: noVerdict},
		{subject: noNodes},
		{subject: cannotPreempt},
		{subject: affinityContradiction},
		{subject: selectorContradiction},
		{subject: volumesApart},
		{subject: unitMistakes},
		{subject: unknownTopologyKeys},
		{subject: sharedReadWriteOnce},

		{node: nodeLabels},
		{node: cordon},
		{node: taints},
		{node: claims},
		{node: volumesInUse},
		{node: attachLimits},
		{node: hostPorts, reportLast: true},
		{node: resources},
		{node: spread},
		{node: podAffinity},
		{node: devices, reportLast: true},
		{node: declaredFeatures, reportLast: true},
		{node: otherPlugins, reportLast: true},

		{simulated: daemonSetDependency},
		{simulated: afterScalingFromZero},
		{simulated: scalerMaximum},
		{simulated: rolloutUnderWay},
		{simulated: afterFullRollout},
		{simulated: scaleUp, oncePerTemplate: true},
	}
}

// diagnoses returns what the rules say of the subject as a whole, refusals first.
func (s *PodContext) diagnoses() []Diagnosis {
	if s.diagnosed {
		return s.ofSubject
	}
	for _, refusal := range s.refusals() {
		for _, r := range rules {
			if r.refusal == nil {
				continue
			}
			if found := r.refusal(s, refusal); found != nil {
				s.ofSubject = append(s.ofSubject, found...)
				break
			}
		}
	}
	for _, r := range rules {
		if r.subject != nil {
			s.ofSubject = append(s.ofSubject, r.subject(s)...)
		}
	}
	s.diagnosed = true
	return s.ofSubject
}

// diagnosesOn returns what the rules say of one class of nodes.
func (s *PodContext) diagnosesOn(c *NodeSet) []Diagnosis {
	if c.diagnoses == nil {
		for _, r := range rules {
			if r.node == nil {
				continue
			}
			for _, d := range r.node(s, c) {
				d.reportLast = r.reportLast
				c.diagnoses = append(c.diagnoses, d)
			}
		}
	}
	return c.diagnoses
}

// simulatedDiagnoses returns what the rules say that take a simulation.
func (s *PodContext) simulatedDiagnoses(ctx context.Context) ([]Diagnosis, error) {
	if s.simulated != nil {
		return s.simulated, nil
	}
	all := []Diagnosis{}
	for _, r := range rules {
		if r.simulated == nil || r.oncePerTemplate && s.secondary {
			continue
		}
		found, err := r.simulated(ctx, s)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	s.simulated = all
	return all, nil
}
