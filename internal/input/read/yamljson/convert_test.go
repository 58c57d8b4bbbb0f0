package yamljson

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

var blockStyle = []string{
	"a: 1\nb:\n  c: true\n  d: null\n  e:\nf: {}\ng: []\n",
	"list:\n- a: 1\n  b: 2\n- - x\n  - z\n-\n  c: -3\n-\n- plain\nafter: x\n",
	"  # comment\n  a: b # comment\n\n  c:   # comment\n    - d#e\n",
	"a: long text\n  that goes on\n\n  - and on\nb: 10.0.0.1\n",
	"a: 'it''s\n  folded  \n\n  twice'\n'b c': \"x\\\n  \\ y\\t\\u00e9\\x41\\U0001F600\"\n",
	"a: |\n  one\n\n   two\n\nb: |-\n  # kept\n# dropped\nc: |+\n  x\n\nd: |2\n    lead\n  z\n",
	"f:metadata:\n  .: {}\n  k:{\"name\":\"x\"}:\n    f:image: {}\n",
	"uid: 0b342b43-15eb-45df-8dfd-2f8eb1388615\nhash: 6545468b97\ncpu: 100m\nat: 2026-01-02T03:04:05Z\nday: 2026-01-02\n",
	"args:\n- --flag=a:b\n- -v\n- naïve ✅\n",
}

var otherStyles = []string{
	"a: yes\n", "on: 1\n", "1: a\n", "a: 010\n", "a: 0x1F\n", "a: 1_000\n", "a: 1e3\n", "a: .5\n", "a: 0b-1\n", "a: -0\n", "a: ~\n",
	"a: 18446744073709551615\n", "a: {b: c}\n", "a: >\n  b\n  c\n", "a: !!str 1\n", "? a\n: b\n", "a:\n  b\n", "a:\tb\n",
	"a: &x {b: 1}\nc:\n  <<: *x\n  b: 2\n", "--- {a: b}\n", "", "# nothing\n",
}

// canonical sorts keys and keeps every digit of a number.
func canonical(t *testing.T, text []byte) string {
	t.Helper()
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value), "%s", text)
	sorted, err := json.Marshal(value)
	require.NoError(t, err)
	return string(sorted)
}

// agrees holds a direct conversion, if there is one, against the library's.
func agrees(t *testing.T, document []byte) (direct bool) {
	t.Helper()
	got, direct := new(blockParser).convert(document)
	if direct {
		want, err := convertAnyStyle(document)
		require.NoError(t, err, "%q became %s", document, got)
		require.Equal(t, canonical(t, want), canonical(t, got), "%q", document)
	}
	return direct
}

func TestBlockStyleIsConvertedDirectly(t *testing.T) {
	for _, document := range blockStyle {
		assert.True(t, agrees(t, []byte(document)), "%q", document)
	}
}

func TestOtherStylesMeanWhatTheyDoToKubectl(t *testing.T) {
	for _, document := range otherStyles {
		want, err := yaml.YAMLToJSON([]byte(document))
		require.NoError(t, err)
		got, err := new(Converter).Convert([]byte(document))
		require.NoError(t, err, "%q", document)
		assert.Equal(t, canonical(t, want), canonical(t, got), "%q", document)
	}
}

var fragments = []string{
	" ", " ", " ", "\n", "\n", "word", "a much longer run of words", ":", ": ", "#", " #", "- ", "'", `"`, `\`,
	"{", "]", "&a", "*", "|", "é", "\t", "1", "0.5", "true", "no", "---",
}

func TestAnyStringThatKubectlPrintsIsConvertedDirectly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		text := "x"
		for range random.IntN(20) {
			if fragment := fragments[random.IntN(len(fragments))]; random.IntN(2) == 0 {
				text += fragment
			} else {
				text = fragment + text
			}
		}
		document, err := yaml.Marshal(map[string][]any{"items": {text, map[string]string{"key": text}}})
		require.NoError(t, err)
		require.True(t, agrees(t, document), "%q", document)
	}
}

func TestDamagedDocumentsAreNeverMisread(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	direct := 0
	for range 20000 {
		document := blockStyle[random.IntN(len(blockStyle))]
		for range 1 + random.IntN(3) {
			at := random.IntN(len(document))
			document = document[:at] + fragments[random.IntN(len(fragments))] + document[at+random.IntN(2):]
		}
		if agrees(t, []byte(document)) {
			direct++
		}
	}
	assert.Greater(t, direct, 2000)
}

func TestDuplicateKeyHasItsPathAndLine(t *testing.T) {
	_, err := new(Converter).Convert([]byte("items:\n- a: 1\n- b: 1\n  a: 2\n  b: 3\n"))
	var duplicate *DuplicateError
	require.ErrorAs(t, err, &duplicate)
	assert.Equal(t, []string{"items", "1", "b"}, duplicate.Path)
	assert.Equal(t, 5, duplicate.Line)
}

func TestTextAfterTheRootIsAnError(t *testing.T) {
	for _, document := range []string{"  a: 1\nb: 2\n", "{a: 1}\n{b: 2}\n", "a: 1\r---\rb: 2\n"} {
		_, err := new(Converter).Convert([]byte(document))
		assert.ErrorAs(t, err, new(*SyntaxError), "%q", document)
	}
}

func TestAliasesCannotExpandWithoutBound(t *testing.T) {
	document := "a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a,", 2000) + "]\n"
	_, err := new(Converter).Convert([]byte(document))
	assert.ErrorContains(t, err, "aliases expand to more than the limit")
}

func FuzzDirectConversion(f *testing.F) {
	for _, document := range append(blockStyle, otherStyles...) {
		f.Add([]byte(document))
	}
	f.Fuzz(func(t *testing.T, document []byte) { agrees(t, document) })
}
