package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

// This file asks which custom kinds a server has.

// errNoGroups is wrapped by an error that holds for every custom kind.
var errNoGroups = errors.New("asking which API groups are served")

// resources asks each thing once, when it is first needed. It is safe for concurrent use.
type resources struct {
	// versions has each group's, the newest first.
	versions func() (map[string][]groupVersion, error)
}

// groupVersion gives the resources of one version of a group.
type groupVersion struct {
	name      string
	resources func() (*metav1.APIResourceList, error)
}

func newResources(ctx context.Context, client discovery.DiscoveryInterfaces) *resources {
	return &resources{sync.OnceValues(func() (map[string][]groupVersion, error) {
		groups, stale, err := serverGroups(ctx, client)
		if apierrors.IsNotFound(err) {
			return nil, nil
		} else if err != nil {
			return nil, fmt.Errorf("%w: %w", errNoGroups, orTimedOut(ctx, err))
		}
		all := map[string][]groupVersion{}
		for _, group := range groups.Groups {
			for _, v := range group.Versions {
				all[group.Name] = append(all[group.Name], groupVersion{v.Version, sync.OnceValues(func() (*metav1.APIResourceList, error) {
					return client.ServerResourcesForGroupVersionWithContext(ctx, v.GroupVersion)
				})})
			}
		}
		for _, v := range stale {
			all[v.Group] = append(all[v.Group], groupVersion{v.Version, func() (*metav1.APIResourceList, error) {
				return nil, fmt.Errorf("the server's discovery of %s is stale", v)
			}})
		}
		return all, nil
	})}
}

// serverGroups also returns the versions that aggregated discovery calls stale, and leaves out of the groups.
func serverGroups(ctx context.Context, client discovery.DiscoveryInterfaces) (_ *metav1.APIGroupList, stale []schema.GroupVersion, _ error) {
	aggregated, is := client.(discovery.AggregatedDiscoveryInterfaceWithContext)
	if !is {
		groups, err := client.ServerGroupsWithContext(ctx)
		return groups, nil, err
	}
	groups, _, failed, err := aggregated.GroupsAndMaybeResourcesWithContext(ctx)
	for version := range failed {
		stale = append(stale, version)
	}
	slices.SortFunc(stale, func(a, b schema.GroupVersion) int { return cmp.Compare(a.String(), b.String()) })
	return groups, stale, err
}

// of returns a kind's resource, which is empty if the kind is not served. The error is that of a version that may have it.
func (r *resources) of(name schema.GroupKind) (_ schema.GroupVersionResource, failure error) {
	all, failure := r.versions()
	for _, version := range all[name.Group] {
		served, err := version.resources()
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		for _, resource := range served.APIResources {
			if resource.Kind == name.Kind && !strings.Contains(resource.Name, "/") {
				return name.WithVersion(version.name).GroupVersion().WithResource(resource.Name), nil
			}
		}
	}
	return schema.GroupVersionResource{}, failure
}
