package admit

import (
	"context"

	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"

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
		absent := r.missing("ServiceAccount", pod.Namespace, pod.Spec.ServiceAccountName)
		switch {
		case absent.Missing != nil && pod.Spec.ServiceAccountName == serviceaccount.DefaultServiceAccountName:
			// A controller makes one in every namespace.
		case absent.Missing != nil && r.setup.ServiceAccounts:
			r.Assumed = append(r.Assumed, *absent.Missing)
		default:
			r.refuse(predicates.ServiceAccount, plugin.Admit(ctx, attributes(r.Object, pod), nil), absent)
		}
		return nil
	}}
}
