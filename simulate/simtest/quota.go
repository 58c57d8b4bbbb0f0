package simtest

import (
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// QuotaBuilder describes a ResourceQuota. Each method returns a changed copy.
type QuotaBuilder struct{ steps recipe[v1.ResourceQuota] }

// Quota starts a quota in the default namespace. Its usage is counted from the cluster's objects.
func Quota(name string) QuotaBuilder {
	return QuotaBuilder{recipe[v1.ResourceQuota]{}.then(func(quota *v1.ResourceQuota) {
		quota.Namespace, quota.Name = metav1.NamespaceDefault, name
	})}
}

// Namespace sets the namespace.
func (b QuotaBuilder) Namespace(namespace string) QuotaBuilder {
	return QuotaBuilder{b.steps.then(func(quota *v1.ResourceQuota) { quota.Namespace = namespace })}
}

// Hard caps a resource, such as "pods" or "requests.cpu".
func (b QuotaBuilder) Hard(name v1.ResourceName, amount string) QuotaBuilder {
	return QuotaBuilder{b.steps.try(func(quota *v1.ResourceQuota) error { return setAmount(&quota.Spec.Hard, name, amount) })}
}

// Build returns a new quota.
func (b QuotaBuilder) Build(t testing.TB) *v1.ResourceQuota {
	t.Helper()
	return b.steps.build(t, &v1.ResourceQuota{})
}
