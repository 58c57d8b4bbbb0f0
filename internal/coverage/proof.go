package coverage

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/storage/volume"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"k8s.io/kubernetes/pkg/apis/scheduling"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/volumes"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// This file works out what a dump's own objects prove about those that it lacks.

var (
	nodes           = store.KindNamed("Node")
	pods            = store.KindNamed("Pod")
	namespaces      = store.KindNamed("Namespace")
	accounts        = store.KindNamed("ServiceAccount")
	priorityClasses = store.KindNamed("PriorityClass")
	runtimeClasses  = store.KindNamed("RuntimeClass")
	claims          = store.KindNamed("PersistentVolumeClaim")
	pvs             = store.KindNamed("PersistentVolume")
	storageClasses  = store.KindNamed("StorageClass")
	deviceClaims    = store.KindNamed("ResourceClaim")
	deviceTemplates = store.KindNamed("ResourceClaimTemplate")
	deviceClasses   = store.KindNamed("DeviceClass")
	deviceSlices    = store.KindNamed("ResourceSlice")
)

type reference struct {
	kind            *store.Kind
	namespace, name string
}

// lastSeen has the latest time of the evidence about each object.
type lastSeen map[reference]time.Time

func (s lastSeen) note(ref reference, at time.Time) {
	if last, known := s[ref]; !known || at.After(last) {
		s[ref] = at
	}
}

func (s lastSeen) has(ref reference) bool {
	_, known := s[ref]
	return known
}

// conditionTime is later than any real time. A condition holds until it is cleared, so it outweighs every Event and pod.
var conditionTime = time.Unix(1<<40, 0)

// proof is what the objects that a real cluster has stored show of it.
type proof struct {
	objects store.Store
	// needed are the objects that the snapshot lacks and the cluster has used, and notFound those that it has looked for in vain.
	// An object is in one of them, by what was shown last.
	needed, notFound lastSeen
	// blamed are the claims of the pods that wait for their storage.
	blamed sets.Set[reference]
	// noNodes is set if a pod waits because the scheduler knows no node. That outweighs older signs of some.
	noNodes bool
	// partial are the lists that leave objects out. A list of all namespaces is there too.
	partial sets.Set[store.KindIn]
}

func proofIn(objects store.Store) *proof {
	p := &proof{objects: objects, needed: lastSeen{}, notFound: lastSeen{}, blamed: sets.New[reference](), partial: sets.New[store.KindIn]()}
	for _, kind := range store.KindsIn(objects) {
		for namespace := range objects.Namespaces(kind) {
			for obj := range objects.Objects(kind, namespace) {
				// A namespace goes only after all that is in it, but for Events.
				if kind.Kind != "Event" && apiserver.FromCluster(obj) {
					p.add(namespaces, "", namespace, obj)
				}
				break
			}
		}
	}
	for pod := range store.All[*v1.Pod](objects) {
		if apiserver.FromCluster(pod) {
			p.addPod(pod)
		}
	}
	for _, kind := range workload.Controllers() {
		for obj := range objects.Objects(kind, "") {
			if apiserver.FromCluster(obj) && workload.Is(obj) {
				p.addWorkload(obj)
			}
		}
	}
	for claim := range store.All[*v1.PersistentVolumeClaim](objects) {
		if apiserver.FromCluster(claim) {
			p.addClaim(claim)
		}
	}
	for event := range store.All[*v1.Event](objects) {
		p.addEvent(event)
	}
	p.weigh()
	return p
}

// add notes that an object existed when another, which needs it, was made. Its name may be empty.
func (p *proof) add(kind *store.Kind, namespace, name string, neededBy store.Object) {
	if name != "" && p.objects.Get(kind, namespace, name) == nil {
		p.needed.note(reference{kind, namespace, name}, neededBy.GetCreationTimestamp().Time)
	}
}

// weigh settles what was both needed and not found, and which lists are partial.
func (p *proof) weigh() {
	lacking := map[store.KindIn]int{}
	for ref, neededAt := range p.needed {
		if at, known := p.notFound[ref]; known && at.After(neededAt) {
			delete(p.needed, ref)
			continue
		}
		delete(p.notFound, ref)
		for in := range sets.New(store.KindIn{Kind: ref.kind, Namespace: ref.namespace}, store.KindIn{Kind: ref.kind}) {
			// A list that has others and lacks just one has most likely lost that one to a deletion.
			if lacking[in]++; lacking[in] > 1 || !hasAny(p.objects, in.Kind, in.Namespace) {
				p.partial.Insert(in)
			}
		}
	}
}

// addKind notes that the cluster has some object of a kind.
func (p *proof) addKind(kind *store.Kind) {
	if p.objects.Len(kind) == 0 {
		p.partial.Insert(store.KindIn{Kind: kind})
	}
}

// addAdmitted notes what admission has checked before it let a pod in.
func (p *proof) addAdmitted(pod *v1.Pod) {
	spec := &pod.Spec
	p.add(accounts, pod.Namespace, spec.ServiceAccountName, pod)
	p.add(runtimeClasses, "", ptr.Deref(spec.RuntimeClassName, ""), pod)
	// The API server makes the system's classes, so they say nothing of the list.
	if !strings.HasPrefix(spec.PriorityClassName, scheduling.SystemPriorityClassPrefix) {
		p.add(priorityClasses, "", spec.PriorityClassName, pod)
	}
}

// addScheduled notes what the scheduler has looked up before it tried a pod on any node.
func (p *proof) addScheduled(pod *v1.Pod) {
	for i := range pod.Spec.Volumes {
		if name := volumes.ClaimName(pod, &pod.Spec.Volumes[i]); name != "" && (pod.Name != "" || pod.Spec.Volumes[i].Ephemeral == nil) {
			p.add(claims, pod.Namespace, name, pod)
		}
	}
	for _, ref := range pod.Spec.ResourceClaims {
		p.add(deviceClaims, pod.Namespace, ptr.Deref(ref.ResourceClaimName, ""), pod)
	}
	for _, status := range pod.Status.ResourceClaimStatuses {
		p.add(deviceClaims, pod.Namespace, ptr.Deref(status.ResourceClaimName, ""), pod)
	}
}

// addStarted notes what a pod has needed in order to start.
func (p *proof) addStarted(pod *v1.Pod) {
	p.addScheduled(pod)
	p.addKind(nodes)
	for _, ref := range pod.Spec.ResourceClaims {
		p.addKind(deviceClasses)
		p.addKind(deviceSlices)
		// A template may be deleted once its claims are made, so only a snapshot with none is taken to lack it.
		if p.objects.Len(deviceTemplates) == 0 {
			p.add(deviceTemplates, pod.Namespace, ptr.Deref(ref.ResourceClaimTemplateName, ""), pod)
		}
	}
}

func (p *proof) addPod(pod *v1.Pod) {
	if !store.Finished(pod) {
		p.addAdmitted(pod)
	}
	_, attempt := podutil.GetPodCondition(&pod.Status, v1.PodScheduled)
	switch {
	case pod.Status.Phase == v1.PodRunning:
		p.addStarted(pod)
	case pod.Spec.NodeName != "":
		// Its claims may have been deleted since, so only a snapshot with none is taken to lack them.
		if p.addKind(nodes); p.objects.Len(claims) == 0 && pod.Status.Phase != v1.PodFailed {
			p.addScheduled(pod)
		}
	case attempt != nil && !store.Finished(pod):
		p.addAttempt(pod, attempt.Message)
	}
}

// addWorkload goes by the status, for the dumps that lack a workload's pods.
func (p *proof) addWorkload(obj store.Object) {
	status, namespace := workload.StatusOf(obj), obj.GetNamespace()
	if status.Refusal != nil && !status.Unobserved {
		p.addMessage(namespace, status.Refusal.Message, conditionTime)
	}
	if status.Pods+status.Members == 0 {
		return
	}
	if !hasAny(p.objects, pods, namespace) {
		p.addKind(nodes) // only its pods could show that there is no node
	}
	if status.Unobserved || status.Updating || status.Refusal != nil {
		return // its present template may never have made a pod
	}
	for _, set := range workload.PodSets(obj) {
		pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, CreationTimestamp: obj.GetCreationTimestamp()}, Spec: *set.Spec}
		if p.addAdmitted(pod); status.Ready > 0 {
			p.addStarted(pod)
		}
		for _, template := range ptr.Deref(set.Claims, nil) {
			if status.Ready > 0 && p.objects.Len(storageClasses)+p.objects.Len(pvs) == 0 {
				p.addKind(storageClasses)
				p.add(storageClasses, "", volume.GetPersistentVolumeClaimClass(&template), obj)
			}
			// A claim is made before its pod. Which ordinals have a pod is known only if all do.
			if status.Members == set.Size() && !hasAny(p.objects, claims, namespace) && !hasAny(p.objects, pods, namespace) {
				for ordinal := range set.Size() {
					p.add(claims, namespace, fmt.Sprintf("%s-%s-%d", template.Name, obj.GetName(), ordinal), obj)
				}
			}
		}
	}
}

func (p *proof) addClaim(claim *v1.PersistentVolumeClaim) {
	if claim.Status.Phase == v1.ClaimBound {
		p.add(pvs, "", claim.Spec.VolumeName, claim)
	}
	// A class named the claim's provisioner. It may have been deleted since, so only a snapshot with none is taken to lack it.
	provisioner := cmp.Or(claim.Annotations[volume.AnnStorageProvisioner], claim.Annotations[volume.AnnBetaStorageProvisioner])
	if provisioner != "" && p.objects.Len(storageClasses) == 0 {
		p.add(storageClasses, "", volume.GetPersistentVolumeClaimClass(claim), claim)
	}
}

// lists says whether the objects prove a list whole, or partial.
func (p *proof) lists(kind *store.Kind, namespace string) store.Certainty {
	// The control plane always creates the default account and the system classes. A list that has them is taken to be whole.
	switch {
	case kind == accounts && namespace != "" && apiserver.FromCluster(p.objects.Get(accounts, namespace, "default")):
		return store.Yes
	case kind == accounts && namespace != "" && p.hasNamespace(namespace):
		return store.No
	case kind == priorityClasses && apiserver.FromCluster(p.objects.Get(priorityClasses, "", scheduling.SystemNodeCritical)):
		return store.Yes
	case kind == nodes && p.noNodes:
		return store.Yes
	case p.partial.Has(store.KindIn{Kind: kind, Namespace: namespace}):
		return store.No
	}
	// A namespace of which the snapshot has no such object may be one of those that were left out.
	if p.partial.Has(store.KindIn{Kind: kind}) && p.hasNamespace(namespace) && !hasAny(p.objects, kind, namespace) {
		return store.No
	}
	return store.Unknown
}

func (p *proof) hasNamespace(name string) bool {
	return apiserver.FromCluster(p.objects.Get(namespaces, "", name)) || p.needed.has(reference{namespaces, "", name})
}
