package explain

import (
	"cmp"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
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
	}
	if b.outcome.Manifests != nil {
		own := &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: b.freshName("Namespace", "", b.subject.Name)}}
		enforce(own)
		s := propose(ChangeCluster, costNewPool, "run it in a namespace of its own, %s, that enforces %s", own.Name, violation.Allowed).doing(creating(own))
		options = append(options, b.onWorkload(s, func(obj store.Object) { obj.SetNamespace(own.Name) }).
			warning("Its ConfigMaps, Secrets and role bindings must move with it."))
	}
	return options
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
