package admit

import (
	"context"
	"fmt"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

var securityChecks = sync.OnceValue(func() policy.Evaluator {
	checks, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	utilruntime.Must(err) // it validates upstream's own list
	return checks
})

func podSecurity(Listers) step { return step{validate: (*request).checkSecurity} }

// checkSecurity takes the cluster-wide default to be privileged, with no exemptions: the
// API server's admission configuration is in no snapshot.
func (r *request) checkSecurity(context.Context, runtime.Object) error {
	pod, isPod := r.Object.(*v1.Pod)
	namespace := store.Get[*v1.Namespace](r.objects, "", r.Object.GetNamespace())
	if !isPod || namespace == nil {
		return nil
	}
	enforced := enforcedIn(namespace)
	if enforced.Level == api.LevelPrivileged {
		return nil
	}
	result := evaluate(enforced, &pod.ObjectMeta, &pod.Spec)
	if result.Allowed {
		return nil
	}
	violation := &predicates.SecurityViolation{
		Level: string(enforced.Level), Version: enforced.Version.String(),
		Checks: result.ForbiddenReasons, Allowed: string(api.LevelPrivileged),
	}
	if evaluate(api.LevelVersion{Level: api.LevelBaseline, Version: enforced.Version}, &pod.ObjectMeta, &pod.Spec).Allowed {
		violation.Allowed = string(api.LevelBaseline)
	}
	cause := fmt.Errorf("violates PodSecurity %q: %s", enforced.String(), result.ForbiddenDetail())
	r.forbid(predicates.PodSecurity, cause, predicates.Evidence{Security: violation})
	return nil
}

func enforcedIn(namespace *v1.Namespace) api.LevelVersion {
	open := api.LevelVersion{Level: api.LevelPrivileged, Version: api.LatestVersion()}
	// A label that does not parse is enforced as restricted, as upstream returns it.
	levels, _ := api.PolicyToEvaluate(namespace.Labels, api.Policy{Enforce: open, Audit: open, Warn: open})
	return levels.Enforce
}

func evaluate(level api.LevelVersion, meta *metav1.ObjectMeta, spec *v1.PodSpec) policy.AggregateCheckResult {
	return policy.AggregateCheckResults(securityChecks().EvaluatePod(level, meta, spec))
}

// InsecureContainers names the containers of a pod that themselves violate the namespace's Pod Security level.
func InsecureContainers(namespace *v1.Namespace, pod *v1.Pod) []string {
	level, spec := enforcedIn(namespace), pod.Spec
	spec.InitContainers, spec.Containers = nil, nil
	withoutContainers := evaluate(level, &pod.ObjectMeta, &spec)
	var names []string
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		spec.Containers = []v1.Container{c}
		if !slices.Equal(evaluate(level, &pod.ObjectMeta, &spec).ForbiddenDetails, withoutContainers.ForbiddenDetails) {
			names = append(names, c.Name)
		}
	}
	return names
}
