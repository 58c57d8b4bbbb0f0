package simtest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/podfit/podfit/internal/layout"
	"github.com/podfit/podfit/simulate"
)

// expectation is the content of a .want.yaml file. It leaves out the names of pods,
// which hang on a hash of their template.
type expectation struct {
	// Partial is set if what it leaves out is of no account. Otherwise that must be absent or false.
	Partial  bool              `yaml:"partial,omitempty"`
	Subjects []expectedSubject `yaml:"subjects"`
}

type expectedSubject struct {
	Name      string         `yaml:"name"`
	OK        *bool          `yaml:"ok"`
	RefusedBy words          `yaml:"refusedBy,omitempty"`
	Pods      []expectedPods `yaml:"pods,omitempty"`
}

// expectedPods is consecutive pods that fare alike.
type expectedPods struct {
	Verdict simulate.Verdict `yaml:"verdict"`
	// Count is left out for one pod.
	Count   *int   `yaml:"count,omitempty"`
	Node    string `yaml:"node,omitempty"`
	Message string `yaml:"message,omitempty"`
	Victims words  `yaml:"victims,omitempty"`
	// Rejections are the rules that reject each node.
	Rejections map[string]words `yaml:"rejections,omitempty"`
}

func (p expectedPods) count() int { return *cmp.Or(p.Count, new(1)) }

// words is a list that is written on one line.
type words []string

func (w words) MarshalYAML() (any, error) {
	var node yaml.Node
	err := node.Encode([]string(w))
	node.Style = yaml.FlowStyle
	return &node, err
}

func expectationOf(outcome *simulate.Outcome) expectation {
	var e expectation
	for i := range outcome.Subjects {
		s := &outcome.Subjects[i]
		if s.PreemptedBy != "" && s.OK {
			continue // the victims of the pod that preempts it say enough
		}
		subject := expectedSubject{Name: title(s), OK: &s.OK, RefusedBy: refusingSteps(s)}
		for j := range s.Pods {
			subject.add(expectedPodOf(&s.Pods[j]))
		}
		e.Subjects = append(e.Subjects, subject)
	}
	return e
}

func expectedPodOf(pod *simulate.PodResult) expectedPods {
	expected := expectedPods{
		Verdict: pod.Verdict, Node: pod.Node, Message: pod.Message, Victims: pod.Victims, Rejections: map[string]words{},
	}
	for _, row := range layout.Matrix(pod) {
		for _, rejection := range row.Rejections {
			if rules := expected.Rejections[row.Node]; !slices.Contains(rules, string(rejection.Predicate)) {
				expected.Rejections[row.Node] = append(rules, string(rejection.Predicate))
			}
		}
	}
	return expected
}

func (s *expectedSubject) add(pod expectedPods) {
	if len(s.Pods) > 0 {
		last := &s.Pods[len(s.Pods)-1]
		counted := pod
		if counted.Count = last.Count; reflect.DeepEqual(counted, *last) {
			last.Count = new(last.count() + 1)
			return
		}
	}
	s.Pods = append(s.Pods, pod)
}

func readExpectation(path string) (expectation, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return expectation{}, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	var documents []*expectation
	for {
		var document *expectation
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			// A partial one that has a misspelt field is still not to be written over.
			return expectation{Partial: document != nil && document.Partial}, fmt.Errorf("%s: %w", path, err)
		} else if document != nil {
			documents = append(documents, document)
		}
	}
	if len(documents) != 1 {
		return expectation{}, fmt.Errorf("%s: want one YAML document with the field subjects, got %d", path, len(documents))
	}
	if err := documents[0].checkPartial(); err != nil {
		return expectation{Partial: true}, fmt.Errorf("%s: %w", path, err)
	}
	return *documents[0], nil
}

func (e expectation) write(path string) error {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := errors.Join(encoder.Encode(e), encoder.Close()); err != nil {
		return err
	}
	return os.WriteFile(path, text.Bytes(), 0o644)
}

// statements spells an expectation out, so that the order within a list of rules is of no account.
func (e expectation) statements() []string {
	var all []string
	for _, s := range e.Subjects {
		all = append(all, fmt.Sprintf("%s: ok is %t", s.Name, s.OK != nil && *s.OK))
		for _, step := range s.RefusedBy {
			all = append(all, fmt.Sprintf("%s: refused by %s", s.Name, step))
		}
		first := 1
		for _, pods := range s.Pods {
			who := fmt.Sprintf("%s, pod %d: ", s.Name, first)
			if pods.count() != 1 {
				who = fmt.Sprintf("%s, pods %d to %d: ", s.Name, first, first+pods.count()-1)
			}
			first += pods.count()
			for _, statement := range pods.statements() {
				all = append(all, who+statement)
			}
		}
	}
	return all
}

func (p expectedPods) statements() []string {
	all := []string{"verdict " + string(p.Verdict)}
	if p.Node != "" {
		all = append(all, "node "+p.Node)
	}
	if p.Message != "" {
		all = append(all, "message "+p.Message)
	}
	for _, victim := range p.Victims {
		all = append(all, "preempts "+victim)
	}
	for _, node := range slices.Sorted(maps.Keys(p.Rejections)) {
		for _, rule := range p.Rejections[node] {
			all = append(all, rule+" rejects "+node)
		}
	}
	return all
}

// compare returns what is wanted but missing, and then what is surplus.
func compare(want, got expectation) []string {
	wanted, gotten := want.statements(), got.statements()
	return append(notAmong(gotten, wanted, "  missing: "), notAmong(wanted, gotten, "  surplus: ")...)
}

func notAmong(others, statements []string, lead string) []string {
	const most = 20
	known := sets.New(others...)
	var lines []string
	for _, statement := range statements {
		if !known.Has(statement) {
			lines = append(lines, lead+statement)
		}
	}
	if len(lines) > most {
		return append(lines[:most], fmt.Sprintf("%s%d more", lead, len(lines)-most))
	}
	return lines
}
