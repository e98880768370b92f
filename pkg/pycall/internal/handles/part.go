package handles

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// A Part is an object that stands for a variable inside something else: a field, an element, a map's entry, or what an
// interface holds. To Python it is an object in its own right, so it moves when its value does (move.go).
type Part struct {
	Object
	Variable reflect.Value
	Address  uintptr // of the variable
	Identity uintptr // the address that it began with, which serves as its hash

	Link   link
	Parent *Part           // the part that it is linked to, or nil
	Mirror *mirror         // nil unless it is an entry, or is boxed in an interface
	holder *objlock.Object // the object or the package variable that it was read from, if it has no parent
	mutex  *GoMutex        // the mutex that guards it there, or nil

	previous, next *Part // its neighbours in a chain of byPage or byOriginal

	Live Container // nil unless Python has it as a view
	refs int       // counts Python's objects and its child parts, under the table's lock
}

// A Container is what a part has in order to be a view. Package pycall gives it meaning.
type Container interface {
	// IsLike reports whether a view with the other would be the same to Python.
	IsLike(other Container) bool
}

func areAlike(a, b Container) bool { return a == b || a != nil && b != nil && a.IsLike(b) }

// A link is the way in which a variable belongs to its parent.
type link uint8

// These are the links. From AsEntry on, the part's variable is a copy.
const (
	unlinked  link = iota // it is Python's own, or Go's behind a pointer
	AsField               // it lies inside the parent, or inside what is no part, or is a package variable
	AsElement             // of the parent's slice
	AsEntry               // of the parent's map
	AsBoxed               // in the parent's interface
	AsLost                // it is a copy that nothing leads back from
)

// A Location is a variable that Go holds, and how.
type Location struct {
	Variable reflect.Value
	Link     link
	Parent   *Part
	Key      any // of an entry
	Holder   *objlock.Object
	Mutex    *GoMutex

	IsPointee bool // Go gave a pointer to it
	IsInBulk  bool // it is one of many that are being given
}

// IsCopy reports whether the variable is, or lies inside, one that only stands for Go's.
func (at Location) IsCopy() bool {
	outermost, parent := at.Link, at.Parent
	for outermost == AsField && parent != nil {
		outermost = parent.Link
		parent = parent.Parent
	}
	return outermost >= AsEntry
}

// byPage has a chain of the fields and elements that start in each page of memory. The table's lock guards it.
var byPage = map[uintptr]*Part{}

// PartAt returns the part for a location, which it makes if there is none, and adds a reference to it. live is nil
// unless Python is to have it as a view.
func PartAt(at Location, live Container, byValue bool) *Part {
	table.Lock()
	defer table.Unlock()
	first, known := at.find(live)
	if known != nil {
		known.refs++
		return known
	}
	if at.Link >= AsEntry {
		at.Variable = reflection.VariableOf(at.Variable)
	}
	if at.Parent != nil {
		at.Parent.refs++
	}
	p := newPart(NewLocked(at.Variable.Addr().Interface(), byValue), at, live, first)
	p.Handle.slot().object.Store(&p.Object)
	return p
}

// find returns the first part of the chain for a location, and one in it that stands for the location. Either may be
// nil.
func (at Location) find(live Container) (first, known *Part) {
	var address uintptr
	switch at.Link {
	case AsField, AsElement:
		address = reflection.AddressOf(at.Variable)
		first = byPage[address/reflection.PageSize]
	case AsEntry, AsBoxed:
		first = byOriginal[at.original()]
	}
	for p := first; p != nil; p = p.next {
		isThere := (p.Mirror != nil || p.Address == address) && p.Parent == at.Parent
		if isThere && p.Variable.Type() == at.Variable.Type() && areAlike(p.Live, live) {
			return first, p
		}
	}
	return first, nil
}

// newPart returns the object for a handle. It takes over a reference to the parent, and the copy that is to be a
// mirror.
func newPart(h Handle, at Location, live Container, first *Part) *Part {
	s := h.slot()
	p := &Part{
		Variable: at.Variable,
		Address:  reflection.AddressOf(at.Variable),
		Link:     at.Link,
		Parent:   at.Parent,
		holder:   at.Holder,
		mutex:    at.Mutex,
		Live:     live,
		refs:     1,
	}
	p.Object = Object{Object: objlock.Object{Value: s.value}, Handle: h, ByValue: s.byValue, Part: p}
	p.Identity, s.address = p.Address, p.Address
	if at.Link == AsEntry || at.Link == AsBoxed {
		p.Mirror = &mirror{at.original(), reflection.VariableOf(at.Variable)}
	}
	if live != nil {
		p.MayBeAnyPart()
	}
	p.fileAfter(first)
	return p
}

// fileAfter adds the part to its chain, which has that first part, or is empty.
func (p *Part) fileAfter(first *Part) {
	if first == nil {
		p.setFirst(p)
		return
	}
	p.previous = first
	p.next = first.next
	first.next = p
	if p.next != nil {
		p.next.previous = p
	}
}

// unfile removes the part from its chain.
func (p *Part) unfile() {
	if p.next != nil {
		p.next.previous = p.previous
	}
	if p.previous != nil {
		p.previous.next = p.next
	} else {
		p.setFirst(p.next)
	}
	p.previous, p.next = nil, nil
}

// setFirst sets the head of the chain to which p belongs, if it belongs to any.
func (p *Part) setFirst(first *Part) {
	switch {
	case p.Mirror != nil && first != nil:
		byOriginal[p.Mirror.Original] = first
	case p.Mirror != nil:
		delete(byOriginal, p.Mirror.Original)
	case p.Link != AsField && p.Link != AsElement:
	case first != nil:
		byPage[p.Address/reflection.PageSize] = first
	default:
		delete(byPage, p.Address/reflection.PageSize)
	}
}

// release drops a reference. It needs the table's lock.
func (p *Part) release() {
	for ; p != nil; p = p.Parent {
		p.refs--
		if p.refs > 0 {
			return
		}
		p.unfile()
		p.Handle.free()
	}
}

// Drop gives up a reference that [PartAt] has returned.
func (p *Part) Drop() {
	table.Lock()
	defer table.Unlock()
	p.release()
}

// GuardingMutex returns the Go mutex that guards the part where it was read, or nil.
func (p *Part) GuardingMutex() *GoMutex {
	table.Lock() // since the caller has yet to lock any object
	defer table.Unlock()
	for ; p != nil; p = p.Parent {
		if p.mutex != nil && p.Link != unlinked {
			return p.mutex
		}
	}
	return nil
}

// unlink makes the variable Python's own. It needs the table's lock.
func (p *Part) unlink() {
	p.unfile()
	p.Parent.release()
	p.Link = unlinked
	p.Parent = nil
	p.Mirror = nil
	if p.Variable.Kind() == reflect.Slice {
		reflection.MarkShared(p.Variable)
	}
}

// HasMirrors reports whether using the part means using a map or an interface too.
func (p *Part) HasMirrors() bool {
	for ; p != nil; p = p.Parent {
		if p.Mirror != nil {
			return true
		}
	}
	return false
}

// IsCurrent reports whether a write to the variable would reach Go, or is Python's own affair.
func (p *Part) IsCurrent() bool {
	for ; p != nil; p = p.Parent {
		switch {
		case p.Link == AsLost, p.Mirror != nil && !p.inGo().IsValid():
			return false
		case p.Link == AsElement && !reflection.SpanOf(p.Parent.Variable).Holds(p.Address):
			return false
		}
	}
	return true
}

// AddSurroundings adds all that the part lies in to a lock request.
func (p *Part) AddSurroundings(request *objlock.Request, how *facts.Access) {
	table.Lock() // since the caller has yet to lock any object
	defer table.Unlock()
	for ; p.Parent != nil; p = p.Parent {
		request.Add(p.Parent.Lockable(), how)
	}
	if p.holder != nil {
		request.Add(p.holder, how)
	}
}
