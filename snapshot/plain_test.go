package snapshot_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/testing/bench/dumpgen"
	"github.com/podfit/podfit/snapshot"
)

func generate(t testing.TB, nodes int, format dumpgen.Format) []byte {
	var dump bytes.Buffer
	require.NoError(t, dumpgen.Write(&dump, dumpgen.Config{Nodes: nodes, PodsPerNode: 30, Pending: 10, Specs: 5, Format: format, Seed: 1}))
	return dump.Bytes()
}

// decodePlainly reads a List as a program that uses client-go would.
func decodePlainly(t testing.TB, dump []byte) []apiruntime.Object {
	decoder := scheme.Codecs.UniversalDeserializer()
	list, _, err := decoder.Decode(dump, nil, nil)
	require.NoError(t, err)
	items, err := meta.ExtractList(list)
	require.NoError(t, err)
	require.Empty(t, apiruntime.DecodeList(items, decoder))
	return items
}

func requireSameObjects(t *testing.T, want, got *snapshot.Snapshot) {
	t.Helper()
	require.Equal(t, inventory(want), inventory(got))
	for _, kind := range store.Kinds {
		for obj := range contents(want).Objects().Objects(kind, "") {
			require.Equal(t, obj, contents(got).Objects().GetByKey(obj))
		}
	}
}

func TestLoadingEqualsPlainDecoding(t *testing.T) {
	asJSON, asYAML := generate(t, 12, dumpgen.JSON), generate(t, 12, dumpgen.YAML)
	// Loading keeps no Event about a pod that has started.
	want, err := snapshot.New(slices.DeleteFunc(decodePlainly(t, asJSON), func(obj apiruntime.Object) bool {
		event, isEvent := obj.(*v1.Event)
		return isEvent && event.Type == v1.EventTypeNormal
	})...)
	require.NoError(t, err)
	require.Len(t, want.Pods(), 370)
	var compact bytes.Buffer
	require.NoError(t, json.Compact(&compact, asJSON))

	for name, test := range map[string]struct {
		dump   []byte
		cores  int
		limits snapshot.Limits
	}{
		"JSON on one core":   {asJSON, 1, snapshot.Limits{}},
		"JSON on many cores": {asJSON, 8, snapshot.Limits{}},
		"JSON on one line":   {compact.Bytes(), 2, snapshot.Limits{}},
		"YAML whole":         {asYAML, 2, snapshot.Limits{}},
		"YAML item by item":  {asYAML, 8, snapshot.Limits{ObjectBytes: 1 << 16}},
	} {
		t.Run(name, func(t *testing.T) {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(test.cores))
			got, err := snapshot.Loader{Stdin: bytes.NewReader(test.dump), Limits: test.limits}.Load(t.Context(), "-")
			require.NoError(t, err)
			requireSameObjects(t, want, got)
		})
	}
}

func TestALongYAMLListHidesNoError(t *testing.T) {
	var items strings.Builder
	for i := range 200 {
		fmt.Fprintf(&items, "- apiVersion: v1\n  kind: Node\n  metadata:\n    name: n%d\n", i)
	}
	list := "apiVersion: v1\nitems:\n" + items.String() + "kind: List\n"
	for _, test := range []struct{ text, want string }{
		{list + list, "no line of --- between them"},
		{strings.TrimSuffix(list, "kind: List\n"), "probably cut short"},
		{strings.Replace(list, "name: n100", "name: a: b", 1), "line 406: not valid YAML"},
		{strings.Replace(list, "name: n100", "name: n100\n  kind: Pod", 1), `line 407: duplicate key "kind"`},
		{strings.Replace(list, "    name: n100", "    name: n100\n labels: {}", 1), "not valid YAML"},
		{strings.Replace(list, "name: n100", "name: *n", 1), "cannot share anchors"},
		{strings.NewReplacer("name: n50\n", "name: 50\n", "name: n150", "name: 150").Replace(list), "not the number 50"},
	} {
		_, err := snapshot.Loader{Stdin: strings.NewReader(test.text), Limits: snapshot.Limits{ObjectBytes: 1000}}.Load(t.Context(), "-")
		assert.ErrorContains(t, err, test.want)
	}
}

func BenchmarkRead(b *testing.B) {
	for _, format := range []dumpgen.Format{dumpgen.JSON, dumpgen.YAML} {
		dump := generate(b, 200, format)
		b.Run(string(format)+"/podfit", func(b *testing.B) {
			b.SetBytes(int64(len(dump)))
			for b.Loop() {
				_, err := snapshot.Read(bytes.NewReader(dump))
				require.NoError(b, err)
			}
		})
		b.Run(string(format)+"/client-go", func(b *testing.B) {
			b.SetBytes(int64(len(dump)))
			for b.Loop() {
				decodePlainly(b, dump)
			}
		})
	}
}

// FuzzRead holds that any input gives an error or a snapshot, that the snapshot survives
// being written, and that reading a list item by item gives what reading it whole does.
func FuzzRead(f *testing.F) {
	f.Add([]byte(deployment + "---\n" + nodeYAML("a")))
	f.Add([]byte(`{"apiVersion":"v1","items":[{"metadata":{"name":"a"},"status":{"capacity":{"cpu":"1e3"}}}],"kind":"NodeList"}`))
	f.Add([]byte("[" + nodeJSON("a") + "]\n==== START logs for x\n==== END logs for x\n"))
	f.Add([]byte("apiVersion: v1\npodfit: {format: 1, listed: [Pod]}\nitems:\n" +
		"- {kind: Pod, metadata: {name: p, " + stored + "}, spec: {nodeName: a}}\n" +
		"- kind: Node\n  metadata:\n    name: a\n    labels:\n      text: |\n        line\n" +
		"- {apiVersion: resource.k8s.io/v1beta1, kind: ResourceSlice, metadata: {name: s}}\nkind: List\n"))
	f.Fuzz(func(t *testing.T, input []byte) {
		read := func(objectBytes int) (*snapshot.Snapshot, error) {
			limits := snapshot.Limits{Bytes: 1 << 20, ObjectBytes: objectBytes}
			return snapshot.Loader{Stdin: bytes.NewReader(input), Limits: limits}.Load(t.Context(), "-")
		}
		_, _ = snapshot.Loader{Stdin: bytes.NewReader(input), Limits: snapshot.Limits{Bytes: 1 << 20}}.Manifests(t.Context(), "-")
		whole, err := read(0)
		if err != nil {
			return
		}
		if itemByItem, err := read(len(input) * 2 / 3); err == nil {
			requireSameObjects(t, whole, itemByItem)
		}
		again, err := snapshot.Read(strings.NewReader(written(t, whole)))
		require.NoError(t, err)
		require.Equal(t, inventory(whole), inventory(again))
	})
}
