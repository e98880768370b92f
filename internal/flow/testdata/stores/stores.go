// Package stores keeps, writes and returns its arguments by assignment.
package stores

import (
	"bytes"
	"reflect"
	"slices"
	"unsafe"
)

var (
	saved    []float64
	element  *float64
	anything any
	text     string
	address  uintptr
	table    = map[string][]float64{}
	queue    = make(chan []float64, 1)
	hook     func() float64
	array    *[2]float64
)

type Index struct {
	data []float64
	rows [][]float64
	ids  []int
	next *Index
}

type Vec []float64

func Sum(x []float64) (s float64) {
	for _, v := range x {
		s += v
	}
	return s
}

// want x:written
func Scale(x []float64) { x[0] *= 2 }

// want x:kept
func Global(x []float64) { saved = x }

// want x:kept
func Named(x Vec) { saved = x }

// want x:kept
func Variadic(x ...float64) { saved = x }

// want x:kept
func Subslice(x []float64) { saved = x[1:2] }

// want x:kept
func ElementAddress(x []float64) { element = &x[1] }

// want x:kept
func Interface(x []float64) { anything = x }

// want x:kept
func MapValue(x []float64) { table["x"] = x }

// want x:kept
func Channel(x []float64) { queue <- x }

// want x:kept
func SelectSend(x []float64) {
	select {
	case queue <- x:
	default:
	}
}

// want x:kept
func Closure(x []float64) { hook = func() float64 { return x[0] } }

// want x:kept
func ArrayPointer(x []float64) { array = (*[2]float64)(x) }

func ArrayCopy(x []float64) {
	copied := [2]float64(x)
	array = &copied
}

// want b:kept
func UnsafeString(b []byte) { text = unsafe.String(&b[0], len(b)) }

// want b:kept
func UnsafeCast(b []byte) { text = *(*string)(unsafe.Pointer(&b)) }

// want b:kept
func UnsafeSlice(b []byte) { saved = unsafe.Slice((*float64)(unsafe.Pointer(unsafe.SliceData(b))), 1) }

// want b:written
func UnsafeWrite(b []byte) { *(*uint32)(unsafe.Add(unsafe.Pointer(&b[0]), 4)) = 1 }

// want x:kept
func Uintptr(x []float64) { address = uintptr(unsafe.Pointer(&x[0])) + 8 }

// want x:kept
func SliceHeader(x []float64) { address = (*reflect.SliceHeader)(unsafe.Pointer(&x)).Data }

// want x:kept,written
func Reflect(x []float64) { anything = reflect.ValueOf(x).Slice(0, 1).Interface() }

// want x:written
func ReflectSet(x []float64) { reflect.ValueOf(x).Index(0).SetFloat(1) }

func ReflectRead(x []float64) bool {
	return reflect.ValueOf(x).Len() > 0 && reflect.DeepEqual(x, saved)
}

func CopiedOut(x []float64, b []byte) {
	saved = make([]float64, len(x))
	copy(saved, x)
	saved = append([]float64(nil), x...)
	saved = append(saved, x...)
	saved = slices.Clone(x)
	text = string(b)
	anything = bytes.Clone(b)
	anything = x[0]
}

func Reassigned(x []float64) {
	x = slices.Clone(x)
	x[0] = 1
	saved = x
}

// want dst:written,r0
func Append(dst, src []float64) []float64 { return append(dst, src...) }

// want x:r0
func AppendClipped(x []float64) []float64 { return append(x[:len(x):len(x)], 1) }

// want dst:written
func Copy(dst, src []float64) { copy(dst, src) }

// want x:written
func Clear(x []float64) { clear(x) }

// want x:r1
func Tail(x []float64) (int, []float64) { return 1, x[1:] }

// want a:r1 b:r0
func Swapped(a, b []float64) ([]float64, []float64) { return b, a }

// want x:r0
func New(x []float64) *Index { return &Index{data: x} }

// want x:r0
func ByValue(x []float64) Index { return Index{next: &Index{rows: [][]float64{x}}} }

// want x:r0
func Getter(x []float64) func() float64 { return func() float64 { return x[0] } }

// want x:kept
func Registered(x []float64) {
	ix := new(Index)
	anything = ix
	ix.data = x
}

// want x:kept
func (ix *Index) Set(x []float64) { ix.data = x }

// want x:kept
func (ix *Index) Add(x []float64) {
	ix.rows = append(ix.rows, x)
	ix.ids = append(ix.ids, len(ix.ids))
}

// want x:kept,written
func (ix *Index) SetAndZero(x []float64) {
	ix.data = x
	ix.data[0] = 0
}

func (ix *Index) Load(x []float64) { ix.data = append(ix.data[:0], x...) }

// want x:kept
func IntoParameter(ix *Index, x []float64) { ix.next.data = x }

// want x:kept
func IntoStructValue(ix Index, x []float64) { ix.rows[0] = x }

func IntoOwnCopy(ix Index, x []float64) float64 {
	ix.data = x
	return Sum(ix.data)
}

// want a:kept b:written
func Fields(a, b []float64) {
	pair := &struct{ first, second []float64 }{a, b}
	saved = pair.first
	pair.second[0] = 1
}

func Locals(x []float64) float64 {
	m := map[int][]float64{0: x}
	ch := make(chan []float64, 1)
	ch <- m[0]
	var boxed any = <-ch
	return Sum(boxed.([]float64))
}

// want x:kept
func ThroughLocals(x []float64) {
	ch := make(chan []float64, 1)
	for _, v := range map[int][]float64{0: x} {
		ch <- v
	}
	var boxed any = <-ch
	saved, _ = boxed.([]float64)
}

// want rows:kept
func Row(rows [][]float64) { saved = rows[0] }

// want rows:written
func Cell(rows [][]float64) { rows[0][0] = 1 }

// want rows:written
func SwapRows(rows [][]float64) { rows[0], rows[1] = rows[1], rows[0] }

// want rows:written
func IntoHeader(rows [][]float64, x []float64) { rows[0] = x }

// want m:kept
func MapOfSlices(m map[string][]float64) { saved = m["x"] }

// want m:written
func MapInsert(m map[string]int) { m["x"]++ }

// want m:written
func MapDelete(m map[string]int) { delete(m, "x") }

func KeptStrings(names []string) { anything = names }

func Panics(x []float64) { panic(x) }

// want x:kept
func Recovered(x []float64) {
	defer func() { anything = recover() }()
	Panics(x)
}

// want x:r0
func RecoveredResult(x []float64) (r any) {
	defer func() { r = recover() }()
	panic(x)
}

// want x:kept
func DeepStruct(x []float64) {
	var s struct {
		a struct {
			b struct {
				c struct {
					d struct {
						e struct{ f struct{ g, h []float64 } }
					}
				}
			}
		}
	}
	s.a.b.c.d.e.f.h = x
	whole := s.a.b
	saved = whole.c.d.e.f.h
}

func ClonedThenCaptured(x []float64) {
	if len(x) == 0 {
		return
	}
	x = slices.Clone(x)
	hook = func() float64 { x[0]++; return x[0] }
}

// want x:kept
func KeptThenCloned(x []float64) {
	saved = x
	x = slices.Clone(x)
	hook = func() float64 { return x[0] }
}

// want x:kept
func SometimesCloned(x []float64, clone bool) {
	if clone {
		x = slices.Clone(x)
	}
	hook = func() float64 { return x[0] }
}

// want x:kept
func ResliceThenCaptured(x []float64) {
	x = x[1:]
	hook = func() float64 { return x[0] }
}
