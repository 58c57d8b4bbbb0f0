// Package capture lists a live cluster's objects, and strips them of what is secret or fleeting.
package capture

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/store"
)

const pageSize = 500

// Cluster lists every kind of store.Kinds. One that is forbidden or not served becomes a warning.
func Cluster(ctx context.Context, client kubernetes.Interface) (store.Store, store.Facts, error) {
	facts := store.Facts{MayBeRedacted: true, Listed: map[*store.Kind]bool{}}
	warn := func(code, format string, args ...any) {
		facts.Warnings = append(facts.Warnings, store.Warning{Code: code, Message: fmt.Sprintf(format, args...)})
	}
	switch version, err := client.Discovery().ServerVersionWithContext(ctx); {
	case err == nil:
		facts.ServerVersion = version.GitVersion
	case apierrors.IsForbidden(err):
		warn(store.CaptureForbidden, "the capture was not allowed to read the server's version")
	default:
		return store.Store{}, store.Facts{}, fmt.Errorf("reading the server's version: %w", err)
	}
	var objects []store.Object
	for _, kind := range store.Kinds {
		for i, namespace := range namespacesOf(kind) {
			listed, err := listServed(ctx, listers(client, namespace)[kind.Kind])
			objects = append(objects, listed...)
			facts.Listed[kind] = (i == 0 || facts.Listed[kind]) && !apierrors.IsForbidden(err)
			switch what := describe(kind, namespace); {
			case apierrors.IsForbidden(err):
				warn(store.CaptureForbidden, "the capture was not allowed to list %s, so the snapshot has none", what)
			case apierrors.IsNotFound(err):
				warn(store.CaptureNotServed, "the cluster does not serve %s in a version that podfit reads", what)
			case err != nil:
				return store.Store{}, store.Facts{}, fmt.Errorf("listing %s: %w", what, err)
			}
		}
	}
	kept, err := steady(store.Store{}.With(sanitize(objects)...))
	return kept, facts, err
}

func describe(kind *store.Kind, namespace string) string {
	if namespace == metav1.NamespaceAll {
		return kind.GroupResource().String()
	}
	return kind.GroupResource().String() + " in " + namespace
}

// listServed lists a kind in the first of its versions that the server has.
func listServed(ctx context.Context, versions []lister) (objects []store.Object, err error) {
	for _, list := range versions {
		if objects, err = listPages(ctx, list); !apierrors.IsNotFound(err) {
			break
		}
	}
	return objects, err
}

// listPages slims each page as it comes, so that a large cluster's pods are never all whole.
func listPages(ctx context.Context, list lister) (objects []store.Object, err error) {
	for options := (metav1.ListOptions{Limit: pageSize}); ; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		page, err := list(ctx, options)
		if err != nil {
			return nil, err
		}
		found, err := decode.Adopt(page)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found.Objects...)
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return objects, nil
		}
	}
}
