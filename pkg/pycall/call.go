package pycall

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/turns"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A Call is one crossing from Python into Go, or one callback the other way. Calls are reused.
type Call struct {
	frame *frame
	fn    *Function
	param *facts.Param // being read, for messages
	next  *value       // the result to write

	scope  dlpack.Scope // of the views that it lends
	viewed bool
	lent   loans

	receiver *object       // the first argument, once it has been looked up
	ticket   *turns.Ticket // while the call uses objects that threads may share
	spare    *turns.Ticket // of an earlier call, to which nothing else refers

	// A callback has none of these.
	goroutine  *goroutine.Local
	own        *supervisor // which serves the next call too, unless this one uses it
	inFunction bool        // the function has started, and has not returned

	letters []byte // room for short strings

	// Allocated on first use.
	rare *rare
}

type rare struct {
	starters []func() // run once the arguments are accepted
	sized    []*sized
	after    []func()    // write-backs, run last first
	last     []func()    // run after those
	apart    []func()    // run once the turn is over
	closers  []io.Closer // run once the write-backs are done
	streams  map[dlpack.Device]dlpack.Stream
	ctx      context.Context
	cancel   context.CancelFunc
	copies   copies
	xla      *xlaCall
	stepped  []stepped

	unreturned map[any]bool // pointers to copies of immutable arguments, until they come back as results
	returned   *goFailure   // the error that the function has returned beside its results

	supervisor *supervisor
	mutex      *goMutex // that guards what the call uses, if the call must take it
	unlock     func()   // while it has that
	abandoned  bool     // goroutines outlive the call, and have its arguments

	// For arguments that the function may point at other memory.
	watches []func()
	moved   map[*core.Record][]byte // the values that are about to overwrite their memory

	// Set while giving values to a callback or from an iterator.
	copyOut  bool          // Go may reuse its memory
	reuse    *facts.Reuse  // and this much of what lies inside structs
	writable bool          // and expects to see what Python writes
	lending  bool          // Go keeps its tensors
	outer    *Call         // whose loans may be among the values; nil if unknown
	origin   *turns.Ticket // of the call whose objects they may be part of
	edits    *[]func()     // of an iterator, which gives Go what Python has written to its copies
}

func (c *Call) extra() *rare {
	if c.rare == nil {
		c.rare = new(rare)
	}
	return c.rare
}

var (
	resident = new(Call) // C lets one frame at a time have it, which is cheaper than the pool
	calls    = sync.Pool{New: func() any { return new(Call) }}
)

func dispatch(f *frame) {
	fn := functions[f.function]
	if fn == nil {
		goroutine.Supervise(reporter{})
		return
	}
	if d := dropped(); d.listed.Load() != d.released.Load() {
		releaseListed()
	}
	var c *Call
	if f.resident != 0 {
		c = resident
	} else {
		c = calls.Get().(*Call)
	}
	c.frame, c.fn, c.next = f, fn, &f.result
	outer := c.lead()
	failure := guard(c.run)
	c.goroutine.SetAway(true)
	if failure != nil || c.rare != nil || c.own.IsUsed() {
		c.finish(failure)
	} else if c.ticket != nil {
		c.leave()
	}
	if f.context != 0 && c.own != nil {
		c.own.context.forget()
	}
	c.goroutine.Assume(outer)
	if c.rare != nil && c.rare.abandoned {
		if f.resident != 0 {
			resident = new(Call)
		}
		return // its views must not end
	}
	if c.viewed {
		c.scope.End()
	}
	c.lent.reset()
	c.param, c.receiver, c.rare, c.viewed, c.inFunction = nil, nil, nil, false, false
	if f.resident == 0 {
		calls.Put(c)
	}
}

func (c *Call) run() {
	if c.fn.onlyHandles {
		c.fn.Run(c)
		return
	}
	if c.fn.doubts != nil {
		c.weigh(c.fn.doubts)
	}
	if c.fn.shares || c.frame.hasParts != 0 {
		c.enter()
	}
	if damaged.count.Load() > 0 {
		c.refuseBroken()
	}
	if generation() != 0 && settingNames != nil {
		c.checkSettings()
	}
	var bound []extent
	if c.fn.constrained {
		bound = c.checkConstraints(make([]extent, 0, 8))
	}
	if c.frame.context != 0 {
		c.own.context.lend(c.frame.context)
	}
	c.fn.Run(c)
	if c.fn.Results != nil && (c.rare == nil || c.rare.returned == nil) {
		c.shapeResults(bound)
	}
}

// Start stands between the arguments and the function.
func (c *Call) Start() {
	if c.rare != nil {
		c.prepare()
	}
	if c.fn.Settings.Changes != nil || c.fn.Settings.Edits {
		c.noteSettings()
	}
	c.frame.started, c.inFunction = 1, true
	c.goroutine.SetAway(false)
}

func (c *Call) prepare() {
	c.saveOverlapping()
	for _, start := range c.rare.starters {
		start()
	}
}

// Returned stands between the function and its results.
func (c *Call) Returned() {
	c.goroutine.SetAway(true)
	c.inFunction = false
	if damaged.count.Load() > 0 && c.ticket != nil {
		c.clearSuspicion()
	}
}

// enter waits until the call may use its objects and variables.
func (c *Call) enter() {
	t := c.spare
	if c.spare = nil; t == nil {
		t = new(turns.Ticket)
	}
	t.Uses = append(t.Uses, c.fn.variables...)
	for i := range c.fn.Params {
		c.param = &c.fn.Params[i]
		if c.param.Access.Mode != 0 || c.frame.hasParts != 0 {
			c.use(t, c.arg(i))
		}
	}
	if len(t.Uses) == 0 && c.fn.ResultsShare == 0 {
		c.spare = t
		return
	}
	t.Chain = &c.own.root
	if mutex := c.guardingMutex(); mutex != nil {
		c.enterUnder(mutex, t)
	} else {
		c.enterWith(t)
	}
}

// use adds the objects in an argument to a ticket.
func (c *Call) use(t *turns.Ticket, v *value) {
	if v.kind == kindObject {
		switch o := c.lookUp(v); {
		case v.flags&flagTakesTurns != 0:
			c.usePart(t, v, o.part)
		case c.param.Access.Mode != 0:
			t.Add(&o.Object, &c.param.Access)
		}
		return
	}
	items := v.items()
	for i := range items {
		c.use(t, &items[i])
	}
}

func (c *Call) enterWith(t *turns.Ticket) {
	c.ticket, t.Function, t.Thread = t, &c.fn.Function, c.frame.thread
	c.awaitTurn(t)
}

func (c *Call) awaitTurn(t *turns.Ticket) {
	var interrupt error
	err := t.Enter(func() bool {
		interrupt = c.checkSignals()
		return interrupt == nil
	})
	if interrupt != nil {
		c.failWith(interrupt)
	}
	if err != nil {
		c.param = nil
		c.fail(err)
	}
}

func (c *Call) leave() {
	if c.rare != nil && c.rare.unlock != nil {
		c.rare.unlock()
	}
	c.ticket.Leave()
	if c.ticket.Empty() {
		c.spare = c.ticket
	}
	c.ticket = nil
}

// finish writes back and closes. That happens after a failure too, since an argument that Go uses in
// place would show the writes made until then.
func (c *Call) finish(failure error) {
	r, s := c.extra(), c.own
	s.Settle()
	var wound *wound
	if c.inFunction || s.Failure() != nil {
		wound = c.clearUp(cmp.Or(s.pending(false), failure))
	}
	if failure = c.writeBack(failure); failure == nil && r.sized != nil && r.returned == nil {
		failure = guard(c.giveSized)
	}
	if c.frame.form == facts.ListForm {
		failure = cmp.Or(failure, guard(c.listResults))
	}
	if r.returned != nil { // which matters more than any trouble with what came beside it
		r.returned.hasResults = failure == nil
		failure = r.returned
	}
	if c.ticket != nil {
		c.leave()
	}
	for _, step := range r.apart {
		failure = cmp.Or(failure, guard(step))
	}
	if s.IsUsed() {
		failure = s.verdict(failure)
	}
	for _, closer := range r.closers {
		failure = cmp.Or(failure, guard(func() { closer.Close() }))
	}
	if failure != nil {
		c.report(failure)
		c.showWound(wound)
	}
	if s.IsUsed() {
		c.retire(failure == nil)
	}
}

// writeBack returns the first failure, starting with the given one.
func (c *Call) writeBack(failure error) error {
	r := c.rare
	failure = cmp.Or(failure, guard(c.settle))
	for _, step := range slices.Backward(r.after) {
		failure = cmp.Or(failure, guard(step))
	}
	for _, step := range r.last {
		failure = cmp.Or(failure, guard(step))
	}
	r.after, r.last = nil, nil
	return failure
}

// afterwards queues a write-back of the argument being read.
func (c *Call) afterwards(step func()) {
	r, p := c.extra(), c.param
	r.after = append(r.after, func() {
		c.param, r.lending = p, true
		step()
	})
}

// finally queues a step for the argument being read, which must see what all write-backs have done.
func (c *Call) finally(step func()) {
	r, p := c.extra(), c.param
	r.last = append(r.last, func() {
		c.param = p
		step()
	})
}

// Closing closes x, unless it is nil, when the call ends.
func Closing[T any, P interface {
	*T
	io.Closer
}](c *Call, x P) {
	if x != nil {
		c.extra().closers = append(c.rare.closers, x)
	}
}

func (c *Call) arg(i int) *value {
	return core.At[value](c.frame.args + uintptr(i)*unsafe.Sizeof(value{}))
}

func (c *Call) args() []value { return unsafe.Slice(c.arg(0), len(c.fn.Params)) }

// Tuple announces n results.
func (c *Call) Tuple(n int) { c.next = &c.frame.sequence(&c.frame.result, kindTuple, n)[0] }

// copied accounts for an implicit copy, which no_copies() forbids.
func (c *Call) copied(why string) {
	if c.frame.noCopies != 0 {
		c.fail(core.Errorf(core.BufferError, "a copy is needed because %s, and no_copies() forbids it", why))
	}
	core.CountCopy()
}

// A Codec converts one Go type. Either direction is nil where the type does not have it.
type Codec[T any] struct {
	take func(c *Call, v *value) T
	give func(c *Call, x T, out *value)

	// Python changes a struct or an array in place, where Go has a value. For those in a list or a dict:
	share func(c *Call, p *T, out *value)   // gives *p itself
	store func(c *Call, x T, v *value) bool // puts x into the object that v came from, if that can take it

	hold func(c *Call, at spot, out *value) // gives a variable that Go goes on holding, unless give will do

	// Of a container.
	contents *contents
	isArray  func(*Call) bool // whether it gives one array in this call; nil if it never does
	rank     int              // of the one tensor that it takes in place of nested lists, or 0
	isTensor bool             // a class that is derived from what it gives is a Tensor
	isLive   bool             // its type has a [LiveClass]
}

// Arg returns argument i.
func (k *Codec[T]) Arg(c *Call, i int) T {
	c.param = &c.fn.Params[i]
	return k.take(c, c.arg(i))
}

// Return adds a result.
func (k *Codec[T]) Return(c *Call, x T) {
	if c.rare != nil {
		c.settle()
	}
	out := c.next
	c.param, c.next = nil, core.At[value](uintptr(unsafe.Pointer(out))+unsafe.Sizeof(value{}))
	if !c.fn.Returns.Optional || !isNilContainer(x) {
		k.give(c, x, out)
	}
}

func isNilContainer(x any) bool {
	v := reflect.ValueOf(x)
	return (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.IsNil()
}

// fail ends the call with an error about the current argument.
func (c *Call) fail(err error) {
	panic(&stop{fmt.Errorf("%s: %w", c.fn.where(c.param), err)})
}

func (c *Call) failType(want string, v *value) {
	c.fail(core.Errorf(core.TypeError, "want %s, got %v", want, v))
}

// must ends the call if err is not nil.
func (c *Call) must(err error) {
	if err != nil {
		c.fail(err)
	}
}
