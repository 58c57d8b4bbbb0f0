package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/control/volumes"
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

// Apply answers what would become of manifests, which are typed k8s.io/api objects.
//
// The subjects are the pods and workloads among them, in order. Their replicas are placed one
// after another, higher priorities first, and compete for the same room and quota. A workload
// that the snapshot already has is rolled out as an update. Namespaces, accounts, claims,
// classes and the like join the cluster first; kinds that play no part are passed over. An
// object with no namespace goes to "default". A manifest that is invalid is an error.
func (s *Simulator) Apply(ctx context.Context, manifests ...runtime.Object) (*Outcome, error) {
	return s.answer(ctx, Outcome{Question: QuestionApply, Manifests: manifests}, nil, func(r *run) ([]Subject, error) {
		if err := r.apply(manifests); err != nil {
			return nil, err
		}
		return r.concludeAll()
	})
}

// answer asks a question of a fresh run. One with no targets is about its subjects.
func (s *Simulator) answer(ctx context.Context, outcome Outcome, targets []string, ask func(*run) ([]Subject, error)) (*Outcome, error) {
	err := s.shared().With(ctx, func(ctx context.Context, w *session.Worker) (err error) {
		if err := s.answerable(); err != nil {
			return err
		}
		r := s.newRun(ctx, w)
		if outcome.Subjects, err = ask(r); err != nil {
			return err
		}
		outcome.KubernetesVersion, outcome.Scope = s.shared().Version, s.scopeOf(outcome.Subjects)
		if len(targets) > 0 {
			outcome.Scope = s.scope(targets...)
		}
		outcome.Warnings = append(s.warningsFor(outcome.Subjects, r.assumed), r.warnings...).public()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &outcome, nil
}

// manifest is an object as supplied and as it is sent to the API server.
type manifest struct {
	supplied runtime.Object
	object   store.Object
}

func (r *run) apply(supplied []runtime.Object) error {
	manifests, err := readManifests(supplied)
	if err != nil {
		return err
	}
	refusedClaims, err := r.join(manifests)
	if err != nil {
		return err
	}
	owners := map[string]*workload.Owners{}
	before := r.objects()
	for _, m := range manifests {
		if !workload.Is(m.object) {
			continue
		}
		namespace := m.object.GetNamespace()
		if owners[namespace] == nil {
			owners[namespace] = workload.OwnersIn(before, namespace)
		}
		stored, barred, err := r.submit(m.object)
		if err != nil {
			return err
		}
		subject := Subject{Kind: store.KindOf(stored).Kind, Namespace: namespace, Name: stored.GetName(), Object: m.supplied}
		controller, err := workload.For(stored, owners[namespace])
		if err != nil {
			return err
		}
		ro, err := r.start(subject, controller, barred)
		if err != nil {
			return err
		}
		if err := r.recall(ro, stored); err != nil {
			return err
		}
		for _, set := range workload.PodSets(stored) {
			for _, volume := range set.Spec.Volumes {
				if claim := volume.PersistentVolumeClaim; claim != nil {
					ro.mounted = append(ro.mounted, refusedClaims[namespace+"/"+claim.ClaimName]...)
				}
			}
		}
	}
	return nil
}

// readManifests checks the manifests. Of two namesakes the later one stands, as it would.
func readManifests(supplied []runtime.Object) ([]manifest, error) {
	var manifests []manifest
	position := map[string]int{}
	for i, obj := range supplied {
		if value := reflect.ValueOf(obj); obj == nil || value.Kind() == reflect.Pointer && value.IsNil() {
			return nil, errors.New("a manifest is nil")
		}
		kind := store.KindOf(obj)
		if _, untyped := obj.(runtime.Unstructured); untyped && kind == nil {
			return nil, errors.New("a manifest is unstructured: convert it to its k8s.io/api type")
		} else if kind == nil {
			continue
		}
		object := store.Copy(obj).(store.Object)
		if err := apiserver.Check(object); err != nil {
			return nil, err
		}
		object.SetNamespace(cmp.Or(object.GetNamespace(), metav1.NamespaceDefault))
		if !kind.Namespaced {
			object.SetNamespace("")
		}
		if object.GetName() == "" {
			object.SetName(apiserver.GenerateName(object.GetGenerateName(), i))
		}
		if earlier, repeated := position[store.Describe(object)]; repeated {
			manifests[earlier] = manifest{obj, object}
			continue
		}
		position[store.Describe(object)] = len(manifests)
		manifests = append(manifests, manifest{obj, object})
	}
	return manifests, nil
}

// join adds the manifests that are not workloads. It returns the refusals of claims by name.
func (r *run) join(manifests []manifest) (map[string][]Refusal, error) {
	var joining, claims []store.Object
	for _, m := range manifests {
		earlier := r.objects().Twin(m.object)
		if workload.Is(m.object) {
			continue
		} else if inUse(earlier) {
			r.warnOfImmutable(earlier, keepBinding(earlier, m.object))
			continue
		}
		if q, ok := m.object.(*v1.ResourceQuota); ok && earlier != nil {
			q.Status = earlier.(*v1.ResourceQuota).Status
		}
		if _, ok := m.object.(*v1.PersistentVolumeClaim); ok {
			claims = append(claims, m.object)
		} else {
			joining = append(joining, m.object)
		}
	}
	if len(joining) > 0 {
		r.supplied = r.supplied.With(joining...)
		_, joined, err := r.sim.session().Settle(r.ctx, r.worker, r.supplied, r.sim.contents().Origin())
		if err != nil {
			return nil, err
		}
		r.state = joined
	}
	refused := map[string][]Refusal{}
	for _, claim := range claims {
		r.forget(claim)
		var err error
		if _, refused[store.Name(claim)], err = r.createObject(claim); err != nil {
			return nil, err
		}
	}
	return refused, nil
}

func (r *run) warnOfImmutable(earlier, next store.Object) {
	if field := workload.Immutable(earlier, next); field != "" {
		r.warnings.add(WarningImmutableField,
			"The manifest changes %s of %s, which the API server allows only if it is deleted and created again.",
			field, store.Describe(next))
	}
}

// keepBinding gives the manifest of a claim or volume, in place, what the cluster filled in and
// applying it leaves alone.
func keepBinding(earlier, next store.Object) store.Object {
	switch is := next.(type) {
	case *v1.PersistentVolumeClaim:
		was := earlier.(*v1.PersistentVolumeClaim).Spec
		is.Spec.StorageClassName = cmp.Or(is.Spec.StorageClassName, was.StorageClassName)
		is.Spec.VolumeName = cmp.Or(is.Spec.VolumeName, was.VolumeName)
	case *v1.PersistentVolume:
		is.Spec.NodeAffinity = cmp.Or(is.Spec.NodeAffinity, earlier.(*v1.PersistentVolume).Spec.NodeAffinity)
	}
	return next
}

// inUse reports whether an object is bound or allocated, which applying it again leaves alone.
func inUse(obj store.Object) bool {
	switch obj := obj.(type) {
	case *v1.PersistentVolumeClaim:
		return volumes.Bound(obj)
	case *v1.PersistentVolume:
		return obj.Status.Phase == v1.VolumeBound
	case *resourcev1.ResourceClaim:
		return obj.Status.Allocation != nil
	}
	return false
}

// submit creates or updates a workload, and returns it as the API server would store it.
func (r *run) submit(obj store.Object) (store.Object, []Refusal, error) {
	if pod, ok := obj.(*v1.Pod); ok && (!store.Stored(pod) || r.objects().Twin(pod) == nil) {
		// Its rollout creates it.
		return pod, nil, nil
	}
	if store.Stored(obj) {
		r.state = r.state.With(obj)
		return obj, nil, nil
	}
	earlier := r.forget(obj)
	workload.KeepCounts(earlier, obj)
	created, refusals, err := r.createObject(obj)
	if err != nil {
		return nil, nil, fmt.Errorf("applying %w", err)
	}
	if earlier != nil {
		created = workload.Of(obj).Updated(earlier, created)
		r.warnOfImmutable(earlier, created)
		// An update adds no object for a quota to count.
		refusals = slices.DeleteFunc(refusals, func(refusal Refusal) bool { return refusal.Code == predicates.ResourceQuota })
	}
	return created, refusals, nil
}
