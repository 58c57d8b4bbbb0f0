package explain

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"net/url"
	"strings"
	"sync"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
	"github.com/podfit/podfit/internal/store"
	"k8s.io/apimachinery/pkg/util/sets"
)

var (
	//go:embed page/page.html
	pageMarkup string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/page.js
	pageScript string
)

// What a page shows of a long answer.
const (
	pageGroups  = 10
	pageChanges = 50
	// pageNodes is how many nodes the matrices of a page list in full.
	// After that, each set of nodes that fail alike is a sample of pageSample.
	pageNodes  = 100_000
	pageSample = 5
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"text":          prose.Printable,
		"headline":      func(s *Subject) string { return layout.Headline(&s.Subject) },
		"caveats":       caveatsOf,
		"saveLead":      func() string { return saveLead },
		"coveredNote":   func() string { return coveredNote },
		"ownRefusals":   ownRefusals,
		"refusalsLead":  refusalsLead,
		"passages":      func(s *Subject) []passage { return passages(s, pageGroups) },
		"sharedFixNote": sharedFixNote,
		"edits":         editsOf,
		"anchor":        anchorOf,
		"searchTerms":   searchTerms,
		"editsLead":     func(c Change) string { return prose.Sentence(editsLead(c)) },
	}).Parse(pageMarkup))
})

// WriteHTML writes the report as one page that loads nothing else: each matrix is a heat map
// with a filter, and a cell shows its evidence. The causes come first, and then every subject.
func (r *Report) WriteHTML(w io.Writer) (err error) {
	defer fault.Recover(&err)
	// A browser hashes these with plain line ends, whatever a checkout gave them.
	style, script := strings.ReplaceAll(pageStyle, "\r\n", "\n"), strings.ReplaceAll(pageScript, "\r\n", "\n")
	out := bufio.NewWriter(w)
	err = pageTemplate().Execute(out, &page{
		Report:    r,
		Title:     prose.Printable(overview(r)),
		Digest:    digestOf(r.InFull()),
		Policy:    fmt.Sprintf("default-src 'none'; img-src data:; style-src %s; script-src %s", policyHash(style), policyHash(script)),
		Style:     template.CSS(style),
		Script:    template.JS(script),
		nodesLeft: pageNodes,
	})
	if err != nil {
		return err
	}
	return out.Flush()
}

func policyHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// page is what the template reads.
type page struct {
	*Report
	Title, Policy string
	Digest        digest
	Style         template.CSS
	Script        template.JS
	// nodesLeft is what remains of pageNodes.
	nodesLeft int
}

// CoveredBy returns an earlier subject whose fixes are also those of the one at a position, or nil.
func (p *page) CoveredBy(position int) *Subject {
	return p.coveredBy(p.Digest.Whole[position], p.Digest.Whole[:position])
}

// FindingsOf has no limit, since the page folds each subject.
func (p *page) FindingsOf(s *Subject) []Finding {
	if p.inFull {
		return s.Findings
	}
	return worthReading(s)
}

// pageFix is a fix as the template shows it.
type pageFix struct {
	Fix
	Heading string
	Shown   []Change
	More    int
}

// FixAt takes the position of a fix among its subject's.
func (p *page) FixAt(fix Fix, position int) pageFix {
	shown, more := p.changesOf(fix, pageChanges)
	return pageFix{fix, fixHeading(fix, position), shown, more}
}

// anchorOf is a subject's ID, and the fragment that opens the page on it.
func anchorOf(s *Subject) string {
	return url.PathEscape(s.Namespace) + "/" + url.PathEscape(strings.ToLower(s.Kind)) + "/" + url.PathEscape(s.Name)
}

// searchTerms are what the filter finds a subject by, besides its words: kind/name as kubectl spells it,
// its pods, and the nodes that they have or were meant for.
func searchTerms(s *Subject) string {
	terms := sets.New(s.Kind+"/"+s.Name, s.Namespace+"/"+s.Name)
	if kind := store.KindNamed(s.Kind); kind != nil {
		for _, spelling := range []string{kind.Resource, kind.Short} {
			terms.Insert(spelling + "/" + s.Name)
		}
	}
	for i := range s.Pods {
		pod := &s.Pods[i]
		terms.Insert("pod/"+pod.Name, pod.Node)
		if own := layout.Matrix(pod); len(own) == 1 {
			terms.Insert(own[0].Node)
		}
	}
	for _, nearest := range s.Nearest {
		terms.Insert(nearest.Nodes...)
	}
	return prose.Printable(strings.Join(sets.List(terms), " "))
}
