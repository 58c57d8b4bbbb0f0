package yamljson

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

const (
	maxDepth = 100
	// maxKeyBytes is under the 1024 characters that YAML allows an implicit key.
	maxKeyBytes = 1000
	// maxUnsortedKeys bounds the search for a duplicate among keys that are out of order.
	maxUnsortedKeys = 1000
	endOfText       = -1
)

// blockParser converts block mappings and sequences of scalars. Each method reports
// false as soon as it meets anything else, whether valid YAML or not.
type blockParser struct {
	text []byte // ends in a newline, which stops every scan
	pos  int
	// lineStart and indent describe the line that holds pos.
	lineStart, indent int

	out     []byte
	scratch []byte
	keys    []span // of the open mappings, within out
	depth   int
}

type span struct{ start, end int }

func (p *blockParser) convert(text []byte) ([]byte, bool) {
	if !bytes.HasSuffix(text, []byte("\n")) || !ordinary(text) {
		return nil, false
	}
	*p = blockParser{text: text, out: p.out[:0], scratch: p.scratch, keys: p.keys[:0]}
	p.seekContent()
	if p.indent == endOfText || !p.collection() || p.indent != endOfText {
		return nil, false
	}
	return p.out, true
}

// ordinary reports whether text lacks tabs, control characters and unusual line breaks.
func ordinary(text []byte) bool {
	for i := 0; i < len(text); i++ {
		if c := text[i]; c-' ' < 0x7f-' ' || c == '\n' {
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if r < 0xa0 || r == 0x2028 || r == 0x2029 || r == 0xfeff || 0xfffd <= r && r <= 0xffff {
			return false
		}
		i += size - 1
	}
	return true
}

// seekContent moves from the start of a line to the next thing that is not a comment.
func (p *blockParser) seekContent() {
	for p.pos < len(p.text) {
		p.lineStart = p.pos
		p.skipSpaces()
		if !p.atLineEnd() {
			p.indent = p.pos - p.lineStart
			return
		}
		p.skipLine()
	}
	p.indent = endOfText
}

func (p *blockParser) skipSpaces() { p.pos = p.afterSpaces(p.pos) }

func (p *blockParser) afterSpaces(i int) int {
	for text := p.text; text[i] == ' '; {
		i++
	}
	return i
}

func (p *blockParser) skipLine() { p.pos += bytes.IndexByte(p.text[p.pos:], '\n') + 1 }

func (p *blockParser) atLineEnd() bool { return p.text[p.pos] == '\n' || p.text[p.pos] == '#' }

func (p *blockParser) blankAt(i int) bool { return p.text[i] == ' ' || p.text[i] == '\n' }

func (p *blockParser) atDash() bool { return p.text[p.pos] == '-' && p.blankAt(p.pos+1) }

// endLine moves past the rest of a line, which may hold only a comment.
func (p *blockParser) endLine() bool {
	if !p.blankAt(p.pos) {
		return false
	}
	if p.skipSpaces(); !p.atLineEnd() {
		return false
	}
	p.skipLine()
	p.seekContent()
	return true
}

func (p *blockParser) collection() bool {
	if p.depth++; p.depth > maxDepth {
		return false
	}
	var ok bool
	if column := p.pos - p.lineStart; p.atDash() {
		ok = p.sequence(column)
	} else {
		ok = p.mapping(column)
	}
	p.depth--
	return ok
}

func (p *blockParser) sequence(column int) bool {
	for separator := byte('['); ; separator = ',' {
		p.out = append(p.out, separator)
		p.pos++
		if !p.entry(column) || p.indent > column {
			return false
		}
		if p.indent < column || !p.atDash() {
			p.out = append(p.out, ']')
			return true
		}
	}
}

func (p *blockParser) entry(column int) bool {
	if p.endLine() {
		return p.nested(p.indent > column)
	}
	if p.atDash() || p.atKey() {
		return p.collection()
	}
	return p.scalar(column)
}

// nested writes the collection on the lines that follow, or null if there is none.
func (p *blockParser) nested(present bool) bool {
	if present {
		return p.collection()
	}
	p.out = append(p.out, "null"...)
	return true
}

func (p *blockParser) mapping(column int) bool {
	firstKey := len(p.keys)
	var greatest span
	for separator := byte('{'); ; separator = ',' {
		p.out = append(p.out, separator)
		start := len(p.out)
		if !p.key() || !p.remember(span{start, len(p.out) - 1}, p.keys[firstKey:], &greatest) {
			return false
		}
		p.out = append(p.out, ':')
		if !p.value(column) || p.indent > column {
			return false
		}
		if p.indent < column {
			p.out, p.keys = append(p.out, '}'), p.keys[:firstKey]
			return true
		}
	}
}

// remember records a key, unless it is among the earlier ones. kubectl sorts keys, so
// nearly all are greater than any before them.
func (p *blockParser) remember(key span, earlier []span, greatest *span) bool {
	name := p.out[key.start:key.end]
	same := func(other span) bool { return bytes.Equal(name, p.out[other.start:other.end]) }
	if bytes.Compare(name, p.out[greatest.start:greatest.end]) > 0 {
		*greatest = key
	} else if len(earlier) > maxUnsortedKeys || slices.ContainsFunc(earlier, same) {
		return false
	}
	p.keys = append(p.keys, key)
	return true
}

func (p *blockParser) value(column int) bool {
	if p.endLine() {
		return p.nested(p.indent > column || p.indent == column && p.atDash())
	}
	return p.scalar(column)
}

func (p *blockParser) atKey() bool {
	pos, written := p.pos, len(p.out)
	found := p.key()
	p.pos, p.out = pos, p.out[:written]
	return found
}

// key writes a key that is a string on one line, and moves past its colon.
func (p *blockParser) key() bool {
	start := p.pos
	if c := p.text[start]; c == '"' || c == '\'' {
		if !p.quoted() || bytes.IndexByte(p.text[start:p.pos], '\n') >= 0 {
			return false
		}
	} else {
		if !p.atPlain() {
			return false
		}
		name := p.plainRun()
		if resolve(name) != textual || bytes.HasPrefix(name, []byte("...")) || bytes.HasPrefix(name, []byte("---")) {
			return false
		}
		p.writeString(name)
	}
	if p.text[p.pos] != ':' || !p.blankAt(p.pos+1) || p.pos-start > maxKeyBytes {
		return false
	}
	p.pos++
	return true
}
