package engine

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"maps"
	"strings"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	resourcehelpers "k8s.io/component-helpers/resource"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	fwk "k8s.io/kube-scheduler/framework"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"
	"k8s.io/utils/lru"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/devices"
	"github.com/podfit/podfit/internal/store"
)

// failedSearches caches the slow device searches that failed. The allocator tries every combination of devices, which takes
// seconds when a claim is one device short. It is safe for concurrent use.
type failedSearches struct {
	// minDuration is how long a search must take to be cached.
	minDuration time.Duration
	// byNode maps a node's name to an LRU cache of statuses, by searchKey.
	byNode sync.Map
}

// filter calls ask, unless the same search has failed before.
func (d *failedSearches) filter(objects store.Store, pod *v1.Pod, node *v1.Node, ask func() *fwk.Status) *fwk.Status {
	if known, ok := d.byNode.Load(node.Name); ok {
		if digest, complete := searchKey(objects, pod, node); complete {
			if status, failed := known.(*lru.Cache).Get(digest); failed {
				return status.(*fwk.Status).Clone()
			}
		}
	}
	began := time.Now()
	status := ask()
	if time.Since(began) < d.minDuration || !allocatorFailed(status) {
		return status
	}
	if digest, complete := searchKey(objects, pod, node); complete {
		known, _ := d.byNode.LoadOrStore(node.Name, lru.New(64))
		known.(*lru.Cache).Add(digest, status.Clone())
	}
	return status
}

// allocatorFailed reports whether a status comes from the allocator. The plugin's other failures are not cached, because they
// depend on more than searchKey covers, or write to the cycle's state.
func allocatorFailed(status *fwk.Status) bool {
	return status.Message() == "cannot allocate all claims" || strings.HasSuffix(status.Message(), "timed out trying to allocate devices")
}

// searchKey hashes all that the allocator reads. It reports false if one of the pod's claims is missing or already allocated.
func searchKey(objects store.Store, pod *v1.Pod, node *v1.Node) (_ string, complete bool) {
	d := digest{Hash: sha256.New()}
	for i := range pod.Spec.ResourceClaims {
		name, _, _ := resourceclaim.Name(pod, &pod.Spec.ResourceClaims[i])
		claim := store.Get[*resourcev1.ResourceClaim](objects, pod.Namespace, ptr.Deref(name, ""))
		if claim == nil || claim.Status.Allocation != nil {
			return "", false
		}
		d.add(claim.Spec.DeepCopy())
	}
	extended := resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{})
	maps.DeleteFunc(extended, func(name v1.ResourceName, _ resource.Quantity) bool {
		return !schedutil.IsDRAExtendedResourceName(name)
	})
	d.add(&v1.ResourceRequirements{Requests: extended})
	d.add(node.DeepCopy())
	for class := range store.All[*resourcev1.DeviceClass](objects) {
		d.add(class)
	}
	all, pools := devices.Slices(objects), sets.New[string]()
	for _, slice := range all {
		if ptr.Deref(slice.Spec.NodeName, node.Name) == node.Name {
			pools.Insert(slice.Spec.Pool.Name)
		}
	}
	for _, slice := range all {
		if pools.Has(slice.Spec.Pool.Name) {
			d.add(slice.Spec.DeepCopy())
		}
	}
	for claim := range store.All[*resourcev1.ResourceClaim](objects) {
		for _, held := range ptr.Deref(claim.Status.Allocation, resourcev1.AllocationResult{}).Devices.Results {
			if pools.Has(held.Pool) {
				d.add(held.DeepCopy())
			}
		}
	}
	return string(d.Sum(nil)), !d.failed
}

type digest struct {
	hash.Hash
	failed bool
}

// add hashes a message. Pass a copy of a message that has a quantity, because encoding a quantity writes to it.
func (d *digest) add(message interface{ Marshal() ([]byte, error) }) {
	encoded, err := message.Marshal()
	_, _ = fmt.Fprintf(d, "%T %d %s", message, len(encoded), encoded)
	d.failed = d.failed || err != nil
}
