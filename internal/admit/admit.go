// Package admit runs the API server's admission chain, in its order and with its code,
// and goes on after a refusal so that all of them are found.
package admit

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"

	"github.com/podfit/podfit/internal/apiserver"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/view"
	"github.com/podfit/podfit/internal/volumes"
	"github.com/podfit/podfit/predicates"
)

// Chain is not safe for concurrent use.
type Chain struct {
	view        *view.View
	accounts    *serviceaccount.Plugin
	priority    *priority.Plugin
	tolerations *defaulttolerationseconds.Plugin
	runtimes    *runtimeclass.RuntimeClass
}

// New builds the plugins over a view.
func New(v *view.View) *Chain {
	c := &Chain{
		view: v, accounts: serviceaccount.NewServiceAccount(), priority: priority.NewPlugin(),
		tolerations: defaulttolerationseconds.NewDefaultTolerationSeconds(), runtimes: runtimeclass.NewRuntimeClass(),
	}
	// The token volume has a random name and no bearing on any rule.
	c.accounts.MountServiceAccountToken = false
	c.accounts.SetExternalKubeClientSet(v.Client)
	c.accounts.SetExternalKubeInformerFactory(v.Informers)
	c.priority.SetExternalKubeClientSet(v.Client)
	c.priority.SetExternalKubeInformerFactory(v.Informers)
	c.runtimes.SetExternalKubeClientSet(v.Client)
	c.runtimes.SetExternalKubeInformerFactory(v.Informers)
	c.tolerations.InspectFeatureGates(utilfeature.DefaultFeatureGate)
	return c
}

// Unchecked names the kinds of which the snapshot holds nothing, so that references to them pass.
type Unchecked struct{ Namespaces, ServiceAccounts, PriorityClasses bool }

// Refusal is one step's no.
type Refusal struct {
	Step     predicates.Name
	Message  string
	Evidence predicates.Evidence
}

// Result is an object as admission leaves it, whether or not it was refused.
type Result struct {
	Object store.Object
	// Refusals has the API server's own first.
	Refusals []Refusal
	// Assumed lists the references that went unchecked.
	Assumed []predicates.MissingObject
	// Defaults are the requests and limits that a pod was given.
	Defaults []predicates.InjectedDefault
}

// request is one object on its way through the chain.
type request struct {
	*Chain
	Result
	objects   store.Store
	unchecked Unchecked
}

// Create admits a copy of manifest, which has a namespace if its kind does. An object
// with a generateName has its name as well, but only validating steps get to see that.
func (c *Chain) Create(ctx context.Context, objects store.Store, unchecked Unchecked, manifest store.Object) (Result, error) {
	c.view.Show(objects)
	obj := store.Copy(manifest)
	r := &request{Chain: c, Result: Result{Object: obj}, objects: objects, unchecked: unchecked}
	apiserver.Default(obj)
	if obj.GetGenerateName() != "" {
		obj.SetName("")
	}
	r.checkNamespace()
	switch obj := obj.(type) {
	case *v1.Pod:
		r.noteCopiedLimits(manifest.(*v1.Pod))
		if err := mutate(obj, func(pod *core.Pod) { r.mutatePod(ctx, pod) }); err != nil {
			return Result{}, err
		}
	case *v1.PersistentVolumeClaim:
		volumes.SetDefaultClass(objects, obj)
	}
	obj.SetName(manifest.GetName())
	apiserver.Identify(obj)
	if err := apiserver.Prepare(obj); err != nil {
		return Result{}, err
	}
	if err := apiserver.Validate(obj); err != nil {
		r.refuse(predicates.Validation, err, predicates.Evidence{Defaults: r.defaultsBehind(err)})
	}
	internal, err := apiserver.ToInternal(obj)
	if err != nil {
		return Result{}, err
	}
	r.checkLimits(internal)
	if pod, ok := obj.(*v1.Pod); ok {
		r.checkSecurity(pod, internal)
		if !r.refusedBy(predicates.RuntimeClass) {
			r.refuse(predicates.RuntimeClass, r.runtimes.Validate(ctx, attributes(obj, internal), nil), predicates.Evidence{})
		}
	}
	r.checkQuotas(internal)
	return r.Result, nil
}

// Complete gives a defaulted, hand-written pod of a snapshot what admission would have.
// The pod exists, so nothing is refused, and it may predate the LimitRanges.
func (c *Chain) Complete(ctx context.Context, objects store.Store, pod *v1.Pod) error {
	c.view.Show(objects)
	return mutate(pod, func(internal *core.Pod) {
		a := attributes(pod, internal)
		for _, plugin := range []admission.MutationInterface{c.priority, c.tolerations, c.runtimes} {
			_ = plugin.Admit(ctx, a, nil)
		}
	})
}

func mutate(pod *v1.Pod, change func(*core.Pod)) error {
	internal, err := apiserver.ToInternal(pod)
	if err != nil {
		return err
	}
	change(internal.(*core.Pod))
	return apiserver.FromInternal(internal, pod)
}

func attributes(obj store.Object, internal runtime.Object) admission.Attributes {
	kind := store.KindOf(obj)
	return admission.NewAttributesRecord(internal, nil, kind.GroupVersionKind, obj.GetNamespace(), obj.GetName(),
		kind.GroupVersion().WithResource(kind.Resource), "", admission.Create, &metav1.CreateOptions{}, false, &user.DefaultInfo{})
}

func (r *request) refuse(step predicates.Name, err error, evidence predicates.Evidence) {
	if err != nil {
		r.Refusals = append(r.Refusals, Refusal{step, err.Error(), evidence})
	}
}

func (r *request) refusedBy(step predicates.Name) bool {
	return slices.ContainsFunc(r.Refusals, func(refusal Refusal) bool { return refusal.Step == step })
}

// missing returns the evidence that an object does not exist, or none if it does.
func (r *request) missing(kind, namespace, name string) predicates.Evidence {
	if name == "" || r.objects.Get(store.KindNamed(kind), namespace, name) != nil {
		return predicates.Evidence{}
	}
	return predicates.Evidence{Missing: &predicates.MissingObject{Kind: kind, Namespace: namespace, Name: name}}
}

func (r *request) checkNamespace() {
	name := r.Object.GetNamespace()
	absent := r.missing("Namespace", "", name)
	switch namespace := store.Get[*v1.Namespace](r.objects, "", name); {
	case absent.Missing != nil && r.unchecked.Namespaces:
		r.Assumed = append(r.Assumed, *absent.Missing)
	case absent.Missing != nil:
		r.refuse(predicates.NamespaceLifecycle, apierrors.NewNotFound(v1.Resource("namespaces"), name), absent)
	case namespace != nil && (namespace.Status.Phase == v1.NamespaceTerminating || namespace.DeletionTimestamp != nil):
		cause := fmt.Errorf("unable to create new content in namespace %s because it is being terminated", name)
		r.refuse(predicates.NamespaceLifecycle, admission.NewForbidden(attributes(r.Object, r.Object), cause), absent)
	}
}

func (r *request) mutatePod(ctx context.Context, pod *core.Pod) {
	a := attributes(r.Object, pod)
	r.applyLimitDefaults(pod)

	if pod.Spec.ServiceAccountName == "" {
		pod.Spec.ServiceAccountName = serviceaccount.DefaultServiceAccountName
		pod.Spec.DeprecatedServiceAccount = pod.Spec.ServiceAccountName //nolint:staticcheck // validation wants them equal
	}
	absent := r.missing("ServiceAccount", pod.Namespace, pod.Spec.ServiceAccountName)
	switch {
	case absent.Missing != nil && pod.Spec.ServiceAccountName == serviceaccount.DefaultServiceAccountName:
		// A controller makes one in every namespace.
	case absent.Missing != nil && r.unchecked.ServiceAccounts:
		r.Assumed = append(r.Assumed, *absent.Missing)
	default:
		r.refuse(predicates.ServiceAccount, r.accounts.Admit(ctx, a, nil), absent)
	}

	if absent := r.missing("PriorityClass", "", pod.Spec.PriorityClassName); absent.Missing != nil && r.unchecked.PriorityClasses {
		r.Assumed = append(r.Assumed, *absent.Missing)
		r.borrowPriority(pod)
	} else {
		r.refuse(predicates.Priority, r.priority.Admit(ctx, a, nil), absent)
	}

	_ = r.tolerations.Admit(ctx, a, nil) // fails only for what is not a pod
	if name := pod.Spec.RuntimeClassName; name != nil {
		r.refuse(predicates.RuntimeClass, r.runtimes.Admit(ctx, a, nil), r.missing("RuntimeClass", "", *name))
	}
}

// borrowPriority reads the value of a class that the snapshot lacks off a pod that has it.
func (r *request) borrowPriority(pod *core.Pod) {
	for other := range store.All[*v1.Pod](r.objects) {
		if other.Spec.PriorityClassName == pod.Spec.PriorityClassName && other.Spec.Priority != nil {
			pod.Spec.Priority = new(*other.Spec.Priority)
			return
		}
	}
}

// Implied is the annotation on an object that podfit supplied because every cluster has it.
// Such an object says nothing about whether the snapshot covers its kind.
const Implied = "podfit/implied"

// UncheckedIn finds the kinds that every real cluster has and a snapshot lacks altogether.
func UncheckedIn(objects store.Store) Unchecked {
	lacks := func(kind string) bool {
		for obj := range objects.Objects(store.KindNamed(kind), "") {
			if _, implied := obj.GetAnnotations()[Implied]; !implied {
				return false
			}
		}
		return true
	}
	return Unchecked{Namespaces: lacks("Namespace"), ServiceAccounts: lacks("ServiceAccount"), PriorityClasses: lacks("PriorityClass")}
}
