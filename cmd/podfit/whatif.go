package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/util/taints"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
	"github.com/podfit/podfit/snapshot"
)

// whatIf is the flags that change the snapshot before the question is asked.
type whatIf struct {
	cordon, taint, label, removeNode, remove []string

	edits []edit
}

type edit struct {
	flag  string
	apply func(*snapshot.Snapshot) (*snapshot.Snapshot, error)
}

func (w *whatIf) addWhatIfFlags(flags *pflag.FlagSet) {
	flags.StringSliceVar(&w.cordon, "cordon", nil, "answer as if this `NODE` were cordoned")
	flags.StringArrayVar(&w.taint, "taint", nil, "answer as if a node had this `TAINT`, written NODE=KEY[=VALUE]:EFFECT")
	flags.StringArrayVar(&w.label, "label", nil, "answer as if a node had this `LABEL`, written NODE=KEY=VALUE")
	flags.StringSliceVar(&w.removeNode, "remove-node", nil, "answer as if this `NODE` and its pods were gone")
	flags.StringArrayVar(&w.remove, "remove", nil, "answer as if this `OBJECT` were gone, written KIND/[NAMESPACE/]NAME")
}

// parseWhatIf puts removals last, so that the order of flags never matters.
func (w *whatIf) parseWhatIf(namespace string) error {
	add := func(flag string, apply func(*snapshot.Snapshot) (*snapshot.Snapshot, error)) {
		w.edits = append(w.edits, edit{flag, apply})
	}
	for _, text := range w.label {
		parts := strings.SplitN(text, "=", 3)
		if len(parts) != 3 {
			return usagef("--label %q is not NODE=KEY=VALUE", text)
		}
		add("--label", func(s *snapshot.Snapshot) (*snapshot.Snapshot, error) {
			return s.LabelNode(parts[0], parts[1], parts[2])
		})
	}
	for _, text := range w.taint {
		node, spec, _ := strings.Cut(text, "=")
		parsed, _, err := taints.ParseTaints([]string{spec})
		if err != nil || len(parsed) != 1 {
			return usagef("--taint %q is not NODE=KEY[=VALUE]:EFFECT, with the effect NoSchedule, PreferNoSchedule or NoExecute", text)
		}
		add("--taint", func(s *snapshot.Snapshot) (*snapshot.Snapshot, error) { return s.TaintNode(node, parsed[0]) })
	}
	for _, node := range w.cordon {
		add("--cordon", func(s *snapshot.Snapshot) (*snapshot.Snapshot, error) { return s.CordonNode(node) })
	}
	for _, text := range w.remove {
		obj, err := parseObject(text, cmp.Or(namespace, metav1.NamespaceDefault))
		if err != nil {
			return err
		}
		add("--remove", func(s *snapshot.Snapshot) (*snapshot.Snapshot, error) { return s.Without(obj) })
	}
	for _, node := range w.removeNode {
		add("--remove-node", func(s *snapshot.Snapshot) (*snapshot.Snapshot, error) { return s.WithoutNode(node) })
	}
	return nil
}

func (w *whatIf) derive(snap *snapshot.Snapshot) (*snapshot.Snapshot, error) {
	for _, e := range w.edits {
		var err error
		if snap, err = e.apply(snap); err != nil {
			return nil, fmt.Errorf("%s: %w", e.flag, err)
		}
	}
	return snap, nil
}

// parseObject returns an object that has only the kind and names in KIND/[NAMESPACE/]NAME.
func parseObject(text, namespace string) (snapshot.Object, error) {
	parts := strings.Split(text, "/")
	name := parts[len(parts)-1]
	if len(parts) < 2 || len(parts) > 3 || name == "" {
		return nil, usagef("--remove %q is not KIND/[NAMESPACE/]NAME", text)
	}
	kind := kindSpelt(parts[0])
	switch {
	case kind == nil:
		return nil, usagef("--remove: %q is not a kind that a snapshot holds", parts[0])
	case kind.Kind == "Node":
		return nil, usagef("--remove-node %s removes a node, and its pods with it", name)
	case !kind.Namespaced && len(parts) == 3:
		return nil, usagef("--remove %q: a %s has no namespace", text, kind.Kind)
	case !kind.Namespaced:
		namespace = ""
	case len(parts) == 3:
		namespace = parts[1]
	}
	obj := kind.New()
	obj.SetNamespace(namespace)
	obj.SetName(name)
	return obj, nil
}

// kindSpelt returns the kind that kubectl would take a word for, or nil.
func kindSpelt(word string) *store.Kind {
	for _, kind := range slices.Concat(store.Kinds, workload.Custom(), thirdparty.Kinds()) {
		if kind.SpeltAs(word) {
			return kind
		}
	}
	return nil
}
