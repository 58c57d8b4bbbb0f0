// Package patch expresses the difference between two versions of an object as an RFC 6902
// patch, as edits in words and as a kubectl command.
package patch

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/wI2L/jsondiff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/podfit/podfit/internal/store"
)

// Operation is one add, remove or replace.
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

// Between returns the patch from one object to another. It applies to the text that before
// was read from, which may lack the empty structs that Go's types always have.
func Between(before, after store.Object) ([]Operation, error) {
	from, err := runtime.DefaultUnstructuredConverter.ToUnstructured(store.Copy(before))
	if err != nil {
		return nil, err
	}
	to, err := runtime.DefaultUnstructuredConverter.ToUnstructured(after)
	if err != nil {
		return nil, err
	}
	dropFilled(from, to)
	diff, err := jsondiff.Compare(from, to)
	if err != nil {
		return nil, err
	}
	// Aligning lists is shorter for a removal from the middle, but turns an append into an insert.
	if aligned, err := jsondiff.Compare(from, to, jsondiff.LCS()); err == nil && len(aligned) < len(diff) {
		diff = aligned
	}
	var operations []Operation
	for _, op := range diff {
		operation := Operation{Op: op.Type, Path: op.Path}
		if op.Type != jsondiff.OperationRemove {
			if operation.Value, err = json.Marshal(op.Value); err != nil {
				return nil, err
			}
		}
		operations = append(operations, operation)
	}
	return operations, nil
}

// dropFilled removes from one JSON tree the hollow values that the other fills in. They
// are then added whole, which works whether or not the user wrote them.
func dropFilled(from, to any) {
	switch from := from.(type) {
	case map[string]any:
		to, _ := to.(map[string]any)
		for key, value := range from {
			if filled, kept := to[key]; kept && hollow(value) && !reflect.DeepEqual(value, filled) {
				delete(from, key)
			} else {
				dropFilled(value, filled)
			}
		}
	case []any:
		if to, _ := to.([]any); len(to) == len(from) {
			for i := range from {
				dropFilled(from[i], to[i])
			}
		}
	}
}

func hollow(value any) bool {
	fields, isObject := value.(map[string]any)
	for _, field := range fields {
		if !hollow(field) {
			return false
		}
	}
	return isObject || value == nil
}

// Manifest returns an object to create as JSON, without the fields that a server fills in.
func Manifest(obj store.Object) (json.RawMessage, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return nil, err
	}
	manifest := unstructured.Unstructured{Object: fields}
	manifest.SetGroupVersionKind(store.KindOf(obj).GroupVersionKind)
	unstructured.RemoveNestedField(fields, "status", "nodeInfo")
	unstructured.RemoveNestedField(fields, "status", "daemonEndpoints")
	if hollow(fields["status"]) {
		delete(fields, "status")
	}
	return json.Marshal(fields)
}

var (
	unescape = strings.NewReplacer("~1", "/", "~0", "~")
	bareKey  = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
)

// String words the operation as an edit to a manifest. The value is JSON, which YAML accepts.
func (o Operation) String() string {
	var path strings.Builder
	appends := false
	for _, step := range strings.Split(o.Path, "/")[1:] {
		_, notIndex := strconv.Atoi(step)
		switch step = unescape.Replace(step); {
		case step == "-":
			appends = true
		case notIndex == nil:
			fmt.Fprintf(&path, "[%s]", step)
		case bareKey.MatchString(step):
			path.WriteString("." + step)
		default:
			fmt.Fprintf(&path, "[%q]", step)
		}
	}
	field := strings.TrimPrefix(path.String(), ".")
	switch {
	case o.Op == "remove":
		return "remove " + field
	case appends:
		return fmt.Sprintf("append to %s: %s", field, o.Value)
	case o.Op == "add" && strings.HasSuffix(field, "]") && !strings.HasSuffix(field, `"]`):
		return fmt.Sprintf("insert at %s: %s", field, o.Value)
	}
	return fmt.Sprintf("set %s: %s", field, o.Value)
}
