// Package bench has the benchmarks that belong to no one package.
package bench

import (
	"bufio"
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/input/read/split"
	"github.com/podfit/podfit/internal/input/read/yamljson"
	"github.com/podfit/podfit/internal/testing/bench/dumpgen"
)

func BenchmarkYAMLToJSON(b *testing.B) {
	var text bytes.Buffer
	require.NoError(b, dumpgen.Write(&text, dumpgen.Config{Nodes: 100, PodsPerNode: 30, Format: dumpgen.YAML}))
	size := text.Len()
	var items [][]byte
	require.NoError(b, split.Pieces(bufio.NewReader(&text), size, func(piece split.Piece) error {
		if piece.Role == split.Item {
			items = append(items, bytes.Clone(piece.Text))
		}
		return nil
	}))
	require.NotEmpty(b, items)
	for _, way := range []struct {
		name    string
		convert func([]byte) ([]byte, error)
	}{{"podfit", new(yamljson.Converter).Convert}, {"library", yaml.YAMLToJSON}} {
		b.Run(way.name, func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				for _, item := range items {
					_, err := way.convert(item)
					require.NoError(b, err)
				}
			}
		})
	}
}
