package explain

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/volumes"
	"github.com/podfit/podfit/predicates"
)

func (b *blockage) securityChoice(violation predicates.SecurityViolation) choice {
	namespace := b.subject.Namespace
	enforce := func(ns *v1.Namespace) { metav1.SetMetaDataLabel(&ns.ObjectMeta, enforceLabel, violation.Allowed) }
	options := choice{propose(ChangeCluster, costUnsafe, "label namespace %s with %s=%s", namespace, enforceLabel, violation.Allowed).
		doing(changing(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, enforce)).
		warning("This weakens Pod Security for every pod in %s.", namespace)}

	if violation.Allowed != "privileged" {
		options = append(options, b.onPod(propose(ChangeWorkload, costSupply, "give each container the securityContext that the restricted level requires"), harden).
			warning("The images must work as a non-root user with no capabilities."))
	} else {
		options = append(options, b.confining(violation))
	}
	// A move would leave its data behind, or slip out from under a quota.
	tied := len(volumes.Claims(b.objects, b.pod)) > 0 || len(objectNames[*v1.ResourceQuota](b.objects, namespace)) > 0
	if b.outcome.Manifests != nil && !tied {
		own := &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: b.freshName("Namespace", "", b.subject.Name)}}
		enforce(own)
		s := propose(ChangeCluster, costNewPool, "run it in a namespace of its own, %s, that enforces %s", own.Name, violation.Allowed).doing(creating(own))
		options = append(options, b.onWorkload(s, func(obj store.Object) { obj.SetNamespace(own.Name) }).
			warning("Its ConfigMaps, Secrets and role bindings must move with it."))
	}
	return options
}

// confining proposes to give up what the baseline level forbids.
func (b *blockage) confining(violation predicates.SecurityViolation) step {
	s := propose(ChangeWorkload, costLoosen, "make the pod do without what the %s level forbids", violation.Level)
	if spec := b.pod.Spec; spec.HostNetwork || spec.HostPID || spec.HostIPC || slices.ContainsFunc(spec.Volumes, func(v v1.Volume) bool { return v.HostPath != nil }) {
		s.cost = costEvict // a pod that reaches into its host is usually there for that
	}
	return b.onPod(s, func(spec *v1.PodSpec) {
		dropHostPorts(spec)
		spec.HostPID, spec.HostIPC = false, false
		for i, source := range spec.Volumes {
			if source.HostPath != nil {
				spec.Volumes[i].VolumeSource = v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}}
			}
		}
		if spec.SecurityContext != nil {
			spec.SecurityContext.Sysctls = nil
		}
		for _, c := range containersOf(spec) {
			if own := c.SecurityContext; own != nil {
				if own.Privileged, own.ProcMount = nil, nil; own.Capabilities != nil {
					own.Capabilities.Add = nil
				}
			}
		}
		if violation.Level == "restricted" {
			harden(spec)
		}
	}).warning("Check that the containers work without those privileges.")
}

// harden sets what the restricted level asks beyond the baseline, where a container lacks it.
func harden(spec *v1.PodSpec) {
	shared := cmp.Or(spec.SecurityContext, &v1.PodSecurityContext{})
	if ptr.Deref(shared.RunAsUser, 1) == 0 {
		shared.RunAsUser = nil
	}
	for _, c := range containersOf(spec) {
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
