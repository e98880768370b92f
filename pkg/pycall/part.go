package pycall

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// A part is an object that stands for a variable inside something else: a field, an element, a map's entry, or what an
// interface holds. To Python it is an object in its own right, so it moves when its value does (move.go).
type part struct {
	object
	variable reflect.Value
	address  uintptr // of the variable
	identity uintptr // the address that it began with, which serves as its hash

	link   link
	parent *part           // to which it is tied, or nil
	mirror *mirror         // if its tie asks for one
	holder *objlock.Object // the object or the package variable that it was read from, if it has no parent
	mutex  *goMutex        // that guards it there, or nil

	previous, next *part // in its chain

	live container // nil unless Python has it as a view
	refs int       // Python's objects, and the parts that are tied to it. The handles' lock guards it
}

// A container is what a part has in order to be a view. Package pycall gives it meaning.
type container interface {
	// IsLike reports whether a view with the other would be the same to Python.
	IsLike(other container) bool
}

func areAlike(a, b container) bool { return a == b || a != nil && b != nil && a.IsLike(b) }

// A link is the way in which a variable belongs to its parent.
type link uint8

const (
	unlinked  link = iota // it is Python's own, or Go's behind a pointer
	asField               // it lies inside the parent, or inside what is no part, or is a package variable
	asElement             // of the parent's slice
	asEntry               // of the parent's map
	asBoxed               // in the parent's interface
	asLost                // it is a copy that nothing leads back from
)

// A location is a variable that Go holds, and how.
type location struct {
	variable reflect.Value
	link     link
	parent   *part
	key      any // of an entry
	holder   *objlock.Object
	mutex    *goMutex

	isPointee bool // Go gave a pointer to it
	isInBulk  bool // it is one of many that are being given
}

// isCopy reports whether the variable is, or lies inside, one that only stands for Go's.
func (at location) isCopy() bool {
	tie, parent := at.link, at.parent
	for tie == asField && parent != nil {
		tie, parent = parent.link, parent.parent
	}
	return tie >= asEntry
}

// byPage has a chain of the fields and elements that start in each page of memory. The handles' lock guards it.
var byPage = map[uintptr]*part{}

// partAt returns a reference to the part for a spot. live is nil unless it is a container.
func partAt(at location, live container, byValue bool) *part {
	table.Lock()
	defer table.Unlock()
	first, known := at.find(live)
	if known != nil {
		known.refs++
		return known
	}
	if at.link >= asEntry {
		at.variable = reflection.VariableOf(at.variable)
	}
	if at.parent != nil {
		at.parent.refs++
	}
	p := newPart(newHandleLocked(at.variable.Addr().Interface(), byValue), at, live, first)
	p.handle.slot().object.Store(&p.object)
	return p
}

// find returns the first part of the chain for a spot, and one in it that stands for the spot. Either may be nil.
func (at location) find(live container) (first, known *part) {
	var address uintptr
	switch at.link {
	case asField, asElement:
		address = reflection.AddressOf(at.variable)
		first = byPage[address/reflection.PageSize]
	case asEntry, asBoxed:
		first = byOriginal[at.original()]
	}
	for p := first; p != nil; p = p.next {
		if (p.mirror != nil || p.address == address) && p.parent == at.parent && p.variable.Type() == at.variable.Type() && areAlike(p.live, live) {
			return first, p
		}
	}
	return first, nil
}

// newPart returns the object for a handle. It takes over a reference to the parent, and the copy that is to be a mirror.
func newPart(h handle, at location, live container, first *part) *part {
	s := h.slot()
	p := &part{variable: at.variable, address: reflection.AddressOf(at.variable), link: at.link, parent: at.parent, holder: at.holder, mutex: at.mutex, live: live, refs: 1}
	p.object = object{Object: objlock.Object{Value: s.value}, handle: h, byValue: s.byValue, part: p}
	p.identity, s.address = p.address, p.address
	if at.link == asEntry || at.link == asBoxed {
		p.mirror = &mirror{at.original(), reflection.VariableOf(at.variable)}
	}
	if live != nil {
		p.MayBeAnyPart()
	}
	p.fileAfter(first)
	return p
}

// fileAfter adds the part to its chain, which has that first part, or is empty.
func (p *part) fileAfter(first *part) {
	if first == nil {
		p.setFirst(p)
		return
	}
	p.previous, p.next, first.next = first, first.next, p
	if p.next != nil {
		p.next.previous = p
	}
}

func (p *part) unfile() {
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

// setFirst sets that of the chain to which p belongs, if it belongs to any.
func (p *part) setFirst(first *part) {
	switch {
	case p.mirror != nil && first != nil:
		byOriginal[p.mirror.original] = first
	case p.mirror != nil:
		delete(byOriginal, p.mirror.original)
	case p.link != asField && p.link != asElement:
	case first != nil:
		byPage[p.address/reflection.PageSize] = first
	default:
		delete(byPage, p.address/reflection.PageSize)
	}
}

// release drops a reference. It needs the handles' lock.
func (p *part) release() {
	for ; p != nil; p = p.parent {
		p.refs--
		if p.refs > 0 {
			return
		}
		p.unfile()
		p.handle.free()
	}
}

// drop is release for a caller that does not have the lock.
func (p *part) drop() {
	table.Lock()
	defer table.Unlock()
	p.release()
}

// guardingMutex returns the one that guards the part where it was read, or nil.
func (p *part) guardingMutex() *goMutex {
	table.Lock() // since the caller has yet to lock any object
	defer table.Unlock()
	for ; p != nil; p = p.parent {
		if p.mutex != nil && p.link != unlinked {
			return p.mutex
		}
	}
	return nil
}

// unlink makes the variable Python's own. It needs the handles' lock.
func (p *part) unlink() {
	p.unfile()
	p.parent.release()
	p.link, p.parent, p.mirror = unlinked, nil, nil
	if p.variable.Kind() == reflect.Slice {
		reflection.MarkShared(p.variable)
	}
}

// hasMirrors reports whether using the part means using a map or an interface too.
func (p *part) hasMirrors() bool {
	for ; p != nil; p = p.parent {
		if p.mirror != nil {
			return true
		}
	}
	return false
}

// isCurrent reports whether a write to the variable would reach Go, or is Python's own affair.
func (p *part) isCurrent() bool {
	for ; p != nil; p = p.parent {
		switch {
		case p.link == asLost, p.mirror != nil && !p.inGo().IsValid():
			return false
		case p.link == asElement && !reflection.SpanOf(p.parent.variable).Holds(p.address):
			return false
		}
	}
	return true
}

func (p *part) addSurroundings(t *objlock.Request, how *facts.Access) {
	table.Lock() // since nothing has a turn yet
	defer table.Unlock()
	for ; p.parent != nil; p = p.parent {
		t.Add(&p.parent.Object, how)
	}
	if p.holder != nil {
		t.Add(p.holder, how)
	}
}
