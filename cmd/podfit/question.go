package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/coverage"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// question is the part of a command line that chooses a method of the simulator.
type question struct {
	names []simulate.Ref
	// bareNames is set if no kind was given, so that the names are taken for pods'.
	bareNames           bool
	manifests           []string
	namespace, selector string
	allNamespaces       bool
	// helmRelease and newOnly go with manifests.
	helmRelease       string
	newOnly, headroom bool
	// drain and loseNodes have lists of names, or label selectors.
	drain, loseNodes []string
	loseZones        []string
}

var errOneWorkload = usagef("--headroom needs one workload, from -f or as KIND/NAME")

func (q *question) parseQuestion(args []string) error {
	if err := q.parseNames(args); err != nil {
		return err
	} else if _, err := labels.Parse(q.selector); err != nil {
		return usagef("-l %q is not a label selector, such as app=web: %w", q.selector, err)
	}
	switch {
	case q.selector != "" && len(q.names) > 0:
		return usagef("a name cannot be given together with a selector: leave out the name, or -l")
	case q.allNamespaces && len(q.names) > 0:
		return usagef("a name cannot be looked up across all namespaces: leave out -A, and give the namespace with -n")
	case q.allNamespaces && q.namespace != "":
		return usagef("-A means all namespaces and -n means one: give one of them")
	case q.allNamespaces && len(q.manifests) > 0 && !q.takesNodes():
		return usagef("-A does not go with -f, which checks the manifests in whichever namespace they are")
	}
	var asked []string
	note := func(given bool, what string) {
		if given {
			asked = append(asked, what)
		}
	}
	note(len(q.manifests) > 0 && !q.takesNodes(), "-f")
	note(len(q.names) > 0, "KIND/NAME")
	note(q.selector != "", "-l")
	note(len(q.drain) > 0, "--drain")
	note(len(q.loseNodes) > 0, "--lose-node")
	note(len(q.loseZones) > 0, "--lose-zone")
	if len(asked) > 1 {
		return usagef("%s each choose the subjects: give one of them", prose.List(asked))
	}
	if q.headroom && (q.takesNodes() || len(q.manifests) == 0 && len(q.names) != 1 && (!q.bareNames || len(q.names) != 2)) {
		return errOneWorkload
	}
	return nil
}

// takesNodes reports whether the question is about nodes that go. Any manifests are then applied first.
func (q *question) takesNodes() bool { return len(q.drain)+len(q.loseNodes)+len(q.loseZones) > 0 }

// nodesNamed resolves the values of --drain or --lose-node, in order. No node's name has a selector's signs.
func nodesNamed(snap *snapshot.Snapshot, values []string) (nodes []string, err error) {
	for _, value := range values {
		names := strings.Split(value, ",")
		if strings.ContainsAny(value, "=!(/") {
			if names, err = snap.NodesMatching(value); err != nil {
				return nil, err
			}
		}
		nodes = xslices.AppendNew(nodes, names...)
	}
	return nodes, nil
}

func (q *question) readManifests(ctx context.Context, loader snapshot.Loader) ([]runtime.Object, error) {
	if len(q.manifests) == 0 {
		return nil, nil
	}
	manifests, err := loader.Manifests(ctx, q.manifests...)
	if err != nil {
		return nil, err
	}
	return snapshot.InNamespace(q.namespace, manifests...)
}

func (q *question) ask(ctx context.Context, sim *simulate.Simulator, manifests []runtime.Object) (*simulate.Outcome, error) {
	switch {
	case len(q.manifests) > 0 && q.headroom:
		return sim.Headroom(ctx, manifests...)
	case len(q.manifests) > 0 && !q.takesNodes():
		return q.apply(ctx, sim, manifests)
	case q.headroom:
		named, err := q.inspectNamed(ctx, sim)
		if err != nil {
			return nil, err
		} else if len(named.Subjects) > 1 {
			return nil, errOneWorkload // two bare words were two pods, and not a kind and a name
		} else if s := named.Subjects[0]; s.Object == nil {
			return nil, fmt.Errorf("the snapshot has only what %s %s owns, and headroom needs its template", s.Kind, s.Name)
		}
		return sim.Headroom(ctx, named.Subjects[0].Object)
	case len(q.names) > 0:
		return q.inspectNamed(ctx, sim)
	case q.selector != "":
		names, err := sim.Matching(q.namespace, q.selector)
		if err != nil {
			return nil, err
		}
		return sim.Inspect(ctx, names...)
	}

	// A misspelt namespace would otherwise read as one in which all is well.
	if len(q.manifests) > 0 {
		return q.askOfCluster(ctx, sim) // -n is then for the manifests
	} else if q.namespace != "" && !holdsNamespace(sim.Snapshot(), q.namespace) && !coverageOf(sim.Snapshot()).HidesAllPods() {
		return nil, fmt.Errorf("the snapshot has nothing in namespace %q", q.namespace)
	}
	outcome, err := q.askOfCluster(ctx, sim)
	if err == nil && q.namespace != "" {
		outcome.Subjects = slices.DeleteFunc(outcome.Subjects, func(s simulate.Subject) bool { return s.Namespace != q.namespace })
		outcome.Scope.Namespaces = []string{q.namespace}
	}
	return outcome, err
}

func (q *question) apply(ctx context.Context, sim *simulate.Simulator, manifests []runtime.Object) (*simulate.Outcome, error) {
	options := simulate.ApplyOptions{HelmRelease: q.helmRelease, NewOnly: q.newOnly}
	if q.helmRelease != "" && q.namespace != "" && !strings.Contains(q.helmRelease, "/") {
		options.HelmRelease = q.namespace + "/" + q.helmRelease
	}
	return sim.ApplyWith(ctx, options, manifests...)
}

func (q *question) askOfCluster(ctx context.Context, sim *simulate.Simulator) (*simulate.Outcome, error) {
	nodes, err := nodesNamed(sim.Snapshot(), slices.Concat(q.drain, q.loseNodes))
	switch {
	case err != nil:
		return nil, err
	case len(q.drain) > 0:
		return sim.Drain(ctx, nodes...)
	case len(q.loseNodes) > 0:
		return sim.LoseNode(ctx, nodes...)
	case len(q.loseZones) > 0:
		return sim.LoseZones(ctx, q.loseZones...)
	}
	return sim.Inspect(ctx)
}

func objectsOf(snap *snapshot.Snapshot) store.Store { return (*store.Contents)(snap).Objects() }

func holdsNamespace(snap *snapshot.Snapshot, namespace string) bool {
	for _, kind := range store.KindsIn(objectsOf(snap)) {
		if kind.Namespaced {
			for range objectsOf(snap).Objects(kind, namespace) {
				return true
			}
		}
	}
	return objectsOf(snap).Get(store.KindNamed("Namespace"), "", namespace) != nil
}

func coverageOf(snap *snapshot.Snapshot) *coverage.Coverage {
	return coverage.Of((*store.Contents)(snap))
}
