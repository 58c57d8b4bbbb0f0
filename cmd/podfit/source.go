package main

import (
	"cmp"
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/input/capture"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/snapshot"
)

// source is the part of a command line that says where the cluster comes from.
type source struct {
	snapshots           []string
	live, dryRun, whole bool
	connection          *connection
}

func (s *source) checkSource(hasManifests bool) error {
	switch given := s.connection.given(); {
	case s.live && len(s.snapshots) > 0:
		return usagef("--live and -s each name the cluster: give one of them")
	case !s.live && len(s.snapshots) == 0:
		return usagef("name the cluster's snapshot with -s, or give --live; 'podfit capture -o cluster.yaml' takes one")
	case !s.live && given != "":
		return usagef("--%s needs --live", given)
	case s.live && s.whole:
		return usagef("--whole is for -s: with --live, podfit knows which lists are whole")
	case s.dryRun && (!s.live || !hasManifests):
		return usagef("--server-dry-run needs --live and -f")
	}
	return nil
}

// connect returns nil without --live.
func (f *explainFlags) connect() (*cluster, error) {
	if !f.live {
		return nil, nil
	}
	live, err := f.connection.open()
	f.useContextNamespace(live)
	return live, err
}

// useContextNamespace makes the context's namespace that of names, a selector and manifests, as kubectl does. live may be nil.
func (q *question) useContextNamespace(live *cluster) {
	if live != nil && live.namespace != metav1.NamespaceDefault && !q.allNamespaces && (len(q.names)+len(q.manifests) > 0 || q.selector != "") {
		q.namespace = cmp.Or(q.namespace, live.namespace)
		for i := range q.names {
			q.names[i].Namespace = q.namespace
		}
	}
}

// load takes what connect returned.
func (f *explainFlags) load(ctx context.Context, live *cluster, loader snapshot.Loader, status *statusLine) (*snapshot.Snapshot, error) {
	if live == nil {
		loader.Progress = status.loading
		snap, err := loader.Load(ctx, f.snapshots...)
		if err == nil && f.whole {
			snap = snap.DeclareWhole()
		}
		return snap, err
	}
	within := cmp.Or(f.namespace, live.namespace)
	snap, err := live.snapshot(ctx, capture.Options{Namespace: within, Whole: true, Timeout: f.timeout.forServer(ctx), Progress: status.listing}, store.LiveCluster)
	if err == nil && coverageOf(snap).HidesSomePods() {
		if f.allNamespaces {
			return nil, errors.New("you may not list the pods of all namespaces: leave out -A, and name one with -n")
		}
		f.namespace = within // the answer covers no other
	}
	return snap, err
}
