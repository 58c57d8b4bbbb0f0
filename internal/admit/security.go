package admit

import (
	"fmt"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

var securityChecks = sync.OnceValues(func() (policy.Evaluator, error) {
	return policy.NewEvaluator(policy.DefaultChecks(), nil)
})

// checkSecurity takes the cluster-wide default to be privileged, with no exemptions: the
// API server's admission configuration is in no snapshot.
func (r *request) checkSecurity(pod *v1.Pod, internal runtime.Object) {
	namespace := store.Get[*v1.Namespace](r.objects, "", pod.Namespace)
	if namespace == nil {
		return
	}
	open := api.LevelVersion{Level: api.LevelPrivileged, Version: api.LatestVersion()}
	// A label that does not parse is enforced as restricted, as upstream returns it.
	levels, _ := api.PolicyToEvaluate(namespace.Labels, api.Policy{Enforce: open, Audit: open, Warn: open})
	if levels.Enforce.Level == api.LevelPrivileged {
		return
	}
	checks, err := securityChecks()
	if err != nil {
		r.refuse(predicates.PodSecurity, err, predicates.Evidence{})
		return
	}
	evaluate := func(level api.Level) policy.AggregateCheckResult {
		return policy.AggregateCheckResults(checks.EvaluatePod(api.LevelVersion{Level: level, Version: levels.Enforce.Version}, &pod.ObjectMeta, &pod.Spec))
	}
	result := evaluate(levels.Enforce.Level)
	if result.Allowed {
		return
	}
	violation := &predicates.SecurityViolation{
		Level: string(levels.Enforce.Level), Version: levels.Enforce.Version.String(),
		Checks: result.ForbiddenReasons, Allowed: string(api.LevelPrivileged),
	}
	if evaluate(api.LevelBaseline).Allowed {
		violation.Allowed = string(api.LevelBaseline)
	}
	cause := fmt.Errorf("violates PodSecurity %q: %s", levels.Enforce.String(), result.ForbiddenDetail())
	r.refuse(predicates.PodSecurity, admission.NewForbidden(attributes(pod, internal), cause), predicates.Evidence{Security: violation})
}
