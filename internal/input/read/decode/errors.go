package decode

import (
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podfit/podfit/internal/store"
)

// SyntaxError reports text that is not JSON, or has a key twice.
type SyntaxError struct {
	// Line counts from 1 within the value.
	Line      int
	Problem   string
	Duplicate bool
}

func (e *SyntaxError) Error() string { return e.Problem }

// syntaxError relies on each list having been checked whole before its items, so that
// positions are within value.
func syntaxError(value []byte, err *jsontext.SyntacticError) error {
	line := 1 + bytes.Count(value[:min(int(err.ByteOffset), len(value))], []byte("\n"))
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return &SyntaxError{line, Duplicate(value, slices.Collect(err.JSONPointer.Tokens())), true}
	}
	return &SyntaxError{line, fmt.Sprintf("not valid JSON: %v", err.Err), false}
}

// Duplicate returns the error for a key that a document has twice.
func Duplicate(document []byte, path []string) string {
	if len(path) > 2 && path[0] == "items" {
		var list struct{ Items []stdjson.RawMessage }
		if i, err := strconv.Atoi(path[1]); err == nil && stdjson.Unmarshal(document, &list) == nil && i >= 0 && i < len(list.Items) {
			document, path = list.Items[i], path[2:]
		}
	}
	if HidesAnObject(path) {
		return fmt.Sprintf("duplicate key %q, as when two objects or outputs are joined with no line of --- between them; "+
			"add that line, or save all kinds at once: %s", path[0], store.CaptureCommand)
	}
	return fmt.Sprintf("%s: duplicate field %q", identify(document, "", Place{}), fieldPath(path))
}

// HidesAnObject reports whether a repeated key shows that two objects have run together.
func HidesAnObject(path []string) bool {
	if len(path) > 2 && path[0] == "items" {
		path = path[2:]
	}
	return len(path) == 1 && slices.Contains([]string{"apiVersion", "kind", "items"}, path[0])
}

// identify names an object that may be damaged, as "Kind namespace/name" if it can.
func identify(value []byte, kind string, place Place) string {
	var obj struct {
		Kind     string
		Metadata struct{ Namespace, Name, GenerateName string }
	}
	_ = stdjson.Unmarshal(value, &obj) // it fills what it can
	kind, name := cmp.Or(kind, obj.Kind, "object"), cmp.Or(obj.Metadata.Name, obj.Metadata.GenerateName)
	switch {
	case name == "":
		return fmt.Sprintf("%s (%s)", place, kind)
	case obj.Metadata.Namespace == "":
		return kind + " " + name
	}
	return kind + " " + obj.Metadata.Namespace + "/" + name
}

func fieldPath(tokens []string) string {
	var path strings.Builder
	for i, token := range tokens {
		if _, err := strconv.Atoi(token); err == nil || strings.ContainsAny(token, "./") {
			path.WriteString("[" + token + "]")
			continue
		}
		if i > 0 {
			path.WriteByte('.')
		}
		path.WriteString(token)
	}
	return path.String()
}

// fieldError rewords the error for a value of the wrong type, to name its field. It returns other errors as they are.
func fieldError(document []byte, err error) error {
	var misfit *json.SemanticError
	if !errors.As(err, &misfit) {
		return err
	}
	field := fieldPath(slices.Collect(misfit.JSONPointer.Tokens()))
	rest := bytes.TrimLeft(document[min(int(misfit.ByteOffset), len(document)):], ":, \t\r\n")
	value, _ := jsontext.NewDecoder(bytes.NewReader(rest), plain).ReadValue()
	goType := misfit.GoType
	if goType != nil && goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	var wanted, advice string
	switch {
	case errors.Is(err, errQuantity):
		wanted = "a quantity such as 500m, 2 or 4Gi"
	case goType == nil:
		return fmt.Errorf("%s: %w", field, err)
	default:
		wanted = typeInWords(goType)
		if goType.Kind() == reflect.String && value.Kind() != '{' && value.Kind() != '[' {
			advice = "; put it in quotes"
		}
	}
	return fmt.Errorf("%s: must be %s, not %s%s", field, wanted, valueInWords(value), advice)
}

func typeInWords(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[metav1.Time]():
		return "a time such as 2026-01-02T15:04:05Z"
	case reflect.TypeFor[metav1.MicroTime]():
		return "a time such as 2026-01-02T15:04:05.000000Z"
	case reflect.TypeFor[intstr.IntOrString]():
		return "an integer or a string"
	case reflect.TypeFor[[]byte]():
		return "base64 text"
	}
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int32, reflect.Int64, reflect.Int:
		return fmt.Sprintf("a %d-bit integer", t.Bits())
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	}
	return "a mapping"
}

func valueInWords(value jsontext.Value) string {
	switch value.Kind() {
	case '{':
		return "a mapping"
	case '[':
		return "a list"
	case 't', 'f':
		return fmt.Sprintf("the boolean %s", value)
	case '0':
		return fmt.Sprintf("the number %.40s", value)
	case '"':
		return fmt.Sprintf("the text %.40q", loosely[string](value))
	}
	return "what it is"
}

// Fields decodes JSON that is no Kubernetes object, whatever the case of its names. An error names the field.
func Fields[T any](text []byte, into *T) error {
	return fieldError(text, json.Unmarshal(text, into, plain, json.MatchCaseInsensitiveNames(true)))
}
