package simulate

import (
	"cmp"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Ref names a pod or workload in the snapshot.
type Ref struct {
	// Kind is spelt in any way that kubectl takes: "Deployment", "deployments.apps" or "deploy".
	Kind string
	// Namespace may be empty if the name is in "default" or in only one namespace.
	Namespace string
	Name      string
}

func (r Ref) kind() (*store.Kind, error) {
	var names []string
	for _, kind := range workload.Kinds() {
		if kind.SpeltAs(r.Kind) {
			return kind, nil
		}
		names = append(names, kind.Kind)
	}
	return nil, fmt.Errorf("%q is not a kind that runs pods; those are %s", r.Kind, prose.List(names))
}

func (r Ref) find(objects store.Store) (store.Object, error) {
	kind, err := r.kind()
	if err != nil {
		return nil, err
	}
	if obj := objects.Get(kind, cmp.Or(r.Namespace, metav1.NamespaceDefault), r.Name); obj != nil {
		return obj, nil
	}
	var namespaces []string
	for obj := range objects.Objects(kind, "") {
		if obj.GetName() == r.Name {
			namespaces = append(namespaces, obj.GetNamespace())
		}
	}
	switch {
	case len(namespaces) == 0:
		return nil, fmt.Errorf("the snapshot has no %s named %q", kind.Kind, r.Name)
	case r.Namespace != "":
		return nil, fmt.Errorf("the snapshot has no %s named %q in namespace %s, but has one in %s", kind.Kind, r.Name, r.Namespace,
			prose.Few(namespaces))
	case len(namespaces) == 1:
		return objects.Get(kind, namespaces[0], r.Name), nil
	}
	return nil, fmt.Errorf("%s %q is in the namespaces %s: name one", kind.Kind, r.Name, prose.Few(namespaces))
}
