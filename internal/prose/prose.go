// Package prose words lists, counts and amounts for people.
package prose

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/duration"
)

// List joins items as "a, b and c".
func List(items []string) string { return join(items, "and") }

func join(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " " + conjunction + " " + items[len(items)-1]
}

// Some names the first few of total items, as "a, b, c and 9 more".
func Some(items []string, total int) string { return some(items, total, "and") }

func some(items []string, total int, conjunction string) string {
	const shown = 3
	if total <= shown+1 && total == len(items) {
		return join(items, conjunction)
	}
	items = items[:min(shown, len(items))]
	return fmt.Sprintf("%s %s %d more", strings.Join(items, ", "), conjunction, total-len(items))
}

// Few is Some for a whole list.
func Few(items []string) string { return Some(items, len(items)) }

// Count gives "1 pod" or "3 pods".
func Count(n int, noun string) string { return fmt.Sprintf("%d %s", n, Pick(n, noun, noun+"s")) }

// Number spells out a small number.
func Number(n int) string {
	if words := []string{"no", "one", "two", "three", "four", "five"}; n >= 0 && n < len(words) {
		return words[n]
	}
	return strconv.Itoa(n)
}

// Enumerate puts clauses after a lead, as in "lead: (1) a; (2) b".
func Enumerate(lead string, clauses []string) string {
	for i, clause := range clauses {
		lead += fmt.Sprintf("%s (%d) %s", Pick(i+1, ":", ";"), i+1, clause)
	}
	return lead
}

// Items takes apart what Enumerate has put together, so that each clause can have a line. Any other text is all lead.
func Items(text string) (lead string, clauses []string) {
	lead, rest, found := strings.Cut(text, ": (1) ")
	if !found {
		return text, nil
	}
	for n := 2; found; n++ {
		var clause string
		clause, rest, found = strings.Cut(rest, fmt.Sprintf("; (%d) ", n))
		clauses = append(clauses, strings.TrimSuffix(clause, "."))
	}
	return lead + ":", clauses
}

// Pick chooses the word that agrees with n.
func Pick(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Strings words each item.
func Strings[T fmt.Stringer](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return texts
}

// Names returns some names as plain strings.
func Names[T ~string](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return texts
}

// Amount words a quantity as people write it. One that only reads well rounded, as a node's
// allocatable memory often does, is cut to two decimals.
func Amount(q resource.Quantity) string {
	const mebi, gibi, longest = 1 << 20, 1 << 30, len("14700Mi")
	text, value := q.String(), q.AsApproximateFloat64()
	cut := func(value float64) string { return strconv.FormatFloat(math.Floor(value*100+1e-6)/100, 'f', -1, 64) }
	switch decimal := resource.NewQuantity(q.Value(), resource.DecimalSI).String(); {
	case strings.HasSuffix(text, "m") && value >= 10:
		return cut(value)
	case value < mebi || len(text) <= longest && !strings.HasSuffix(text, "Ki"):
		return text
	case len(decimal) <= len("1500M"):
		return decimal
	case value < gibi:
		return cut(value/mebi) + "Mi"
	}
	return cut(value/gibi) + "Gi"
}

// Sentence gives a text its capital.
func Sentence(text string) string {
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

// AnyOf is Few for alternatives: "a, b or c".
func AnyOf(items []string) string { return some(items, len(items), "or") }

// Quote sets off a cluster's own words, or their reason if there are none, on one line. Long ones are cut short.
func Quote(reason, message string) string {
	const most = 1200
	text := strings.Join(strings.Fields(cmp.Or(message, reason)), " ")
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return "“" + text + "”"
}

// Age words a span of time as kubectl does.
func Age(d time.Duration) string { return duration.HumanDuration(d) }

// OfEach makes a sentence that begins with "It" or "Its" one about several.
func OfEach(sentence string) string {
	if rest, begins := strings.CutPrefix(sentence, "It "); begins {
		return "Each " + rest
	} else if rest, begins := strings.CutPrefix(sentence, "Its "); begins {
		return "Each one's " + rest
	}
	return sentence
}

// Printable escapes the characters that would move a terminal's cursor, change its colours
// or reorder text, so that a name or message cannot pose as anything else.
func Printable(text string) string {
	unsafe := func(r rune) bool { return !unicode.IsGraphic(r) }
	if !strings.ContainsFunc(text, unsafe) {
		return strings.ToValidUTF8(text, "\uFFFD")
	}
	var escaped strings.Builder
	for _, r := range text {
		if unsafe(r) {
			escaped.WriteString(strings.Trim(fmt.Sprintf("%+q", r), "'"))
		} else {
			escaped.WriteRune(r)
		}
	}
	return escaped.String()
}
