// Package manager tells who would write an object back if a person changed it in the cluster.
package manager

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/workload"
)

// Manager is an explain.Manager.
type Manager struct {
	// Tool is empty for an operator or a controller.
	Tool                  string
	Kind, Namespace, Name string
}

// mark is a label or annotation by which a manager signs an object. Its value names the source,
// unless the mark is for one value only.
type mark struct{ tool, kind, key, only, namespaceKey string }

// marks are tried in order, since the tools that come first drive those that follow.
var marks = []mark{
	{kind: "Service", key: "svccontroller.k3s.cattle.io/svcname", namespaceKey: "svccontroller.k3s.cattle.io/svcnamespace"},
	{tool: "Flux", kind: "HelmRelease", key: "helm.toolkit.fluxcd.io/name", namespaceKey: "helm.toolkit.fluxcd.io/namespace"},
	{tool: "Flux", kind: "Kustomization", key: "kustomize.toolkit.fluxcd.io/name", namespaceKey: "kustomize.toolkit.fluxcd.io/namespace"},
	{tool: "Argo CD", kind: "Application", key: "argocd.argoproj.io/tracking-id"},
	{tool: "Argo CD", kind: "Application", key: "argocd.argoproj.io/instance"},
	{tool: "Helm", kind: "release", key: "meta.helm.sh/release-name", namespaceKey: "meta.helm.sh/release-namespace"},
	{tool: "Helm", key: "app.kubernetes.io/managed-by", only: "Helm"},
	{tool: "the cluster's add-on manager", key: "addonmanager.kubernetes.io/mode", only: "Reconcile"},
}

// Of returns nil for an object that is its owner's to edit.
func Of(obj store.Object) *Manager {
	// A machine's controller does not write its Node back, nor a workload its claims.
	if owner := workload.OwnerOf(obj); owner.Kind != "" && !owner.BuiltIn() && store.KindOf(obj).Kind != "Node" {
		return &Manager{Kind: owner.Kind, Namespace: obj.GetNamespace(), Name: owner.Name}
	}
	for _, m := range marks {
		switch value := valueOf(obj, m.key); {
		case value == "":
		case m.only == "":
			name, _, _ := strings.Cut(value, ":") // a tracking ID goes on to name the object
			return &Manager{Tool: m.tool, Kind: m.kind, Namespace: valueOf(obj, m.namespaceKey), Name: name}
		case value == m.only:
			return &Manager{Tool: m.tool}
		}
	}
	return nil
}

func valueOf(obj metav1.Object, key string) string {
	return cmp.Or(obj.GetLabels()[key], obj.GetAnnotations()[key])
}

// IsOperator reports whether the object is made from another in the cluster. The manager may be nil.
func (m *Manager) IsOperator() bool { return m != nil && m.Tool == "" }

// HasNoTemplate reports whether the object is made from one that says nothing of pods. The manager may be nil.
func (m *Manager) HasNoTemplate() bool { return m.IsOperator() && store.KindNamed(m.Kind) != nil }

// String names the source, such as "Prometheus k8s".
func (m *Manager) String() string {
	return strings.Join(strings.Fields(m.Tool+" "+m.Kind+" "+m.Name), " ")
}

// Caution says where a change to an object belongs.
func (m *Manager) Caution(object string) string {
	if m.IsOperator() {
		return fmt.Sprintf("The operator of %s writes %s and would undo a patch. Make the change in %s.", m, object, m)
	}
	return fmt.Sprintf("%s comes from %s, which would undo a patch. Make the change there.", object, m)
}

// HelmRelease returns the release that Helm has marked an object with, whoever drives Helm. Either may be empty.
func HelmRelease(obj metav1.Object) (namespace, name string) {
	return obj.GetAnnotations()["meta.helm.sh/release-namespace"], obj.GetAnnotations()["meta.helm.sh/release-name"]
}
