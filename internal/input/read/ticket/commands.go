package ticket

import (
	"regexp"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/store"
)

// This file reads the kubectl commands in a text, which say what the lines after them are about.

// command is one. Any of its fields may be zero.
type command struct {
	verb string
	kind *store.Kind
	// resource is the kind as one of the words that kubectl takes, in the singular.
	resource        string
	name, namespace string
	// narrowed is set if a name, a selector or a pipe may leave objects out.
	narrowed bool
}

var (
	commandLine = regexp.MustCompile(`(?:^|[\s$#%>❯./` + "`" + `])(?:kubectl|oc|k|kc)(?:\.exe)? ((?:\S+ +){0,6}?(?:get|describe|logs|apply|create|delete|exec|events)\b.*)`)
	objectName  = regexp.MustCompile(`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$`)
)

// commandsOf returns, for each line, the last command before it.
func commandsOf(lines []string) []*command {
	commands := make([]*command, len(lines))
	var last *command
	for i, line := range lines {
		if found := commandLine.FindStringSubmatch(line); found != nil {
			last = parseCommand(found[1])
		}
		commands[i] = last
	}
	return commands
}

func isCommand(line string) bool { return commandLine.MatchString(line) }

func parseCommand(text string) *command {
	text, _, _ = strings.Cut(text, "`")
	text, _, piped := strings.Cut(text, "|")
	c := &command{narrowed: piped}
	var words []string
	for args := strings.Fields(strings.ReplaceAll(text, "=", " ")); len(args) > 0; args = args[1:] {
		takesValue := slices.Contains([]string{"-n", "--namespace", "-o", "--output", "-l", "--selector", "--context", "--kubeconfig", "-f"}, args[0])
		switch {
		case takesValue && len(args) > 1:
			if (args[0] == "-n" || args[0] == "--namespace") && objectName.MatchString(args[1]) {
				c.namespace = args[1]
			}
			c.narrowed, args = c.narrowed || args[0] == "-l" || args[0] == "--selector", args[1:]
		case !strings.HasPrefix(args[0], "-"):
			words = append(words, strings.Split(args[0], "/")...)
		}
	}
	words = append(words, "", "", "", "")
	c.verb, c.resource = words[0], singular(words[1])
	c.kind, c.narrowed = kindOf(c.resource), c.narrowed || words[2] != ""
	// More words than that are a sentence.
	if objectName.MatchString(words[2]) && words[3] == "" {
		c.name = words[2]
	}
	return c
}

// singular takes a word such as "pods", "pvc" or "replicaset.apps".
func singular(resource string) string {
	resource, _, _ = strings.Cut(strings.ToLower(resource), ".")
	if kind := kindOf(resource); kind != nil {
		return strings.ToLower(kind.Kind)
	}
	return strings.TrimSuffix(resource, "s")
}

// kindOf returns the kind that kubectl would take a word for, or nil.
func kindOf(resource string) *store.Kind {
	if i := slices.IndexFunc(store.Kinds, func(k *store.Kind) bool { return k.SpeltAs(resource) }); i >= 0 {
		return store.Kinds[i]
	}
	return nil
}
