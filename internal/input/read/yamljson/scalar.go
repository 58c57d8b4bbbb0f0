package yamljson

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// scalar writes a value within the collection at a column, and moves to the next content.
func (p *blockParser) scalar(column int) bool {
	switch rest := p.text[p.pos:]; {
	case rest[0] == '"' || rest[0] == '\'':
		return p.quoted() && p.endLine()
	case rest[0] == '|':
		return p.literal(column)
	case rest[0] == '{' && rest[1] == '}', rest[0] == '[' && rest[1] == ']':
		p.out = append(p.out, rest[:2]...)
		p.pos += 2
		return p.endLine()
	default:
		return p.atPlain() && p.plain(column)
	}
}

func (p *blockParser) writeString(s []byte) {
	p.out, _ = jsontext.AppendQuote(p.out, s) // fails only on invalid UTF-8
}

func (p *blockParser) atPlain() bool {
	switch p.text[p.pos] {
	case '-', '?', ':':
		return !p.blankAt(p.pos + 1)
	case ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '\'', '"', '%', '@', '`':
		return false
	}
	return true
}

// plainRun moves past unquoted text, up to the spaces before a line's end, a comment or a
// key's colon.
func (p *blockParser) plainRun() []byte {
	text, start, end := p.text, p.pos, p.pos
	for ; ; end++ {
		c := text[end]
		if c > ':' {
			continue
		}
		if c == '\n' || c == ':' && p.blankAt(end+1) || c == ' ' && text[end+1] == '#' {
			break
		}
	}
	for end > start && text[end-1] == ' ' {
		end--
	}
	p.pos = end
	return text[start:end]
}

func (p *blockParser) plain(column int) bool {
	value := p.plainRun()
	for folded := false; ; folded = true {
		end := p.pos
		if !p.endLine() {
			return false
		}
		if p.indent <= column {
			break
		}
		gap := p.text[end:p.pos]
		if bytes.IndexByte(gap, '#') >= 0 {
			return false
		}
		if !folded {
			p.scratch = append(p.scratch[:0], value...)
		}
		p.fold(bytes.Count(gap, []byte("\n")))
		p.scratch = append(p.scratch, p.plainRun()...)
		value = p.scratch
	}
	switch resolve(value) {
	case textual:
		p.writeString(value)
	case verbatim:
		p.out = append(p.out, value...)
	default:
		return false
	}
	return true
}

// fold joins two lines of a scalar that some line breaks separate.
func (p *blockParser) fold(breaks int) {
	if breaks == 1 {
		p.scratch = append(p.scratch, ' ')
	}
	p.newlines(breaks - 1)
}

func (p *blockParser) newlines(n int) {
	for range n {
		p.scratch = append(p.scratch, '\n')
	}
}

// quoted writes a scalar in single or double quotes, and moves past it.
func (p *blockParser) quoted() bool {
	quote := p.text[p.pos]
	p.scratch = p.scratch[:0]
	for p.pos++; ; {
		switch c := p.text[p.pos]; {
		case c == '\'' && quote == c && p.text[p.pos+1] == c:
			p.scratch = append(p.scratch, c)
			p.pos += 2
		case c == quote:
			p.pos++
			p.writeString(p.scratch)
			return true
		case c == '\\' && quote == '"':
			if !p.escape() {
				return false
			}
		case c == ' ' || c == '\n':
			start := p.pos
			breaks, ok := p.skipBlanks()
			if !ok {
				return false
			}
			if breaks == 0 {
				p.scratch = append(p.scratch, p.text[start:p.pos]...)
			}
			p.fold(breaks)
		default:
			p.scratch = append(p.scratch, c)
			p.pos++
		}
	}
}

// skipBlanks moves past spaces and line breaks inside quotes, to text that is indented.
func (p *blockParser) skipBlanks() (breaks int, ok bool) {
	for ; p.pos < len(p.text); p.pos++ {
		if !p.blankAt(p.pos) {
			return breaks, p.text[p.pos-1] == ' '
		}
		if p.text[p.pos] == '\n' {
			breaks++
		}
	}
	return breaks, false
}

func (p *blockParser) escape() bool {
	const letters, meanings = "\"\\ 0abtnvfre", "\"\\ \x00\a\b\t\n\v\f\r\x1b"
	p.pos++
	c := p.text[p.pos]
	if c == '\n' {
		breaks, ok := p.skipBlanks()
		p.newlines(breaks - 1)
		return ok
	}
	p.pos++
	if i := strings.IndexByte(letters, c); i >= 0 {
		p.scratch = append(p.scratch, meanings[i])
		return true
	}
	width := strings.IndexByte("xuU", c)
	if width < 0 {
		return false
	}
	digits := p.text[p.pos:min(p.pos+2<<width, len(p.text))]
	code, err := strconv.ParseUint(string(digits), 16, 31)
	p.scratch = utf8.AppendRune(p.scratch, rune(code))
	p.pos += len(digits)
	return err == nil && utf8.ValidRune(rune(code))
}

// literal writes a scalar that begins with "|", and moves to the next content.
func (p *blockParser) literal(column int) bool {
	indent, chomping := 0, byte(0)
	if p.pos++; '1' <= p.text[p.pos] && p.text[p.pos] <= '9' {
		indent = column + int(p.text[p.pos]-'0')
		p.pos++
	}
	if c := p.text[p.pos]; c == '-' || c == '+' {
		chomping = c
		p.pos++
	}
	if p.text[p.pos] != '\n' {
		return false
	}
	breaks, ok := p.literalLines(column, indent)
	switch chomping {
	case '+':
		p.newlines(breaks)
	case 0:
		p.newlines(1)
	}
	p.writeString(p.scratch)
	p.seekContent()
	return ok
}

// literalLines gathers a literal's lines, and counts the line breaks after the last. An
// indent of 0 is taken from the first line.
func (p *blockParser) literalLines(column, indent int) (breaks int, ok bool) {
	p.scratch = p.scratch[:0]
	for p.pos++; p.pos < len(p.text); p.skipLine() {
		spaces := p.afterSpaces(p.pos) - p.pos
		blank := p.text[p.pos+spaces] == '\n'
		if blank && spaces <= indent {
			breaks++
			continue
		}
		if indent == 0 {
			if blank || spaces <= column {
				return 0, false
			}
			indent = spaces
		}
		if spaces < indent {
			break
		}
		line := p.text[p.pos+indent:]
		p.newlines(breaks)
		p.scratch = append(p.scratch, line[:bytes.IndexByte(line, '\n')]...)
		breaks = 1
	}
	return breaks, len(p.scratch) > 0
}
