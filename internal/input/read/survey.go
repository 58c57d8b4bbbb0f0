package read

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/input/read/describe"
	"github.com/podfit/podfit/internal/store"
	"github.com/podfit/podfit/internal/thirdparty"
	"github.com/podfit/podfit/internal/workload"
)

// This file searches a text that is not parsed, to tell what is lost with it.

// sighting is what such a text seems to hold.
type sighting struct {
	// kinds are those of its objects that a snapshot would keep.
	kinds []*store.Kind
	// object and description are the lines of the first of each, or 0.
	object, description int
	// dumped is set if it has objects that were saved from a cluster, and list if it has a list.
	dumped, list bool
	// unknown is set if there is no telling what it held. cut is set if a list or a stream breaks off, so that anything may be lost.
	unknown, cut bool
}

func (s sighting) found() bool { return s.object > 0 || s.description > 0 }

func (s sighting) where() string {
	if s.object > 0 {
		return fmt.Sprintf("line %d: objects stand among other text; save them as a file of their own", s.object)
	}
	return fmt.Sprintf("line %d: kubectl descriptions stand among other text; save them as a file of their own", s.description)
}

// from counts the lines of a part from the start of its file.
func (s sighting) from(line int) sighting {
	for _, at := range []*int{&s.object, &s.description} {
		if *at > 0 {
			*at += line - 1
		}
	}
	return s
}

func (s sighting) and(other sighting) sighting {
	for _, kind := range other.kinds {
		s.add(kind)
	}
	s.object, s.description = cmp.Or(s.object, other.object), cmp.Or(s.description, other.description)
	s.dumped, s.list, s.unknown, s.cut = s.dumped || other.dumped, s.list || other.list, s.unknown || other.unknown, s.cut || other.cut
	return s
}

// inList adds the kind that the items of a list take from it.
func (s sighting) inList(declared metav1.TypeMeta) sighting {
	s.add(keptKind(declared.Kind))
	return s
}

func (s *sighting) add(kind *store.Kind) {
	if kind != nil && !slices.Contains(s.kinds, kind) {
		s.kinds = append(s.kinds, kind)
	}
}

var keptKinds = slices.Concat(store.Kinds, workload.Custom(), thirdparty.Kinds())

// keptKind takes the name of a kind or of its list. It returns nil if a snapshot keeps no such kind.
func keptKind(name string) *store.Kind {
	name = strings.TrimSuffix(name, "List")
	if i := slices.IndexFunc(keptKinds, func(k *store.Kind) bool { return k.Kind == name }); i >= 0 {
		return keptKinds[i]
	}
	return nil
}

var (
	// kindOfObject tells an object's kind from a reference's by the key that follows it.
	kindOfObject = regexp.MustCompile(`\bkind["']?: *["']?(?:(\w+List)\b|(\w+)["']?,?[\s>]*["']?(?:metadata|apiVersion|spec)["']?:)`)
	itemsOfList  = regexp.MustCompile(`(?m)^[\s>]*"?items"?:|^\{.{0,200}"items":`)
	creationTime = regexp.MustCompile(`creationTimestamp"?: *["']?\d`)
	// nameAndValue is how settings spell a pair. kubectl would align the two.
	nameAndValue = regexp.MustCompile(`Name: \S+\s+Value: \S`)
)

func surveyOf(text []byte) sighting {
	seen, _ := survey(bufio.NewReaderSize(bytes.NewReader(text), min(len(text), bufferBytes)))
	return seen
}

// survey searches a text to its end.
func survey(text *bufio.Reader) (sighting, error) {
	s := surveyor{text: text}
	err := s.run(false)
	return s.seen, err
}

// surveyToDescription stops at the first description that can be read, and returns the lines of it that were consumed.
func surveyToDescription(text *bufio.Reader) (seen sighting, opening []byte, _ error) {
	s := surveyor{text: text}
	err := s.run(true)
	return s.seen, s.opening, err
}

// surveyor looks at two lines at a time, and does not count blank ones. It takes a long line in parts.
type surveyor struct {
	text    *bufio.Reader
	seen    sighting
	opening []byte
}

func (s *surveyor) run(stop bool) error {
	var pair []byte
	line, earlierLine := 1, 1
	for {
		part, err := s.text.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		if len(bytes.TrimSpace(part)) > 0 {
			pair = append(pair, part...)
			s.lookForObjects(part, line)
			s.lookForObjects(pair, earlierLine)
			if s.lookForDescription(pair, earlierLine) && stop {
				s.seen.description, s.opening = line-1, pair
				return nil
			}
			pair, earlierLine = append(pair[:0], part...), line
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			line++
		}
	}
}

func (s *surveyor) lookForObjects(pair []byte, line int) {
	has := func(word string) bool { return bytes.Contains(pair, []byte(word)) }
	s.seen.list = s.seen.list || has("items") && itemsOfList.Match(pair)
	s.seen.dumped = s.seen.dumped || has("creationTimestamp") && creationTime.Match(pair)
	if !has("kind") {
		return
	}
	for _, found := range kindOfObject.FindAllSubmatch(pair, -1) {
		if kind := keptKind(string(found[1]) + string(found[2])); kind != nil {
			s.seen.add(kind)
			s.seen.object = cmp.Or(s.seen.object, line)
		}
	}
}

// lookForDescription reports whether two lines open a description that can be read.
func (s *surveyor) lookForDescription(pair []byte, line int) bool {
	if !bytes.Contains(pair, []byte("Name:")) || nameAndValue.Match(pair) {
		return false
	}
	readable := describe.In(pair)
	if readable || hasDescriptionsWithCR(pair) {
		s.seen.description = cmp.Or(s.seen.description, line)
	}
	return readable
}
