package capture

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
)

// This file lists the kinds that client-go has no client for, and those of which only some objects play a part.

// selection narrows a list to some objects of a kind. Its zero value selects all.
type selection struct{ namespace, name, labels string }

func (s selection) narrow(list lister) lister {
	return func(ctx context.Context, options metav1.ListOptions) (page, error) {
		if options.LabelSelector = s.labels; s.name != "" {
			options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, s.name).String()
		}
		return list(ctx, options)
	}
}

// configMaps is the listing of some ConfigMaps. No capture asks for all.
func (c *capture) configMaps(what string, s selection) *listing {
	return &listing{kind: thirdparty.ConfigMaps.Kind, what: what, namespace: s.namespace, versions: func(namespace string) []lister {
		return []lister{s.narrow(of(c.client.CoreV1().ConfigMaps(namespace).List))}
	}}
}

// listParameters asks for those of the policies, and then keeps the wanted objects of unknown kinds.
func (c *capture) listParameters(ctx context.Context) error {
	objects := store.Store{}.With(c.objects...)
	var all []*listing
	for _, p := range thirdparty.Parameters(objects) {
		s := selection{namespace: p.Namespace, name: p.Name}
		if selector, invalid := metav1.LabelSelectorAsSelector(p.Selector); p.Selector != nil && invalid == nil {
			s.labels = selector.String()
		}
		if p.Kind == thirdparty.ConfigMaps.GroupVersionKind {
			all = append(all, c.configMaps("the ConfigMaps that policies read", s))
		} else if decode.MayMatter(p.Kind) {
			all = append(all, c.custom(nil, p.Kind.GroupKind(), s))
		}
	}
	if err := c.listAll(ctx, all); err != nil {
		return err
	}
	wanted, err := decode.Wanted(objects, c.others)
	c.objects = append(c.objects, wanted.Objects...)
	return err
}

// custom is the listing of a custom kind in the newest version that has it. It finds nothing if the kind is not served. kind is nil
// if the objects are listed only as a policy's parameters.
func (c *capture) custom(kind *store.Kind, name schema.GroupKind, s selection) *listing {
	plural, _ := meta.UnsafeGuessKindToResource(name.WithVersion(""))
	what := plural.GroupResource()
	if kind != nil {
		what = kind.GroupResource()
	}
	return &listing{kind: kind, what: what.String(), namespace: s.namespace, versions: func(namespace string) []lister {
		return []lister{s.narrow(func(ctx context.Context, options metav1.ListOptions) (page, error) {
			list, client := &unstructured.UnstructuredList{}, c.client.Discovery().RESTClient()
			resource, err := c.resources.of(name)
			if resource.Empty() || client == nil { // a fake clientset has none
				return &metav1.List{}, err
			}
			request := client.Get().AbsPath("/apis", resource.Group, resource.Version).NamespaceIfScoped(namespace, namespace != "").
				Resource(resource.Resource).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
			result := request.SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
			text, _ := result.Raw() // Error says more
			return list, cmp.Or(result.Error(), list.UnmarshalJSON(text))
		})}
	}}
}
