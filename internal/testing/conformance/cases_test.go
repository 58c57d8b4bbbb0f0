package conformance

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/predicates"
	"github.com/podfit/podfit/simulate"
)

const casesRoot = "../../../testdata/cases"

// folder is a case, or one release's recording of it, relative to casesRoot.
type folder string

func (f folder) path(name string) string { return filepath.Join(casesRoot, string(f), name) }

// forEach runs a subtest for each folder that holds a file matching the pattern.
func forEach(t *testing.T, pattern string, test func(*testing.T, folder)) {
	t.Helper()
	for _, f := range folders(t, pattern) {
		t.Run(string(f), func(t *testing.T) {
			t.Parallel()
			test(t, f)
		})
	}
}

func folders(t *testing.T, pattern string) []folder {
	t.Helper()
	paths, err := fs.Glob(os.DirFS(casesRoot), pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths, "no case matches %s", pattern)
	var found []folder
	for _, path := range paths {
		found = append(found, folder(filepath.Dir(path)))
	}
	return found
}

type about struct {
	// Down lists the control-plane components that were stopped.
	Down []string
	// Update is set when workload.yaml changes a workload of cluster.yaml.
	Update bool
	// Args are podfit's, for an API server that had an optional plugin.
	Args []string
}

func (a about) options() []simulate.Option {
	if i := slices.Index(a.Args, "--admission-plugins"); i >= 0 {
		return []simulate.Option{simulate.WithAdmissionPlugins(predicates.Name(a.Args[i+1]))}
	}
	return nil
}

func (f folder) about(t *testing.T) about {
	t.Helper()
	var a about
	require.NoError(t, yaml.Unmarshal(f.read(t, "about.yaml"), &a))
	return a
}

type truth struct {
	Kubernetes string
	Pods       []recordedPod
	Refusals   []string
	Victims    []string
	// An update also records whether the API server rejected it, and which rollouts came to their end.
	Rejected  bool
	RolledOut map[string]bool
}

type recordedPod struct{ Pod, Node, Reason, Message string }

func (f folder) truth(t *testing.T) truth {
	t.Helper()
	var recorded truth
	require.NoError(t, json.Unmarshal(f.read(t, "truth.json"), &recorded))
	return recorded
}

func (r truth) pending() []recordedPod {
	var pending []recordedPod
	for _, pod := range r.Pods {
		if pod.Node == "" {
			pending = append(pending, pod)
		}
	}
	return pending
}

// read returns a file, or its gzipped twin.
func (f folder) read(t *testing.T, name string) []byte {
	t.Helper()
	text, err := os.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		packed, readErr := os.ReadFile(f.path(name + ".gz"))
		require.NoError(t, readErr)
		unpacked, gzipErr := gzip.NewReader(bytes.NewReader(packed))
		require.NoError(t, gzipErr)
		text, err = io.ReadAll(unpacked)
	}
	require.NoError(t, err)
	return text
}

// document is one object as JSON, exactly as it was written.
type document = json.RawMessage

// documents returns the objects of a hand-written file.
func (f folder) documents(t *testing.T, name string) []document {
	t.Helper()
	var documents []document
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(f.read(t, name))))
	for {
		text, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return documents
		}
		require.NoError(t, err)
		object, err := yaml.YAMLToJSON(text)
		require.NoError(t, err)
		if string(object) != "null" {
			documents = append(documents, object)
		}
	}
}

// recorded returns the objects of a recorded dump.
func (f folder) recorded(t *testing.T, name string) []document {
	t.Helper()
	var list struct{ Items []document }
	require.NoError(t, json.Unmarshal(f.documents(t, name)[0], &list))
	return list.Items
}

// dumps caches dump by path, because parsing YAML costs more than the tests do.
var dumps sync.Map

// dump returns a recorded dump without the messages in its conditions, so that
// none can be echoed. The caller must not change it.
func (f folder) dump(t *testing.T, name string) []document {
	t.Helper()
	if cached, ok := dumps.Load(f.path(name)); ok {
		return cached.([]document)
	}
	var list unstructured.UnstructuredList
	require.NoError(t, list.UnmarshalJSON(f.documents(t, name)[0]))
	var documents []document
	for _, item := range list.Items {
		if conditions, found, _ := unstructured.NestedFieldNoCopy(item.Object, "status", "conditions"); found {
			for _, condition := range conditions.([]any) {
				delete(condition.(map[string]any), "message")
			}
		}
		object, err := item.MarshalJSON()
		require.NoError(t, err)
		documents = append(documents, object)
	}
	dumps.Store(f.path(name), documents)
	return documents
}

// identity is what tells one object from another.
type identity struct{ kind, namespace, name string }

func identify(t *testing.T, object document) identity {
	t.Helper()
	var header struct {
		Kind     string
		Metadata struct{ Namespace, Name string }
	}
	require.NoError(t, json.Unmarshal(object, &header))
	return identity{header.Kind, header.Metadata.Namespace, header.Metadata.Name}
}

func asList(t *testing.T, objects []document) []byte {
	t.Helper()
	text, err := json.Marshal(struct {
		APIVersion string     `json:"apiVersion"`
		Items      []document `json:"items"`
		Kind       string     `json:"kind"`
	}{"v1", objects, "List"})
	require.NoError(t, err)
	return text
}
