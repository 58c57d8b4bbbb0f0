// Package capture lists a live cluster's objects, and strips them of what is secret or fleeting.
package capture

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/observed"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

const (
	pageSize = 500
	// sideBySide is how many lists run at once.
	sideBySide = 8
	// restarts is how often a list may start again before it is asked for in one piece.
	restarts = 2
)

// Options may be zero.
type Options struct {
	// Namespace is where to list a kind that may not be listed in all.
	Namespace string
	// Whole keeps what is secret or fleeting, for a snapshot that is not stored.
	Whole bool
	// Progress is called with the number of objects so far. Calls never overlap.
	Progress func(objects int)
}

// Cluster lists every kind of store.Kinds, and the custom ones that podfit reads. One that is forbidden
// becomes a warning, as does a built-in one that is not served.
func Cluster(ctx context.Context, client kubernetes.Interface, options Options) (store.Store, store.Facts, error) {
	c := &capture{Options: options, client: client, facts: store.Facts{MayBeRedacted: !options.Whole, Listed: map[*store.Kind]bool{}}}
	for _, step := range []func(context.Context) error{c.readVersion, c.listKinds, c.listWanted} {
		if err := step(ctx); err != nil {
			return store.Store{}, store.Facts{}, err
		}
	}
	if len(c.confined) > 0 {
		code := map[bool]string{true: store.PartialNamespaces, false: store.CaptureForbidden}[slices.Contains(c.confined, "pods")]
		c.warn(code, "the capture could list %s only in namespace %s", prose.Few(c.confined), c.Namespace)
	}
	if options.Whole {
		return observed.Prune(store.Store{}.With(c.objects...)), c.facts, nil
	}
	kept, err := steady(store.Store{}.With(sanitize(c.objects)...))
	return kept, c.facts, err
}

type capture struct {
	Options
	client  kubernetes.Interface
	objects []store.Object
	// others wait until it is known which are wanted.
	others []*decode.Other
	facts  store.Facts
	// confined are the resources that could be listed only in Namespace.
	confined []string
	// groups is nil until it is needed.
	groups *metav1.APIGroupList

	counting sync.Mutex
	count    int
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

// listing is one list to ask for.
type listing struct {
	// kind is nil if podfit does not describe it. what names the objects for people.
	kind *store.Kind
	what string
	// versions gives the ways to list them in a namespace, the best first.
	versions  func(namespace string) []lister
	namespace string

	found    decode.Found
	confined bool
	err      error
}

func (c *capture) listKinds(ctx context.Context) error {
	var all []*listing
	for _, kind := range store.Kinds {
		for _, namespace := range namespacesOf(kind) {
			versions := func(namespace string) []lister { return listers(c.client, namespace)[kind.Kind] }
			all = append(all, &listing{kind: kind, what: describe(kind, namespace), versions: versions, namespace: namespace})
		}
	}
	for _, kind := range slices.Concat(thirdparty.Kinds(), workload.Custom()) {
		l, err := c.served(ctx, kind, kind.GroupKind(), selection{})
		if all = append(all, l...); err != nil {
			return err
		}
	}
	return c.listAll(ctx, all)
}

// listAll lists side by side, and takes the results in order.
func (c *capture) listAll(ctx context.Context, all []*listing) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(sideBySide)
	for _, l := range all {
		if l.kind != nil {
			c.facts.Listed[l.kind] = true
		}
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			if c.list(ctx, l); l.err != nil && !apierrors.IsForbidden(l.err) && !apierrors.IsNotFound(l.err) {
				return fmt.Errorf("listing %s: %w", l.what, l.err)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for _, l := range all {
		c.objects, c.others = append(c.objects, l.found.Objects...), append(c.others, l.found.Others...)
		switch {
		case apierrors.IsForbidden(l.err):
			delete(c.facts.Listed, l.kind)
			c.warn(store.CaptureForbidden, store.NotAllowed, l.what)
		case l.err != nil:
			c.warn(store.CaptureNotServed, "the cluster does not serve %s in a version that podfit reads", l.what)
		case l.confined:
			c.confined = append(c.confined, l.what)
		}
	}
	return nil
}

// list takes a kind in the first of its versions that the server has, and as widely as it may.
func (c *capture) list(ctx context.Context, l *listing) {
	try := func(namespace string) {
		for _, version := range l.versions(namespace) {
			if l.found, l.err = c.listPages(ctx, version); !apierrors.IsNotFound(l.err) {
				return
			}
		}
	}
	if try(l.namespace); !apierrors.IsForbidden(l.err) || c.Namespace == "" || l.namespace != "" || l.kind == nil {
		return
	}
	if l.kind == store.KindFor[*v1.Namespace]() {
		if own, err := c.client.CoreV1().Namespaces().Get(ctx, c.Namespace, metav1.GetOptions{}); err == nil {
			l.found, l.err = decode.Adopt(own)
			l.confined = true
		}
	} else if l.kind.Namespaced && l.kind != thirdparty.ConfigMaps.Kind {
		try(c.Namespace)
		l.confined = true
	}
}

func describe(kind *store.Kind, namespace string) string {
	if namespace == metav1.NamespaceAll {
		return kind.GroupResource().String()
	}
	return kind.GroupResource().String() + " in " + namespace
}

// listPages slims each page as it comes, so that a large cluster's pods are never all whole.
// If the server has forgotten where the list was, it starts again.
func (c *capture) listPages(ctx context.Context, list lister) (all decode.Found, _ error) {
	for options, started := (metav1.ListOptions{Limit: pageSize}), 1; ctx.Err() == nil; {
		page, err := list(ctx, options)
		if options.Continue != "" && started <= restarts+1 && (apierrors.IsResourceExpired(err) || apierrors.IsGone(err)) {
			c.report(-len(all.Objects))
			if all, options.Continue, started = (decode.Found{}), "", started+1; started > restarts+1 {
				options.Limit = 0
			}
			continue
		} else if err != nil {
			return decode.Found{}, err
		}
		found, err := decode.Adopt(page)
		if err != nil {
			return decode.Found{}, err
		}
		all.Objects, all.Others = append(all.Objects, found.Objects...), append(all.Others, found.Others...)
		c.report(len(found.Objects))
		if options.Continue = page.GetContinue(); options.Continue == "" {
			return all, nil
		}
	}
	return decode.Found{}, ctx.Err()
}

func (c *capture) report(more int) {
	c.counting.Lock()
	defer c.counting.Unlock()
	if c.count += more; c.Progress != nil {
		c.Progress(c.count)
	}
}
