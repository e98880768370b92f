// Package calls reaches its arguments through every kind of call.
package calls

import (
	"iter"
	"maps"
	"slices"
)

var (
	saved []float64
	hook  func()
)

func store(x []float64)          { saved = x }
func look(x []float64) float64   { return x[0] }
func same(x []float64) []float64 { return x }
func twoDown(x []float64)        { store(same(x)) }

// want x:kept
func Helper(x []float64) { twoDown(x) }

// want a:kept c:r0
func EachCallOnItsOwn(a, b, c []float64) []float64 {
	store(same(a))
	look(same(b))
	return same(c)
}

type holder struct{ data []float64 }

func hold(x []float64) *holder    { return &holder{x} }
func (h *holder) put(x []float64) { h.data = x }
func (h *holder) save()           { saved = h.data }
func (h holder) first() float64   { return h.data[0] }

// want a:kept
func EachObjectOnItsOwn(a, b []float64) float64 {
	hold(a).save()
	return hold(b).first()
}

func LocalReceiver(x []float64) float64 {
	var h holder
	h.put(x)
	return h.first()
}

// want x:kept
func BoundMethod(x []float64) { hook = hold(x).save }

// want x:kept
func MethodExpression(x []float64) {
	save := (*holder).save
	save(hold(x))
}

// want x:kept
func Deferred(x []float64) { defer store(x) }

// want x:written
func DeferredClosure(x []float64) { defer func() { x[0] = 0 }() }

func apply(f func([]float64), x []float64) { f(x) }

// want a:kept
func HigherOrder(a, b []float64) {
	apply(store, a)
	apply(func(v []float64) { look(v) }, b)
}

func Recursive(x []float64) float64 {
	if len(x) == 1 {
		return x[0]
	}
	return Recursive(x[:len(x)/2]) + Recursive(x[len(x)/2:])
}

// want a:kept b:kept c:kept
func Rotating(n int, a, b, c []float64) {
	if n == 0 {
		saved = a
		return
	}
	Rotating(n-1, b, c, a)
}

func even(n int, x []float64) []float64 {
	if n == 0 {
		return nil
	}
	return odd(n-1, x)
}

func odd(n int, x []float64) []float64 {
	if n == 0 {
		return x
	}
	return even(n-1, x)
}

// want x:r0
func Mutual(x []float64) []float64 { return even(5, x) }

// want x:kept
func MutualKept(x []float64) { saved = odd(4, x) }

type node struct {
	point       []float64
	left, right *node
}

func insert(n *node, point []float64) *node {
	switch {
	case n == nil:
		return &node{point: point}
	case point[0] < n.point[0]:
		n.left = insert(n.left, point)
	default:
		n.right = insert(n.right, point)
	}
	return n
}

// want points:r0
func Tree(points [][]float64) any {
	var root *node
	for _, p := range points {
		root = insert(root, p)
	}
	return root
}

func chain(depth int, tail *node) {
	if depth > 0 {
		chain(depth-1, &node{left: tail})
		return
	}
	saved = tail.left.left.left.left.left.point
}

// want x:kept
func GrowingRecursion(x []float64) { chain(5, &node{point: x}) }

type Sink interface{ Take(x []float64) }

type Meter interface {
	Measure(x []float64) float64
}

type Keeper struct{ data []float64 }

// want x:kept
func (k *Keeper) Take(x []float64) { k.data = x }

type Dropper struct{}

func (Dropper) Take(x []float64)            {}
func (Dropper) Measure(x []float64) float64 { return x[0] }

// Outer has Take by promotion.
type Outer struct{ *Keeper }

func KnownImplementation(x []float64) {
	var s Sink = Dropper{}
	s.Take(x)
}

// want x:kept
func AnyImplementation(s Sink, x []float64) { s.Take(x) }

func HarmlessImplementations(m Meter, x []float64) float64 { return m.Measure(x) }

// want x:kept
func Asserted(v any, x []float64) {
	if s, ok := v.(Sink); ok {
		s.Take(x)
	}
}

func ImpossibleBranch(x []float64) {
	var s Sink = Dropper{}
	if _, ok := s.(*Keeper); ok {
		saved = x
	}
}

type Model struct {
	distance func(a, b []float64) float64
	observe  func(step int, x []float64)
	log      func(x []float64, level uint8)
	custom   func(x []float64, weight float32)
	nothing  func(x []float64, never complex64)
}

func dot(a, b []float64) float64 { return a[0] * b[0] }

func (k *Keeper) log(x []float64, _ uint8) { k.data = x }

// want custom:r0
func NewModel(custom func(x []float64, weight float32)) *Model {
	return &Model{distance: dot, observe: func(_ int, x []float64) { saved = x }, log: new(Keeper).log, custom: custom}
}

func (m *Model) Distance(x []float64) float64 { return m.distance(x, x) }

// want x:kept
func (m *Model) Observe(x []float64) { m.observe(0, x) }

// want x:kept
func (m *Model) Log(x []float64) { m.log(x, 0) }

// want x:written
func (m *Model) StoredCallable(x []float64) { m.custom(x, 1) }

// want x:kept,written
func (m *Model) Unresolved(x []float64) { m.nothing(x, 0) }

// want x:written
func Callable(f func([]float64) []float64, x []float64) { saved = f(x) }

// want f:fresh
func CallableOnNumbers(f func(float64) float64, x []float64) float64 { return f(x[0]) }

// want f:fresh x:kept,written
func CallableGetsObject(f func(*Keeper), x []float64) { f(&Keeper{x}) }

func pairs(x []float64) iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		for i := 0; i+2 <= len(x) && yield(x[i:i+2]); i += 2 {
		}
	}
}

func RangeOverFunc(x []float64) (s float64) {
	for pair := range pairs(x) {
		s += pair[0]
	}
	return s
}

// want x:kept
func RangeOverFuncKept(x []float64) {
	for pair := range pairs(x) {
		saved = pair
	}
}

// want x:r0
func RangeOverFuncReturned(x []float64) []float64 {
	for pair := range slices.Chunk(x, 2) {
		return pair
	}
	return nil
}

// want m:r0
func Collected(m map[string][]float64) [][]float64 { return slices.Collect(maps.Values(maps.Clone(m))) }

// want x:written,r0
func Iterator(x []float64) iter.Seq[[]float64] { return pairs(x) }

type Number interface{ ~float32 | ~float64 | ~int32 }

var anything any

func Total[T Number](x []T) (s T) {
	for _, v := range x {
		s += v
	}
	return s
}

// want x:kept
func Remember[T Number](x []T) { anything = x }

// want x:written,r0
func Double[T Number](x []T) []T {
	x[0] *= 2
	return x
}

// OnlyInt32 is clean for the float32 instance that the table asks for.
func OnlyInt32[T Number](x []T) {
	if ints, ok := any(x).([]int32); ok {
		anything = ints
	}
}

type Stack[T any] struct{ items []T }

func (s *Stack[T]) push(v T) { s.items = append(s.items, v) }

var stack Stack[[]float64]

// want a:kept
func GenericType(a, b []float64) {
	stack.push(a)
	new(Stack[[]float64]).push(b)
}

type Buffer[T Number] struct{ data []T }

// want x:kept
func (b *Buffer[T]) Fill(x []T, n int) { b.data = x }

// want x:kept
func GenericImplementation(f interface{ Fill([]int32, int) }, x []int32) { f.Fill(x, 0) }

// Python can assign to these. Each has a harmless candidate in Go, and a signature of its own.
type (
	Trainer struct {
		Transform func(x []float64, tag int8)
		settings
		private func(x []float64, tag int16)
	}
	settings struct{ Promoted func(x []float64, tag int32) }
	Options  struct {
		Rows func(rows [][]float64, names []string)
	}
)

var Preprocess = func(x []float64, tag int64) {}

var harmless = []any{func([]float64, int8) {}, func([]float64, int16) {}, func([]float64, int32) {}, func([][]float64, []string) {}}

// want x:written
func (t *Trainer) ExportedField(x []float64) { t.Transform(x, 0) }

// want x:written
func (t *Trainer) PromotedField(x []float64) { t.Promoted(x, 0) }

func (t *Trainer) OutOfPythonsReach(x []float64) { t.private(x, 0) }

// want rows:written names:written
func WithOptions(o Options, rows [][]float64, names []string) { o.Rows(rows, names) }

// want x:written
func PackageVariable(x []float64) { Preprocess(x, 0) }

// want x:kept,written
func CallableGetsItFromVariable(f func([]float64) bool, x []float64) {
	saved = x
	f(saved)
}

var Reorder func(keepers []*Keeper)

// want keepers:written
func ListOfObjects(keepers []*Keeper) { Reorder(keepers) }
