package ticket

import (
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/input/read/describe"
)

// This file undoes what mail clients, web forms and terminals do to a text, and tells a ticket from YAML.

var (
	markup = regexp.MustCompile(`\x1b\[[\d;]*m|</?(?:p|b|i|em|strong|code|pre|blockquote|details|summary|span|div)(?: [^<>]*)?>|\*\*|\\([<>_])`)
	// quoteMarks begin a quoted line. A ">" alone may also be a prompt.
	quoteMarks = regexp.MustCompile(`^ {0,3}(?:> ?)+`)
	typography = strings.NewReplacer("\u00a0", " ", "’", "'", "‘", "'", "“", `"`, "”", `"`, "\r\n", "\n", "\r", "\n")
	boxBorders = regexp.MustCompile(`^│ ?| *│$`)
)

// cleanLines keeps the number of each line.
func cleanLines(text string) []string {
	lines := strings.Split(typography.Replace(text), "\n")
	for i, line := range lines {
		line = quoteMarks.ReplaceAllString(boxBorders.ReplaceAllString(line, ""), "")
		line = html.UnescapeString(markup.ReplaceAllString(line, "$1"))
		if fenced := strings.TrimSpace(line); !isFence(fenced) {
			// Backticks around several lines, or after the last, are no part of them.
			line = strings.TrimLeft(strings.TrimRight(line, "` \t"), "`")
		}
		lines[i] = strings.TrimRight(strings.ReplaceAll(line, "\n", " "), " \t")
	}
	uncomment(lines)
	return lines
}

// uncomment takes, in place, the "#" off each run of comments that has kubectl's output, as people keep it in a script.
func uncomment(lines []string) {
	isOutput := func(line string) bool { return isRow(line[1:]) || eventRow.MatchString(line) }
	for start := 0; start < len(lines); start++ {
		end := start
		for end < len(lines) && strings.HasPrefix(lines[end], "#") {
			end++
		}
		if run := lines[start:end]; slices.ContainsFunc(run, isOutput) {
			for i, line := range run {
				run[i] = line[1:]
			}
		}
		start = end
	}
}

var fence = regexp.MustCompile("^\\s*((```+|~~~+) ?[\\w-]*|\\{(code|noformat)[^}]*\\})$")

func isFence(line string) bool { return fence.MatchString(line) }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// pasted matches a line that no YAML or JSON has at its margin: a fence, a command, or the heading of a table or of Events.
var pasted = regexp.MustCompile("(?m)^(```|~~~|Events:\\s|(NAME|NAMESPACE|LAST SEEN) +[A-Z]{3}|(\\S*[$%❯>]|\\S+ ?\\S*#) ?(kubectl|oc|k) |(kubectl|oc) )")

// sentence matches a sentence at the margin.
var sentence = regexp.MustCompile(`(?m)^[\pL\d>*][^:\s]*( [^:\s]+){3}`)

// HasPastedOutput reports whether the start of a text has the output of a terminal, or a Markdown fence.
func HasPastedOutput(start []byte) bool {
	for line := range strings.Lines(string(start)) {
		if line = strings.TrimRight(line, "\r\n "); indentOf(line) > 0 || keyOrItem.MatchString(line) {
			continue
		} else if isRow(line) || eventRow.MatchString(line) && age.MatchString(strings.Fields(line)[0]) {
			return true
		}
	}
	return pasted.Match(start) || describe.In(start)
}

// HasProse reports whether the start of a text has a sentence.
func HasProse(start []byte) bool { return sentence.Match(start) }
