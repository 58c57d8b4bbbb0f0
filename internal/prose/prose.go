// Package prose words lists, counts and amounts for people.
package prose

import (
	"cmp"
	"fmt"
	"strings"
	"time"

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

// Amount words a quantity. Byte counts that only read well rounded, as a node's
// allocatable memory often does, are given in Mi.
func Amount(q resource.Quantity) string {
	const mebi = 1 << 20
	text := q.String()
	if q.Format == resource.BinarySI && q.Value() > 10*mebi && q.Value()%mebi != 0 {
		if decimal := resource.NewQuantity(q.Value(), resource.DecimalSI).String(); len(decimal) <= 5 {
			return decimal
		}
		return fmt.Sprintf("%.1fMi", float64(q.Value())/mebi)
	}
	return text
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
