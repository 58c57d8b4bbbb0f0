package apiserver

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/autoscaling"
	"k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"

	"github.com/podfit/podfit/internal/store"
)

var podAutoscaler = autoscaling.Kind("HorizontalPodAutoscaler")

// validateAutoscaler is Validate for a HorizontalPodAutoscaler, which podfit holds untyped. It passes a version that upstream has dropped.
func validateAutoscaler(obj *store.Untyped) error {
	declared := obj.GroupVersionKind()
	typed, err := legacyscheme.Scheme.New(declared)
	if runtime.IsNotRegisteredError(err) {
		return nil
	} else if err != nil {
		return err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed); err != nil {
		return Invalid(obj, field.ErrorList{field.TypeInvalid(field.NewPath("spec"), field.OmitValueType{}, err.Error())})
	}
	Default(typed)
	internal := &autoscaling.HorizontalPodAutoscaler{}
	if err := legacyscheme.Scheme.Convert(typed, internal, nil); err != nil {
		return err
	}
	ctx := requestContext(obj)
	info, _ := request.RequestInfoFrom(ctx)
	info.APIVersion = declared.Version
	// Releases before 1.34 take a reference with any apiVersion, or none.
	return Invalid(obj, slices.DeleteFunc(rest.ValidateCreate(ctx, internal, horizontalpodautoscaler.Strategy), func(e *field.Error) bool {
		return strings.HasSuffix(e.Field, ".apiVersion")
	}))
}
