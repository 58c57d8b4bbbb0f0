package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/simulate"
	"github.com/podfit/podfit/snapshot"
)

// This file reads the arguments of explain as kubectl does: POD..., KIND NAME... or KIND/NAME...

// fileEndings tell a path from a pod's name, which may have dots too.
var fileEndings = []string{".yaml", ".yml", ".json", ".txt", ".md", ".gz", ".tgz", ".tar", ".zip"}

func hasSlash(arg string) bool { return strings.Contains(arg, "/") }

func (q *question) parseNames(args []string) error {
	if len(args) == 0 {
		return nil
	}
	for _, arg := range args {
		kind, name, _ := strings.Cut(arg, "/")
		isFile := !hasSlash(arg) && slices.Contains(fileEndings, filepath.Ext(arg))
		if kind == "" || strings.HasPrefix(kind, ".") || hasSlash(arg) && (name == "" || hasSlash(name)) || isFile {
			return usagef("%q is not KIND/NAME, such as deploy/web, or a pod's name; a file goes after -s or -f, and a namespace after -n", arg)
		}
	}
	add := func(kind, name string) {
		q.names = append(q.names, simulate.Ref{Kind: kind, Namespace: q.namespace, Name: name})
	}
	if i := slices.IndexFunc(args, hasSlash); i >= 0 {
		for _, arg := range args {
			kind, name, _ := strings.Cut(arg, "/")
			if name == "" {
				return usagef("%q and %q do not go together: write every argument as KIND/NAME, or one KIND and then only names", arg, args[i])
			}
			add(kind, name)
		}
		return nil
	}
	word := "pod"
	switch kind := kindSpelt(args[0]); {
	case kind == store.KindFor[*v1.Pod](), kind != nil && len(args) > 1:
		word, args = args[0], args[1:] // "pods" alone is all of them, as is no argument
	case slices.Contains(workload.Controllers(), kind):
		return usagef("%q is a kind: add the %s's name, or leave the kind out. For a pod of that name, write pod/%s", args[0], kind.Kind, args[0])
	default:
		q.bareNames = true
	}
	for _, name := range args {
		add(word, name)
	}
	return nil
}

func (q *question) inspectNamed(ctx context.Context, sim *simulate.Simulator) (*simulate.Outcome, error) {
	outcome, err := sim.Inspect(ctx, q.names...)
	if !q.bareNames || !errors.Is(err, snapshot.ErrNotFound) {
		return outcome, err
	}
	// The first word may be a kind that only the snapshot knows, such as that of an operator's object.
	if rest := slices.Clone(q.names[1:]); len(rest) > 0 {
		for i := range rest {
			rest[i].Kind = q.names[0].Name
		}
		if outcome, other := sim.Inspect(ctx, rest...); !errors.Is(other, snapshot.ErrNotFound) {
			return outcome, other
		}
		return nil, err
	}
	objects := objectsOf(sim.Snapshot())
	for _, kind := range workload.ControllersIn(objects) {
		for obj := range objects.Objects(kind, q.namespace) {
			if obj.GetName() == q.names[0].Name {
				return nil, fmt.Errorf("%w; for the %s, write %s/%s", err, kind.Kind, strings.ToLower(kind.Kind), obj.GetName())
			}
		}
	}
	return nil, err
}
