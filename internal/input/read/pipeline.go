package read

import (
	"bytes"
	"cmp"
	"errors"
	"runtime"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/fault"
	"github.com/podfit/podfit/internal/input/read/decode"
	"github.com/podfit/podfit/internal/input/read/describe"
	"github.com/podfit/podfit/internal/input/read/split"
	"github.com/podfit/podfit/internal/input/source"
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
	mode    decode.Mode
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
	// last is set for a job with no piece, which marks the end of its file.
	last bool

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
	p := &pipeline{options: options, mode: mode, meter: meter, sinks: to, filling: &batch{}, own: &worker{decoder: decode.New(mode)}}
	p.workers = make(chan *worker, min(runtime.GOMAXPROCS(0), maxWorkers))
	for range cap(p.workers) {
		p.workers <- &worker{decoder: decode.New(mode)}
	}
	return p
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
	place := decode.Place{Line: piece.Line, Incidental: f.incidental(), Guess: f.place.Kind}
	place.Collected, place.NullAsText = f.place.Root.Known(), f.place.Root.WritesNullAsText()
	if piece.Role == split.Item {
		place.InList, place.List, place.AwaitsKind = true, l.declared, l.awaitsKind
	}
	b := p.filling
	start := len(b.text)
	b.text = append(b.text, piece.Text...)
	piece.Text = b.text[start:len(b.text):len(b.text)]
	p.queue(job{file: f, list: l, piece: piece, place: place})
}

func (p *pipeline) queue(j job) {
	b := p.filling
	if b.jobs = append(b.jobs, j); len(b.text) >= batchBytes || len(b.jobs) >= batchJobs {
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
			if j := &b.jobs[i]; !j.last {
				j.found, j.err = w.decode(j.piece, j.place)
			}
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
	if j.last {
		f.input.addRoot(f)
		p.deliver(f, func() { f.input.addFile(f) })
		return nil
	}
	if errors.Is(j.err, decode.ErrAwaitsKind) || len(l.held) > 0 {
		return f.wrap(l.hold(j.piece, p.options.Limits.Objects))
	}
	f.kubernetes = f.kubernetes || found.Kubernetes
	if err := f.checkPiece(j); err != nil || j.err != nil && !f.lenient {
		return err
	}
	if p.objects += len(found.Objects); p.objects > p.options.Limits.Objects {
		return f.wrap(fault.Errorf(fault.ErrLimit, "the input has more objects than the limit of %d", p.options.Limits.Objects))
	}
	f.noteLists(j)
	f.useful = f.useful || len(found.Objects) > 0 || found.List || found.Facts.ServerVersion != ""
	f.dumped = f.dumped || slices.ContainsFunc(found.Objects, func(obj store.Object) bool { return store.Stored(obj) })
	for _, other := range found.Others {
		other.File = f.name
	}
	if sources := p.options.Sources; sources != nil {
		document := &source.Document{File: f.name, Line: j.piece.Line, Text: bytes.Clone(j.piece.Text), Template: j.piece.Template}
		for _, obj := range found.Objects {
			sources.Add(source.Name{Kind: store.KindOf(obj).Kind, Namespace: obj.GetNamespace(), Name: obj.GetName()}, document)
		}
		for _, other := range found.Others {
			sources.Add(source.Name{Kind: other.Kind, Namespace: other.Namespace, Name: other.Name}, document)
		}
	}
	found.Masked = f.place.Root.Masks() && f.dumped
	f.input.queues = f.input.queues || f.waits && len(found.Objects) > 0
	p.deliver(f, func() {
		f.input.others = f.input.others || len(found.Others) > 0
		f.input.capture = f.input.capture || found.Facts.MayBeRedacted
		p.sink(f.name, found)
	})
	return nil
}

// deliver hands on something that a file gave, now or once the file is known to count.
func (p *pipeline) deliver(f *file, handOn func()) {
	if !f.waits && !f.input.queues {
		handOn()
		return
	}
	f.input.waiting = append(f.input.waiting, waiting{f.path(), handOn})
}

// finish ends an input, all of whose files have been read.
func (p *pipeline) finish(in *input) error {
	if err := cmp.Or(p.drain(), p.meter.ctx.Err()); err != nil {
		return err
	}
	err := in.settle()
	p.sink(in.name, decode.Found{Facts: in.lists.facts(in.roots)})
	return err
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
