package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// manualWidth is the longest line of a page. A longer line of output is wrapped.
const manualWidth = 160

var (
	// In a console block, a line that starts with "$ " is a command, and the lines up to the next one are its output.
	consoleBlock   = regexp.MustCompile("(?ms)^```console\n(.*?)^```$")
	consoleCommand = regexp.MustCompile(`(?m)^\$ (.*)$`)
	shellBlock     = regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")
	podfitCall     = regexp.MustCompile(`(?m)(?:^|\| |kubectl )podfit ([^|#>\n]*)`)
)

// TestMain lets a shell run the test binary as podfit, through a link of that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "podfit" {
		main()
	}
	os.Exit(m.Run())
}

// manualPages returns the text of each page, by its path.
func manualPages(t *testing.T) map[string]string {
	t.Helper()
	files, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	pages := map[string]string{}
	for _, file := range append(files, "../../README.md") {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		pages[file] = string(text)
	}
	return pages
}

// PODFIT_UPDATE=1 rewrites the output in the pages.
func TestManualShowsWhatCommandsPrint(t *testing.T) {
	t.Parallel()
	pages := manualPages(t)
	require.Regexp(t, consoleBlock, pages["../../docs/tutorial.md"])
	for file, page := range pages {
		if !consoleBlock.MatchString(page) {
			continue
		}
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			fresh := withFreshOutput(t, page)
			if os.Getenv("PODFIT_UPDATE") == "1" {
				require.NoError(t, os.WriteFile(file, []byte(fresh), 0o644))
				return
			}
			assert.Equal(t, page, fresh, "PODFIT_UPDATE=1 rewrites the page")
		})
	}
}

// withFreshOutput returns a page with what its console commands print now.
func withFreshOutput(t *testing.T, page string) string {
	t.Helper()
	var commands []string
	for _, block := range consoleBlock.FindAllString(page, -1) {
		for _, command := range consoleCommand.FindAllStringSubmatch(block, -1) {
			require.NotRegexp(t, `--live|podfit capture`, command[1], "a command that needs a cluster belongs in an sh block")
			commands = append(commands, command[1])
		}
	}
	outputs := runInOneShell(t, commands)
	return consoleBlock.ReplaceAllStringFunc(page, func(block string) string {
		var fresh strings.Builder
		for _, command := range consoleCommand.FindAllString(block, -1) {
			fresh.WriteString(command + "\n")
			for line := range strings.Lines(outputs[0]) {
				fresh.WriteString(wrapToManualWidth(strings.TrimSuffix(line, "\n")) + "\n")
			}
			outputs = outputs[1:]
		}
		return "```console\n" + fresh.String() + "```"
	})
}

// wrapToManualWidth breaks a line at a space where it can, and keeps its indentation.
func wrapToManualWidth(line string) string {
	runes := []rune(line)
	if len(runes) <= manualWidth {
		return line
	}
	text := strings.TrimLeft(line, " ")
	indent, head := line[:len(line)-len(text)], string(runes[:manualWidth])
	if space := strings.LastIndex(head, " "); space > len(indent) {
		head = head[:space]
	}
	return head + "\n" + wrapToManualWidth(indent+strings.TrimLeft(line[len(head):], " "))
}

// runInOneShell runs commands as a reader would, from the top of a checkout, and returns what each one prints.
// The checkout is a copy that has only the examples. A command that writes to standard error fails the test.
func runInOneShell(t *testing.T, commands []string) []string {
	t.Helper()
	checkout, bin := t.TempDir(), t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(checkout, "examples"), os.DirFS("../../examples")))
	self, err := os.Executable()
	require.NoError(t, err)
	require.NoError(t, os.Symlink(self, filepath.Join(bin, "podfit")))

	var script, stderr strings.Builder
	for _, command := range commands {
		// A record separator ends each output, and the exit status is kept for a following "echo $?".
		fmt.Fprintf(&script, "%s\nlast=$?; printf '\\036'; (exit $last)\n", command)
	}
	shell := exec.CommandContext(t.Context(), "sh", "-c", script.String()+"exit 0")
	shell.Dir, shell.Stderr = checkout, &stderr
	// GOCOVERDIR keeps a binary that was built with -cover from warning.
	shell.Env = []string{"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"), "GOCOVERDIR=" + t.TempDir()}
	stdout, err := shell.Output()
	require.NoError(t, err, stderr.String())
	require.Empty(t, stderr.String())
	outputs := strings.Split(string(stdout), "\x1e")
	require.Len(t, outputs, len(commands)+1)
	return outputs
}

// The commands of sh blocks need a cluster or the reader's own files, so they are parsed and not run.
func TestManualUsesFlagsThatExist(t *testing.T) {
	t.Parallel()
	calls := 0
	for file, page := range manualPages(t) {
		for _, block := range shellBlock.FindAllString(page, -1) {
			for _, call := range podfitCall.FindAllStringSubmatch(strings.ReplaceAll(block, "\\\n", ""), -1) {
				calls++
				cmd, args, err := newRoot("podfit").Find(strings.Fields(call[1]))
				if err == nil {
					// Setting a flag could read a file.
					err = cmd.Flags().ParseAll(args, func(*pflag.Flag, string) error { return nil })
				}
				assert.NoError(t, err, "%s: %s", file, call[0])
			}
		}
	}
	assert.NotZero(t, calls)
}
