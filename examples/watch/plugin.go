package main

import (
	"context"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
)

const (
	tenancyName = "Tenancy"
	tenantLabel = "example.com/tenant"
)

// tenancy is an ordinary scheduler plugin. It keeps a tenant's nodes for the tenant's namespace.
type tenancy struct{}

var _ fwk.FilterPlugin = tenancy{}

func newTenancy(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) {
	return tenancy{}, nil
}

func (tenancy) Name() string { return tenancyName }

func (tenancy) Filter(_ context.Context, _ fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	if tenant, reserved := node.Node().Labels[tenantLabel]; reserved && tenant != pod.Namespace {
		return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "node(s) belong to another tenant")
	}
	return nil
}
