package explain

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"io"
	"regexp"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/simulate"
)

// This file writes the form of the JSON in which equal rows and matrices stand once.

const compactVersion = APIVersion + "-compact"

// compactReport is a report whose matrices are indexes into Matrices, and those lists of indexes into Rows.
type compactReport struct {
	Report
	Rows     []compactRow     `json:"rows"`
	Matrices [][]int          `json:"matrices"`
	Subjects []compactSubject `json:"subjects"`
}

type compactRow struct {
	Node       string            `json:"node"`
	Rejections []json.RawMessage `json:"rejections"`
}

type compactSubject struct {
	Subject
	SkippedNodes *matrixRef   `json:"skippedNodes,omitempty"`
	Pods         []compactPod `json:"pods"`
}

type compactPod struct {
	simulate.PodResult
	Matrix *matrixRef `json:"matrix,omitempty"`
}

// matrixRef names a matrix. The pods of a DaemonSet share their rows but for the node that each must run on, so that stands here.
type matrixRef struct {
	Index    int    `json:"index"`
	PinnedTo string `json:"pinnedTo,omitempty"`
}

// pinPlaceholder stands for matrixRef.PinnedTo. No node can have that name.
const pinPlaceholder = "$pinnedTo"

// pinTo returns the part of an encoded rejection that asks for one node by name. It has bare quotes, so no string can hold it.
func pinTo(node string) []byte {
	return []byte(`"key":"metadata.name","operator":"In","wanted":["` + node + `"]`)
}

var anyPin = regexp.MustCompile(`"key":"metadata\.name","operator":"In","wanted":\["([\w.-]+)"\]`)

// WriteCompactJSON writes the data of [Report.WriteJSON] with each distinct row and matrix once. [ReadJSON] opens it.
func (r *Report) WriteCompactJSON(w io.Writer) (err error) {
	defer fault.Recover(&err)
	c := &compactWriter{
		jsonWriter: jsonWriter{out: bufio.NewWriterSize(w, 64<<10)},
		refs:       map[matrixID]*matrixRef{}, rowAt: map[checksum]int{}, matrixAt: map[checksum]int{},
	}
	head := *r
	head.APIVersion = compactVersion
	c.open(struct {
		*Report
		Subjects hiddenField `json:"subjects,omitzero"`
	}{Report: &head})
	c.text(`,"rows":[`)
	subjects := mapKeepingNil(r.Subjects, func(s Subject) compactSubject {
		return compactSubject{s, c.add(s.SkippedNodes), mapKeepingNil(s.Pods, func(p simulate.PodResult) compactPod { return compactPod{p, c.add(p.Matrix)} })}
	})
	c.text(`],"matrices":`)
	writeJSONList(&c.jsonWriter, append([][]byte{}, c.matrices...), func(matrix *[]byte) { c.bytes(*matrix) })
	c.text(`,"subjects":`)
	writeJSONList(&c.jsonWriter, subjects, func(s *compactSubject) {
		c.open(s)
		c.text("}")
	})
	return c.end()
}

func mapKeepingNil[T, U any](items []T, convert func(T) U) []U {
	if items == nil {
		return nil
	}
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

type checksum [sha256.Size]byte

// compactWriter writes each row when it first meets it, and keeps only its checksum.
type compactWriter struct {
	jsonWriter
	refs            map[matrixID]*matrixRef
	rowAt, matrixAt map[checksum]int
	matrices        [][]byte
}

// add returns nil for an empty matrix.
func (c *compactWriter) add(matrix []simulate.Row) *matrixRef {
	if len(matrix) == 0 {
		return nil
	} else if known := c.refs[identify(matrix)]; known != nil {
		return known
	}
	ref, indexes := &matrixRef{}, make([]int, len(matrix))
	for i := 0; i < len(matrix) && c.err == nil; i++ {
		c.spare, c.err = appendRow(c.spare[:0], &matrix[i])
		row := c.spare
		if ref.PinnedTo == "" {
			if pin := anyPin.FindSubmatch(row); pin != nil {
				ref.PinnedTo = string(pin[1])
			}
		}
		if ref.PinnedTo != "" {
			row = bytes.ReplaceAll(row, pinTo(ref.PinnedTo), pinTo(pinPlaceholder))
		}
		var isNew bool
		if indexes[i], isNew = number(c.rowAt, row); isNew {
			if indexes[i] > 0 {
				c.text(",")
			}
			c.bytes(row)
		}
	}
	encoded, _ := json.Marshal(indexes) // numbers always encode
	var isNew bool
	if ref.Index, isNew = number(c.matrixAt, encoded); isNew {
		c.matrices = append(c.matrices, encoded)
	}
	c.refs[identify(matrix)] = ref
	return ref
}

// number gives each distinct text the next index.
func number(known map[checksum]int, text []byte) (index int, isNew bool) {
	sum := sha256.Sum256(text)
	if index, seen := known[sum]; seen {
		return index, false
	}
	known[sum] = len(known)
	return len(known) - 1, true
}
