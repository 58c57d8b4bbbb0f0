package read

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"runtime"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/input/read/describe"
	"github.com/podfit/podfit/internal/input/read/split"
	"github.com/podfit/podfit/internal/store"
)

const (
	// A batch is large enough to keep replicas together, since each worker shares values
	// only among the objects that it decodes.
	batchBytes = 256 << 10
	batchJobs  = 1024
	maxWorkers = 16
	// maxHeldBytes bounds the items that wait for their list to say its kind.
	maxHeldBytes = 2 << 30
)

// pipeline decodes pieces in parallel. Its methods and the sink run on one goroutine.
type pipeline struct {
	options Options
	meter   *meter
	sinks

	own     *worker
	workers chan *worker

	filling *batch
	running []*batch // oldest first
	spare   []*batch

	objects int
	err     error
}

// sinks receive what the files hold. descriptionSink is nil if kubectl describe text is not accepted.
type sinks struct {
	sink            func(file string, found decode.Found)
	descriptionSink func(file string, text describe.Text)
}

type batch struct {
	text []byte
	jobs []job
	done chan struct{}
	// panicked is kept apart from the jobs' errors, which errorFor may discard.
	panicked error
}

type job struct {
	file  *file
	list  *list
	piece split.Piece
	place decode.Place

	found decode.Found
	err   error
}

// list is what is known about a document across its pieces.
type list struct {
	declared   metav1.TypeMeta
	awaitsKind bool
	held       []split.Piece
	heldBytes  int64

	namespace      string
	manyNamespaces bool
}

func newPipeline(options Options, mode decode.Mode, meter *meter, to sinks) *pipeline {
	p := &pipeline{options: options, meter: meter, sinks: to, filling: &batch{}, own: &worker{decoder: decode.New(mode)}}
	p.workers = make(chan *worker, min(runtime.GOMAXPROCS(0), maxWorkers))
	for range cap(p.workers) {
		p.workers <- &worker{decoder: decode.New(mode)}
	}
	return p
}

// read starts the decoding of a text. An error in it may come from a later call, or from drain.
func (p *pipeline) read(e entry, in *input, text *bufio.Reader) error {
	start, err := text.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	f := &file{entry: e, input: in, start: bytes.Clone(start), guess: guessKind(e.name)}
	ahead, _ := text.Peek(text.Size())
	if p.descriptionSink != nil && describe.In(ahead) && (!f.incidental || !isData(f.name)) {
		return p.readDescriptions(f, text)
	}
	if p.descriptionSink != nil && hasDescriptionsWithCR(ahead) {
		return errors.New("the lines of this kubectl describe text end in CR alone; save it with LF or CRLF")
	}
	if err := f.failure(); err != nil || !f.worthReading() {
		return err
	}
	var open *list
	err = split.Pieces(text, p.options.Limits.ObjectBytes, func(piece split.Piece) error {
		switch {
		case piece.Role == split.Document:
			open = &list{}
		case piece.Role == split.Head:
			open = &list{declared: p.own.typeOf(piece)}
			open.awaitsKind = len(piece.Text) > 0 && (open.declared.Kind == "" || open.declared.APIVersion == "")
			return nil
		case piece.Role == split.Tail && open.awaitsKind:
			p.release(f, open, p.own.typeOf(piece))
		}
		p.submit(f, open, piece)
		return p.err
	})
	var damage *split.Error
	if errors.As(err, &damage) && p.drain() == nil {
		return f.errorFor(err, nil)
	}
	return err
}

func (p *pipeline) readDescriptions(f *file, in io.Reader) error {
	if err := p.drain(); err != nil {
		return err
	}
	text, err := describe.Read(in, p.options.Limits.ObjectBytes, p.options.Limits.Objects-p.objects)
	for _, d := range text.Descriptions {
		err = cmp.Or(err, decode.Check(d.Object))
	}
	if err != nil {
		return err
	}
	p.objects, f.input.useful = p.objects+len(text.Descriptions), f.input.useful || len(text.Descriptions) > 0
	p.descriptionSink(f.name, text)
	return nil
}

// release decodes the items that waited for their list's kind.
func (p *pipeline) release(f *file, l *list, declared metav1.TypeMeta) {
	if p.drain() != nil {
		return
	}
	held := l.held
	l.declared, l.awaitsKind, l.held = declared, false, nil
	for i := 0; i < len(held) && p.err == nil; i++ {
		p.submit(f, l, held[i])
		held[i].Text = nil
	}
}

func (p *pipeline) submit(f *file, l *list, piece split.Piece) {
	place := decode.Place{Line: piece.Line, Incidental: f.incidental, Guess: f.guess}
	if piece.Role == split.Item {
		place.InList, place.List, place.AwaitsKind = true, l.declared, l.awaitsKind
	}
	b := p.filling
	start := len(b.text)
	b.text = append(b.text, piece.Text...)
	piece.Text = b.text[start:len(b.text):len(b.text)]
	b.jobs = append(b.jobs, job{file: f, list: l, piece: piece, place: place})
	if len(b.text) >= batchBytes || len(b.jobs) >= batchJobs {
		p.launch()
	}
}

func (p *pipeline) launch() {
	b := p.filling
	b.done = make(chan struct{})
	go func() {
		defer close(b.done)
		w := <-p.workers
		defer func() { p.workers <- w }()
		defer fault.Recover(&b.panicked)
		for i := range b.jobs {
			j := &b.jobs[i]
			j.found, j.err = w.decode(j.piece, j.place)
		}
	}()
	if p.running = append(p.running, b); len(p.running) > 4*cap(p.workers) {
		p.collectOldest()
	}
	if last := len(p.spare) - 1; last >= 0 {
		p.filling, p.spare = p.spare[last], p.spare[:last]
	} else {
		p.filling = &batch{}
	}
}

// drain waits for all that was submitted, and returns the first error.
func (p *pipeline) drain() error {
	if len(p.filling.jobs) > 0 {
		p.launch()
	}
	for len(p.running) > 0 {
		p.collectOldest()
	}
	return p.err
}

// wait blocks until all running batches have ended.
func (p *pipeline) wait() {
	for _, b := range p.running {
		<-b.done
	}
}

func (p *pipeline) collectOldest() {
	b := p.running[0]
	p.running = p.running[1:]
	<-b.done
	p.err = cmp.Or(p.err, b.panicked)
	for i := 0; i < len(b.jobs) && p.err == nil; i++ {
		p.err = p.collect(&b.jobs[i])
	}
	if p.options.Progress != nil {
		p.options.Progress(p.meter.read, p.objects)
	}
	clear(b.jobs)
	b.text, b.jobs = b.text[:0], b.jobs[:0]
	p.spare = append(p.spare, b)
}

func (p *pipeline) collect(j *job) error {
	f, l, found := j.file, j.list, j.found
	if errors.Is(j.err, decode.ErrAwaitsKind) || len(l.held) > 0 {
		return f.wrap(l.hold(j.piece, p.options.Limits.Objects))
	}
	f.kubernetes = f.kubernetes || found.Kubernetes
	if j.err != nil {
		return f.errorFor(j.err, j.piece.Text)
	}
	if p.objects += len(found.Objects); p.objects > p.options.Limits.Objects {
		return f.wrap(fault.Errorf(fault.ErrLimit, "the input has more objects than the limit of %d", p.options.Limits.Objects))
	}
	for _, obj := range found.Objects {
		l.manyNamespaces = l.manyNamespaces || l.namespace != "" && l.namespace != obj.GetNamespace()
		l.namespace = obj.GetNamespace()
	}
	// A list that shows one namespace, or none, may have been asked for just that one.
	if kind := found.AllOf; kind != nil && found.Facts.Listed == nil && (!kind.Namespaced || l.manyNamespaces) {
		found.Facts.Listed = map[*store.Kind]bool{kind: true}
	}
	f.input.kubernetes = f.input.kubernetes || found.Kubernetes
	f.input.useful = f.input.useful || len(found.Objects) > 0 || found.List || found.Facts.ServerVersion != ""
	f.input.others = f.input.others || len(found.Others) > 0
	for _, other := range found.Others {
		other.File = f.name
	}
	p.sink(f.name, found)
	return nil
}

func (l *list) hold(item split.Piece, maxItems int) error {
	if l.heldBytes += int64(len(item.Text)); l.heldBytes > maxHeldBytes || len(l.held) >= maxItems {
		return fault.Errorf(fault.ErrLimit,
			"a list that gives its kind only after its items is larger than the limit of %d items or %d GiB", maxItems, maxHeldBytes>>30)
	}
	item.Text = bytes.Clone(item.Text)
	l.held = append(l.held, item)
	return nil
}
