// Package tensors takes views and tensors.
package tensors

import (
	"fmt"
	"iter"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlgonum"
)

var anything any

type Image dlpack.View[float32]

type Store struct {
	view   dlpack.View[float32]
	tensor *dlpack.Tensor
}

func Read(v dlpack.View[float32]) (s float32) {
	anything = v.Shape()
	anything = v.Clone()
	anything = fmt.Sprint(v)
	for x := range v.Transpose().Values() {
		s += x
	}
	return s + v.At(0) + v.Data()[v.Dim(0)]
}

func ReadMutable(m dlpack.MutView[float32]) float32 { return m.At(0) }

// want a:written b:written c:written d:written
func Write(a, b, c, d dlpack.MutView[float32], src dlpack.View[float32]) {
	a.Set(1, 0)
	b.Slice(0, 0, 1).Fill(1)
	c.CopyFrom(src)
	d.Data()[0] = 1
}

// want m:written
func WriteRows(m dlpack.MutView[float32]) {
	for _, row := range m.Rows() {
		row.Fill(0)
	}
}

// want v:kept
func (s *Store) KeepView(v dlpack.View[float32]) { s.view = v.Step(0, 2).Reshape(-1) }

// A type that is only defined from a view is a Go object, and has no borrowed memory.
func KeepNamed(v Image) { anything = v }

// want v:kept
func KeepRow(v dlpack.View[float32]) {
	for _, row := range v.Rows() {
		anything = row.Pointer()
	}
}

// want views:kept
func KeepOneOf(views []dlpack.View[float32]) { anything = views[0].Data() }

// want v:r0
func Part(v dlpack.View[float32]) dlpack.View[float32] { return v.Index(0, 1) }

// want v:r0 fresh
func Elements(v dlpack.View[float32]) iter.Seq[float32] { return v.Values() }

func Result(v dlpack.View[float32]) dlpack.MutView[float32] {
	out := dlpack.Make[float32](v.Shape()...)
	out.CopyFrom(v)
	return out
}

// want x:r0
func FromSlice(x []float32, shape []int) (dlpack.MutView[float32], error) {
	return dlpack.FromSlice(x, shape...)
}

// want t:kept
func (s *Store) KeepTensor(t *dlpack.Tensor) { s.tensor = t }

func (s *Store) Retain(t *dlpack.Tensor) { s.tensor = t.Retain() }

func RetainAll(ts []*dlpack.Tensor) *Store { return &Store{tensor: ts[0].WithStream(ts[0].Stream())} }

// want t:kept
func (s *Store) ViewOfTensor(t *dlpack.Tensor) { s.view, _ = dlpack.ViewOf[float32](t) }

// want t:written
func (s *Store) WriteRetained(t *dlpack.Tensor) {
	own := t.Retain()
	m, _ := dlpack.MutViewOf[float32](own)
	m.Fill(0)
	s.view = m.View()
}

// want v:kept
func (s *Store) RetainView(v dlpack.View[float32]) { s.tensor = v.Tensor().Retain() }

// want t:kept
func (s *Store) RetainViewOfTensor(t *dlpack.Tensor) {
	v, _ := dlpack.ViewOf[float32](t)
	s.tensor = v.Tensor().Retain()
}

// want t:kept
func Address(t *dlpack.Tensor) { anything = t.Data() }

// want t:kept,written
func AddressAsNumber(t *dlpack.Tensor) { anything = uint64(t.Data()) + t.ByteOffset() }

// want t:r0
func Same(t *dlpack.Tensor) *dlpack.Tensor { return t }

// want v:kept
func Adapter(v dlpack.View[float64]) { anything, _ = dlgonum.Matrix(v) }

func Callable(f func(dlpack.View[float32]), v dlpack.View[float32]) { f(v) }

// want m:written
func MutableCallable(f func(dlpack.MutView[float32]), m dlpack.MutView[float32]) { f(m) }

// want t:kept
func Background(t, u *dlpack.Tensor) {
	own := u.Retain()
	go t.Clone()
	go own.Close()
}

// want fresh
func Batches() iter.Seq[dlpack.MutView[float32]] {
	return func(yield func(dlpack.MutView[float32]) bool) {
		for {
			batch := dlpack.Make[float32](2, 2)
			batch.Fill(1)
			if !yield(batch) {
				return
			}
		}
	}
}

func Rows() iter.Seq2[int, dlpack.MutView[float32]] { return dlpack.Make[float32](2, 2).Rows() }

type Stream struct{ values iter.Seq[float32] }

func NewStream() *Stream { return &Stream{dlpack.Make[float32](2).Values()} }

var never iter.Seq[float32] = func(func(float32) bool) {}

// want x:written
func (s *Stream) StoredIterator(x []float32) {
	for v := range s.values {
		x[0] = v
	}
}
