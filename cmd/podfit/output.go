package main

import (
	"errors"
	"io"
	"os"
	"slices"

	"golang.org/x/term"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/internal/prose"
)

// format is the value of -o.
type format string

const (
	formatText     format = "text"
	formatJSON     format = "json"
	formatCompact  format = "compact-json"
	formatMarkdown format = "markdown"
	formatHTML     format = "html"
	formatSARIF    format = "sarif"
	formatGitHub   format = "github"
	formatJUnit    format = "junit"
)

var formats = []format{formatText, formatJSON, formatCompact, formatMarkdown, formatHTML, formatSARIF, formatGitHub, formatJUnit}

func (f *format) String() string { return string(*f) }

func (f *format) Type() string { return "FORMAT" }

func (f *format) Set(value string) error {
	if !slices.Contains(formats, format(value)) {
		return errors.New("the formats are " + prose.List(prose.Names(formats)))
	}
	*f = format(value)
	return nil
}

func (f *format) write(w io.Writer, report *explain.Report) error {
	switch *f {
	case formatCompact:
		return report.WriteCompactJSON(w)
	case formatSARIF:
		return report.WriteSARIF(w)
	case formatGitHub:
		return report.WriteGitHub(w)
	case formatJUnit:
		return report.WriteJUnit(w)
	}
	return f.writeDocument(w, report)
}

// document is a report or a plan.
type document interface {
	WriteJSON(io.Writer) error
	WriteMarkdown(io.Writer) error
	WriteHTML(io.Writer) error
	WriteText(io.Writer, explain.TextOptions) error
}

func (f *format) writeDocument(w io.Writer, d document) error {
	switch *f {
	case formatJSON:
		return d.WriteJSON(w)
	case formatMarkdown:
		return d.WriteMarkdown(w)
	case formatHTML:
		return d.WriteHTML(w)
	}
	// Prose is hard to follow on longer lines.
	const widest = 120
	width, isTerminal := terminalWidth(w)
	return d.WriteText(w, explain.TextOptions{Color: isTerminal && os.Getenv("NO_COLOR") == "", Width: min(width, widest)})
}

// terminalWidth reports whether w is a terminal that understands escape sequences.
// The width is 0 if it is unknown.
func terminalWidth(w io.Writer) (width int, isTerminal bool) {
	file, isFile := w.(*os.File)
	if !isFile {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return 0, false
	}
	return width, os.Getenv("TERM") != "dumb"
}
