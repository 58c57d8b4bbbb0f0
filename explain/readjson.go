package explain

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/simulate"
)

// ReadJSON opens what [Report.WriteJSON] or [Report.WriteCompactJSON] wrote. Both give the same report.
func ReadJSON(r io.Reader) (_ *Report, err error) {
	defer fault.Recover(&err)
	text, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	var head struct {
		APIVersion string `json:"apiVersion"`
	}
	if err == nil {
		err = json.Unmarshal(text, &head)
	}
	report := &Report{}
	switch {
	case err != nil:
	case head.APIVersion == APIVersion:
		err = json.Unmarshal(text, report)
	case head.APIVersion == compactVersion:
		report, err = expand(text)
	default:
		err = fmt.Errorf("its apiVersion is %q, and not %s or %s", head.APIVersion, APIVersion, compactVersion)
	}
	if err != nil {
		return nil, fmt.Errorf("reading a report: %w", err)
	}
	return report, nil
}

func expand(text []byte) (*Report, error) {
	x := &expander{matrices: map[matrixRef][]simulate.Row{}}
	if err := json.Unmarshal(text, &x.compactReport); err != nil {
		return nil, err
	}
	x.rows = make([]simulate.Row, len(x.Rows))
	for i, row := range x.Rows {
		x.rows[i] = simulate.Row{Node: row.Node, Rejections: mapKeepingNil(row.Rejections, x.rejection)}
	}
	report := x.Report
	report.APIVersion, report.Subjects = APIVersion, mapKeepingNil(x.Subjects, func(s compactSubject) Subject {
		s.Subject.SkippedNodes, s.Subject.Pods = x.matrix(s.SkippedNodes), mapKeepingNil(s.Pods, func(p compactPod) simulate.PodResult {
			p.PodResult.Matrix = x.matrix(p.Matrix)
			return p.PodResult
		})
		return s.Subject
	})
	return &report, x.err
}

// expander keeps its first error.
type expander struct {
	compactReport
	rows     []simulate.Row
	matrices map[matrixRef][]simulate.Row
	err      error
}

func (x *expander) rejection(text json.RawMessage) (r simulate.Rejection) {
	x.err = cmp.Or(x.err, r.UnmarshalJSON(text))
	return r
}

func (x *expander) matrix(ref *matrixRef) []simulate.Row {
	if ref == nil || x.err != nil {
		return nil
	} else if known := x.matrices[*ref]; known != nil {
		return known
	} else if ref.Index < 0 || ref.Index >= len(x.Matrices) {
		x.err = fmt.Errorf("there is no matrix %d", ref.Index)
		return nil
	}
	matrix := make([]simulate.Row, len(x.Matrices[ref.Index]))
	for i, at := range x.Matrices[ref.Index] {
		if at < 0 || at >= len(x.rows) {
			x.err = fmt.Errorf("matrix %d has row %d, and there is none", ref.Index, at)
			return nil
		}
		if matrix[i] = x.rows[at]; ref.PinnedTo != "" {
			matrix[i].Rejections = x.pinned(at, ref.PinnedTo)
		}
	}
	x.matrices[*ref] = matrix
	return matrix
}

// pinned returns the rejections of a row, with a node in place of the placeholder.
func (x *expander) pinned(row int, node string) []simulate.Rejection {
	rejections := slices.Clone(x.rows[row].Rejections)
	placeholder, _ := json.Marshal(pinPlaceholder) // strings always encode
	name, _ := json.Marshal(node)
	for i, text := range x.Rows[row].Rejections {
		if bytes.Contains(text, placeholder) {
			rejections[i] = x.rejection(bytes.ReplaceAll(text, placeholder, name))
		}
	}
	return rejections
}
