package pycall

import (
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/unexposed"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// This file has the callables that Go keeps, and Go's half of freeing the cycles that run through them. runtime/_cycles.py
// describes the whole.

var kept = struct {
	sync.Mutex
	all       map[weak.Pointer[Callback]]bool
	nextWatch atomic.Int64 // the count at which Python is to hear of them again
}{all: map[weak.Pointer[Callback]]bool{}}

// watchedFrom is how many callables may pile up before Python looks for cycles unasked.
const watchedFrom = 256

// keep gives a callback its own reference to the callable, for as long as Go can reach the callback.
func (c Conv) keep(cb *Callback, v *value) {
	if count := keptCallbacks().Load(); count >= kept.nextWatch.Load() {
		kept.nextWatch.Store(max(2*count, watchedFrom))
		c.ask(hookKept, v, "", facts.Plain)
	}
	callable, context, pointer := cb.callable.Retain(), cb.context, weak.Make(cb)
	cb.callable = callable
	keptCallbacks().Add(1)
	kept.Lock()
	kept.all[pointer] = true
	kept.Unlock()
	core.Hold(cb, 0, func() {
		forgetKept(pointer)
		callable.Close()
		if context != nil {
			context.release()
		}
		if count := keptCallbacks().Add(-1); 4*count < kept.nextWatch.Load() {
			kept.nextWatch.Store(max(2*count, watchedFrom))
		}
	})
}

func forgetKept(pointer weak.Pointer[Callback]) {
	kept.Lock()
	defer kept.Unlock()
	delete(kept.all, pointer)
}

// A search is one look for cycles. It keeps its callbacks alive, except while it asks what else does.
type search struct {
	callbacks []*Callback
	unreached []*Callback
	isLent    bool
}

var searches = Receiver[*search]("a search")

// beginSearch gives a search and a list of its callables. Those are all, or the ones that an earlier search could not reach.
func beginSearch(c Conv) {
	s := new(search)
	kept.Lock() // so that none is released before the list has it
	defer kept.Unlock()
	if c.arg(0).kind == kindNone {
		for pointer := range kept.all {
			if cb := pointer.Value(); cb != nil {
				s.callbacks = append(s.callbacks, cb)
			}
		}
	} else {
		earlier := searches.Arg(c.Call, 0)
		s.callbacks, *earlier = earlier.unreached, search{}
	}
	out := c.frame.sequence(c.next, kindTuple, 2)
	c.giveHandle(s, false, facts.OpaqueClass, &out[0])
	items, callables := c.frame.sequence(&out[1], kindList, len(s.callbacks)), callablesOf(s.callbacks)
	c.frame.addReferences(callables, 1)
	for i, callable := range callables {
		c.giveObject(callable, &items[i])
	}
}

func callablesOf(callbacks []*Callback) (objects []unsafe.Pointer) {
	for _, cb := range callbacks {
		objects = append(objects, cb.callable.Pointer())
	}
	return objects
}

// A hiddenSlot is what a slot had.
type hiddenSlot struct {
	slot   *slot
	value  any
	object *object
}

// probeSearch gives whether Go can reach each callable without the objects that follow.
func probeSearch(c Conv) {
	s := searches.Arg(c.Call, 0)
	reached := s.probe(c.arg(1).items())
	items := c.frame.sequence(c.next, kindList, len(reached))
	for i, isReached := range reached {
		items[i] = boolValue(isReached)
		if !isReached {
			s.unreached = append(s.unreached, s.callbacks[i])
		}
	}
}

// hideout has all that is out of the collector's sight during a probe. The handles' lock guards it.
var hideout *hidden

type hidden struct {
	callbacks []*Callback
	slots     []hiddenSlot
}

func (s *search) probe(objects []value) []bool {
	handles.Lock() // so that nothing finds a slot empty
	defer handles.Unlock()
	targets, address := s.prepareHiding(objects)
	hide := func() {
		for _, h := range hideout.slots {
			h.slot.value = nil
			h.slot.object.Store(nil)
		}
		s.callbacks, s.unreached, hideout = nil, nil, nil
	}
	restore := func() {
		back := core.At[hidden](address)
		for _, h := range back.slots {
			h.slot.value = h.value
			h.slot.object.Store(h.object)
		}
		s.callbacks = back.callbacks
	}
	return unexposed.Reached(targets, []uintptr{address}, hide, restore)
}

// prepareHiding fills the hideout, and returns the addresses of the callbacks and its own. No pointer to either may be left
// in its caller's frame.
//
//go:noinline
func (s *search) prepareHiding(objects []value) (targets []uintptr, address uintptr) {
	hideout = &hidden{callbacks: s.callbacks}
	for _, cb := range s.callbacks {
		targets = append(targets, uintptr(unsafe.Pointer(cb)))
	}
	for _, v := range objects {
		if v.kind != kindObject {
			continue
		}
		// A part is filed in other places too.
		at := handle(v.word).slot()
		if o := at.object.Load(); at.pending == 0 && (o == nil || o.part == nil) {
			hideout.slots = append(hideout.slots, hiddenSlot{at, at.value, o})
		}
	}
	return targets, uintptr(unsafe.Pointer(hideout))
}

// lendSearch drops Go's references to the callables that it could not reach, while Python has its own. With False, it takes them again.
func lendSearch(c Conv) {
	s, lends := searches.Arg(c.Call, 0), Number[bool]().Arg(c.Call, 1)
	if s.isLent == lends {
		return
	}
	s.isLent = lends
	if lends {
		c.frame.addReferences(callablesOf(s.unreached), -1)
	} else {
		c.frame.addReferences(callablesOf(s.unreached), 1)
	}
}

// releaseSearch lets go of those callables for good.
func releaseSearch(c Conv) {
	var references []unsafe.Pointer
	for _, cb := range searches.Arg(c.Call, 0).unreached {
		forgetKept(weak.Make(cb))
		atomic.StoreUint32(&cb.isReleased, 1)
		references = append(references, cb.callable.Detach())
	}
	c.frame.addReferences(references, -1)
	core.CollectSoon(true)
}
