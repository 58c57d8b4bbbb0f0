package simulate

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/session"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/predicates"
)

// Pod answers for one new pod. It is Apply with a single manifest.
func (s *Simulator) Pod(ctx context.Context, pod *v1.Pod) (*PodResult, error) {
	outcome, err := s.Apply(ctx, pod)
	if err != nil {
		return nil, err
	}
	return &outcome.Subjects[0].Pods[0], nil
}

// Apply answers what would become of manifests. It takes what [snapshot.New] takes: typed
// and unstructured objects, and lists of either.
//
// The subjects are the pods and workloads among them, in order, and then any other object that
// the API server would refuse. Replicas are placed one after another, higher priorities first,
// and compete for room and quota with each other and with the snapshot's waiting pods. What the
// snapshot already has is merged as kubectl apply merges it, validated as an update, and rolled
// out. Namespaces, accounts, claims, classes and the like join the cluster first; other kinds are
// only held against quotas. Helm's and Argo CD's hooks run on their own, and tests do not. An
// object with no namespace goes to "default". A manifest that is invalid is an error.
func (s *Simulator) Apply(ctx context.Context, manifests ...runtime.Object) (*Outcome, error) {
	return s.answer(ctx, Outcome{Question: QuestionApply, Manifests: manifests}, nil, func(r *run) ([]Subject, error) {
		release, err := r.prepare()
		if err != nil {
			return nil, err
		}
		subjects, err := r.install(release)
		return append(subjects, r.rejected...), err
	})
}

// answer asks a question of a fresh run. One with no targets is about its subjects.
func (s *Simulator) answer(ctx context.Context, outcome Outcome, targets []string, ask func(*run) ([]Subject, error)) (*Outcome, error) {
	var r *run
	err := s.shared().With(ctx, func(ctx context.Context, w *session.Worker) (err error) {
		if err := s.answerable(); err != nil {
			return err
		}
		if outcome.Manifests, err = decode.Manifests(s.supplied(), outcome.Manifests); err != nil {
			return fault.OfInput(err)
		}
		r = s.newRun(ctx, w)
		r.manifests = outcome.Manifests
		r.admission.Redacted = r.admission.Redacted && len(r.manifests) == 0
		if outcome.Subjects, err = ask(r); err != nil {
			return err
		}
		outcome.KubernetesVersion, outcome.Scope = s.shared().Version, s.scopeOf(outcome.Subjects)
		if len(targets) > 0 {
			outcome.Scope = s.scope(targets...)
		}
		outcome.Scope.PassedOver = r.passedKinds
		r.warnings = append(s.warningsFor(outcome.Subjects, r.assumed), r.warnings...)
		return nil
	})
	if err != nil {
		return nil, err
	}
	guesses, err := s.secondGuess(outcome.Subjects, r.guessed, func(other *Simulator) (*Outcome, error) {
		return other.answer(ctx, outcome, targets, ask)
	})
	if err != nil {
		return nil, err
	}
	outcome.Warnings = append(r.warnings, guesses...).public()
	return &outcome, nil
}

// manifest is an object as supplied and as it is sent to the API server.
type manifest struct {
	supplied runtime.Object
	object   store.Object
	// refusedClaims are those among the manifests that a workload's pods mount.
	refusedClaims []Refusal
}

// prepare has all but the workloads join the cluster, and returns the workloads.
func (r *run) prepare() ([]manifest, error) {
	manifests, passed, err := readManifests(r.manifests)
	if err != nil {
		return nil, err
	}
	r.warnOfOrder(manifests)
	var workloads, others []manifest
	for _, m := range manifests {
		if workload.Is(m.object) {
			workloads = append(workloads, m)
		} else {
			others = append(others, m)
		}
	}
	if err := r.join(others); err != nil {
		return nil, err
	}
	if err := r.joinParameters(passed); err != nil {
		return nil, err
	}
	r.ownUpTo(others, passed)
	r.countOtherKinds(passed, r.upgrades(workloads))
	r.blameClaims(workloads)
	return workloads, nil
}

// upgrades reports whether the cluster has any of the workloads already.
func (r *run) upgrades(workloads []manifest) bool {
	return slices.ContainsFunc(workloads, func(m manifest) bool { return hookOf(m.object) == nil && r.objects().GetByKey(m.object) != nil })
}

// blameClaims tells a claim's refusal under the workloads that mount it, where there are any.
func (r *run) blameClaims(workloads []manifest) {
	r.rejected = slices.DeleteFunc(r.rejected, func(claim Subject) (mounted bool) {
		mounts := func(v v1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name
		}
		for i, m := range workloads {
			for _, set := range workload.PodSets(m.object) {
				if claim.Kind == "PersistentVolumeClaim" && claim.Namespace == m.object.GetNamespace() &&
					slices.ContainsFunc(set.Spec.Volumes, mounts) {
					workloads[i].refusedClaims, mounted = append(m.refusedClaims, claim.Refusals...), true
				}
			}
		}
		return mounted
	})
}

// apply submits workloads, and starts their controllers.
func (r *run) apply(workloads []manifest) error {
	owners := map[string]*workload.Owners{}
	before, expected := r.objects(), store.Store{}
	for _, m := range workloads {
		expected = expected.With(m.object)
	}
	for _, m := range workloads {
		namespace := m.object.GetNamespace()
		if owners[namespace] == nil {
			owners[namespace] = workload.OwnersIn(before, namespace).Expecting(expected)
		}
		stored, barred, err := r.submit(m)
		if err != nil {
			return err
		}
		subject := Subject{Kind: store.KindOf(stored).Kind, Namespace: namespace, Name: stored.GetName(), Object: m.supplied}
		ro, err := r.startWorkload(subject, stored, owners[namespace], barred)
		if err != nil {
			return err
		}
		ro.mounted = m.refusedClaims
	}
	r.admitBystanders()
	return nil
}

// readManifests checks the manifests. Of two namesakes the later one stands, as it would.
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
func identityOf(obj store.Object) string { return store.KindOf(obj).Group + " " + store.Describe(obj) }

// submit creates or updates a workload, and returns it as the API server would store it. That is
// the live one if the update is refused.
func (r *run) submit(m manifest) (store.Object, []Refusal, error) {
	obj, live := m.object, r.objects().GetByKey(m.object)
	if _, isPod := obj.(*v1.Pod); !isPod && live != nil && m.supplied == r.sim.asSupplied(obj) {
		return live, nil, nil
	}
	if pod, ok := obj.(*v1.Pod); ok && (live == nil || !store.Stored(pod)) {
		return r.submitPod(pod)
	}
	if store.Stored(obj) {
		r.state = r.state.With(obj)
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
		r.forget(live)
	}
	created, refusals, err := r.replaceObject(obj, live)
	if err != nil {
		return nil, nil, fmt.Errorf("applying %w", err)
	}
	if live != nil {
		created = workload.Of(obj).Updated(live, created)
		// An update adds no object for a quota to count.
		if refusals = slices.DeleteFunc(refusals, byQuota); len(refusals) == 0 {
			r.state = r.state.With(created)
		} else {
			r.add(live)
			return live, refusals, nil
		}
	}
	return created, refusals, nil
}

func byQuota(refusal Refusal) bool { return refusal.Code == predicates.ResourceQuota }
