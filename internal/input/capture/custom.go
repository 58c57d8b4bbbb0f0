package capture

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// listWanted asks for cluster-autoscaler's status and for policies' parameters, and for no other ConfigMap.
func (c *capture) listWanted(ctx context.Context) error {
	configMaps := func(what string, s selection) *listing {
		return &listing{kind: thirdparty.ConfigMaps.Kind, what: what, namespace: s.namespace, versions: func(namespace string) []lister {
			return []lister{s.narrow(of(c.client.CoreV1().ConfigMaps(namespace).List))}
		}}
	}
	objects := store.Store{}.With(c.objects...)
	all := []*listing{configMaps("cluster-autoscaler's status ConfigMap", selection{name: thirdparty.AutoscalerStatus})}
	for _, p := range thirdparty.Parameters(objects) {
		s := selection{namespace: p.Namespace, name: p.Name}
		if selector, invalid := metav1.LabelSelectorAsSelector(p.Selector); p.Selector != nil && invalid == nil {
			s.labels = selector.String()
		}
		if p.Kind == thirdparty.ConfigMaps.GroupVersionKind {
			all = append(all, configMaps("the ConfigMaps that policies read", s))
		} else if decode.MayMatter(p.Kind) {
			l, err := c.served(ctx, nil, p.Kind.GroupKind(), s)
			if all = append(all, l...); err != nil {
				return err
			}
		}
	}
	if err := c.listAll(ctx, all); err != nil {
		return err
	}
	wanted, err := decode.Wanted(objects, c.others)
	c.objects = append(c.objects, wanted.Objects...)
	return err
}

// served returns the listing of a custom kind in the newest version that has it, or none if it is not served. kind is nil if the
// objects are listed only as a policy's parameters.
func (c *capture) served(ctx context.Context, kind *store.Kind, name schema.GroupKind, s selection) ([]*listing, error) {
	resource, err := c.resourceOf(ctx, name)
	if apierrors.IsForbidden(err) {
		c.warn(store.CaptureForbidden, "the capture was not allowed to ask which custom kinds are served, so the snapshot has none")
		return nil, nil
	} else if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("asking whether %s is served: %w", name, err)
	} else if kind != nil {
		c.facts.Listed[kind] = true
	}
	client := c.client.Discovery().RESTClient()
	if resource.Empty() || client == nil { // a fake clientset has none
		return nil, nil
	}
	versions := func(namespace string) []lister {
		return []lister{s.narrow(func(ctx context.Context, options metav1.ListOptions) (page, error) {
			request := client.Get().AbsPath("/apis", resource.Group, resource.Version).NamespaceIfScoped(namespace, namespace != "").
				Resource(resource.Resource).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
			result := request.SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
			text, _ := result.Raw() // Error says more
			list := &unstructured.UnstructuredList{}
			return list, cmp.Or(result.Error(), list.UnmarshalJSON(text))
		})}
	}
	return []*listing{{kind: kind, what: resource.GroupResource().String(), versions: versions, namespace: s.namespace}}, nil
}

// resourceOf finds a kind's resource through discovery. The result is empty if the kind is not served.
func (c *capture) resourceOf(ctx context.Context, name schema.GroupKind) (_ schema.GroupVersionResource, err error) {
	if c.groups == nil {
		if c.groups, err = c.client.Discovery().ServerGroupsWithContext(ctx); err != nil {
			return schema.GroupVersionResource{}, err
		}
	}
	for _, group := range c.groups.Groups {
		for i := 0; group.Name == name.Group && i < len(group.Versions); i++ {
			served, err := c.client.Discovery().ServerResourcesForGroupVersionWithContext(ctx, group.Versions[i].GroupVersion)
			if err != nil {
				return schema.GroupVersionResource{}, err
			}
			for _, r := range served.APIResources {
				if r.Kind == name.Kind && !strings.Contains(r.Name, "/") {
					return name.WithVersion(group.Versions[i].Version).GroupVersion().WithResource(r.Name), nil
				}
			}
		}
	}
	return schema.GroupVersionResource{}, nil
}
