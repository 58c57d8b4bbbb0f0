package explain

import (
	"bufio"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/internal/prose"
)

var (
	//go:embed page/page.html
	pageMarkup string
	//go:embed page/page.css
	pageStyle string
	//go:embed page/dom.js
	domScript string
	//go:embed page/matrix.js
	matrixScript string
	//go:embed page/filter.js
	filterScript string
	//go:embed page/links.js
	linksScript string
	//go:embed page/copy.js
	copyScript string
)

// What a page shows of a long answer.
const (
	pageGroups = 10
	// pageChanges is how many changes of a fix show at once. The others are folded.
	pageChanges = 6
	// pageNodes is how many nodes the matrices of a page hold the evidence of.
	// After that, each set of nodes that fail alike has that of pageSample nodes.
	pageNodes  = 100_000
	pageSample = 5
)

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"text":          prose.Printable,
		"count":         prose.Count,
		"headline":      func(s *Subject) string { return layout.Headline(&s.Subject) },
		"caveats":       caveatsOf,
		"saveLead":      func() string { return saveLead },
		"coveredNote":   func() string { return coveredNote },
		"ownRefusals":   ownRefusals,
		"refusalsLead":  refusalsLead,
		"sharedFixNote": sharedFixNote,
		"edits":         editsOf,
		"anchor":        anchorOf,
		"link":          func(s *Subject) string { return "#" + anchorOf(s) },
		"searchTerms":   searchTerms,
		"recordedTable": recordedTableOf,
		"editsLead":     func(c Change) string { return prose.Sentence(editsLead(c)) },
	}).Parse(pageMarkup))
})

// WriteHTML writes the report as one page that loads nothing else: each matrix is a heat map
// with a filter, and a cell shows its evidence. A filter and the causes come first, and then every subject.
func (r *Report) WriteHTML(w io.Writer) (err error) {
	defer fault.Recover(&err)
	// A browser hashes these with plain line ends, whatever a checkout gave them.
	style := strings.ReplaceAll(pageStyle, "\r\n", "\n")
	script := strings.ReplaceAll(domScript+matrixScript+filterScript+linksScript+copyScript, "\r\n", "\n")
	roots := map[SubjectRef][]RootCause{}
	for _, cause := range r.Causes {
		for _, ref := range cause.Subjects {
			roots[ref] = append(roots[ref], cause)
		}
	}
	out := bufio.NewWriter(w)
	err = pageTemplate().Execute(out, &page{
		Report:    r,
		Title:     prose.Printable(overview(r)),
		Digest:    digestOf(r.InFull()),
		Policy:    fmt.Sprintf("default-src 'none'; img-src data:; style-src %s; script-src %s", policyHash(style), policyHash(script)),
		Style:     template.CSS(style),
		Script:    template.JS(script),
		roots:     roots,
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
	roots         map[SubjectRef][]RootCause
	// nodesLeft is what remains of pageNodes.
	nodesLeft int
	// nodes numbers every node that the page has told of so far.
	nodes numbering[string]
}

// NodeNames is called last, when every nodeBits has been made.
func (p *page) NodeNames() []string {
	names := make([]string, len(p.nodes.values))
	for i, name := range p.nodes.values {
		names[i] = prose.Printable(name)
	}
	return names
}

// nodeBits is a set of nodes, with a bit for each of the page's NodeNames. It keeps a page of many large matrices small.
type nodeBits []byte

func (p *page) addNodes(bits nodeBits, names ...string) nodeBits {
	for _, name := range names {
		index := p.nodes.of(name)
		for len(bits) <= index/8 {
			bits = append(bits, 0)
		}
		bits[index/8] |= 1 << (index % 8)
	}
	return bits
}

// String gives the bits in base64, as JSON does.
func (b nodeBits) String() string { return base64.StdEncoding.EncodeToString(b) }
