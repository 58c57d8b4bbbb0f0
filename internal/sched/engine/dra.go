package engine

import (
	"context"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/dynamicresources"
	"k8s.io/kubernetes/pkg/scheduler/util/assumecache"

	"github.com/podfit/podfit/internal/control/devices"
	"github.com/podfit/podfit/internal/store"
)

// draManager serves DynamicResources from the current state. Upstream's manager is fed by event handlers, so it could not follow a
// swap of states.
type draManager struct {
	lister *snapshotLister
	// reserved collects the claims that Reserve allocates.
	reserved []*resourcev1.ResourceClaim

	resolver fwk.DeviceClassResolver
	resolved store.Store
}

func (m *draManager) objects() store.Store { return m.lister.state.Objects() }

func (m *draManager) ResourceClaims() fwk.ResourceClaimTracker { return claimTracker{m} }
func (m *draManager) ResourceSlices() fwk.ResourceSliceLister  { return m }
func (m *draManager) DeviceClasses() fwk.DeviceClassLister     { return classLister{m} }

func (m *draManager) ListWithDeviceTaintRules() ([]*resourcev1.ResourceSlice, error) {
	return devices.Slices(m.objects()), nil
}

func (m *draManager) DeviceClassResolver() fwk.DeviceClassResolver {
	if m.resolver == nil || !store.Same(m.resolved, m.objects(), store.KindFor[*resourcev1.DeviceClass]()) {
		m.resolver, m.resolved = devices.ExtendedResources(m.objects()), m.objects()
	}
	return m.resolver
}

type classLister struct{ *draManager }

func (l classLister) List() ([]*resourcev1.DeviceClass, error) {
	return store.List[*resourcev1.DeviceClass](l.objects(), ""), nil
}

func (l classLister) Get(name string) (*resourcev1.DeviceClass, error) {
	if class := store.Get[*resourcev1.DeviceClass](l.objects(), "", name); class != nil {
		return class, nil
	}
	return nil, apierrors.NewNotFound(resourcev1.Resource("deviceclass"), name)
}

type claimTracker struct{ *draManager }

func (t claimTracker) List() ([]*resourcev1.ResourceClaim, error) {
	return store.List[*resourcev1.ResourceClaim](t.objects(), ""), nil
}

func (t claimTracker) Get(namespace, name string) (*resourcev1.ResourceClaim, error) {
	if claim := store.Get[*resourcev1.ResourceClaim](t.objects(), namespace, name); claim != nil {
		return claim, nil
	}
	return nil, &assumecache.NotFoundError{TypeName: "ResourceClaim", ObjectKey: namespace + "/" + name}
}

func (t claimTracker) GatherAllocatedState() (*structured.AllocatedState, error) {
	return devices.Allocated(t.objects()), nil
}

func (t claimTracker) ListAllAllocatedDevices() (sets.Set[structured.DeviceID], error) {
	return devices.Allocated(t.objects()).AllocatedDevices, nil
}

func (t claimTracker) SignalClaimPendingAllocation(_ types.UID, claim *resourcev1.ResourceClaim) error {
	t.reserved = append(t.reserved, claim)
	return nil
}

// An allocation goes straight into the next state, so none is ever pending or assumed.
func (claimTracker) GetPendingAllocation(types.UID) *resourcev1.AllocationResult { return nil }
func (claimTracker) MaybeRemoveClaimPendingAllocation(types.UID, bool) bool      { return false }
func (claimTracker) AssumeClaimAfterAPICall(*resourcev1.ResourceClaim) error     { return nil }
func (claimTracker) AssumedClaimRestore(string, string)                          {}

// draPlugin is DynamicResources with a cache of failed device searches, and with the PostFilter message of the chosen release.
type draPlugin struct {
	*dynamicresources.DynamicResources
	engine *Engine
}

func (p *draPlugin) Filter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	return p.engine.config.failedSearches.filter(p.engine.lister.state.Objects(), pod, node.Node(), func() *fwk.Status {
		return p.DynamicResources.Filter(ctx, state, pod, node)
	})
}

func (p *draPlugin) PostFilter(
	ctx context.Context, state fwk.CycleState, pod *v1.Pod, statuses fwk.NodeToStatusReader,
) (*fwk.PostFilterResult, *fwk.Status) {
	wording := p.engine.config.release
	if !wording.DRAPostFilter && len(pod.Spec.ResourceClaims) == 0 {
		return nil, fwk.NewStatus(fwk.Unschedulable)
	}
	result, status := p.DynamicResources.PostFilter(ctx, state, pod, statuses)
	if status.Code() != fwk.Unschedulable || len(status.Reasons()) > 0 {
		return result, status
	}
	reasons := []string{wording.NoClaimsReason}
	if len(pod.Spec.ResourceClaims) > 0 {
		reasons[0] = wording.NothingToDeallocateReason
	}
	return result, fwk.NewStatus(fwk.Unschedulable, slices.DeleteFunc(reasons, func(r string) bool { return r == "" })...)
}
