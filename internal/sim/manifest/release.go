// Package manifest applies manifests to a run, as kubectl apply, Helm and Argo CD would.
package manifest

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/sim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// Release is some manifests that are applied together.
type Release struct {
	*sim.Run
	// Manifests are as they were given, with lists taken apart and unstructured ones decoded.
	Manifests []runtime.Object
	// Refused are those, other than workloads, that the API server refuses.
	Refused []sim.Subject
	// PassedOver are the kinds among them that play no part.
	PassedOver []string

	// AllMustRun is sim.Workload.MustRun also for the workloads that it leaves unchanged.
	AllMustRun bool

	// IgnoreVictims leaves the pods that it preempts unreplaced.
	IgnoreVictims bool
	// MayChange are the workloads of which a capture hides whether their templates change. Removed are the objects that Helm deletes.
	MayChange, Removed []sim.Ref

	options   Options
	workloads []manifest
	// leftovers are the objects of the Helm release that the manifests lack, and installed is set if the cluster has any of its objects.
	leftovers []store.Object
	installed bool
}

// Options may be zero.
type Options struct {
	// HelmRelease is the "name" or "namespace/name" of the release of which the manifests are the whole.
	HelmRelease string
	// AsIfChanged rolls out the workloads of Release.MayChange.
	AsIfChanged bool
}

// Prepare applies all of the manifests but the workloads. Install or Start applies those.
func Prepare(run *sim.Run, supplied []runtime.Object, options Options) (_ *Release, err error) {
	r := &Release{Run: run, options: options}
	if r.Manifests, err = decode.Manifests(r.Session.Supplied(), supplied); err != nil {
		return nil, fault.OfInput(err)
	}
	// The manifests are whole, even if the snapshot is redacted.
	r.Admission.Redacted = r.Admission.Redacted && len(r.Manifests) == 0
	manifests, unknown, err := readManifests(r.Manifests)
	if err != nil {
		return nil, err
	}
	if options.HelmRelease == "" {
		r.warnOfOrder(manifests) // Helm sorts them
	} else if err := r.findLeftovers(manifests, unknown); err != nil {
		return nil, err
	}
	var others []manifest
	for _, m := range manifests {
		if workload.Is(m.object) {
			r.workloads = append(r.workloads, m)
		} else {
			others = append(others, m)
		}
	}
	if err := r.join(others); err != nil {
		return nil, err
	}
	if err := r.joinParameters(unknown); err != nil {
		return nil, err
	}
	r.warnOfUnchecked(others, unknown)
	r.countOtherKinds(unknown, r.isUpgrade())
	r.moveClaimRefusals()
	return r, nil
}

// Start submits all the workloads at once, hooks included, and starts their controllers.
func (r *Release) Start() error { return r.start(r.workloads) }

// manifest is an object as supplied and as it is sent to the API server.
type manifest struct {
	supplied runtime.Object
	object   store.Object
	// refusedClaims are those among the manifests that a workload's pods mount.
	refusedClaims []sim.Refusal
}

// isUpgrade reports whether the cluster has any of the workloads already.
func (r *Release) isUpgrade() bool {
	return r.installed || slices.ContainsFunc(r.workloads, func(m manifest) bool { return hookOf(m.object) == nil && r.Objects().GetByKey(m.object) != nil })
}

// moveClaimRefusals moves the refusal of a claim to the workloads that mount it, if there are any.
func (r *Release) moveClaimRefusals() {
	r.Refused = slices.DeleteFunc(r.Refused, func(claim sim.Subject) (mounted bool) {
		mounts := func(v v1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
		}
		for i, m := range r.workloads {
			for _, set := range workload.PodSets(m.object) {
				if claim.Kind == "PersistentVolumeClaim" && claim.Namespace == m.object.GetNamespace() &&
					slices.ContainsFunc(set.Spec.Volumes, mounts) {
					r.workloads[i].refusedClaims, mounted = append(m.refusedClaims, claim.Refusals...), true
				}
			}
		}
		return mounted
	})
}

// start submits workloads, and starts their controllers.
func (r *Release) start(workloads []manifest) error {
	owners := map[string]*workload.Owners{}
	before, expected := r.Objects(), store.Store{}
	for _, m := range workloads {
		expected = expected.With(m.object)
	}
	for _, m := range workloads {
		namespace := m.object.GetNamespace()
		if owners[namespace] == nil {
			owners[namespace] = workload.OwnersIn(before, namespace).Expecting(expected)
		}
		stored, refusals, err := r.submit(m)
		if err != nil {
			return err
		}
		subject, live := sim.Subject{Ref: sim.RefOf(stored), Object: m.supplied}, before.GetByKey(stored)
		if live != nil && len(refusals) == 0 && !r.Session.Mode().Trial {
			noteChanges(&subject, live, stored)
		}
		w, err := r.StartWorkload(subject, stored, owners[namespace], refusals)
		if err != nil {
			return err
		}
		w.MountedClaimRefusals, w.MustRun = m.refusedClaims, r.AllMustRun || live == nil || !workload.SameTemplates(live, stored) && !slices.Contains(r.MayChange, subject.Ref)
	}
	r.Scheduler().EnqueueOthers()
	return nil
}

// readManifests checks the manifests. Of two with the same kind and name, the later one counts, as under kubectl apply.
func readManifests(supplied []runtime.Object) (manifests []manifest, others []*decode.Other, err error) {
	position := map[string]int{}
	for i, obj := range supplied {
		if other, isOther := obj.(*decode.Other); isOther {
			others = append(others, other)
			continue
		}
		kind := store.KindOf(obj)
		object := store.Copy(obj).(store.Object)
		if err := cmp.Or(apiserver.Check(object), decode.Check(object)); err != nil {
			return nil, nil, err
		}
		object.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
		if !kind.Namespaced {
			object.SetNamespace("")
		}
		if object.GetName() == "" {
			object.SetName(apiserver.GenerateName(object.GetGenerateName(), i))
		}
		if earlier, repeated := position[identityOf(object)]; repeated {
			manifests[earlier] = manifest{supplied: obj, object: object}
			continue
		}
		position[identityOf(object)] = len(manifests)
		manifests = append(manifests, manifest{supplied: obj, object: object})
	}
	return manifests, others, nil
}

// identityOf has the group too, since two projects may have a kind of one name.
func identityOf(obj store.Object) string {
	return store.KindOf(obj).Group + " " + store.KindAndName(obj)
}

// submit creates or updates a workload, and returns it as the API server would store it. That is
// the live one if the update is refused.
func (r *Release) submit(m manifest) (store.Object, []sim.Refusal, error) {
	obj, live := m.object, r.Objects().GetByKey(m.object)
	if _, isPod := obj.(*v1.Pod); !isPod && live != nil && m.supplied == r.Session.AsSupplied(obj) {
		return live, nil, nil
	}
	if pod, ok := obj.(*v1.Pod); ok && (live == nil || !store.Stored(pod)) {
		return r.submitPod(pod)
	}
	if store.Stored(obj) {
		r.State = r.State.With(obj)
		return obj, nil, nil
	}
	if live != nil {
		next, refusals, err := r.update(live, obj)
		if err != nil || len(refusals) > 0 || next == live {
			return live, refusals, err
		}
		// What the controller has recorded is about the earlier version.
		obj = next
		obj.SetCreationTimestamp(metav1.Time{})
		r.Delete(live)
	}
	created, refusals, err := r.API().Replace(obj, live)
	if err != nil {
		return nil, nil, fmt.Errorf("applying %w", err)
	}
	if live != nil {
		created = workload.Of(obj).Updated(live, created)
		// An update adds no object for a quota to count.
		if refusals = slices.DeleteFunc(refusals, byQuota); len(refusals) == 0 {
			r.State = r.State.With(created)
		} else {
			r.Add(live)
			return live, refusals, nil
		}
	}
	return created, refusals, nil
}

func byQuota(refusal sim.Refusal) bool { return refusal.Code == predicates.ResourceQuota }
