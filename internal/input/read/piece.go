package read

import (
	"errors"
	"fmt"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/input/read/split"
	"github.com/podfit/podfit/internal/input/read/yamljson"
	"github.com/podfit/podfit/internal/store"
)

// worker decodes pieces, one at a time.
type worker struct {
	converter yamljson.Converter
	decoder   *decode.Decoder
}

func (w *worker) toJSON(piece split.Piece) ([]byte, error) {
	if piece.YAML {
		return w.converter.Convert(piece.Text)
	}
	return piece.Text, nil
}

// typeOf returns the type that a Head or Tail declares. Any error is left for decode to report.
func (w *worker) typeOf(piece split.Piece) metav1.TypeMeta {
	text, _ := w.toJSON(piece)
	return w.decoder.TypeOf(text)
}

// decode takes the last value of a repeated key, as kubectl does, unless that would lose an object.
func (w *worker) decode(piece split.Piece, place decode.Place) (found decode.Found, _ error) {
	text, err := w.toJSON(piece)
	if err == nil {
		found, err = w.decoder.Decode(text, place)
	}
	if syntax := new(*decode.SyntaxError); errors.As(err, syntax) && (*syntax).Duplicate {
		if _, asYAML := w.converter.Convert(text); errors.As(asYAML, new(*yamljson.DuplicateError)) {
			err = asYAML
		}
	}
	if duplicate := new(*yamljson.DuplicateError); errors.As(err, duplicate) && !decode.HidesAnObject((*duplicate).Path) {
		warning := store.Warning{Code: store.DuplicateKey, Message: locate(piece, err).Error() + "; the last value counts"}
		found, err = w.decoder.Decode((*duplicate).JSON, place)
		found.Warnings = append(found.Warnings, warning)
	}
	if err != nil {
		return found, locate(piece, err)
	}
	return found, nil
}

// locate gives an error in a piece's syntax its line in the file.
func locate(piece split.Piece, err error) error {
	var (
		line      int
		problem   string
		json      *decode.SyntaxError
		yaml      *yamljson.SyntaxError
		duplicate *yamljson.DuplicateError
	)
	switch {
	case errors.As(err, &json):
		line, problem = json.Line, json.Problem
	case errors.As(err, &duplicate):
		line, problem = duplicate.Line, decode.Duplicate(duplicate.JSON, duplicate.Path)
	case errors.As(err, &yaml):
		line, problem = yaml.Line, "not valid YAML: "+yaml.Problem
		if piece.Role != split.Document && yaml.UnknownAnchor() {
			problem += fmt.Sprintf("; the items of a list over %d MiB cannot share anchors", split.MaxWholeYAML>>20)
		} else {
			problem += likelyCause(piece.Text)
		}
	default:
		return err
	}
	if line == 0 || piece.Role == split.Tail {
		return fmt.Errorf("from line %d: %s", piece.Line, problem)
	}
	return fmt.Errorf("line %d: %s", piece.Line+line-1, problem)
}

// causes are common mistakes that the YAML parser reports without naming them.
var causes = []struct {
	sign   *regexp.Regexp
	advice string
}{
	{regexp.MustCompile("(?m)^```"), "remove the Markdown fence (```)"},
	{regexp.MustCompile(`(?m)(^ *|:)\x{A0}`), "the text has no-break spaces, as when copied from a web page"},
	{regexp.MustCompile(`(?m)^ *\t`), "indent with spaces, not tabs"},
	{regexp.MustCompile(`^\s*([{\[]\s*)?/[/*]`), "JSON allows no comments"},
	{regexp.MustCompile(`\{\{-? *(\.|if |include |range |with )`), "this looks like a template, so render it first"},
}

func likelyCause(text []byte) string {
	for _, cause := range causes {
		if cause.sign.Match(text) {
			return "; " + cause.advice
		}
	}
	return ""
}
