package explain

import (
	"regexp"
	"strings"

	"github.com/podfit/podfit/internal/prose"
)

// This file keeps users' text from becoming markup.

var (
	markdownInert = regexp.MustCompile(`^[\pL\pN.,;:'"“”/%=+()?!…-]+$`)
	// markdownLinked is what GitHub makes a link or an emoji of, even from inert characters.
	markdownLinked = regexp.MustCompile(`(?i)://|www\.|gh-\d|:[\w+-]+:`)
	// markdownOpener is a first word that would begin a list or a rule.
	markdownOpener = regexp.MustCompile(`^([+=-]+|\d+[.)])$`)
	backtickRuns   = regexp.MustCompile("`+")
)

// markdownProse puts each word that could mean something in a code span.
// Backslashes would not do: GitHub finds mentions and links after it has removed them.
func markdownProse(text string) string {
	if text = prose.Printable(text); len(text) > markdownTextLimit {
		text = strings.ToValidUTF8(text[:markdownTextLimit], "") + "…"
	}
	words := strings.Fields(text)
	for i, word := range words {
		if markdownInert.MatchString(word) && !markdownLinked.MatchString(word) && (i > 0 || !markdownOpener.MatchString(word)) {
			continue
		}
		ticks := backticksAround(word, 1)
		if len(ticks) > 1 {
			word = " " + word + " "
		}
		words[i] = ticks + word + ticks
	}
	return strings.Join(words, " ")
}

// backticksAround returns a run of backticks that is longer than any in text.
func backticksAround(text string, least int) string {
	for _, run := range backtickRuns.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
