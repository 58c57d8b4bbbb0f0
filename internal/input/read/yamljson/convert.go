// Package yamljson converts one YAML document to JSON, with the meaning that kubectl gives it.
//
// The block style that kubectl prints is converted directly. Anything else, and so every
// error, is left to sigs.k8s.io/yaml, which is many times slower.
package yamljson

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// maxExpansion bounds the bytes that aliases may add to a document.
const maxExpansion = 64 << 20

// SyntaxError says why a document is not YAML.
type SyntaxError struct {
	// Line counts from 1 within the document, and is 0 if unknown.
	Line    int
	Problem string
}

func (e *SyntaxError) Error() string { return e.Problem }

// UnknownAnchor reports whether an alias refers to nothing in the document.
func (e *SyntaxError) UnknownAnchor() bool { return strings.HasPrefix(e.Problem, "unknown anchor") }

// DuplicateError reports a key that one mapping has twice.
type DuplicateError struct {
	Line int
	// Path leads from the document's root to the key, by keys and decimal indexes.
	Path []string
	// JSON is the document with the later of the two values.
	JSON []byte
}

func (e *DuplicateError) Error() string { return "duplicate key " + strings.Join(e.Path, ".") }

// Converter converts documents one at a time. The zero value is ready.
type Converter struct{ block blockParser }

// Convert returns the document as JSON, which is valid until the next call. An empty
// document is null. The error is a *SyntaxError or a *DuplicateError.
func (c *Converter) Convert(document []byte) ([]byte, error) {
	if converted, ok := c.block.convert(document); ok {
		return converted, nil
	}
	return convertAnyStyle(document)
}

func convertAnyStyle(document []byte) ([]byte, error) {
	document = bytes.ToValidUTF8(document, []byte("\uFFFD"))
	root, err := parse(document)
	if err != nil {
		return nil, syntaxError(err)
	}
	if expandedSize(root, map[*yamlv3.Node]int{}) > maxExpansion+4*len(document) {
		return nil, &SyntaxError{Problem: fmt.Sprintf("aliases expand to more than the limit of %d MiB", maxExpansion>>20)}
	}
	converted, err := yaml.YAMLToJSON(document)
	if err != nil {
		return nil, syntaxError(err)
	}
	// One that hides a whole object counts before any other.
	if duplicate := cmp.Or(findDuplicate(root, startsObject), findDuplicate(root, func(string) bool { return true })); duplicate != nil {
		slices.Reverse(duplicate.Path)
		duplicate.JSON = converted
		return nil, duplicate
	}
	return converted, nil
}

// parse catches what YAMLToJSON would drop without a word: whatever follows the root
// node. Its strict variant is no help, as it takes a key that overrides a merge for a duplicate.
func parse(document []byte) (*yamlv3.Node, error) {
	var root, next yamlv3.Node
	decoder := yamlv3.NewDecoder(bytes.NewReader(document))
	if err := decoder.Decode(&root); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch err := decoder.Decode(&next); {
	case err == nil:
		return nil, errors.New("lines must end in LF or CRLF for --- to separate documents")
	case !errors.Is(err, io.EOF):
		return nil, err
	}
	return &root, nil
}

var libraryMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func syntaxError(err error) error {
	parts := libraryMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	return &SyntaxError{Line: line, Problem: parts[2]}
}

// expandedSize estimates the bytes of a node with its aliases written out.
func expandedSize(node *yamlv3.Node, anchored map[*yamlv3.Node]int) int {
	if node.Kind == yamlv3.AliasNode {
		return anchored[node.Alias]
	}
	size := len(node.Value) + 1
	for _, child := range node.Content {
		size = min(size+expandedSize(child, anchored), 1<<29)
	}
	if node.Anchor != "" {
		anchored[node] = size
	}
	return size
}

func startsObject(key string) bool { return key == "apiVersion" || key == "kind" || key == "items" }

// findDuplicate returns the first repeated key, of those that count, with its path in reverse.
func findDuplicate(node *yamlv3.Node, counts func(key string) bool) *DuplicateError {
	seen := map[string]bool{}
	for i, child := range node.Content {
		if node.Kind == yamlv3.MappingNode && i%2 == 0 {
			if seen[child.Value] && child.Tag != "!!merge" && counts(child.Value) {
				return &DuplicateError{Line: child.Line, Path: []string{child.Value}}
			}
			seen[child.Value] = true
		} else if duplicate := findDuplicate(child, counts); duplicate != nil {
			switch node.Kind {
			case yamlv3.MappingNode:
				duplicate.Path = append(duplicate.Path, node.Content[i-1].Value)
			case yamlv3.SequenceNode:
				duplicate.Path = append(duplicate.Path, strconv.Itoa(i))
			}
			return duplicate
		}
	}
	return nil
}
