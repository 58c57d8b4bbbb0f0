package admit

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/apis/core"

	"github.com/podfit/podfit/internal/control/apiserver"
	"github.com/podfit/podfit/internal/slim"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/predicates"
)

// This file hands admission policies to upstream's dispatchers. They get one at a time, so that
// each change and each refusal has a name.

// policies runs the policies of type P. B is the type of their bindings, and E the type that they compile to.
type policies[P, B store.Object, E generic.Evaluator] struct {
	step        predicates.Name
	matcher     generic.PolicyMatcher
	dispatcher  generic.Dispatcher[generic.PolicyHook[P, B, E]]
	policy      func(P) generic.PolicyAccessor
	binding     func(B) generic.BindingAccessor
	expressions func(P) string
	compile     func(P) (program[E], error)
	compiled    map[store.Object]program[E]
}

func matcherFor(listers Listers) *matching.Matcher {
	return matching.NewMatcher(listers.Informers().Core().V1().Namespaces().Lister(), listers.Client())
}

func validatingPolicies(listers Listers) step {
	matcher := generic.NewPolicyMatcher(matcherFor(listers))
	p := &policies[*validating.Policy, *validating.PolicyBinding, validating.Validator]{
		predicates.ValidatingAdmissionPolicy, matcher, validating.NewDispatcher(noPermissions, matcher),
		validating.NewValidatingAdmissionPolicyAccessor, validating.NewValidatingAdmissionPolicyBindingAccessor,
		func(p *validating.Policy) string { return p.Spec.String() },
		compileValidating, map[store.Object]program[validating.Validator]{},
	}
	return step{validate: p.run}
}

func mutatingPolicies(listers Listers) step {
	matcher := matcherFor(listers)
	p := &policies[*mutating.Policy, *mutating.PolicyBinding, mutating.PolicyEvaluator]{
		predicates.MutatingAdmissionPolicy, generic.NewPolicyMatcher(matcher), mutating.NewDispatcher(noPermissions, matcher, schemas{}),
		mutating.NewMutatingAdmissionPolicyAccessor, mutating.NewMutatingAdmissionPolicyBindingAccessor,
		func(p *mutating.Policy) string { return p.Spec.String() },
		compileMutating, map[store.Object]program[mutating.PolicyEvaluator]{},
	}
	return step{mutateAny: p.run}
}

func (p *policies[P, B, E]) run(r *request, ctx context.Context, internal runtime.Object) error {
	if !store.Has[P](r.objects) {
		return nil
	}
	attrs := r.asSent(internal)
	for policy := range store.All[P](r.objects) {
		// If matching fails with an error, the dispatcher still gets the policy, and applies its failurePolicy.
		if matches, _, _, err := p.matcher.DefinitionMatches(attrs, interfaces(), p.policy(policy)); !matches && err == nil {
			continue
		}
		hook := p.hook(r, attrs, policy)
		if len(hook.Bindings) == 0 {
			continue
		}
		if _, known := p.compiled[policy]; !known {
			compiled, err := p.compile(policy)
			if err != nil {
				return fmt.Errorf("%s: %w", store.KindAndName(policy), err)
			}
			p.compiled[policy] = compiled
		}
		compiled := p.compiled[policy]
		if hook.Evaluator = compiled.evaluator; compiled.readsUser {
			r.warn(store.AdmissionGuessed, "%s reads the user or the authorizer, which no snapshot shows, so its answer is a guess: "+
				"it was run for a user with no special rights.", store.KindAndName(policy))
		}
		before, isPod := internal.(*core.Pod)
		if isPod = isPod && p.step == predicates.MutatingAdmissionPolicy; isPod {
			before = before.DeepCopy()
		}
		err := p.dispatcher.Dispatch(ctx, attrs, interfaces(), []generic.PolicyHook[P, B, E]{hook})
		r.refuse(p.step, err, predicates.Evidence{Policy: &predicates.PolicyDenial{Policy: policy.GetName(), Guess: compiled.readsUser}})
		if !isPod {
			continue
		} else if mutation := diffPods(before, internal.(*core.Pod)); mutation != nil {
			mutation.Step, mutation.Policy = p.step, policy.GetName()
			r.Mutations = append(r.Mutations, *mutation)
		}
	}
	return ctx.Err()
}

// hook returns a policy with the bindings that match and can be run. It warns of those for which the snapshot lacks something.
func (p *policies[P, B, E]) hook(r *request, attrs admission.Attributes, policy P) generic.PolicyHook[P, B, E] {
	hook := generic.PolicyHook[P, B, E]{Policy: policy}
	notRun := func(why string) {
		r.warn(store.AdmissionNotRun, "%s matches and was not run, because %s.", store.KindAndName(policy), why)
	}
	if kind := store.KindFor[B](); r.objects.Len(kind) == 0 && !r.setup.Listed(kind) {
		notRun("the snapshot holds no " + kind.Resource)
	}
	paramKind := p.policy(policy).GetParamKind()
	held := parametersOf(r.objects, paramKind)
	hook.ParamInformer, hook.ParamScope = held, held.scope
	for binding := range store.All[B](r.objects) {
		if p.binding(binding).GetPolicyName().Name != policy.GetName() {
			continue
		} else if matches, err := p.matcher.BindingMatches(attrs, interfaces(), p.binding(binding)); !matches && err == nil {
			continue
		}
		found, _ := generic.CollectParams(paramKind, held, held.scope, p.binding(binding).GetParamRef(), attrs.GetNamespace(), nil, nil)
		switch {
		case policy.GetAnnotations()[slim.Incomplete] != "":
			notRun("the capture left out its mutations, which may hold secrets")
		case r.setup.Redacted && slim.MentionsRedacted(p.expressions(policy)):
			notRun("it reads what a capture leaves out, such as annotations or the environment")
		// A snapshot keeps only the parameters of the bindings that it has.
		case len(found) == 0 && (!r.setup.Listed(held.kind) || apiserver.Simulated(binding)):
			notRun(fmt.Sprintf("the snapshot lacks the %s that is its parameter", paramKind.Kind))
		default:
			hook.Bindings = append(hook.Bindings, binding)
		}
	}
	return hook
}

// parameters shows the objects of one kind as the informer that upstream asks for.
type parameters struct {
	kind   *store.Kind
	scope  meta.RESTScope
	lister cache.GenericLister
}

var _ informers.GenericInformer = parameters{}

func parametersOf(objects store.Store, named *admissionv1.ParamKind) parameters {
	if named == nil {
		return parameters{}
	}
	name := schema.FromAPIVersionAndKind(named.APIVersion, named.Kind).GroupKind()
	p := parameters{kind: objects.KindNamed(name), scope: meta.RESTScopeNamespace}
	if name == thirdparty.ConfigMaps.GroupKind() {
		p.kind = thirdparty.ConfigMaps.Kind
	} else if p.kind != nil && !p.kind.Namespaced {
		p.scope = meta.RESTScopeRoot
	}
	indexer := cache.NewIndexer(cache.MetaNamespaceKeyFunc, cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	for obj := range objects.Objects(p.kind, "") {
		_ = indexer.Add(unwrapped(obj)) // it fails only for an object with no metadata
	}
	p.lister = cache.NewGenericLister(indexer, schema.GroupResource{Group: name.Group, Resource: name.Kind})
	return p
}

func (p parameters) Lister() cache.GenericLister       { return p.lister }
func (parameters) Informer() cache.SharedIndexInformer { return synced{} }

type synced struct{ cache.SharedIndexInformer }

func (synced) HasSynced() bool { return true }
