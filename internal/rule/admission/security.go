package admission

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/pod-security-admission/api"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/admit"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/diagnose"
	"github.com/podfit/podfit/internal/fix"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/rule/remedy"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

func PodSecurity(s *diagnose.PodContext, refusal simulate.Refusal) []diagnose.Diagnosis {
	violation := refusal.Evidence.Security
	if violation == nil {
		return nil
	}
	text := fmt.Sprintf("Namespace %s enforces the %s Pod Security level, which forbids %s",
		s.Subject.Namespace, violation.Level, prose.List(violation.Checks))
	named := admit.InsecureContainers(store.Get[*v1.Namespace](s.Objects, "", s.Subject.Namespace), s.Pod)
	if len(named) > 0 && len(named) < len(workload.Containers(&s.Pod.Spec)) {
		text += fmt.Sprintf(" in %s %s", prose.Pick(len(named), "container", "containers"), prose.List(named))
	}
	if _, onPod := s.Pod.Labels[api.EnforceLevelLabel]; onPod {
		text += ". The enforce label on the pod has no effect: only the namespace's counts"
	}
	return diagnose.Found("PodSecurityViolated", diagnose.RankRefusal, "%s.", text).
		SharedAs("Namespace %s enforces the %s Pod Security level, which their pods break.", s.Subject.Namespace, violation.Level).
		Keyed("pod-security-violated", s.Subject.Namespace, violation.Level).
		At(s.FieldPath("containers[].securityContext")).
		WithRemedy(func() fix.Choice { return securityRemedies(s, *violation) }).AsList()
}

func securityRemedies(s *diagnose.PodContext, violation predicates.SecurityViolation) fix.Choice {
	namespace, level := s.Subject.Namespace, violation.Allowed
	enforce := func(ns *v1.Namespace) { metav1.SetMetaDataLabel(&ns.ObjectMeta, api.EnforceLevelLabel, level) }
	weaken := fix.ToCluster("weaken-security", fix.CostUnsafe, namespace, level).
		Saying("label namespace %s with %s=%s", namespace, api.EnforceLevelLabel, level).
		Warning("This weakens Pod Security for every pod in %s.", namespace).
		Doing(fix.Changing(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, enforce))
	options := fix.Choice{weaken, complying(s, violation)}

	// A move would leave its data behind, or slip out from under a quota.
	tied := len(volumes.Claims(s.Objects, s.Pod)) > 0 || len(remedy.NamesOf(s, "ResourceQuota")) > 0
	if s.Outcome.Manifests != nil && !tied {
		own := &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: remedy.FreshName[*v1.Namespace](s, "", s.Subject.Name)}}
		enforce(own)
		move := fix.ToCluster("move-namespace", fix.CostNewPool, own.Name, level).Doing(fix.Creating(own)).
			Saying("run it in a namespace of its own, %s, that enforces %s", own.Name, level).
			Warning("Its ConfigMaps, Secrets and role bindings must move with it.")
		if !reachesHost(&s.Pod.Spec) {
			move.Cost = fix.CostLoosen + 10 // it slips out from under a policy that it could meet
		}
		options = append(options, s.EditWorkload(move, func(obj store.Object) { obj.SetNamespace(own.Name) }))
	}
	return options
}

func complying(s *diagnose.PodContext, violation predicates.SecurityViolation) fix.Step {
	if violation.Allowed != string(api.LevelPrivileged) {
		step := fix.ToWorkload("harden", fix.CostSupply).
			Saying("give each container the securityContext that the restricted level requires").
			Warning("The images must work as a non-root user with no capabilities.")
		return s.EditPodSpec(step, harden)
	}
	step := fix.ToWorkload("confine", fix.CostLoosen, violation.Level).
		Saying("make the pod do without what the %s level forbids", violation.Level).
		Warning("Check that the containers work without those privileges.")
	if reachesHost(&s.Pod.Spec) {
		step.Cost = fix.CostUnsafe + 15 // a pod that reaches into its host is usually there for that
	}
	return s.EditPodSpec(step, func(spec *v1.PodSpec) {
		if confine(spec); violation.Level == string(api.LevelRestricted) {
			harden(spec)
		}
	})
}

func reachesHost(spec *v1.PodSpec) bool {
	mountsHost := slices.ContainsFunc(spec.Volumes, func(v v1.Volume) bool { return v.HostPath != nil })
	return spec.HostNetwork || spec.HostPID || spec.HostIPC || mountsHost
}

// confine gives up what the baseline level forbids.
func confine(spec *v1.PodSpec) {
	remedy.DropHostPorts(spec)
	spec.HostPID, spec.HostIPC = false, false
	for i, source := range spec.Volumes {
		if source.HostPath != nil {
			spec.Volumes[i].VolumeSource = v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}}
		}
	}
	if spec.SecurityContext != nil {
		spec.SecurityContext.Sysctls = nil
	}
	for _, c := range workload.Containers(spec) {
		if own := c.SecurityContext; own != nil {
			if own.Privileged, own.ProcMount = nil, nil; own.Capabilities != nil {
				own.Capabilities.Add = nil
			}
		}
	}
}

// harden sets what the restricted level asks beyond the baseline, where a container lacks it.
func harden(spec *v1.PodSpec) {
	shared := cmp.Or(spec.SecurityContext, &v1.PodSecurityContext{})
	if ptr.Deref(shared.RunAsUser, 1) == 0 {
		shared.RunAsUser = nil
	}
	for _, c := range workload.Containers(spec) {
		own := cmp.Or(c.SecurityContext, &v1.SecurityContext{})
		c.SecurityContext, own.AllowPrivilegeEscalation = own, new(false)
		own.Capabilities = cmp.Or(own.Capabilities, &v1.Capabilities{})
		own.Capabilities.Add = slices.DeleteFunc(own.Capabilities.Add, func(c v1.Capability) bool { return c != "NET_BIND_SERVICE" })
		if !slices.Contains(own.Capabilities.Drop, "ALL") {
			own.Capabilities.Drop = []v1.Capability{"ALL"}
		}
		if !ptr.Deref(cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot), false) {
			own.RunAsNonRoot = new(true)
		}
		if ptr.Deref(own.RunAsUser, 1) == 0 {
			own.RunAsUser = nil
		}
		if own.SeccompProfile == nil && shared.SeccompProfile == nil {
			own.SeccompProfile = &v1.SeccompProfile{Type: v1.SeccompProfileTypeRuntimeDefault}
		}
	}
	if !ptr.Deref(shared.RunAsNonRoot, true) {
		shared.RunAsNonRoot = nil
	}
}
