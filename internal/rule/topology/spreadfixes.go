package topology

import (
	"strconv"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
)

func (s violatedConstraint) scheduleAnyway() fix.Choice {
	key := s.skew.TopologyKey
	step := fix.ToWorkload("soften-spread", fix.CostLoosen, key).Saying("set whenUnsatisfiable: ScheduleAnyway in the spread over %s", key)
	return s.editConstraint(step, func(t *v1.TopologySpreadConstraint) { t.WhenUnsatisfiable, t.MinDomains = v1.ScheduleAnyway, nil })
}

// countFewerDomains proposes that the skew leave out the domains that can take no pod: those that minDomains assumes,
// or those whose nodes the pod does not select or tolerate. emptiestNodes may be nil.
func (s violatedConstraint) countFewerDomains(emptiestNodes *diagnose.NodeSet) (options fix.Choice) {
	key := s.skew.TopologyKey
	if s.skew.MinDomains > 0 {
		step := fix.ToWorkload("drop-min-domains", fix.CostTrim, key).Saying("remove minDomains from the spread over %s", key)
		return s.editConstraint(step, func(t *v1.TopologySpreadConstraint) { t.MinDomains = nil })
	}
	if emptiestNodes != nil && len(diagnose.LabelMismatches(s.ClusterContext, emptiestNodes)) > 0 {
		step := fix.ToWorkload("honour-affinity", fix.CostSupply, key).
			Saying("remove nodeAffinityPolicy, so that the spread over %s leaves out nodes that the pod does not select", key)
		options = s.editConstraint(step, func(t *v1.TopologySpreadConstraint) { t.NodeAffinityPolicy = nil })
	}
	if emptiestNodes != nil && (len(emptiestNodes.Taints()) > 0 || emptiestNodes.Cordoned()) {
		step := fix.ToWorkload("honour-taints", fix.CostSupply, key).
			Saying("set nodeTaintsPolicy: Honor, so that the spread over %s leaves out nodes that the pod does not tolerate", key)
		honour := func(t *v1.TopologySpreadConstraint) { t.NodeTaintsPolicy = new(v1.NodeInclusionPolicyHonor) }
		options = append(options, s.editConstraint(step, honour)...)
	}
	return options
}

func (s violatedConstraint) raiseMaxSkew() fix.Choice {
	// The remaining pods will be divided among all domains but the emptiest.
	maxSkew := s.skew.Skew + (s.Unplaced()-1)/max(1, s.skew.DomainsTotal-1)
	step := fix.ToWorkload("raise-skew", fix.CostTrim+5, strconv.Itoa(maxSkew)).In("maxSkew", s.skew.TopologyKey).
		Saying("raise maxSkew over %s to %d", s.skew.TopologyKey, maxSkew)
	return s.editConstraint(step, func(t *v1.TopologySpreadConstraint) { t.MaxSkew = int32(maxSkew) })
}

// editConstraint makes a step change the constraint, if the template has it.
func (s violatedConstraint) editConstraint(step fix.Step, change func(*v1.TopologySpreadConstraint)) fix.Choice {
	i, written := s.skew.Constraint, s.TemplateSpec().TopologySpreadConstraints
	if i < 0 || i >= len(written) || written[i].TopologyKey != s.skew.TopologyKey {
		return nil
	}
	return fix.Choice{s.EditPodSpec(step, func(spec *v1.PodSpec) { change(&spec.TopologySpreadConstraints[i]) })}
}
