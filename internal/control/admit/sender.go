package admit

import (
	"context"
	"fmt"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/podfit/podfit/internal/store"
)

// This file shows a request as policies and webhooks see it.

var (
	interfaces = sync.OnceValue(func() admission.ObjectInterfaces {
		return admission.NewObjectInterfacesFromScheme(legacyscheme.Scheme)
	})
	noPermissions = authorizer.AuthorizerFunc(func(context.Context, authorizer.Attributes) (authorizer.Decision, string, error) {
		return authorizer.DecisionNoOpinion, "", nil
	})
)

// sent is the attributes of a request, with its record of which policies must run again.
type sent struct {
	admission.Attributes
	reinvocation admission.ReinvocationContext
}

func (s sent) GetReinvocationContext() admission.ReinvocationContext { return s.reinvocation }

func (r *request) asSent(internal runtime.Object) admission.Attributes {
	kind, operation, options := store.KindOf(r.Object), admission.Create, runtime.Object(&metav1.CreateOptions{})
	if r.old != nil {
		operation, options = admission.Update, &metav1.UpdateOptions{}
	}
	version := kind.GroupVersionKind
	if !kind.Typed() {
		version = r.Object.GetObjectKind().GroupVersionKind()
	}
	return sent{admission.NewAttributesRecord(unwrapped(internal), unwrapped(r.old), version, r.Object.GetNamespace(), r.Object.GetName(),
		version.GroupVersion().WithResource(kind.Resource), "", operation, options, false, senderOf(r.Object)), r.reinvocation}
}

// unwrapped returns an untyped object as the Unstructured that upstream expects, and any other object as it is.
func unwrapped(obj runtime.Object) runtime.Object {
	if untyped, ok := obj.(*store.Untyped); ok {
		return &untyped.Unstructured
	}
	return obj
}

// senderOf guesses who creates an object: its controller's service account if it has an owner, or else an ordinary user.
func senderOf(obj store.Object) user.Info {
	if owner := metav1.GetControllerOfNoCopy(obj); owner != nil {
		// These two are named irregularly.
		name := strings.NewReplacer("daemonset", "daemon-set", "replicationcontroller", "replication").Replace(strings.ToLower(owner.Kind))
		return &user.DefaultInfo{
			Name:   serviceaccount.MakeUsername(metav1.NamespaceSystem, name+"-controller"),
			Groups: append(serviceaccount.MakeGroupNames(metav1.NamespaceSystem), user.AllAuthenticated),
		}
	}
	return &user.DefaultInfo{Name: "podfit", Groups: []string{user.AllAuthenticated}}
}

func (r *request) warn(code, format string, args ...any) {
	r.Warnings = append(r.Warnings, store.Warning{Code: code, Message: fmt.Sprintf(format, args...)})
}
