package handles

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// Most structs that a loop reads from a view are dropped before they come back to Go, and before anything moves. So
// they only get a handle, and their parts are made on demand. The table's lock guards all of this.

// A pendingPart is a handle that has no part yet.
type pendingPart struct {
	handle Handle
	link   link
	parent *Part
	key    any
}

var pending []pendingPart // in no order

// NewPendingHandle returns a handle for a struct that is an element or an entry, and the pointer that it stands for.
func NewPendingHandle(at Location, byValue bool) (Handle, any) {
	if at.Link == AsEntry {
		at.Variable = reflection.VariableOf(at.Variable)
	}
	pointer := at.Variable.Addr().Interface()
	table.Lock()
	h := NewLocked(pointer, byValue)
	pending = append(pending, pendingPart{h, at.Link, at.Parent, at.Key})
	s := h.slot()
	s.pending, s.address = uint32(len(pending)), reflection.AddressOf(at.Variable)
	at.Parent.refs++
	table.Unlock()
	return h, pointer
}

// takePending removes the entry of a slot.
func (s *slot) takePending() pendingPart {
	place, last := s.pending-1, len(pending)-1
	taken := pending[place]
	pending[place] = pending[last]
	pending[place].handle.slot().pending = place + 1
	pending[last] = pendingPart{}
	s.pending = 0
	pending = pending[:last]
	if last == 0 && cap(pending) > chunkSlots {
		pending = nil
	}
	return taken
}

// complete makes the part of a slot.
func (s *slot) complete() {
	from := s.takePending()
	at := Location{Variable: reflect.ValueOf(s.value).Elem(), Link: from.link, Parent: from.parent, Key: from.key}
	first, known := at.find(nil)
	p := newPart(from.handle, at, nil, first)
	if known != nil {
		p.Identity = known.Identity
	}
	p.JoinGroupOf(from.parent.Lockable())
	s.object.Store(&p.Object)
}

// completeAll makes all the pending parts, so that a search by location finds them.
func completeAll() {
	for len(pending) > 0 {
		pending[len(pending)-1].handle.slot().complete()
	}
}
