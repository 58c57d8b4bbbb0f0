package workload

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/xslices"
)

// This file reads and writes the fields of an object that has no Go type.

// path leads to a field, as in "spec.template" or "metadata.annotations[example.com/key]".
type path string

var pathStep = regexp.MustCompile(`\[([^]]+)]|([^.[]+)`)

func (p path) steps() (keys []string) {
	for _, found := range pathStep.FindAllStringSubmatch(string(p), -1) {
		keys = append(keys, found[1]+found[2])
	}
	return keys
}

// Decode decodes the JSON of one field. field is its path, for use in an error.
type Decode func(field string, text []byte, into any) error

// decodeLeniently is the Decode for objects that were checked when they were loaded.
func decodeLeniently(_ string, text []byte, into any) error { return utiljson.Unmarshal(text, into) }

// cursor is one mapping within an object.
type cursor struct {
	*readState
	fields map[string]any
	at     string
}

// readState is shared by all cursors into one object.
type readState struct {
	decode Decode
	// err is about the first field that has the wrong type.
	err error
	// read has each path that was visited: true if its whole value was decoded, and false if it was only passed through.
	read map[string]bool
}

func fieldsOf(obj store.Object, decode Decode) cursor {
	return cursor{readState: &readState{decode: decode, read: map[string]bool{}}, fields: obj.(*store.Untyped).Object}
}

func pathTo(parent, key string) string {
	if strings.ContainsAny(key, "./") {
		return parent + "[" + key + "]"
	}
	return strings.TrimPrefix(parent+"."+key, ".")
}

// find returns the value at a path and its full path. The value is nil if the field is absent or the path is empty.
func (c cursor) find(p path) (value any, at string) {
	if p == "" {
		return nil, ""
	}
	value, at = c.fields, c.at
	for _, key := range p.steps() {
		if value, at = c.enter(value, at).fields[key], pathTo(at, key); value != nil && !c.read[at] {
			c.read[at] = false
		}
	}
	return value, at
}

func (c cursor) has(p path) bool {
	value, _ := c.find(p)
	return value != nil
}

// criterion is a test of an object. "a.b" holds if that field is present and not false, zero or empty, and "a.b=x|y" if it has one
// of those values. A step "*" stands for any item, and a leading "!" turns the test round. The empty criterion never holds.
type criterion string

func (c cursor) holds(test criterion) (holds bool) {
	if rest, negated := strings.CutPrefix(string(test), "!"); negated {
		return !c.holds(criterion(rest))
	} else if list, inner, ofItems := strings.Cut(string(test), ".*."); ofItems {
		for _, item := range c.items(path(list)) {
			holds = item.holds(criterion(inner)) || holds
		}
		return holds
	}
	field, wanted, compares := strings.Cut(string(test), "=")
	value, _ := c.find(path(field))
	if compares {
		return value != nil && slices.Contains(strings.Split(wanted, "|"), fmt.Sprint(value))
	} else if list, isList := value.([]any); isList {
		return len(list) > 0
	}
	return value != nil && !reflect.ValueOf(value).IsZero()
}

// holding counts the criteria that hold. It tries all, so that a capture keeps each field.
func (c cursor) holding(tests []criterion) int { return len(xslices.Filter(tests, c.holds)) }

// within returns a cursor into the mapping at a path, or c itself if the path is empty.
func (c cursor) within(p path) cursor {
	if p == "" {
		return c
	}
	return c.enter(c.find(p))
}

// enter returns a cursor into a mapping. A value that is neither nil nor a mapping is recorded as an error.
func (c cursor) enter(value any, at string) cursor {
	fields, isMapping := value.(map[string]any)
	if !isMapping && value != nil {
		c.convert(value, at, &fields)
	}
	return cursor{c.readState, fields, at}
}

func (c cursor) convert(value any, at string, into any) {
	text, err := utiljson.Marshal(value)
	c.err = cmp.Or(c.err, err, c.decode(at, text, into))
}

func get[T any](c cursor, p path) (decoded T, present bool) {
	value, at := c.find(p)
	if value != nil {
		c.read[at] = true
		c.convert(value, at, &decoded)
	}
	return decoded, value != nil
}

// count reads a number that must not be negative. In an annotation it is a string.
func (c cursor) count(p path) (n int32, present bool) {
	value, at := c.find(p)
	if text, isText := value.(string); isText && strings.Contains(at, "annotations") {
		if parsed, err := strconv.ParseUint(text, 10, 31); err == nil {
			return int32(parsed), true
		}
	}
	if n, present = get[int32](c, p); n < 0 {
		c.err = cmp.Or(c.err, fmt.Errorf("%s: must not be negative", at))
	}
	return max(0, n), present
}

// items yields the items of a list or a mapping, each with its index or key.
func (c cursor) items(p path) iter.Seq2[string, cursor] {
	return func(yield func(string, cursor) bool) {
		value, at := c.find(p)
		mapping, isMapping := value.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(mapping)) {
			if c.read[pathTo(at, key)] = false; !yield(strings.ToLower(key), c.enter(mapping[key], pathTo(at, key))) {
				return
			}
		}
		list, isList := value.([]any)
		if value != nil && !isMapping && !isList {
			c.convert(value, at, &list)
		}
		for i, item := range list {
			if !yield(strconv.Itoa(i), c.enter(item, fmt.Sprintf("%s[%d]", at, i))) {
				return
			}
		}
	}
}

// update writes the difference between was and is to a path. Fields that T does not have stay as they were written.
func update[T any](c cursor, p path, was, is T) {
	if equality.Semantic.DeepEqual(was, is) {
		return
	}
	versions, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&struct{ Was, Is T }{was, is})
	utilruntime.Must(err)
	written, _ := c.find(p)
	utilruntime.Must(unstructured.SetNestedField(c.fields, overlay(written, versions["Was"], versions["Is"]), p.steps()...))
}

func overlay(written, was, is any) any {
	switch next := is.(type) {
	case map[string]any:
		own, _ := written.(map[string]any)
		earlier, _ := was.(map[string]any)
		merged := map[string]any{}
		maps.Copy(merged, own)
		maps.DeleteFunc(merged, func(key string, _ any) bool { return earlier[key] != nil && next[key] == nil })
		for key, value := range next {
			if !reflect.DeepEqual(earlier[key], value) {
				merged[key] = overlay(own[key], earlier[key], value)
			}
		}
		return merged
	case []any:
		own, _ := written.([]any)
		earlier, _ := was.([]any)
		for i := 0; i < len(own) && i < len(earlier) && len(next) >= len(earlier); i++ {
			next[i] = overlay(own[i], earlier[i], next[i])
		}
	}
	return is
}

// prune removes from a value, in place, the fields that were not read.
func (r *readState) prune(value any, at string) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			if whole, read := r.read[pathTo(at, key)]; !read {
				delete(value, key)
			} else if !whole {
				r.prune(inner, pathTo(at, key))
			}
		}
	case []any:
		for i, item := range value {
			r.prune(item, fmt.Sprintf("%s[%d]", at, i))
		}
	}
}
