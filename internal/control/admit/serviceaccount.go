package admit

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/predicates"
)

func serviceAccount(listers Listers) step {
	plugin := connect(serviceaccount.NewServiceAccount(), listers)
	// The token volume has a random name and no bearing on any rule.
	plugin.MountServiceAccountToken = false
	return step{mutatePod: func(r *request, ctx context.Context, pod *core.Pod) error {
		if pod.Spec.ServiceAccountName == "" {
			pod.Spec.ServiceAccountName = serviceaccount.DefaultServiceAccountName
			pod.Spec.DeprecatedServiceAccount = pod.Spec.ServiceAccountName //nolint:staticcheck // validation wants them equal
		}
		name := pod.Spec.ServiceAccountName
		if name == serviceaccount.DefaultServiceAccountName && store.Get[*v1.ServiceAccount](r.objects, pod.Namespace, name) == nil {
			return nil // a controller makes one in every namespace
		}
		if absent, passes := r.lookUp("ServiceAccount", pod.Namespace, name); !passes {
			r.refuse(predicates.ServiceAccount, plugin.Admit(ctx, attributes(r.Object, pod), nil), absent)
		}
		return nil
	}}
}
