package explain

import (
	"bufio"
	"encoding/json"
	"io"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/simulate"
)

// keptMatrixBytes bounds the encoded matrices that wait for a later pod.
const keptMatrixBytes = 256 << 20

// WriteJSON writes the data that json.Marshal gives, on one line. It holds a matrix at a time,
// not the report, and encodes a matrix that several pods share only once.
// The file report.schema.json in this package describes the output.
func (r *Report) WriteJSON(w io.Writer) (err error) {
	defer fault.Recover(&err)
	j := &jsonWriter{out: bufio.NewWriterSize(w, 64<<10), uses: map[matrixID]int{}, kept: map[matrixID][]byte{}}
	for i := range r.Subjects {
		for _, pod := range r.Subjects[i].Pods {
			if len(pod.Matrix) > 0 {
				j.uses[identify(pod.Matrix)]++
			}
		}
	}
	j.open(struct {
		*Report
		Subjects hiddenField `json:"subjects,omitzero"`
	}{Report: r})
	j.text(`,"subjects":`)
	writeJSONList(j, r.Subjects, j.subject)
	return j.end()
}

// end closes the report's brace.
func (j *jsonWriter) end() error {
	if j.text("}\n"); j.err != nil {
		return j.err
	}
	return j.out.Flush()
}

// hiddenField shadows an embedded field that is streamed instead.
type hiddenField struct{}

// matrixID is equal for matrices that share their rows.
type matrixID struct {
	first *simulate.Row
	rows  int
}

func identify(matrix []simulate.Row) matrixID { return matrixID{&matrix[0], len(matrix)} }

// jsonWriter does nothing after its first error.
type jsonWriter struct {
	out       *bufio.Writer
	err       error
	uses      map[matrixID]int
	kept      map[matrixID][]byte
	keptBytes int
	// spare is the buffer of a matrix that is no longer needed.
	spare []byte
}

func (j *jsonWriter) bytes(data []byte) {
	if j.err == nil {
		_, j.err = j.out.Write(data)
	}
}

func (j *jsonWriter) text(text string) { j.bytes([]byte(text)) }

// open writes a struct without its closing brace.
func (j *jsonWriter) open(fields any) {
	if j.err != nil {
		return
	}
	var data []byte
	if data, j.err = json.Marshal(fields); j.err == nil {
		j.bytes(data[:len(data)-1])
	}
}

func writeJSONList[T any](j *jsonWriter, items []T, write func(*T)) {
	if items == nil {
		j.text("null")
		return
	}
	j.text("[")
	for i := 0; i < len(items) && j.err == nil; i++ {
		if i > 0 {
			j.text(",")
		}
		write(&items[i])
	}
	j.text("]")
}

func (j *jsonWriter) subject(s *Subject) {
	j.open(struct {
		*Subject
		Pods hiddenField `json:"pods,omitzero"`
	}{Subject: s})
	j.text(`,"pods":`)
	writeJSONList(j, s.Pods, j.pod)
	j.text("}")
}

func (j *jsonWriter) pod(pod *simulate.PodResult) {
	short := *pod
	short.Matrix = nil
	j.open(&short)
	if len(pod.Matrix) > 0 && j.err == nil {
		j.text(`,"matrix":`)
		j.matrix(pod.Matrix)
	}
	j.text("}")
}

func (j *jsonWriter) matrix(matrix []simulate.Row) {
	id := identify(matrix)
	data, kept := j.kept[id]
	if !kept {
		data, j.err = appendMatrix(j.spare[:0], matrix)
		j.spare = data
	}
	j.bytes(data)
	switch j.uses[id]--; {
	case kept && j.uses[id] == 0:
		delete(j.kept, id)
		j.keptBytes, j.spare = j.keptBytes-cap(data), data
	case !kept && j.uses[id] > 0 && j.keptBytes+cap(data) <= keptMatrixBytes:
		j.kept[id] = data
		j.keptBytes, j.spare = j.keptBytes+cap(data), nil
	}
}

func appendMatrix(data []byte, matrix []simulate.Row) (_ []byte, err error) {
	data = append(data, '[')
	for i := range matrix {
		if i > 0 {
			data = append(data, ',')
		}
		if data, err = appendRow(data, &matrix[i]); err != nil {
			return nil, err
		}
	}
	return append(data, ']'), nil
}

// appendRow joins the rejections itself, as json.Marshal would scan each one's bytes again.
func appendRow(data []byte, row *simulate.Row) ([]byte, error) {
	node, err := json.Marshal(row.Node)
	if err != nil {
		return nil, err
	}
	data = append(append(data, `{"node":`...), node...)
	if row.Rejections == nil {
		return append(data, `,"rejections":null}`...), nil
	}
	data = append(data, `,"rejections":[`...)
	for i, rejection := range row.Rejections {
		if i > 0 {
			data = append(data, ',')
		}
		encoded, err := rejection.MarshalJSON()
		if err != nil {
			return nil, err
		}
		data = append(data, encoded...)
	}
	return append(data, "]}"...), nil
}
