package explain_test

import (
	"fmt"
	"html"
	"io"
	"log"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/podfit/podfit/explain"
	"github.com/podfit/podfit/simulate"
)

// The page's behaviour is tested in a browser, by .ci/browser.

func ExampleReport_WriteHTML() {
	var page strings.Builder
	if err := openFrozen().WriteHTML(&page); err != nil {
		log.Panic(err)
	}
	fmt.Println(regexp.MustCompile(`<title>.*</title>`).FindString(page.String()))
	// Output: <title>podfit: 1 of 1 workload has a problem</title>
}

var (
	htmlTag    = regexp.MustCompile(`<[^>]*>`)
	notLetters = regexp.MustCompile(`[^\pL\pN]+`)
	// ownWording is the lines of the text that another format lays out in its own way.
	ownWording = regexp.MustCompile(`[✗·]|^ *(NODES|\* counted|and \d+ more|\d+  |Other pods fail)`)
	// textLead is a step's number or a fact's column.
	textLead = regexp.MustCompile(`^ +(Detail |\d+\. |\S+(?: \S+)?  +)`)
)

func lettersOf(text string) string { return strings.ToLower(notLetters.ReplaceAllString(text, "")) }

// assertFormatsAgree checks that Markdown and HTML say each thing that the full text says.
func assertFormatsAgree(t *testing.T, report *explain.Report) {
	t.Helper()
	report = report.InFull()
	markdown := rendered(t, report.WriteMarkdown)
	formats := map[string]string{"HTML": lettersOf(html.UnescapeString(htmlTag.ReplaceAllString(rendered(t, report.WriteHTML), "")))}
	if !strings.Contains(markdown, "Cut short") && !strings.Contains(markdown, "too long for a comment") {
		formats["Markdown"] = lettersOf(markdown)
	}
	text := rendered(t, func(w io.Writer) error { return report.WriteText(w, explain.TextOptions{Width: 1 << 20}) })
	for line := range strings.Lines(text) {
		said := lettersOf(textLead.ReplaceAllString(line, ""))
		for name, letters := range formats {
			assert.True(t, ownWording.MatchString(line) || strings.Contains(letters, said), "%s lacks: %s", name, line)
		}
	}
}

func TestHTMLKeepsTextAsText(t *testing.T) {
	t.Parallel()
	page := rendered(t, withTextEverywhere("</script><boom a=\"\x1b\u202e\">").WriteHTML)
	assert.NotRegexp(t, "<boom|[\x1b\u202e]", page)
	assert.Greater(t, strings.Count(page, "&lt;boom"), 12)
	assert.Equal(t, strings.Count(page, "<script"), strings.Count(page, "</script>"))
}

func TestHTMLLoadsNothing(t *testing.T) {
	t.Parallel()
	page := rendered(t, openFrozen().WriteHTML)
	assert.Contains(t, page, "default-src &#39;none&#39;")
	assert.NotRegexp(t, `https?://|\bsrc=|url\(|@import`, page)
}

func TestHTMLWarnsOfALossBeforeTheSteps(t *testing.T) {
	t.Parallel()
	page := html.UnescapeString(rendered(t, explained(t, "sts-two-volumes-two-zones").WriteHTML))
	assert.Regexp(t, `(?s)class="loss">It loses the data of claim wal-db-0.*kubectl delete persistentvolumeclaim/wal-db-0`, page)
}

func TestHTMLHoldsEveryCommandOfALongFix(t *testing.T) {
	t.Parallel()
	report := openFrozen()
	report.Subjects[0].Fixes = []explain.Fix{
		{Kind: explain.Manual, Summary: "Look at the nodes: kubectl get nodes"},
		{Steps: []string{"uncordon the nodes"}, Changes: slices.Repeat([]explain.Change{{Command: "kubectl uncordon worker"}}, 60)},
	}
	page := rendered(t, report.WriteHTML)
	assert.Contains(t, page, `<pre class="command">kubectl get nodes</pre>`)
	assert.Equal(t, 60, strings.Count(page, `<pre class="command">kubectl uncordon worker</pre>`))
	assert.Contains(t, page, "<summary>And 54 more changes</summary>")
}

func TestHTMLSamplesNodesOnceThePageIsLarge(t *testing.T) {
	t.Parallel()
	report := openFrozen()
	pod := &report.Subjects[0].Pods[0]
	rejections := pod.Matrix[0].Rejections[:1]
	pod.Matrix = nil
	for i := range 60_000 {
		pod.Matrix = append(pod.Matrix, simulate.Row{Node: fmt.Sprint("node-", i), Rejections: rejections})
	}
	report.Subjects = slices.Repeat(report.Subjects, 2)

	page := rendered(t, report.WriteHTML)
	assert.Equal(t, 1, strings.Count(page, `"others":`))
	assert.Equal(t, 2, strings.Count(page, `"node-59999"`), "once with its evidence, and once among the page's nodes")
	assert.Equal(t, 2, strings.Count(page, `"name":"node-0"`))
	assert.Equal(t, 1, strings.Count(page, `"name":"node-59999"`))
}
