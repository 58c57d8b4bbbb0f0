package snapshot_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	formats "github.com/mholt/archives"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/snapshot"
)

func compressed(t *testing.T, format formats.Compressor, content string) string {
	var out bytes.Buffer
	w, err := format.OpenWriter(&out)
	require.NoError(t, err)
	_, err = w.Write([]byte(content))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return out.String()
}

func gzipped(t *testing.T, content string) string { return compressed(t, formats.Gz{}, content) }

func tarred(t *testing.T, fsys fs.FS) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	require.NoError(t, w.AddFS(fsys))
	require.NoError(t, w.Close())
	return out.String()
}

func zipped(t *testing.T, fsys fs.FS) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	require.NoError(t, w.AddFS(fsys))
	require.NoError(t, w.Close())
	return out.String()
}

// packagings loads the same files from a folder and from each kind of archive.
func packagings(t *testing.T, fsys fs.FS, check func(*testing.T, *snapshot.Snapshot, error)) {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(dir, "folder"), fsys))
	archives := map[string]string{"a.tar": tarred(t, fsys), "a.tar.gz": gzipped(t, tarred(t, fsys)), "a.zip": zipped(t, fsys)}
	archives["a.tar.xz"] = compressed(t, formats.Xz{}, archives["a.tar"])
	archives["nested.tar"] = tarred(t, files(map[string]string{"inner.zip": archives["a.zip"]}))
	require.NoError(t, os.CopyFS(dir, files(archives)))
	for _, name := range []string{"folder", "a.tar", "a.tar.gz", "a.tar.xz", "a.zip", "nested.tar"} {
		t.Run(name, func(t *testing.T) {
			snap, err := snapshot.Load(filepath.Join(dir, name))
			check(t, snap, err)
		})
	}
	t.Run("piped zip", func(t *testing.T) {
		snap, err := snapshot.Read(strings.NewReader(archives["a.zip"]))
		check(t, snap, err)
	})
}

func TestCollectorsLayouts(t *testing.T) {
	const pod = `{"apiVersion":"v1","kind":"Pod","metadata":{"namespace":"shop","name":"web"},"status":{"podIP":"***HIDDEN***"}}`
	tests := map[string]struct {
		files   map[string]string
		version string
	}{
		"support bundle": {version: "v1.33.4", files: map[string]string{
			"cluster-info/cluster_version.json":        `{"info":{"gitVersion":"v1.33.4"},"string":"v1.33.4"}`,
			"cluster-resources/namespaces.json":        `[{"metadata":{"name":"shop","uid":"u"}}]`,
			"cluster-resources/nodes.json":             `{"kind":"NodeList","apiVersion":"v1","items":[{"metadata":{"name":"a"}}]}`,
			"cluster-resources/pods/shop.json":         "[" + pod + "]",
			"cluster-resources/pods/logs/shop/web.log": nodeJSON("quoted-in-a-log"),
			"cluster-resources/events/shop.json":       `[{"metadata":{"name":"event","uid":"u"}}]`,
			"cluster-resources/pvs-errors.json":        `["forbidden"]`,
			"cluster-resources/resources.json":         `[{"kind":"APIResourceList","resources":[{"kind":"Pod"}]}]`,
			"analysis.json":                            `{"cut": "short`,
		}},
		"must-gather": {files: map[string]string{
			"cluster-scoped-resources/core/nodes/a.yaml": "---\n" + nodeYAML("a"),
			"namespaces/shop/shop.yaml":                  "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}",
			"namespaces/shop/core/pods.yaml":             "apiVersion: v1\nitems:\n- " + pod + "\nkind: PodList\n",
			"namespaces/shop/core/services.yaml":         "",
			"namespaces/shop/pods/web/web.yaml":          pod,
			"timestamp":                                  "2026-01-02 03:04:05",
		}},
		"Velero": {files: map[string]string{
			"metadata/version":                                            "1.1.0",
			"resources/namespaces/cluster/shop.json":                      `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"shop"}}`,
			"resources/nodes/cluster/a.json":                              nodeJSON("a"),
			"resources/pods/namespaces/shop/web.json":                     pod,
			"resources/pods/v1-preferredversion/namespaces/shop/web.json": pod,
		}},
		"a desktop": {version: "v1.35.0", files: map[string]string{
			"nodes.txt":    nodeYAML("a"),
			"PODS.JSON.gz": gzipped(t, pod),
			"ns.yml":       "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}",
			"version.json": `{"clientVersion":{"gitVersion":"v1.37.0"},"serverVersion":{"gitVersion":"v1.35.0"}}`,
			"._ns.yml":     "\x00\x05kind: junk",
			".git/x.yaml":  nodeYAML("hidden"),
			"web/logs.txt": nodeJSON("quoted-in-a-log"),
			"notes.txt":    "The kind: Node is fine.\n",
			"Chart.yaml":   "apiVersion: v2\nname: chart\n",
		}},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			packagings(t, files(test.files), func(t *testing.T, snap *snapshot.Snapshot, err error) {
				require.NoError(t, err)
				assert.Equal(t, []string{"Namespace shop", "Node a", "Pod shop/web"}, inventory(snap))
				assert.Equal(t, test.version, snap.ServerVersion())
				assert.Empty(t, snap.Warnings())
			})
		})
	}
}

func TestADamagedFileAmongFixturesIsAnError(t *testing.T) {
	for name, text := range map[string]string{
		"cut.json":       nodeJSON("b")[:30],
		"pvcs/shop.json": `[{"metadata":{"name":"data"`,
		"zeroed.yaml":    nodeYAML("b") + "\x00\x00",
		"kindless.yaml":  "apiVersion: v1\nmetadata: {name: b}\n",
		"late.yaml":      strings.Repeat("# licence\n", 1000) + "kind: [Node\n",
	} {
		packagings(t, files(map[string]string{"a.yaml": nodeYAML("a"), name: text}), func(t *testing.T, _ *snapshot.Snapshot, err error) {
			assert.ErrorContains(t, err, filepath.Base(name)+": ")
		})
	}
}

var compressions = []formats.Compression{formats.Gz{}, formats.Xz{}, formats.Zstd{}, formats.Bz2{}, formats.Lz4{}}

func TestEachCompressionIsKnownByItsContent(t *testing.T) {
	for _, format := range compressions {
		for _, content := range []string{nodeYAML("a"), tarred(t, files(map[string]string{"a.yaml": nodeYAML("a")}))} {
			packed := compressed(t, format, content)
			snap, err := snapshot.Read(strings.NewReader(packed))
			require.NoError(t, err, format.Extension())
			assert.Equal(t, []string{"Node a"}, inventory(snap), format.Extension())
			assert.Equal(t, []string{"Node a"}, inventory(mustLoadFolder(t, map[string]string{"any.name": packed})))
		}
		bomb := compressed(t, format, strings.Repeat("\n", 1<<20))
		_, err := snapshot.Loader{Stdin: strings.NewReader(bomb), Limits: snapshot.Limits{Bytes: 1 << 18}}.Load(t.Context(), "-")
		assert.ErrorIs(t, err, snapshot.ErrLimit, format.Extension())

		name := "web.yaml" + format.Extension()
		folder := files(map[string]string{name: compressed(t, format, deployment)})
		manifests, err := snapshot.Loader{FS: folder}.Manifests(t.Context(), ".")
		require.NoError(t, err, name)
		assert.Len(t, manifests, 1, name)
	}
}

func TestA7zArchiveIsRead(t *testing.T) {
	snap, err := snapshot.Load("testdata/node.7z")
	require.NoError(t, err)
	assert.Equal(t, []string{"Node a"}, inventory(snap))
}

func TestAnArchiveThatWasCutShortIsAnError(t *testing.T) {
	fsys := os.DirFS(forms + "readable/cluster-info-dump")
	archives := []string{zipped(t, fsys), gzipped(t, nodeYAML("a"))}
	for _, format := range compressions {
		archives = append(archives, compressed(t, format, tarred(t, fsys)))
	}
	for i, archive := range archives {
		for _, length := range []int{len(archive) / 2, len(archive) - 1} {
			_, err := load(archive[:length])
			assert.ErrorContains(t, err, "cut short", "archive %d at %d of %d", i, length, len(archive))
		}
	}
}
