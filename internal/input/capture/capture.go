// Package capture lists a live cluster's objects, and strips them of what is secret or fleeting.
package capture

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/store"
)

const pageSize = 500

// Cluster lists every kind of store.Kinds, and the custom ones that podfit reads. One that is forbidden
// becomes a warning, as does a built-in one that is not served.
func Cluster(ctx context.Context, client kubernetes.Interface) (store.Store, store.Facts, error) {
	c := &capture{client: client, facts: store.Facts{MayBeRedacted: true, Listed: map[*store.Kind]bool{}}}
	for _, step := range []func(context.Context) error{c.readVersion, c.listBuiltIn, c.listCustom, c.listWanted} {
		if err := step(ctx); err != nil {
			return store.Store{}, store.Facts{}, err
		}
	}
	kept, err := steady(store.Store{}.With(sanitize(c.objects)...))
	return kept, c.facts, err
}

type capture struct {
	client  kubernetes.Interface
	objects []store.Object
	// others wait until it is known which are wanted.
	others []*decode.Other
	facts  store.Facts
	// groups is nil until it is needed.
	groups *metav1.APIGroupList
}

func (c *capture) warn(code, format string, args ...any) {
	if warning := (store.Warning{Code: code, Message: fmt.Sprintf(format, args...)}); !slices.Contains(c.facts.Warnings, warning) {
		c.facts.Warnings = append(c.facts.Warnings, warning)
	}
}

func (c *capture) readVersion(ctx context.Context) error {
	switch version, err := c.client.Discovery().ServerVersionWithContext(ctx); {
	case err == nil:
		c.facts.ServerVersion = version.GitVersion
	case apierrors.IsForbidden(err):
		c.warn(store.CaptureForbidden, "the capture was not allowed to read the server's version")
	default:
		return fmt.Errorf("reading the server's version: %w", err)
	}
	return nil
}

func (c *capture) listBuiltIn(ctx context.Context) error {
	for _, kind := range store.Kinds {
		c.facts.Listed[kind] = true
		for _, namespace := range namespacesOf(kind) {
			if err := c.list(ctx, kind, describe(kind, namespace), listers(c.client, namespace)[kind.Kind]...); err != nil {
				return err
			}
		}
	}
	return nil
}

// list takes a kind in the first of its versions that the server has. what names the objects for people.
func (c *capture) list(ctx context.Context, kind *store.Kind, what string, versions ...lister) (err error) {
	for _, version := range versions {
		if err = c.listPages(ctx, version); !apierrors.IsNotFound(err) {
			break
		}
	}
	switch {
	case apierrors.IsForbidden(err):
		delete(c.facts.Listed, kind)
		c.warn(store.CaptureForbidden, "the capture was not allowed to list %s, so the snapshot has none", what)
	case apierrors.IsNotFound(err):
		c.warn(store.CaptureNotServed, "the cluster does not serve %s in a version that podfit reads", what)
	case err != nil:
		return fmt.Errorf("listing %s: %w", what, err)
	}
	return nil
}

func describe(kind *store.Kind, namespace string) string {
	if namespace == metav1.NamespaceAll {
		return kind.GroupResource().String()
	}
	return kind.GroupResource().String() + " in " + namespace
}

// listPages slims each page as it comes, so that a large cluster's pods are never all whole.
func (c *capture) listPages(ctx context.Context, list lister) error {
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		if err := ctx.Err(); err != nil {
			return err
		}
		page, err := list(ctx, options)
		if err != nil {
			return err
		}
		found, err := decode.Adopt(page)
		if err != nil {
			return err
		}
		c.objects, c.others = append(c.objects, found.Objects...), append(c.others, found.Others...)
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return nil
		}
	}
}
