// Package split cuts a stream of YAML and JSON into pieces that can be decoded apart, so
// that a list of any length is read in bounded memory and on all cores.
//
// In YAML it finds boundaries and nothing more: whoever decodes a piece checks its syntax.
package split

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/podfit/podfit/internal/fault"
)

// Role says what part of a stream a Piece is.
type Role int

// A document comes as one Document, or as a Head, any number of Items, and a Tail.
const (
	Document Role = iota
	// Head is a list as far as its items, closed so that it parses. It is empty for a bare array.
	Head
	Item
	// Tail is the whole list but for its items.
	Tail
)

// Piece is a part of a stream that parses by itself.
type Piece struct {
	Role Role
	YAML bool
	// Line is where the piece begins, counting from 1.
	Line int
	// Text keeps the lines of the source, except in a Tail.
	Text []byte
	// Template is the one that Helm names in a comment ahead of the document, if it does.
	Template string
}

// Error says why a stream cannot be cut into pieces.
type Error struct {
	Line    int
	Problem string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// Pieces calls emit for each piece of the stream, in order. A piece's text is valid only
// during the call. It passes over the container logs of "kubectl cluster-info dump".
// The error is an *Error or ErrEndsInLog, or else came from in or emit.
func Pieces(in *bufio.Reader, maxPieceBytes int, emit func(Piece) error) error {
	template := ""
	s := splitter{in: in, maxPieceBytes: maxPieceBytes, line: 1, emit: func(piece Piece) error {
		piece.Template = template
		return emit(piece)
	}}
	for {
		ahead, err := in.Peek(lookahead)
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case len(ahead) == 0:
			return nil
		case bytes.HasPrefix(ahead, logsStart):
			err = s.skipLogs()
		case len(ahead) > len("====") && bytes.HasPrefix(logsStart, ahead):
			return ErrEndsInLog
		case filler.Match(ahead) || toolOutput.Match(ahead):
			if comment := helmSource.FindSubmatch(ahead); comment != nil {
				template = string(comment[1])
			} else if bytes.HasPrefix(ahead, []byte("---")) {
				template = ""
			}
			err = s.skipLine()
		case jsonStart.Match(ahead):
			err, template = s.jsonDocument(), ""
		default:
			err, template = s.yamlDocument(), ""
		}
		if err != nil {
			return err
		}
	}
}

const lookahead = 256

// dumpEnd begins the last line of "kubectl cluster-info dump". Old releases print it after a dump to standard output too.
const dumpEnd = "Cluster info dumped to "

// ErrEndsInLog is the error for a stream that is cut off within a container's log. All pieces ahead of the log were whole.
var ErrEndsInLog = errors.New("the file ends within a container's log")

// OpensWithLog reports whether a text begins with a container's log from "kubectl cluster-info dump".
func OpensWithLog(head []byte) bool { return bytes.HasPrefix(head, logsStart) }

var (
	// filler matches a line between documents that says nothing.
	filler     = regexp.MustCompile(`^(%YAML |(---|\.\.\.)?[ \t\r]*\n|(---[ \t]|\.\.\.[ \t])?[ \t]*#|(---|\.\.\.)$)`)
	helmSource = regexp.MustCompile(`^# Source: (\S[^\r\n]*?) *[\r\n]`)
	// toolOutput matches what helm and kubectl print around their output.
	toolOutput = regexp.MustCompile(`^((Pulled|Digest|Warning|WARNING): \S|[IW]\d{4} \d\d:\d\d:\d\d|\w+\.go:\d+: |` + dumpEnd + `)`)
	// jsonStart leaves YAML's flow style, whose keys are rarely quoted, to the YAML parser.
	jsonStart = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*(\{\s*["}]|["\]]))`)

	logsStart = []byte("==== START logs for ")
	logsEnd   = []byte("==== END logs for ")
)

type splitter struct {
	in            *bufio.Reader
	maxPieceBytes int
	emit          func(Piece) error
	line          int // of the next unread byte

	document, item, lineBuffer []byte
	tokens                     jsontext.Decoder
}

func (s *splitter) tooLarge(line int) error {
	return fault.Errorf(fault.ErrLimit, "%w", &Error{line, fmt.Sprintf("an object is larger than the limit of %d bytes", s.maxPieceBytes)})
}

// readLine returns the next line, ending in a bare line feed, or nil after the last one.
// The line is valid until the next read.
func (s *splitter) readLine() ([]byte, error) {
	line, err := s.in.ReadSlice('\n')
	if err == nil && !bytes.HasSuffix(line, []byte("\r\n")) {
		s.line++
		return line, nil
	}
	s.lineBuffer = append(s.lineBuffer[:0], line...)
	for errors.Is(err, bufio.ErrBufferFull) {
		if len(s.lineBuffer) > s.maxPieceBytes {
			return nil, s.tooLarge(s.line)
		}
		line, err = s.in.ReadSlice('\n')
		s.lineBuffer = append(s.lineBuffer, line...)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if len(s.lineBuffer) == 0 {
		return nil, nil
	}
	s.line++
	s.lineBuffer = append(bytes.TrimRight(s.lineBuffer, "\r\n"), '\n')
	return s.lineBuffer, nil
}

// skipLine stops at a carriage return too, since that ends a comment in YAML.
func (s *splitter) skipLine() error {
	for range s.maxPieceBytes {
		switch c, err := s.in.ReadByte(); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil || c == '\r':
			return err
		case c == '\n':
			s.line++
			return nil
		}
	}
	return s.tooLarge(s.line)
}

// skipLogs looks for the end marker anywhere in a line, as a log may lack its last newline. A line may have any length.
func (s *splitter) skipLogs() error {
	ended := false
	for s.lineBuffer = s.lineBuffer[:0]; ; {
		part, err := s.in.ReadSlice('\n')
		overlap := s.lineBuffer[max(0, len(s.lineBuffer)-len(logsEnd)):]
		s.lineBuffer = append(append(s.lineBuffer[:0], overlap...), part...)
		ended = ended || bytes.Contains(s.lineBuffer, logsEnd)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case errors.Is(err, io.EOF) && !ended:
			return ErrEndsInLog
		case err != nil && !errors.Is(err, io.EOF):
			return err
		}
		if s.line++; ended {
			return nil
		}
	}
}
