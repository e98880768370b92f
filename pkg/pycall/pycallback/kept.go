package pycallback

import (
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// This file has the callables that Go keeps, and Go's half of freeing the cycles that run through them.
// runtime/_process/_cycles.py describes the whole.

var kept = struct {
	sync.Mutex
	all       map[weak.Pointer[Callback]]bool
	nextWatch atomic.Int64 // the count at which Python is to hear of them again
}{all: map[weak.Pointer[Callback]]bool{}}

// watchedFrom is how many callables may pile up before Python looks for cycles unasked.
const watchedFrom = 256

// keepCallable gives a callback its own reference to the callable, for as long as Go can reach the callback.
func keepCallable(c pycall.Conv, cb *Callback, v *wire.Value) {
	if count := wire.KeptCallbacks().Load(); count >= kept.nextWatch.Load() {
		kept.nextWatch.Store(max(2*count, watchedFrom))
		c.CallHook(wire.HookKept, v, "", facts.Plain)
	}
	// The cleanup must not refer to cb, or that would never be collected.
	callable := cb.Callable.Retain()
	context := cb.context
	pointer := weak.Make(cb)
	cb.Callable = callable
	wire.KeptCallbacks().Add(1)
	kept.Lock()
	kept.all[pointer] = true
	kept.Unlock()
	core.Hold(cb, 0, func() {
		forgetKept(pointer)
		callable.Close()
		if context != nil {
			context.Release()
		}
		count := wire.KeptCallbacks().Add(-1)
		if 4*count < kept.nextWatch.Load() {
			kept.nextWatch.Store(max(2*count, watchedFrom))
		}
	})
}

func forgetKept(pointer weak.Pointer[Callback]) {
	kept.Lock()
	defer kept.Unlock()
	delete(kept.all, pointer)
}

func init() {
	self := pycall.PlainParam("self")
	probe := pycall.Builtin(":probe", "collecting", probeSearch, self, pycall.PythonParam("objects"))
	probe.Variadic, probe.OnlyHandles = true, true
	pycall.Register(
		pycall.Builtin(":search", "collecting", beginSearch, pycall.PlainParam("earlier")),
		probe,
		pycall.Builtin(":lend", "collecting", lendSearch, self, pycall.PlainParam("lends")),
		pycall.Builtin(":release", "collecting", releaseSearch, self),
	)
	pycall.AtExit(func(*pycall.Call) {
		kept.Lock()
		defer kept.Unlock()
		clear(kept.all) // their references are Python's to release from now on
	})
}

// A search is one look for cycles. It keeps its callbacks alive, except while it asks what else does.
type search struct {
	callbacks []*Callback
	unreached []*Callback
	isLent    bool
}

var searches = pycall.Receiver[*search]("a search")

// beginSearch gives a search and a list of its callables. Those are all that Go keeps or, given an earlier search, the
// ones that it could not reach.
func beginSearch(c pycall.Conv) {
	s := new(search)
	kept.Lock() // so that none is released before the list has it
	defer kept.Unlock()
	if c.Arg(0).Kind == wire.KindNone {
		for pointer := range kept.all {
			if cb := pointer.Value(); cb != nil {
				s.callbacks = append(s.callbacks, cb)
			}
		}
	} else {
		earlier := searches.Arg(c.Call, 0)
		s.callbacks = earlier.unreached
		*earlier = search{}
	}
	out := c.Frame.SetSequence(c.Next, wire.KindTuple, 2)
	c.GiveHandle(s, false, facts.OpaqueClass, &out[0])
	items := c.Frame.SetSequence(&out[1], wire.KindList, len(s.callbacks))
	callables := callablesOf(s.callbacks)
	c.Frame.AddReferences(callables, 1)
	for i, callable := range callables {
		c.GiveObject(callable, &items[i])
	}
}

func callablesOf(callbacks []*Callback) (objects []unsafe.Pointer) {
	for _, cb := range callbacks {
		objects = append(objects, cb.Callable.Pointer())
	}
	return objects
}

// probeSearch gives, for each callable, whether Go can reach it other than through the objects that are the remaining
// arguments.
func probeSearch(c pycall.Conv) {
	s := searches.Arg(c.Call, 0)
	var hidden []handles.Handle
	for _, v := range c.Arg(1).Items() {
		if v.Kind == wire.KindObject {
			hidden = append(hidden, handles.Handle(v.Word))
		}
	}
	s.unreached = nil
	reached := handles.ReachedWithout(&s.callbacks, hidden)
	items := c.Frame.SetSequence(c.Next, wire.KindList, len(reached))
	for i, isReached := range reached {
		items[i] = wire.BoolValue(isReached)
		if !isReached {
			s.unreached = append(s.unreached, s.callbacks[i])
		}
	}
}

// lendSearch drops Go's references to the callables that the search could not reach, while Python has its own. Given
// False, it takes them again.
func lendSearch(c pycall.Conv) {
	s, lends := searches.Arg(c.Call, 0), pyvalue.Number[bool]().Arg(c.Call, 1)
	if s.isLent == lends {
		return
	}
	s.isLent = lends
	if lends {
		c.Frame.AddReferences(callablesOf(s.unreached), -1)
	} else {
		c.Frame.AddReferences(callablesOf(s.unreached), 1)
	}
}

// releaseSearch lets go of the unreached callables for good.
func releaseSearch(c pycall.Conv) {
	var references []unsafe.Pointer
	for _, cb := range searches.Arg(c.Call, 0).unreached {
		forgetKept(weak.Make(cb))
		atomic.StoreUint32(&cb.isReleased, 1)
		references = append(references, cb.Callable.Detach())
	}
	c.Frame.AddReferences(references, -1)
	core.CollectSoon(true)
}
