package split

import (
	"bytes"
	"errors"
	"io"
	"regexp"
)

// MaxWholeYAML is the size up to which a YAML list stays in one piece, so that its items
// can share anchors.
const MaxWholeYAML = 4 << 20

func (s *splitter) yamlDocument() error {
	start := s.line
	s.document = s.document[:0]
	for len(s.document) <= min(MaxWholeYAML, s.maxPieceBytes) {
		line, err := s.documentLine(s.line == start)
		if err != nil {
			return err
		}
		if line == nil {
			return s.emit(Piece{Role: Document, YAML: true, Line: start, Text: s.document})
		}
		s.document = append(s.document, line...)
	}
	list := yamlList{splitter: s, start: start, next: start}
	for line := range bytes.Lines(s.document) {
		if err := list.add(line); err != nil {
			return err
		}
	}
	for {
		line, err := s.documentLine(false)
		if err != nil {
			return err
		}
		if line == nil {
			return list.finish()
		}
		if err := list.add(line); err != nil {
			return err
		}
	}
}

// documentLine returns the next line of a YAML document, or nil at its end.
func (s *splitter) documentLine(first bool) ([]byte, error) {
	ahead, err := s.in.Peek(max(len(logsStart), len(dumpEnd)))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !first && endsDocument(ahead) {
		return nil, nil
	}
	return s.readLine()
}

func endsDocument(ahead []byte) bool {
	if len(ahead) < 3 || ahead[0] == ' ' {
		return false
	}
	if marker := string(ahead[:3]); marker == "---" || marker == "..." {
		return len(ahead) == 3 || isSpace(ahead[3])
	}
	return bytes.HasPrefix(ahead, logsStart) || string(ahead) == dumpEnd
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

// yamlList sorts the lines of a long document into its top-level items and the rest.
type yamlList struct {
	*splitter
	start, next int // line numbers
	role        Role

	envelope []byte
	// afterKey is set from "items:" until the first item.
	afterKey bool
	// itemLine is where the open item began, or 0. Its dash is at column.
	itemLine, column int
}

var itemsKey = regexp.MustCompile(`^(items|"items"|'items'):([ \t]+(#.*)?)?\n`)

func (l *yamlList) add(line []byte) error {
	if err := l.route(line); err != nil {
		return err
	}
	l.next++
	if len(l.envelope) > l.maxPieceBytes {
		return l.tooLarge(l.start)
	}
	if l.itemLine > 0 && len(l.item) > l.maxPieceBytes {
		return l.tooLarge(l.itemLine)
	}
	return nil
}

func (l *yamlList) route(line []byte) error {
	if l.itemLine > 0 && len(line) > l.column+1 && isIndent(line[:l.column+1]) {
		l.item = append(l.item, line...)
		return nil
	}
	content := bytes.TrimLeft(line, " \t")
	column := len(line) - len(content)
	silent := content[0] == '\n' || content[0] == '#'
	if l.itemLine > 0 && silent {
		l.item = append(l.item, line...)
		return nil
	}
	inItems := l.afterKey || l.itemLine > 0 && column == l.column
	if err := l.closeItem(); err != nil {
		return err
	}
	if inItems && content[0] == '-' && isSpace(content[1]) {
		return l.openItem(line, column)
	}
	l.envelope = append(l.envelope, line...)
	l.afterKey = l.afterKey && silent || column == 0 && itemsKey.Match(line)
	return nil
}

func isIndent(text []byte) bool { return len(bytes.TrimLeft(text, " ")) == 0 }

func (l *yamlList) openItem(line []byte, column int) error {
	l.item = append(l.item[:0], line...)
	l.item[column] = ' ' // without its dash, the item is a document
	l.itemLine, l.column = l.next, column
	if !l.afterKey {
		return nil
	}
	l.afterKey, l.role = false, Tail
	l.envelope = append(l.envelope, " []\n"...)
	return l.emit(Piece{Role: Head, YAML: true, Line: l.start, Text: l.envelope})
}

func (l *yamlList) closeItem() error {
	line := l.itemLine
	if line == 0 {
		return nil
	}
	l.itemLine = 0
	return l.emit(Piece{Role: Item, YAML: true, Line: line, Text: l.item})
}

var (
	versionKey = regexp.MustCompile(`(?m)^apiVersion:`)
	kindKey    = regexp.MustCompile(`(?m)^["']?kind["']? *:`)
)

func (l *yamlList) finish() error {
	if versionKey.Match(l.envelope) && !kindKey.Match(l.envelope) {
		l.itemLine = 0 // The list was cut short, and its last item may parse though it lacks fields.
	}
	if err := l.closeItem(); err != nil {
		return err
	}
	return l.emit(Piece{Role: l.role, YAML: true, Line: l.start, Text: l.envelope})
}
