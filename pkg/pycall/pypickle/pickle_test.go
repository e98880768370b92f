package pypickle

import (
	"reflect"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A pickler saves and restores structs as one pickle would. It plays C's part, with a frame and its arena.
type pickler struct {
	frame         wire.Frame
	arena         [1 << 13]uint64
	written, read *graph
}

// live keeps picklers on the heap, where their addresses hold still.
var live []*pickler

func newPickler() *pickler {
	p := &pickler{written: newGraph(), read: newGraph()}
	live = append(live, p)
	p.frame.Free = uintptr(unsafe.Pointer(&p.arena))
	p.frame.End = p.frame.Free + unsafe.Sizeof(p.arena)
	return p
}

func (p *pickler) conv() pycall.Conv {
	return (&pycall.Call{Frame: &p.frame, Fn: new(pycall.Function)}).ForResult()
}

// save returns (root, first, nodes, moves).
func (p *pickler) save(pointer any) []wire.Value {
	s := saver{Conv: p.conv(), graph: p.written}
	s.saveState(spanBehind(reflect.ValueOf(pointer)), &p.frame.Result)
	return p.frame.Result.Items()
}

func restoreAs[T any](p *pickler, state []wire.Value) *T {
	r := restorer{Conv: p.conv(), graph: p.read, first: int(state[1].Word), saved: state[2].Items()}
	variable := r.resolve(&state[0], reflect.TypeFor[T]()).Index(0)
	r.fill()
	return variable.Addr().Interface().(*T)
}

type record struct {
	Name        string
	Whole, Tail []int32
	Element     *int32
	Counts      map[string]int
	Any         any
	Next        *record
}

func TestARoundTripKeepsValuesAndWhatTheyShare(t *testing.T) {
	numbers := []int32{1, 2, 3, 4}
	original := &record{"a", numbers, numbers[2:], &numbers[1], map[string]int{"x": 1}, 2.5, nil}
	original.Next = original
	p := newPickler()
	got := restoreAs[record](p, p.save(original))

	assert.Equal(t, original, got)
	assert.NotSame(t, &numbers[0], &got.Whole[0])
	assert.Same(t, &got.Whole[2], &got.Tail[0])
	assert.Same(t, &got.Whole[1], got.Element)
	assert.Same(t, got, got.Next)
}

func TestNilAndEmptySlicesStayApart(t *testing.T) {
	p := newPickler()
	got := restoreAs[record](p, p.save(&record{Whole: []int32{}}))
	assert.Equal(t, []int32{}, got.Whole)
	assert.Nil(t, got.Tail)
}

func TestOverlappingSlicesBecomeOneNode(t *testing.T) {
	numbers := []int32{1, 2, 3, 4, 5}
	nodes := newPickler().save(&record{Whole: numbers[:3], Tail: numbers[2:4]})[2].Items()
	require.Len(t, nodes, 2)
	assert.Equal(t, "int32", string(nodes[1].Items()[0].Bytes()))
	assert.Len(t, nodes[1].Items()[1].Bytes(), 4*4)
}

func TestStructsOfOnePickleShareTheirNodes(t *testing.T) {
	shared := &record{Name: "shared"}
	p := newPickler()
	first, second := p.save(&record{Next: shared}), p.save(&record{Next: shared})
	assert.EqualValues(t, 2, second[1].Word, "the number of its first node")
	assert.Len(t, second[2].Items(), 1)
	assert.Same(t, restoreAs[record](p, first).Next, restoreAs[record](p, second).Next)
}

func TestAnEarlierStructMovesIntoTheSliceThatHasIt(t *testing.T) {
	type table struct{ Rows []record }
	whole := &table{Rows: make([]record, 3)}
	p := newPickler()
	p.save(&whole.Rows[1])
	moves := p.save(whole)[3].Items()
	require.Len(t, moves, 1)
	number, to := moves[0].Items()[0], moves[0].Items()[1]
	assert.Equal(t, wire.IntValue(0), number)
	assert.Equal(t, []wire.Value{wire.IntValue(2), wire.IntValue(1), wire.IntValue(1)}, to.Items())
}

func TestTheSurveyRefusesWhatCannotBeSaved(t *testing.T) {
	type private struct{ n int }
	type pipe struct{ C chan int }
	for want, pointer := range map[string]any{
		"pypickle.private has the unexported field n":  &private{1},
		"pypickle.pipe.C is a chan":                    &pipe{make(chan int)},
		"holds a pypickle.private, which has no class": &record{Any: private{}},
	} {
		assert.ErrorContains(t, failures.CatchPanic(func() { newPickler().save(pointer) }), want)
	}
}

func TestAStateOfAnotherTypeIsRefused(t *testing.T) {
	type renamed struct{ Title string }
	p := newPickler()
	state := p.save(&record{Name: "a"})
	err := failures.CatchPanic(func() { restoreAs[renamed](p, state) })
	assert.ErrorContains(t, err, "what was pickled does not fit Go's pypickle.renamed")
}
