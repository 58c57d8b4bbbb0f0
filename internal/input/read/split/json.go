package split

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// jsonDocument emits one top-level value. The elements of a bare array, or of the
// "items" of an object, are emitted one by one.
func (s *splitter) jsonDocument() error {
	first, err := s.peekJSON()
	if err != nil {
		return err
	}
	start, role := s.line, Document
	if first == '[' {
		if err := s.jsonItems(Piece{Role: Head, Line: start}); err != nil {
			return err
		}
		return s.emit(Piece{Role: Tail, Line: start, Text: []byte("[]")})
	}
	scan := jsonScan{text: s.document[:0], stopAtItems: true}
	for {
		if err := s.scanJSON(&scan); err != nil {
			return err
		}
		if s.document = scan.text; scan.depth == 0 {
			return s.emit(Piece{Role: role, Line: start, Text: scan.text})
		}
		if err := s.jsonItems(Piece{Role: Head, Line: start, Text: append(scan.text, "[]}"...)}); err != nil {
			return err
		}
		scan.text, role = append(scan.text, "[]"...), Tail
	}
}

// jsonItems emits the head, and then each element of the array that comes next.
func (s *splitter) jsonItems(head Piece) error {
	if err := s.emit(head); err != nil {
		return err
	}
	for first := true; ; first = false {
		s.discard(1) // the bracket or a comma
		next, err := s.peekJSON()
		if err == nil && (next != ']' || !first) {
			next, err = s.jsonItem()
		}
		switch {
		case err != nil:
			return err
		case next == ']':
			s.discard(1)
			return nil
		case next != ',':
			return &Error{s.line, "not valid JSON: a comma or ] must follow an item"}
		}
	}
}

// jsonItem emits one element and returns the character after it.
func (s *splitter) jsonItem() (byte, error) {
	start, scan := s.line, jsonScan{text: s.item[:0]}
	if err := s.scanJSON(&scan); err != nil {
		return 0, err
	}
	if s.item = scan.text; len(s.item) == 0 {
		return 0, &Error{start, "not valid JSON: a comma has no item after it"}
	}
	if err := s.emit(Piece{Role: Item, Line: start, Text: s.item}); err != nil {
		return 0, err
	}
	return s.peekJSON()
}

// discard drops bytes that were peeked at, which cannot fail.
func (s *splitter) discard(n int) { _, _ = s.in.Discard(n) }

// buffered returns at least one unread byte of a value that has begun.
func (s *splitter) buffered() ([]byte, error) {
	if _, err := s.in.Peek(1); errors.Is(err, io.EOF) {
		return nil, &Error{s.line, "the JSON ends in the middle, so the file was cut short; " +
			"save it again with kubectl get … -o json"}
	} else if err != nil {
		return nil, err
	}
	return s.in.Peek(s.in.Buffered())
}

// peekJSON skips white space and returns the next character, unread.
func (s *splitter) peekJSON() (byte, error) {
	for {
		chunk, err := s.buffered()
		if err != nil {
			return 0, err
		}
		for i, c := range chunk {
			if c == '\n' {
				s.line++
			} else if c != ' ' && c != '\t' && c != '\r' {
				s.discard(i)
				return c, nil
			}
		}
		s.discard(len(chunk))
	}
}

func (s *splitter) scanJSON(scan *jsonScan) error {
	for start := s.line; ; {
		chunk, err := s.buffered()
		if err != nil {
			return err
		}
		used, lines, stopped := scan.advance(chunk)
		s.discard(used)
		s.line += lines
		switch {
		case len(scan.text) > s.maxPieceBytes:
			return s.tooLarge(start)
		case stopped && scan.inString:
			return &Error{s.line, "not valid JSON: a string lacks its closing quote"}
		case stopped:
			return nil
		}
	}
}

// jsonScan copies one value by matching its brackets. It leaves out indentation, which is
// more than half of what kubectl prints.
type jsonScan struct {
	text              []byte
	stopAtItems       bool
	depth             int
	inString, escaped bool
}

var (
	structural  = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true, ',': true, '\n': true}
	endsLiteral = [256]bool{'"': true, '\\': true, '\n': true}
)

// advance takes bytes from chunk. It stops after the value, before an array of items, or
// before a line break in a string.
func (j *jsonScan) advance(chunk []byte) (used, lines int, stopped bool) {
	i, copied := 0, 0
	for i < len(chunk) && !stopped {
		if j.inString {
			i, stopped = j.skipString(chunk, i)
			continue
		}
		c := chunk[i]
		if i++; !structural[c] {
			continue
		}
		switch c {
		case '"':
			j.inString = true
		case '\n':
			j.text = append(j.text, chunk[copied:i]...)
			i = skipIndent(chunk, i)
			copied = i
			lines++
		case '{', '[':
			if c == '[' && j.depth == 1 && j.stopAtItems {
				j.text, copied = append(j.text, chunk[copied:i-1]...), i-1
				if endsInItemsKey(j.text) {
					return copied, lines, true
				}
			}
			j.depth++
		default:
			if j.depth == 0 { // what follows a scalar
				i, stopped = i-1, true
			} else if c != ',' {
				j.depth--
				stopped = j.depth == 0
			}
		}
	}
	j.text = append(j.text, chunk[copied:i]...)
	return i, lines, stopped
}

func (j *jsonScan) skipString(chunk []byte, i int) (next int, broken bool) {
	if j.escaped {
		j.escaped = false
		return i + 1, false
	}
	for i < len(chunk) && !endsLiteral[chunk[i]] {
		i++
	}
	if i == len(chunk) || chunk[i] == '\n' {
		return i, i < len(chunk)
	}
	j.escaped = chunk[i] == '\\'
	j.inString = j.escaped
	return i + 1, false
}

func skipIndent(chunk []byte, i int) int {
	const fourSpaces = 0x20202020
	for i+4 <= len(chunk) && binary.LittleEndian.Uint32(chunk[i:]) == fourSpaces {
		i += 4
	}
	for i < len(chunk) && chunk[i] == ' ' {
		i++
	}
	return i
}

func endsInItemsKey(text []byte) bool {
	text, colon := bytes.CutSuffix(bytes.TrimSpace(text), []byte(":"))
	text, items := bytes.CutSuffix(bytes.TrimSpace(text), []byte(`"items"`))
	return colon && items && !bytes.HasSuffix(text, []byte(`\`))
}
