package decode

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/internal/convention"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

// This file tells which custom objects run pods, and checks the fields that are read of them.

// workloadKind returns the custom workload kind to read the object as, or nil if there is none.
func (o *Other) workloadKind(defined map[schema.GroupKind]*store.Kind) *store.Kind {
	declared := o.GroupVersionKind()
	if kind := defined[declared.GroupKind()]; kind != nil {
		return kind
	}
	if operated, _ := convention.Operated(declared.GroupKind()); operated || !o.isCustom() {
		return nil
	}
	spec := membersOf(membersOf(o.text)["spec"])
	if hasContainers(spec["template"]) && (spec["replicas"] != nil || spec["selector"] != nil) {
		return workload.LikeDeployment(declared)
	}
	return nil
}

func (o *Other) isCustom() bool {
	return o.GroupVersionKind().Group != "" && MayMatter(o.GroupVersionKind())
}

// RunsPods reports whether some operator is known, or seems, to make pods for the object.
func (o *Other) RunsPods() bool {
	if operated, known := convention.Operated(o.GroupVersionKind().GroupKind()); known || !o.isCustom() {
		return operated || o.workloadKind(nil) != nil
	}
	return mentionsPods(membersOf(o.text)["spec"], 0)
}

// The keys that count pods, and those that hold a part of one.
var (
	countKeys = []string{"replicas", "replicaCount", "instances"}
	podKeys   = []string{"podTemplate", "podTemplateSpec", "podSpec", "jobTemplate"}
)

// mentionsPods reports whether a spec has a count of replicas or a part of a pod at any depth, or resources near its top.
func mentionsPods(value jsontext.Value, depth int) bool {
	const near, deepest = 1, 8
	members := membersOf(value)
	resources := membersOf(members["resources"])
	counts := func(key string) bool { return members[key].Kind() == '0' }
	if slices.ContainsFunc(countKeys, counts) || members["containers"].Kind() == '[' ||
		slices.ContainsFunc(podKeys, func(key string) bool { return members[key] != nil }) ||
		depth <= near && (members["replicas"] != nil || resources["requests"] != nil || resources["limits"] != nil) {
		return true
	}
	inner := slices.AppendSeq(loosely[[]jsontext.Value](value), maps.Values(members))
	return depth < deepest && slices.ContainsFunc(inner, func(v jsontext.Value) bool { return mentionsPods(v, depth+1) })
}

func membersOf(value jsontext.Value) map[string]jsontext.Value {
	return loosely[map[string]jsontext.Value](value)
}

func hasContainers(template jsontext.Value) bool {
	return membersOf(membersOf(template)["spec"])["containers"] != nil
}

// checkUntyped returns an error if a field that podfit reads of an untyped object has the wrong type.
func (d *Decoder) checkUntyped(obj *store.Untyped) error {
	text, err := json.Marshal(obj.Object, json.Deterministic(true))
	for _, fields := range []any{&metav1.PartialObjectMetadata{}, thirdparty.FieldsOf(obj.Of)} {
		if fields != nil && err == nil {
			err = fieldError(text, json.Unmarshal(text, fields, plain))
		}
	}
	if err == nil && obj.Of == workload.Definitions {
		_, err = workload.ReadDefinition(obj, fieldDecoder(true))
	}
	if err != nil {
		return err
	}
	return workload.CheckFields(obj, func(whole bool) workload.Decode { return fieldDecoder(whole && d.mode == Manifest) })
}

// fieldDecoder returns a decoder whose errors name the field. If strict is set, an unknown field is an error.
func fieldDecoder(strict bool) workload.Decode {
	return func(field string, text []byte, into any) error {
		var misfit *json.SemanticError
		err := json.Unmarshal(text, into, plain, json.RejectUnknownMembers(strict))
		if !errors.As(err, &misfit) {
			return err
		}
		inner := fieldPath(slices.Collect(misfit.JSONPointer.Tokens()))
		if inner != "" && inner[0] != '[' {
			field += "."
		}
		if errors.Is(err, json.ErrUnknownName) {
			return fmt.Errorf("unknown field %q", field+inner)
		}
		return fmt.Errorf("%s%w", field, fieldError(text, err))
	}
}
