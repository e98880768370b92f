package fresh

import (
	"context"
	"encoding/json"
	"image"
	"iter"
	"sync"
	"time"
)

type Batch struct {
	X    []float32
	Step int
	At   time.Time
}

type Progress struct{ Step int }

type Report struct {
	Batch   *Batch
	Picture *image.Gray
	Counts  map[string]int
	Extra   any
}

// want fresh buffers
func RefilledInStruct() iter.Seq[Batch] {
	return func(yield func(Batch) bool) {
		for buf := load(); yield(Batch{X: buf}); {
			fill(buf)
		}
	}
}

// want fresh
func NewInStruct() iter.Seq[Batch] {
	return func(yield func(Batch) bool) {
		for i := 0; ; i++ {
			b := Batch{X: load(), Step: i, At: time.Now()}
			b.X[0] = 1
			yield(b)
		}
	}
}

// want fresh
func NewPointer() iter.Seq[*Batch] {
	return func(yield func(*Batch) bool) {
		for n := 0; ; {
			b := &Batch{X: load()}
			fill(b.X)
			yield(b)
			n += b.Step
		}
	}
}

// want fresh
func NeverWritten() iter.Seq[Batch] {
	buf := load()
	return func(yield func(Batch) bool) {
		for yield(Batch{X: buf}) {
		}
	}
}

// want fresh *fresh.Progress
func RefilledPointer() iter.Seq[*Progress] {
	return func(yield func(*Progress) bool) {
		for p := new(Progress); yield(p); {
			p.Step++
		}
	}
}

func emit(yield func(*Report) bool, buf []float32) { yield(&Report{Batch: &Batch{X: buf}}) }

// want fresh buffers *fresh.Batch *fresh.Report
func RefilledByCaller() iter.Seq[*Report] {
	return func(yield func(*Report) bool) {
		for buf := load(); ; {
			fill(buf)
			emit(yield, buf)
		}
	}
}

// want f:fresh,buffers g:fresh,buffers h:fresh,buffers
func RefilledParts(f, g, h func(Report)) {
	picture, counts, buf := image.NewGray(image.Rect(0, 0, 1, 1)), map[string]int{}, load()
	f(Report{Picture: picture})
	g(Report{Counts: counts})
	h(Report{Extra: buf})
	picture.Pix[0]++
	counts["a"]++
	fill(buf)
}

// want g:fresh h:fresh,buffers
func InAny(f, g, h func(any)) {
	buf := load()
	f(map[string]any{"x": []any{buf}})
	g(map[string]any{"x": load()})
	h(Batch{X: buf})
	fill(buf)
}

// want f:fresh,buffers
func RefilledThroughNewHolder(f func(Batch)) {
	buf := load()
	f(Batch{X: buf})
	holder := &Batch{}
	holder.X = buf
	fill(holder.X)
}

// want f:fresh,buffers
func RefilledInBackground(f func(Batch)) {
	buf := load()
	go fill(buf)
	f(Batch{X: buf})
}

type Node struct {
	Left, Right *Node
	Weights     []float32
	Visits      int
}

type Source struct {
	batch   Batch
	current *Batch
	items   []*Batch
	rows    [][]float32
	root    *Node
	decoder *json.Decoder
	refill  func(*Batch)
	onBatch func(Batch)
	served  int
}

// want fresh buffers *fresh.Batch
func (s *Source) SamePlace() iter.Seq[*Batch] {
	return func(yield func(*Batch) bool) {
		for yield(&s.batch) {
			fill(s.batch.X)
		}
	}
}

// want f:fresh,*fresh.Batch
func (s *Source) SamePointer(f func(*Batch)) {
	s.current.Step++
	f(s.current)
}

// want f:fresh,buffers,*fresh.Batch
func (s *Source) Decoded(f func(*Batch)) {
	s.decoder.Decode(&s.batch)
	f(&s.batch)
}

// want f:fresh,buffers,*fresh.Batch
func (s *Source) RefilledByField(f func(*Batch)) {
	s.refill(s.current)
	f(s.current)
}

// want f:fresh g:fresh
func (s *Source) Unchanged(ctx context.Context, f func(*Batch), g func(Batch)) {
	for _, row := range s.rows {
		if s.served++; ctx.Err() == nil {
			f(s.current)
			g(Batch{X: row})
		}
	}
}

// want f:fresh
func (s *Source) Elements(f func(*Batch)) {
	for _, b := range s.items {
		b.Step++
		f(b)
	}
}

// want f:fresh
func (s *Source) Collected(f func(*Progress)) {
	for i := range 3 {
		p := new(Progress)
		p.Step = i
		steps = append(steps, p)
		f(p)
	}
}

// want f:fresh
func (s *Source) CollectedAndFinished(f func(*Progress)) {
	for i := range 3 {
		p := new(Progress)
		steps = append(steps, p)
		f(p)
		p.Step = i
	}
}

// want f:fresh,*fresh.Progress
func (s *Source) CollectedAndRefilled(f func(*Progress)) {
	p := new(Progress)
	steps = append(steps, p)
	for i := range 3 {
		p.Step = i
		f(p)
	}
}

// want f:fresh,*fresh.Progress
func (s *Source) Recycled(f func(*Progress)) {
	for range 3 {
		p := new(Progress)
		if last := len(steps) - 1; last >= 0 {
			p, steps = steps[last], steps[:last]
		}
		f(p)
		*p = Progress{}
		steps = append(steps, p)
	}
}

var steps []*Progress

// A Row is a view to Python, since it has a method.
type Row map[string]string

func (r Row) Width() int { return len(r) }

// want f:fresh,buffers
func OneRow(f func(Row)) {
	row := Row{}
	for range 3 {
		row["a"] += "a"
		f(row)
	}
}

// want f:fresh
func NewRows(f func(Row)) {
	for range 3 {
		f(Row{"a": "a"})
	}
}

func (n *Node) walk(f func(*Node)) {
	if n != nil {
		n.Visits++
		f(n)
		n.Left.walk(f)
		n.Right.walk(f)
	}
}

// want f:fresh
func (s *Source) Walk(f func(*Node)) { s.root.walk(f) }

// want f:fresh
func (p *Progress) Itself(f func(*Progress)) {
	p.Step++
	f(p)
}

var batches sync.Pool

// want f:fresh,buffers,*fresh.Batch
func Pooled(f func(*Batch)) {
	b := batches.Get().(*Batch)
	fill(b.X)
	f(b)
	batches.Put(b)
}

// want f:kept,fresh,buffers
func (s *Source) OnBatch(f func(Batch)) { s.onBatch = f }

// want f:fresh x:kept,written
func ArgumentInAny(f func(any), x []float32) { f(Batch{X: x}) }

type Picture image.Image

// want f:fresh img:kept,written
func OnlyLikeAnImage(f func(Picture), img image.Image) { f(img) }

// want fresh buffers
func FilledByGoroutineOfItsMaker() iter.Seq[Batch] {
	buf := load()
	go fill(buf)
	return func(yield func(Batch) bool) { yield(Batch{X: buf}) }
}

type Trainer struct {
	OnStep  func(*Progress)
	OnNode  func(*Node)
	onBatch func(*Batch, int)
	root    *Node
	state   Progress
}

// want f:kept,fresh,buffers,*fresh.Batch
func (t *Trainer) Subscribe(f func(*Batch, int)) { t.onBatch = f }

func (t *Trainer) Train() {
	for b := (&Batch{X: load()}); t.state.Step < 3; t.state.Step++ {
		fill(b.X)
		t.onBatch(b, 0)
		t.OnStep(&t.state)
		t.root.walk(t.OnNode)
	}
}

// want fresh
func Prefetched() iter.Seq[*Batch] {
	return func(yield func(*Batch) bool) {
		ready := make(chan *Batch, 2)
		go func() {
			defer close(ready)
			for range 3 {
				b := &Batch{X: load()}
				fill(b.X)
				ready <- b
			}
		}()
		for b := range ready {
			yield(b)
		}
	}
}
