// Package bench measures the parts of podfit that stand in for a library call.
package bench

import (
	"bufio"
	"bytes"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/input/read/split"
	"github.com/podfit/podfit/internal/input/read/yamljson"
	"github.com/podfit/podfit/internal/testing/bench/dumpgen"
)

func dump(b *testing.B, format dumpgen.Format) []byte {
	b.Helper()
	var text bytes.Buffer
	require.NoError(b, dumpgen.Write(&text, dumpgen.Config{Nodes: 100, PodsPerNode: 30, Format: format}))
	return text.Bytes()
}

// splitItems calls use with each item of a list, as the reader cuts them.
func splitItems(text []byte, use func([]byte)) error {
	return split.Pieces(bufio.NewReaderSize(bytes.NewReader(text), 64<<10), len(text), func(piece split.Piece) error {
		if piece.Role == split.Item {
			use(piece.Text)
		}
		return nil
	})
}

// streamItems is splitItems for JSON, by the library's decoder with its checks turned down.
func streamItems(text []byte, use func([]byte)) error {
	in := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for name := ""; name != "items"; {
		token, err := in.ReadToken()
		if err != nil {
			return err
		}
		name = token.String()
	}
	_, err := in.ReadToken()
	for err == nil && in.PeekKind() != ']' {
		var item jsontext.Value
		item, err = in.ReadValue()
		use(item)
	}
	return err
}

// Splitting is the part of a load that only one core can do, and what it hands on decides
// what decoding costs.
func BenchmarkSplitJSON(b *testing.B) {
	text := dump(b, dumpgen.JSON)
	for _, way := range []struct {
		name  string
		items func([]byte, func([]byte)) error
	}{{"podfit", splitItems}, {"library", streamItems}} {
		b.Run("alone/"+way.name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				require.NoError(b, way.items(text, func([]byte) {}))
			}
		})
		b.Run("decoded/"+way.name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				decoder := decode.New(decode.Snapshot)
				require.NoError(b, way.items(text, func(item []byte) {
					_, err := decoder.Decode(item, decode.Place{})
					require.NoError(b, err)
				}))
			}
		})
	}
}

func BenchmarkYAMLToJSON(b *testing.B) {
	text := dump(b, dumpgen.YAML)
	var items [][]byte
	require.NoError(b, splitItems(text, func(item []byte) { items = append(items, bytes.Clone(item)) }))
	require.NotEmpty(b, items)
	for _, way := range []struct {
		name    string
		convert func([]byte) ([]byte, error)
	}{{"podfit", new(yamljson.Converter).Convert}, {"library", yaml.YAMLToJSON}} {
		b.Run(way.name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				for _, item := range items {
					_, err := way.convert(item)
					require.NoError(b, err)
				}
			}
		})
	}
}
