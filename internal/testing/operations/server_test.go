package operations

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/store"
)

var (
	podResource    = v1.SchemeGroupVersion.WithResource("pods")
	budgetResource = policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets")
)

// server gives a fake clientset what controllers count on: identity, versions, defaults, graceful
// deletion, binding, eviction, and a quota on the cpu of pods.
type server struct {
	clienttesting.ObjectTracker
	// mu makes each request atomic. The tracker's methods are called with it held.
	mu      sync.Mutex
	version int
	// quota is in cores. Zero is none.
	quota int64
	// refused has the last time that a pod was refused, by its app label.
	refused map[string]time.Time
}

func newServer() (*server, *fake.Clientset) {
	client := fake.NewSimpleClientset()
	s := &server{ObjectTracker: client.Tracker(), refused: map[string]time.Time{}}
	plain := clienttesting.ObjectReaction(s)
	client.PrependReactor("*", "*", func(action clienttesting.Action) (bool, runtime.Object, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		creation, creates := action.(clienttesting.CreateActionImpl)
		switch {
		case action.GetResource().Resource == "events":
			return true, &v1.Event{}, nil
		case !creates:
			return plain(action)
		case action.GetSubresource() == "binding":
			return true, nil, s.bind(creation.Object.(*v1.Binding))
		case action.GetSubresource() == "eviction":
			return true, nil, s.evict(creation.Object.(*policyv1.Eviction).Name)
		}
		obj := creation.Object.DeepCopyObject().(store.Object)
		obj.SetNamespace(action.GetNamespace())
		return true, obj, s.create(action.GetResource(), obj)
	})
	return s, client
}

func (s *server) stamp(obj metav1.Object) {
	s.version++
	obj.SetResourceVersion(strconv.Itoa(s.version))
}

func (s *server) create(resource schema.GroupVersionResource, obj store.Object) error {
	s.stamp(obj)
	if obj.GetName() == "" {
		obj.SetName(apiserver.GenerateName(obj.GetGenerateName(), s.version))
	}
	obj.SetUID(types.UID(fmt.Sprint("uid-", s.version)))
	obj.SetCreationTimestamp(metav1.Now())
	apiserver.Default(obj)
	if store.KindOf(obj) != nil {
		if err := apiserver.Prepare(obj); err != nil {
			return err
		}
	}
	if pod, isPod := obj.(*v1.Pod); isPod {
		if s.quota > 0 && s.used()+cores(&pod.Spec) > s.quota {
			s.refused[pod.Labels["app"]] = time.Now()
			return apierrors.NewForbidden(podResource.GroupResource(), pod.Name, errors.New("exceeded quota"))
		}
		pod.Spec.Priority = new(priorities[pod.Spec.PriorityClassName])
		// As in admission, the default comes after the pod's own.
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, v1.Toleration{
			Key: v1.TaintNodeUnreachable, Operator: v1.TolerationOpExists, Effect: v1.TaintEffectNoExecute,
			TolerationSeconds: new(int64(300)),
		})
	}
	return s.Create(resource, obj, obj.GetNamespace())
}

func cores(spec *v1.PodSpec) int64 { return spec.Containers[0].Resources.Requests.Cpu().Value() }

// used leaves out the pods whose grace period is over, as the quota controller does.
func (s *server) used() (total int64) {
	for _, pod := range s.pods() {
		if pod.DeletionTimestamp == nil || pod.DeletionTimestamp.After(time.Now()) {
			total += cores(&pod.Spec)
		}
	}
	return total
}

func (s *server) list(kind *store.Kind) []runtime.Object {
	return must(meta.ExtractList(must(s.List(kind.GroupVersion().WithResource(kind.Resource), kind.GroupVersionKind, ""))))
}

func (s *server) pods() (pods []*v1.Pod) {
	for _, obj := range s.list(store.KindFor[*v1.Pod]()) {
		pods = append(pods, obj.(*v1.Pod))
	}
	return pods
}

// Update refuses a stale version, and counts the generations of a spec.
func (s *server) Update(resource schema.GroupVersionResource, obj runtime.Object, namespace string, _ ...metav1.UpdateOptions) error {
	next := obj.DeepCopyObject().(store.Object)
	stored, err := s.Get(resource, namespace, next.GetName())
	if err != nil {
		return err
	}
	old := stored.(store.Object)
	if version := next.GetResourceVersion(); version != "" && version != old.GetResourceVersion() {
		return apierrors.NewConflict(resource.GroupResource(), next.GetName(), errors.New("the object has been modified"))
	}
	apiserver.Default(next)
	spec := func(obj store.Object) reflect.Value { return reflect.ValueOf(obj).Elem().FieldByName("Spec") }
	if next.SetGeneration(old.GetGeneration()); spec(old).IsValid() &&
		!equality.Semantic.DeepEqual(spec(old).Interface(), spec(next).Interface()) {
		next.SetGeneration(old.GetGeneration() + 1)
	}
	if next.SetResourceVersion(old.GetResourceVersion()); equality.Semantic.DeepEqual(old, next) {
		return nil
	}
	s.stamp(next)
	if err := s.ObjectTracker.Update(resource, next, namespace); err != nil {
		return err
	}
	pod, isPod := next.(*v1.Pod)
	if isPod && pod.DeletionTimestamp != nil && *pod.DeletionGracePeriodSeconds == 0 && len(pod.Finalizers) == 0 {
		return s.ObjectTracker.Delete(resource, namespace, pod.Name)
	}
	return nil
}

func (s *server) Patch(resource schema.GroupVersionResource, obj runtime.Object, namespace string, _ ...metav1.PatchOptions) error {
	return s.Update(resource, obj, namespace)
}

// Delete leaves a pod that has a node to its kubelet.
func (s *server) Delete(resource schema.GroupVersionResource, namespace, name string, options ...metav1.DeleteOptions) error {
	stored, err := s.Get(resource, namespace, name)
	pod, isPod := stored.(*v1.Pod)
	if err != nil || !isPod {
		return s.ObjectTracker.Delete(resource, namespace, name)
	}
	grace := int64(30)
	if pod.Spec.NodeName == "" || len(options) > 0 && options[0].GracePeriodSeconds != nil {
		grace = 0
	} else if pod.DeletionTimestamp != nil {
		return nil
	}
	pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(metav1.NewTime(time.Now().Add(time.Duration(grace)*time.Second))), &grace
	return s.Update(resource, pod, namespace)
}

func (s *server) bind(binding *v1.Binding) error {
	stored, err := s.Get(podResource, binding.Namespace, binding.Name)
	if err != nil {
		return err
	}
	pod := stored.(*v1.Pod)
	pod.Spec.NodeName = binding.Target.Name
	podutil.UpdatePodCondition(&pod.Status, &v1.PodCondition{Type: v1.PodScheduled, Status: v1.ConditionTrue})
	return s.Update(podResource, pod, pod.Namespace)
}

// evict goes by the status that the real disruption controller writes.
func (s *server) evict(name string) error {
	stored, err := s.Get(podResource, metav1.NamespaceDefault, name)
	if err != nil {
		return err
	}
	pod := stored.(*v1.Pod)
	for _, obj := range s.list(store.KindFor[*policyv1.PodDisruptionBudget]()) {
		budget := obj.(*policyv1.PodDisruptionBudget)
		if pod.DeletionTimestamp != nil || !must(metav1.LabelSelectorAsSelector(budget.Spec.Selector)).Matches(labels.Set(pod.Labels)) {
			continue
		} else if budget.Status.DisruptionsAllowed == 0 {
			return apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
		}
		budget.Status.DisruptionsAllowed--
		if budget.Status.DisruptedPods == nil {
			budget.Status.DisruptedPods = map[string]metav1.Time{}
		}
		budget.Status.DisruptedPods[name] = metav1.Now()
		if err := s.Update(budgetResource, budget, budget.Namespace); err != nil {
			return err
		}
	}
	return s.Delete(podResource, pod.Namespace, name)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
