package pycall

import (
	"errors"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A testCaller plays C's part: it holds a frame and all that the frame points to.
type testCaller struct {
	frame wire.Frame
	arena [4096]uint64
	args  [4]wire.Value
}

// testCallers keeps them on the heap, where their addresses hold still.
var testCallers []*testCaller

// dispatch registers a function, calls it with the cached Call, and returns the frame.
func dispatch(fn *Function, args ...wire.Value) *wire.Frame {
	Register(fn)
	c := new(testCaller)
	testCallers = append(testCallers, c)
	copy(c.args[:], args)
	c.frame.Function = uint32(fn.number)
	c.frame.UsesCachedCall = 1
	c.frame.Args = uintptr(unsafe.Pointer(&c.args))
	c.frame.Arity = uint32(len(args))
	c.frame.Free = uintptr(unsafe.Pointer(&c.arena))
	c.frame.End = c.frame.Free + unsafe.Sizeof(c.arena)
	Dispatch(&c.frame)
	return &c.frame
}

// messageOf returns the text of the failure that a call has ended in.
func messageOf(t *testing.T, f *wire.Frame) string {
	require.EqualValues(t, 1, f.Failed)
	description := &f.Result.Items()[wire.FailureDescription]
	if description.Kind == wire.KindTuple {
		return string(description.Items()[plainMessage].Bytes())
	}
	return string(description.Field("message").Bytes())
}

// A trace lists the steps that have run.
type trace []string

func (tr *trace) step(name string) func() {
	return func() { *tr = append(*tr, name) }
}

func (tr *trace) Close() error {
	tr.step("close")()
	return nil
}

// queueAll queues a step in each phase, last phase first.
func (tr *trace) queueAll(c *Call) {
	Closing(c, tr)
	c.Queue(unlockedPhase, tr.step("unlocked"))
	c.Queue(FormResultsPhase, tr.step("form"))
	c.Queue(AddResultsPhase, tr.step("add"))
	c.Queue(storedPhase, tr.step("stored"))
	c.DeferWriteBack(tr.step("container"))
	c.DeferWriteBack(tr.step("item"))
	c.Queue(ReturnedPhase, tr.step("returned"))
	c.Queue(StartPhase, tr.step("start"))
	c.Queue(SnapshotPhase, tr.step("snapshot"))
}

func TestThePhasesRunInOrder(t *testing.T) {
	var tr trace
	result := Codec[int]{ToPython: func(Conv, int, *wire.Value) { tr.step("result")() }}
	f := dispatch(&Function{Run: func(c *Call) {
		tr.queueAll(c)
		c.Start()
		tr.step("function")()
		c.Returned()
		result.Return(c, 0)
	}})
	assert.Zero(t, f.Failed)
	assert.Equal(t, trace{
		"snapshot", "start", "function", "returned", "result",
		"item", "container", "stored", "add", "form", "unlocked", "close",
	}, tr)
}

func TestAPanicSkipsOnlyTheAddedResults(t *testing.T) {
	var tr trace
	f := dispatch(&Function{Function: facts.Function{Label: "f()"}, Run: func(c *Call) {
		tr.queueAll(c)
		c.Start()
		panic("boom")
	}})
	assert.Equal(t, "f(): panic: boom", messageOf(t, f))
	assert.Equal(t, trace{
		"snapshot", "start", "returned", "item", "container", "stored", "form", "unlocked", "close",
	}, tr)
}

func TestAllWriteBacksRunAndTheFirstFailureIsRaised(t *testing.T) {
	var tr trace
	f := dispatch(&Function{Run: func(c *Call) {
		c.DeferWriteBack(tr.step("last"))
		c.DeferWriteBack(func() { failures.AbortCall(errors.New("second")) })
		c.DeferWriteBack(func() { failures.AbortCall(errors.New("first")) })
	}})
	assert.Equal(t, "first", messageOf(t, f))
	assert.Equal(t, trace{"last"}, tr)
}

func TestAReturnedErrorWinsOverAFailedWriteBack(t *testing.T) {
	f := dispatch(&Function{Run: func(c *Call) {
		c.DeferWriteBack(func() { failures.AbortCall(errors.New("write-back")) })
		c.Note(errors.New("returned"))
	}})
	assert.Equal(t, "returned", messageOf(t, f))
}

func TestACallHasOneStateOfEachTypeAndTheNextCallHasNone(t *testing.T) {
	type count int
	var calls []*Call
	for range 2 {
		f := dispatch(&Function{Run: func(c *Call) {
			calls = append(calls, c)
			assert.Nil(t, FindState[count](c))
			*StateOf[count](c) = 7
			assert.Equal(t, 0, *StateOf[int](c))
			assert.EqualValues(t, 7, *StateOf[count](c))
			assert.Same(t, StateOf[count](c), FindState[count](c))
		}})
		assert.Zero(t, f.Failed)
	}
	assert.Same(t, calls[0], calls[1])
}

func TestACallThatDefersNothingAllocatesNothing(t *testing.T) {
	f := dispatch(&Function{Run: func(c *Call) {
		c.Start()
		c.Returned()
	}})
	assert.Zero(t, testing.AllocsPerRun(10, func() { Dispatch(f) }))
}
