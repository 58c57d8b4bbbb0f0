package split

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func pieces(r io.Reader, maxBytes int) (found []string, err error) {
	err = Pieces(bufio.NewReaderSize(r, lookahead), maxBytes, func(p Piece) error {
		role := []string{"document", "head", "item", "tail"}[p.Role]
		found = append(found, fmt.Sprintf("%s@%d %s", role, p.Line, p.Text))
		return nil
	})
	return found, err
}

func TestPieces(t *testing.T) {
	long := strings.Repeat("x", 60)
	tests := map[string]struct {
		text string
		want []string
	}{
		"YAML documents": {
			"%YAML 1.1\n---\n# note\na: 1\r\n--- # next\n\n...\n--- {b: 2}\n---\nc: '---'",
			[]string{"document@4 a: 1\n", "document@8 --- {b: 2}\n", "document@10 c: '---'\n"},
		},
		"JSON values, then YAML": {
			"{\"a\":\"}\\\"\"}{\n    \"b\": [1]\n}\n---\nc: 1\n",
			[]string{`document@1 {"a":"}\""}`, "document@1 {\n    \"b\": [1]\n}", "document@5 c: 1\n"},
		},
		"only top-level items are cut out": {
			`{"a":{"items":[1]},"x\"items":[2],"items" : [{"items":[3]}, "]" ,null],"kind":"List"}`,
			[]string{
				`head@1 {"a":{"items":[1]},"x\"items":[2],"items" : []}`, `item@1 {"items":[3]}`, `item@1 "]"`, `item@1 null`,
				`tail@1 {"a":{"items":[1]},"x\"items":[2],"items" : [],"kind":"List"}`,
			},
		},
		"a bare array": {"[\n  {\"a\":1}\n]", []string{"head@1 ", `item@2 {"a":1}`, "tail@1 []"}},
		"logs that hold JSON and lack a newline": {
			"{\"a\":1}\n==== START logs for container c ====\n{\"kind\":\"Pod\"}==== END logs for container c ====\nb: 1\n" +
				"==== START logs for container d ====\n---\n==== END logs for container d ====\n",
			[]string{`document@1 {"a":1}`, "document@4 b: 1\n"},
		},
		"a long YAML list": {
			"a: 1\nitems: # note\n\n  - b: " + long + "\n# note\n    c:\n    - d\n  -\n    e: " + long + "\nkind: List\n",
			[]string{
				"head@1 a: 1\nitems: # note\n\n []\n", "item@4     b: " + long + "\n# note\n    c:\n    - d\n",
				"item@8    \n    e: " + long + "\n", "tail@1 a: 1\nitems: # note\n\n []\nkind: List\n",
			},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			got, err := pieces(strings.NewReader(test.text), 120)
			require.NoError(t, err)
			assert.Equal(t, test.want, got)
		})
	}
}

func TestWhereReadsEndChangesNothing(t *testing.T) {
	item := "{\n    \"text\": \"\\\\\\\"}]\",\n    \"list\": [1, {}]\n}"
	text := `{"items": [` + strings.Repeat(item+",\n", 50) + item + "]}"
	want, err := pieces(strings.NewReader(text), 100)
	require.NoError(t, err)
	require.Len(t, want, 53)
	got, err := pieces(iotest.OneByteReader(strings.NewReader(text)), 100)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Equal(t, "item@201 "+item, want[51])
}

func TestDamage(t *testing.T) {
	for text, want := range map[string]string{
		"{\"items\":[\n{\"a\":1}":                   "line 2: the JSON ends in the middle",
		`{"items":[{"a":1} {"a":2}]}`:               "line 1: not valid JSON: invalid character '{' after array element",
		`{"items":[{"a":1},]}`:                      "line 1: not valid JSON: invalid character ','",
		"{\"a\":\"b\n}":                             `line 1: not valid JSON: invalid character '\n' in string`,
		"==== START logs for container c ====\nx\n": "ends within a container's log",
		"a: " + strings.Repeat("x", 1000):           "larger than the limit of 100 bytes",
		"items:\n" + strings.Repeat("  a\n", 100):   "larger than the limit of 100 bytes",
		`{"a":` + strings.Repeat("[", 1000):         "larger than the limit of 100 bytes",
	} {
		_, err := pieces(strings.NewReader(text), 100)
		assert.ErrorContains(t, err, want)
	}
}
