package snapshot_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/snapshot"
)

const forms = "../testdata/forms/"

// stored completes the metadata of an object, in YAML's flow style, as a cluster would.
const stored = `uid: u1, creationTimestamp: "2026-01-02T03:04:05Z"`

func nodeYAML(name string) string {
	return "apiVersion: v1\nkind: Node\nmetadata:\n  name: " + name + "\n"
}

func nodeJSON(name string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":"Node","metadata":{"name":%q}}`, name)
}

func node(name string) *v1.Node { return &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}} }

func pod(name, node string) *v1.Pod {
	return &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.PodSpec{NodeName: node}}
}

func files(contents map[string]string) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range contents {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

// load reads a text as the file "in.yaml".
func load(text string) (*snapshot.Snapshot, error) {
	return snapshot.LoadFS(files(map[string]string{"in.yaml": text}), "in.yaml")
}

func mustLoad(t *testing.T, text string) *snapshot.Snapshot {
	t.Helper()
	snap, err := load(text)
	require.NoError(t, err)
	return snap
}

func contents(snap *snapshot.Snapshot) *store.Contents { return (*store.Contents)(snap) }

// inventory names each object, in the order of store.Kinds.
func inventory(snap *snapshot.Snapshot) (names []string) {
	for _, kind := range store.Kinds {
		for obj := range contents(snap).Objects().Objects(kind, "") {
			names = append(names, store.KindAndName(obj))
		}
	}
	return names
}

func listed(snap *snapshot.Snapshot) (kinds []string) {
	for _, kind := range store.Kinds {
		if contents(snap).Facts().Listed[kind] {
			kinds = append(kinds, kind.Kind)
		}
	}
	return kinds
}

func written(t *testing.T, snap *snapshot.Snapshot) string {
	t.Helper()
	var text strings.Builder
	require.NoError(t, snap.Write(&text))
	return text.String()
}

func loadFolder(contents map[string]string) (*snapshot.Snapshot, error) {
	return snapshot.LoadFS(files(contents), ".")
}

func mustLoadFolder(t *testing.T, contents map[string]string) *snapshot.Snapshot {
	t.Helper()
	snap, err := loadFolder(contents)
	require.NoError(t, err)
	return snap
}

// bare is a dumped object with no kind, as a typed list holds it. A cluster-scoped one ignores its namespace.
func bare(namespace, name string) string {
	return fmt.Sprintf(`{"metadata":{"namespace":%q,"name":%q,"uid":"u","creationTimestamp":"2026-01-02T03:04:05Z"}}`, namespace, name)
}

// dumped is such an object with a kind of the core group.
func dumped(kind, namespace, name string) string {
	return fmt.Sprintf(`{"apiVersion":"v1","kind":%q,`, kind) + bare(namespace, name)[1:]
}

// typedList is a list as the API server sends it.
func typedList(kind string, items ...string) string {
	version := store.KindNamed(kind).GroupVersion()
	return fmt.Sprintf(`{"kind":"%sList","apiVersion":%q,"items":[%s]}`+"\n", kind, version, strings.Join(items, ","))
}

// kubectlList is a list as kubectl get prints it.
func kubectlList(items ...string) string {
	return `{"apiVersion":"v1","items":[` + strings.Join(items, ",") + `],"kind":"List"}`
}
