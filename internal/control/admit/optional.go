package admit

import (
	"context"
	"errors"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/kubernetes/pkg/apis/core"
	"k8s.io/kubernetes/plugin/pkg/admission/extendedresourcetoleration"
	"k8s.io/kubernetes/plugin/pkg/admission/podnodeselector"
	"k8s.io/kubernetes/plugin/pkg/admission/podtolerationrestriction"
	restriction "k8s.io/kubernetes/plugin/pkg/admission/podtolerationrestriction/apis/podtolerationrestriction"
	"k8s.io/utils/ptr"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/predicates"
)

// This file has the plugins that an API server runs only if it is told to.

// Optional lists the optional plugins.
var Optional = []predicates.Name{
	predicates.ExtendedResourceToleration, predicates.PodNodeSelector, predicates.PodTolerationRestriction,
	predicates.OriginPodNodeEnvironment,
}

// Plugin is what is known of an optional plugin.
type Plugin struct {
	On bool
	// Sure is set if the user gave the value of On, or a pod shows it.
	Sure bool
	// Basis is a clause that says how On was inferred, or "".
	Basis string
}

// optional returns a step that applies a plugin if it is on. The plugin first runs on a copy, to learn whether it matters for this
// pod.
func optional(name predicates.Name, admit func(r *request, ctx context.Context, pod *core.Pod) error) step {
	return step{mutatePod: func(r *request, ctx context.Context, pod *core.Pod) error {
		if r.setup.Plugin == nil {
			return nil
		}
		next := pod.DeepCopy()
		err := admit(r, ctx, next)
		if err == nil && equality.Semantic.DeepEqual(pod.Spec, next.Spec) {
			return nil
		}
		known, mutation := r.setup.Plugin(name), diffPods(pod, next)
		if !known.Sure && (err != nil || mutation != nil) {
			r.Guessed = append(r.Guessed, name)
		}
		if !known.On {
			return nil
		}
		if r.refuse(name, err, predicates.Evidence{}); mutation != nil {
			mutation.Step, mutation.Inferred = name, known.Basis
			r.Mutations = append(r.Mutations, *mutation)
		}
		*pod = *next
		return nil
	}}
}

func upstream(name predicates.Name, plugin admission.MutationInterface) step {
	return optional(name, func(r *request, ctx context.Context, pod *core.Pod) error {
		return plugin.Admit(ctx, attributes(r.Object, pod), nil)
	})
}

func podNodeSelector(listers Listers) step {
	return upstream(predicates.PodNodeSelector, connect(podnodeselector.NewPodNodeSelector(nil), listers))
}

func podTolerationRestriction(listers Listers) step {
	plugin := podtolerationrestriction.NewPodTolerationsPlugin(&restriction.Configuration{})
	return upstream(predicates.PodTolerationRestriction, connect(plugin, listers))
}

func extendedResourceToleration(Listers) step {
	// Its constructor is private.
	registry := admission.NewPlugins()
	extendedresourcetoleration.Register(registry)
	plugin, err := registry.InitPlugin(extendedresourcetoleration.PluginName, nil, admission.PluginInitializers{})
	utilruntime.Must(err)
	return upstream(predicates.ExtendedResourceToleration, plugin.(admission.MutationInterface))
}

// The annotations that give a namespace's pods a node selector.
const (
	SelectorAnnotation        = "scheduler.alpha.kubernetes.io/node-selector"
	ProjectSelectorAnnotation = "openshift.io/node-selector"
)

// Selector is the node selector that a namespace's pods get if its plugin is on.
type Selector struct {
	Plugin predicates.Name
	Text   string
	// Annotation is the annotation that holds Text. If Default is set, Text is OpenShift's cluster default, and Annotation would
	// override it.
	Annotation string
	Default    bool
}

// SelectorOf returns the node selector of a namespace. Its Text is empty if the namespace has none.
func SelectorOf(objects store.Store, name string) Selector {
	annotations := ptr.Deref(store.Get[*v1.Namespace](objects, "", name), v1.Namespace{}).Annotations
	if text, has := annotations[SelectorAnnotation]; has {
		return Selector{Plugin: predicates.PodNodeSelector, Text: text, Annotation: SelectorAnnotation}
	}
	text, has := annotations[ProjectSelectorAnnotation]
	if !has {
		_, cluster := thirdparty.OpenShiftSchedulers.Get(objects, "", "cluster")
		text = cluster.Spec.DefaultNodeSelector
	}
	return Selector{predicates.OriginPodNodeEnvironment, text, ProjectSelectorAnnotation, !has}
}

// projectNodeSelector stands in for OpenShift's plugin, which is in no module that can be imported.
func projectNodeSelector(Listers) step {
	return optional(predicates.OriginPodNodeEnvironment, func(r *request, _ context.Context, pod *core.Pod) error {
		own := SelectorOf(r.objects, pod.Namespace)
		if own.Plugin != predicates.OriginPodNodeEnvironment {
			return nil
		}
		selector, err := labels.ConvertSelectorToLabelsMap(own.Text)
		if err == nil && labels.Conflicts(selector, pod.Spec.NodeSelector) {
			err = errors.New("pod node label selector conflicts with its project node label selector")
		}
		if err != nil {
			return admission.NewForbidden(attributes(r.Object, pod), err)
		}
		pod.Spec.NodeSelector = labels.Merge(selector, pod.Spec.NodeSelector)
		return nil
	})
}
