// Package source finds the line on which a field of a manifest is written, and the line of a chart's values that it comes from.
package source

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Index holds the texts of some manifests. The zero value is empty. It is safe for concurrent use once it is filled.
type Index struct {
	documents map[Name]*Document
	values    []value
}

// Name is that of a manifest. Namespace is empty if it gives none.
type Name struct{ Kind, Namespace, Name string }

// Document is a part of a file that holds one manifest, or a list of them.
type Document struct {
	File string
	// Line is the one on which Text begins.
	Line int
	Text []byte
	// Template is the Helm template that it was rendered from, or "".
	Template string
}

// Location is an explain.Location.
type Location struct {
	File       string
	Line       int
	Template   string
	ValuesFile string
	ValuesLine int
}

// Add notes where a manifest is. Of two with one name the later counts, as when they are applied.
func (x *Index) Add(name Name, document *Document) {
	if x.documents == nil {
		x.documents = map[Name]*Document{}
	}
	x.documents[name] = document
}

// Manifest is one that an Index has found.
type Manifest struct {
	index    *Index
	name     Name
	document *Document
	// root is nil for a text that the YAML parser does not take, as it does not take all JSON.
	root *yaml.Node
}

// Find returns a manifest, or nil.
func (x *Index) Find(name Name) *Manifest {
	document := x.documents[name]
	if document == nil {
		name.Namespace = ""
		if document = x.documents[name]; document == nil {
			return nil
		}
	}
	m := &Manifest{index: x, name: name, document: document}
	var root yaml.Node
	if yaml.Unmarshal(document.Text, &root) == nil {
		m.root = objectIn(&root, name)
	}
	return m
}

// objectIn looks for an object in a document, a list or its items.
func objectIn(node *yaml.Node, name Name) *yaml.Node {
	if node.Kind == yaml.MappingNode {
		_, metadata := member(node, "metadata")
		if kind := textOf(node, "kind"); (kind == name.Kind || kind == "") && textOf(metadata, "name") == name.Name && textOf(metadata, "namespace") == name.Namespace {
			return node
		} else if _, node = member(node, "items"); node == nil {
			return nil
		}
	}
	for _, item := range node.Content {
		if found := objectIn(item, name); found != nil {
			return found
		}
	}
	return nil
}

// member returns the last entry of a mapping that has a key, or nils. The mapping may be nil.
func member(mapping *yaml.Node, key string) (keyNode, value *yaml.Node) {
	for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			keyNode, value = mapping.Content[i], resolved(mapping.Content[i+1])
		}
	}
	return keyNode, value
}

func textOf(mapping *yaml.Node, key string) string {
	if _, value := member(mapping, key); value != nil {
		return value.Value
	}
	return ""
}

func resolved(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// leaf is a scalar, with the keys that lead to it.
type leaf struct {
	keys []string
	text string
	line int
}

// leavesOf does not go into the mappings and lists that aliases stand for, which have their own lines.
func leavesOf(node *yaml.Node, keys []string) (leaves []leaf) {
	if scalar := resolved(node); scalar.Kind == yaml.ScalarNode {
		return []leaf{{keys, scalar.Value, scalar.Line}}
	}
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode {
			leaves = append(leaves, leavesOf(child, keys)...)
		} else if i%2 == 1 {
			leaves = append(leaves, leavesOf(child, append(slices.Clip(keys), node.Content[i-1].Value))...)
		}
	}
	return leaves
}

// AtPointer locates the field of a JSON pointer. isWrong is set if its value is to be replaced or removed.
func (m *Manifest) AtPointer(pointer string, isWrong bool) Location {
	return m.locate(pointer, isWrong, nil, func(rest, key string) (string, bool) {
		rest, found := strings.CutPrefix(rest, "/"+strings.NewReplacer("~", "~0", "/", "~1").Replace(key))
		return rest, found && (rest == "" || rest[0] == '/')
	})
}

// AtField locates a field such as spec.containers[0].resources. If that holds a scalar whose value or key is one of some suspects,
// it locates the scalar.
func (m *Manifest) AtField(path string, suspects []string) Location {
	return m.locate("."+path, true, suspects, func(rest, key string) (string, bool) {
		if rest, found := strings.CutPrefix(rest, "["+key+"]"); found {
			return rest, true
		}
		rest, found := strings.CutPrefix(rest, "."+key)
		return rest, found && (rest == "" || rest[0] == '.' || rest[0] == '[')
	})
}

// locate follows a path as far as the manifest has it. step takes a key or an index off the start of the rest.
func (m *Manifest) locate(rest string, isWrong bool, suspects []string, step func(rest, key string) (string, bool)) Location {
	at := Location{File: m.document.File, Line: m.document.Line, Template: m.document.Template}
	if m.root == nil {
		return at
	}
	node, line := m.root, m.root.Line
	var keys []string
	for rest != "" {
		var next *yaml.Node
		from, taken := rest, ""
		for i, child := range node.Content {
			key, value := strconv.Itoa(i), child
			if node.Kind == yaml.MappingNode && i%2 == 1 {
				continue
			} else if node.Kind == yaml.MappingNode {
				key, value = child.Value, node.Content[i+1]
			}
			// A key may hold dots, so the longest counts.
			if after, found := step(from, key); found && len(after) <= len(rest) {
				next, line, rest, taken = resolved(value), child.Line, after, key
			}
		}
		if next == nil {
			break
		} else if node.Kind == yaml.MappingNode {
			keys = append(keys, taken)
		}
		node = next
	}
	if wrong, found := wrongLeaf(leavesOf(node, keys), suspects); found && isWrong && rest == "" {
		line = wrong.line
		at.ValuesFile, at.ValuesLine = m.inValues(wrong)
	}
	at.Line += line - 1
	return at
}

// wrongLeaf returns the only leaf, or else one that has the first suspect that any has for its value or its key.
func wrongLeaf(leaves []leaf, suspects []string) (leaf, bool) {
	if len(leaves) == 1 {
		return leaves[0], true
	}
	for _, suspect := range suspects {
		if i := slices.IndexFunc(leaves, func(l leaf) bool { return l.text == suspect || len(l.keys) > 0 && l.keys[len(l.keys)-1] == suspect }); i >= 0 {
			return leaves[i], true
		}
	}
	return leaf{}, false
}
