package split

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/podfit/podfit/internal/store"
)

// jsonDocument emits one top-level value. The elements of a bare array, or of the
// "items" of an object, are emitted one by one.
func (s *splitter) jsonDocument() error {
	j := &jsonSplitter{splitter: s, outline: s.document[:0]}
	// Duplicate keys are left to the decoder of each piece, which can name the object.
	s.tokens.Reset(j, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	err := j.document()
	s.document = j.outline
	var syntax *jsontext.SyntacticError
	switch {
	case j.err != nil:
		return j.err
	case !errors.As(err, &syntax):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return &Error{s.line, "the JSON ends in the middle, so the file was cut short; save it again with: " + store.CaptureCommand}
	}
	j.advance(int(syntax.ByteOffset - j.offset))
	return &Error{s.line, fmt.Sprintf("not valid JSON: %v", syntax.Err)}
}

// jsonSplitter gives the decoder a copy of the stream's bytes, and consumes only those that the decoder has used. What follows the
// value, which may be YAML or a log, stays in the stream.
type jsonSplitter struct {
	*splitter
	// peeked is what the decoder has been given and the stream still holds. offset is where that begins.
	peeked []byte
	offset int64
	// outline is the document so far, less its items.
	outline []byte
	inItems bool
	// pieceStart is the offset after the latest item.
	pieceStart int64
	// err is the stream's own, or the limit's.
	err error
}

// Read is called only once the decoder needs more than the peeked bytes.
func (j *jsonSplitter) Read(p []byte) (int, error) {
	j.advance(len(j.peeked))
	if max(int(j.offset-j.pieceStart), len(j.outline)) > j.maxPieceBytes {
		j.err = j.tooLarge(j.line)
		return 0, j.err
	}
	if _, err := j.in.Peek(1); err != nil {
		if !errors.Is(err, io.EOF) {
			j.err = err
		}
		return 0, err
	}
	j.peeked, j.err = j.in.Peek(min(len(p), j.in.Buffered()))
	return copy(p, j.peeked), j.err
}

// advance consumes up to n of the peeked bytes from the stream.
func (j *jsonSplitter) advance(n int) {
	n = max(0, min(n, len(j.peeked)))
	if j.line += bytes.Count(j.peeked[:n], newline); !j.inItems {
		j.outline = append(j.outline, j.peeked[:n]...)
	}
	j.peeked, j.offset = j.peeked[n:], j.offset+int64(n)
	_, _ = j.in.Discard(n) // they are buffered
}

var newline = []byte("\n")

// token reads a token, and consumes the stream up to its end.
func (j *jsonSplitter) token() (jsontext.Token, error) {
	token, err := j.tokens.ReadToken()
	j.catchUp()
	return token, err
}

func (j *jsonSplitter) catchUp() { j.advance(int(j.tokens.InputOffset() - j.offset)) }

func (j *jsonSplitter) document() error {
	open, err := j.token()
	if err != nil {
		return err
	}
	whole := Piece{Role: Document, Line: j.line}
	j.outline = append(j.outline[:0], byte(open.Kind()))
	if open.Kind() == '[' {
		whole.Role, err = Tail, j.items(Piece{Role: Head, Line: whole.Line})
	}
	for err == nil && j.tokens.StackDepth() > 0 {
		var name jsontext.Token
		if name, err = j.token(); err != nil || name.Kind() == '}' {
			break
		} else if !holdsItems(name.String()) || j.tokens.PeekKind() != '[' {
			_, err = j.tokens.ReadValue()
		} else if _, err = j.token(); err == nil {
			whole.Role, err = Tail, j.items(Piece{Role: Head, Line: whole.Line, Text: append(j.outline, "]}"...)})
		}
	}
	if err != nil {
		return err
	}
	whole.Text = j.outline
	return j.emitWithinLimit(whole)
}

// holdsItems also takes the name that the field has in Kubernetes' internal types, which old releases of kubectl dumped.
func holdsItems(name string) bool { return name == "items" || name == "Items" }

// items emits the head, and then each element of the array that has been opened.
func (j *jsonSplitter) items(head Piece) error {
	err := j.emit(head)
	j.inItems = true
	for err == nil && j.tokens.PeekKind() != ']' {
		var item jsontext.Value
		if item, err = j.tokens.ReadValue(); err == nil {
			j.catchUp()
			j.pieceStart = j.offset
			err = j.emitWithinLimit(Piece{Role: Item, Line: j.line - bytes.Count(item, newline), Text: item})
		}
	}
	if err == nil {
		_, err = j.token()
	}
	j.outline, j.inItems = append(j.outline, ']'), false
	return err
}

func (j *jsonSplitter) emitWithinLimit(piece Piece) error {
	if len(piece.Text) > j.maxPieceBytes {
		return j.tooLarge(piece.Line)
	}
	return j.emit(piece)
}
