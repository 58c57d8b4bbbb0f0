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

// PodSecurity explains a pod that violates the Pod Security level which its namespace enforces.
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
	options := fix.Choice{weaken, complyWithLevel(s, violation)}

	// A move to another namespace would leave the pod's claims behind, or evade a quota.
	mustStay := len(volumes.Claims(s.Objects, s.Pod)) > 0 || len(remedy.NamesOf(s, "ResourceQuota")) > 0
	if s.Outcome.Manifests != nil && !mustStay {
		own := &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: remedy.FreshName[*v1.Namespace](s, "", s.Subject.Name)}}
		enforce(own)
		move := fix.ToCluster("move-namespace", fix.CostNewPool, own.Name, level).Doing(fix.Creating(own)).
			Saying("run it in a namespace of its own, %s, that enforces %s", own.Name, level).
			Warning("Its ConfigMaps, Secrets and role bindings must move with it.")
		if !usesHost(&s.Pod.Spec) {
			move.Cost = fix.CostLoosen + 10 // the move evades a level that the pod could meet
		}
		options = append(options, s.EditWorkload(move, func(obj store.Object) { obj.SetNamespace(own.Name) }))
	}
	return options
}

// complyWithLevel proposes to change the pod so that it meets the enforced level.
func complyWithLevel(s *diagnose.PodContext, violation predicates.SecurityViolation) fix.Step {
	if violation.Allowed != string(api.LevelPrivileged) {
		step := fix.ToWorkload("harden", fix.CostSupply).
			Saying("give each container the securityContext that the restricted level requires").
			Warning("The images must work as a non-root user with no capabilities.")
		return s.EditPodSpec(step, meetRestricted)
	}
	step := fix.ToWorkload("confine", fix.CostLoosen, violation.Level).
		Saying("make the pod do without what the %s level forbids", violation.Level).
		Warning("Check that the containers work without those privileges.")
	if usesHost(&s.Pod.Spec) {
		step.Cost = fix.CostUnsafe + 15 // a pod that uses its host usually needs to
	}
	return s.EditPodSpec(step, func(spec *v1.PodSpec) {
		if meetBaseline(spec); violation.Level == string(api.LevelRestricted) {
			meetRestricted(spec)
		}
	})
}

// usesHost reports whether a pod shares a namespace of its host, or mounts a hostPath.
func usesHost(spec *v1.PodSpec) bool {
	mountsHost := slices.ContainsFunc(spec.Volumes, func(v v1.Volume) bool { return v.HostPath != nil })
	return spec.HostNetwork || spec.HostPID || spec.HostIPC || mountsHost
}

// meetBaseline removes what the baseline level forbids.
func meetBaseline(spec *v1.PodSpec) {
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

// meetRestricted sets what the restricted level requires on top of the baseline.
func meetRestricted(spec *v1.PodSpec) {
	podLevel := cmp.Or(spec.SecurityContext, &v1.PodSecurityContext{})
	if ptr.Deref(podLevel.RunAsUser, 1) == 0 {
		podLevel.RunAsUser = nil
	}
	for _, c := range workload.Containers(spec) {
		own := cmp.Or(c.SecurityContext, &v1.SecurityContext{})
		c.SecurityContext, own.AllowPrivilegeEscalation = own, new(false)
		own.Capabilities = cmp.Or(own.Capabilities, &v1.Capabilities{})
		own.Capabilities.Add = slices.DeleteFunc(own.Capabilities.Add, func(c v1.Capability) bool { return c != "NET_BIND_SERVICE" })
		if !slices.Contains(own.Capabilities.Drop, "ALL") {
			own.Capabilities.Drop = []v1.Capability{"ALL"}
		}
		if !ptr.Deref(cmp.Or(own.RunAsNonRoot, podLevel.RunAsNonRoot), false) {
			own.RunAsNonRoot = new(true)
		}
		if ptr.Deref(own.RunAsUser, 1) == 0 {
			own.RunAsUser = nil
		}
		if own.SeccompProfile == nil && podLevel.SeccompProfile == nil {
			own.SeccompProfile = &v1.SeccompProfile{Type: v1.SeccompProfileTypeRuntimeDefault}
		}
	}
	if !ptr.Deref(podLevel.RunAsNonRoot, true) {
		podLevel.RunAsNonRoot = nil
	}
}
