// Package capture lists a live cluster's objects, and strips what may be secret or transient. Package slim chooses the fields.
package capture

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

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
	// maxConcurrentLists is how many lists run at once.
	maxConcurrentLists = 8
	// maxRestarts is how often an expired list is started again before it is requested without paging.
	maxRestarts = 2
)

// Options may be zero.
type Options struct {
	// Namespace is where to list a kind that may not be listed in all.
	Namespace string
	// Whole keeps what may be secret or transient, for a snapshot that is not stored.
	Whole bool
	// Key, unless it is nil, signs the redacted fields of each template.
	Key Key
	// Timeout, unless it is zero, is how long all the lists may take. One that has not ended by then has failed.
	Timeout time.Duration
	// Progress is called with the number of objects so far. Calls never overlap.
	Progress func(objects int)
}

// Cluster lists every kind of store.Kinds, and the custom ones that podfit reads. One that is forbidden becomes a warning, as does
// a built-in one that is not served. So does a list that fails, unless it is that of the nodes or the pods.
func Cluster(ctx context.Context, client kubernetes.Interface, options Options) (store.Store, store.Facts, error) {
	c := &capture{Options: options, client: client, facts: store.Facts{MayBeRedacted: !options.Whole, Listed: map[*store.Kind]bool{}}}
	if options.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, options.Timeout, errTimedOut)
		defer cancel()
	}
	c.resources = newResources(ctx, client.Discovery())
	for _, step := range []func(context.Context) error{c.readVersion, c.listKinds, c.listParameters} {
		if err := step(ctx); err != nil {
			return store.Store{}, store.Facts{}, err
		}
	}
	if len(c.namespaceOnly) > 0 {
		code := map[bool]string{true: store.PartialNamespaces, false: store.CaptureForbidden}[slices.Contains(c.namespaceOnly, "pods")]
		c.warn(code, "the capture could list %s only in namespace %s", prose.Few(c.namespaceOnly), c.Namespace)
	}
	if options.Whole {
		return observed.Prune(store.Store{}.With(c.objects...)), c.facts, nil
	}
	if err := sanitize(c.objects, options.Key); err != nil {
		return store.Store{}, store.Facts{}, err
	}
	kept, err := dropTransient(store.Store{}.With(c.objects...))
	return kept, c.facts, err
}

var errTimedOut = errors.New("the server did not answer within the timeout")

// orTimedOut returns errTimedOut in place of whatever error Options.Timeout has caused.
func orTimedOut(ctx context.Context, err error) error {
	if status := apierrors.APIStatus(nil); err != nil && errors.Is(context.Cause(ctx), errTimedOut) && !errors.As(err, &status) {
		return errTimedOut
	}
	return err
}

type capture struct {
	Options
	client  kubernetes.Interface
	objects []store.Object
	// others are objects of unknown kinds, held until decode.Wanted can choose among them.
	others []*decode.Other
	facts  store.Facts
	// namespaceOnly names the resources that could be listed only in Namespace.
	namespaceOnly []string
	resources     *resources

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
		return fmt.Errorf("reading the server's version: %w", orTimedOut(ctx, err))
	}
	return nil
}

// listing is one list to ask for.
type listing struct {
	// kind is nil for the parameters of a policy, unless they are ConfigMaps. what names the objects in messages.
	kind *store.Kind
	what string
	// versions gives the ways to list them in a namespace, the best first.
	versions  func(namespace string) []lister
	namespace string

	found         decode.Found
	namespaceOnly bool
	err           error
}

func (c *capture) listKinds(ctx context.Context) error {
	var all []*listing
	for _, kind := range store.Kinds {
		for _, namespace := range namespacesOf(kind) {
			versions := func(namespace string) []lister { return listers(c.client, namespace)[kind.Kind] }
			all = append(all, &listing{kind: kind, what: listingName(kind, namespace), versions: versions, namespace: namespace})
		}
	}
	all = append(all, c.configMaps("cluster-autoscaler's status ConfigMap", selection{name: thirdparty.AutoscalerStatus}))
	for _, kind := range slices.Concat(thirdparty.Kinds(), workload.Custom()) {
		all = append(all, c.custom(kind, kind.GroupKind(), selection{}))
	}
	return c.listAll(ctx, all)
}

// isFatal reports whether a listing's error leaves no snapshot worth having.
func (l *listing) isFatal(ctx context.Context) bool {
	if l.err == nil || apierrors.IsForbidden(l.err) || apierrors.IsNotFound(l.err) {
		return false
	}
	callerGaveUp := ctx.Err() != nil && !errors.Is(context.Cause(ctx), errTimedOut)
	return callerGaveUp || apierrors.IsUnauthorized(l.err) || l.kind == store.KindFor[*v1.Node]() || l.kind == store.KindFor[*v1.Pod]()
}

// listAll runs the listings concurrently, and collects their results in order.
func (c *capture) listAll(ctx context.Context, all []*listing) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentLists)
	for _, l := range all {
		if l.kind != nil {
			c.facts.Listed[l.kind] = true
		}
		group.Go(func() (err error) {
			defer fault.Recover(&err)
			c.list(ctx, l)
			if l.err = orTimedOut(ctx, l.err); l.isFatal(ctx) {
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
		if l.err != nil && !apierrors.IsNotFound(l.err) {
			delete(c.facts.Listed, l.kind)
		}
		switch noGroups := errors.Is(l.err, errNoGroups); {
		case noGroups && apierrors.IsForbidden(l.err):
			c.warn(store.CaptureForbidden, "the capture was not allowed to ask which custom kinds are served, so the snapshot has none")
		case noGroups:
			c.warn(store.CaptureFailed, "the snapshot has no objects of custom kinds: %s", prose.Quote("", l.err.Error()))
		case apierrors.IsForbidden(l.err):
			c.warn(store.CaptureForbidden, store.NotAllowed, l.what)
		case apierrors.IsNotFound(l.err):
			c.warn(store.CaptureNotServed, "the cluster does not serve %s in a version that podfit reads", l.what)
		case l.err != nil:
			c.warn(store.CaptureFailed, "the capture could not list %s, so the snapshot has none: %s", l.what, prose.Quote("", l.err.Error()))
		case l.namespaceOnly:
			c.namespaceOnly = append(c.namespaceOnly, l.what)
		}
	}
	return nil
}

// list lists a kind in the first of its versions that the server has. If it may not list all namespaces, it tries Namespace.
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
			l.namespaceOnly = true
		}
	} else if l.kind.Namespaced && l.kind != thirdparty.ConfigMaps.Kind {
		try(c.Namespace)
		l.namespaceOnly = true
	}
}

func listingName(kind *store.Kind, namespace string) string {
	if namespace == metav1.NamespaceAll {
		return kind.GroupResource().String()
	}
	return kind.GroupResource().String() + " in " + namespace
}

// listPages slims each page as it arrives, so that a large cluster's pods are never all in memory whole. If the continue token has
// expired, it starts again.
func (c *capture) listPages(ctx context.Context, list lister) (all decode.Found, _ error) {
	for options, started := (metav1.ListOptions{Limit: pageSize}), 1; ctx.Err() == nil; {
		page, err := list(ctx, options)
		if options.Continue != "" && started <= maxRestarts+1 && (apierrors.IsResourceExpired(err) || apierrors.IsGone(err)) {
			c.report(-len(all.Objects))
			if all, options.Continue, started = (decode.Found{}), "", started+1; started > maxRestarts+1 {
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
