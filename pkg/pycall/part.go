package pycall

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/turns"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A part is an object that stands for a variable inside something else: a field, an element, a map's entry, or what an
// interface holds. To Python it is an object in its own right, so it moves when its value does (move.go).
//
// The last two have no address in Go. The variable of such a part is a mirror: a copy that is brought up to date before each
// use, and stored back after it.
type part struct {
	object
	variable reflect.Value
	address  uintptr // of the variable, where C looks for it

	tie    tie
	parent *part         // to which it is tied, or nil
	mirror *mirror       // if its tie asks for one
	holder *turns.Object // the object or the package variable that it was read from, if it has no parent

	live *liveness // if Python has it as a container
	refs int       // Python's objects, and the parts that are tied to it. The handles' lock guards it
}

// A tie is the way in which a variable belongs to its parent.
type tie uint8

const (
	untied    tie = iota // it is Python's own, or Go's behind a pointer
	asField              // it lies inside the parent, or inside a struct that is no part, or is a package variable
	asElement            // of the parent's slice
	asEntry              // of the parent's map
	asBoxed              // in the parent's interface
	asLost               // it is a copy that nothing leads back from
)

// A spot is a variable that Go holds, and how.
type spot struct {
	variable reflect.Value
	tie      tie
	parent   *part
	key      reflect.Value // of an entry
	holder   *turns.Object

	isPointee bool // Go gave a pointer to it
}

// isCopy reports whether the variable is, or lies inside, one that only stands for Go's.
func (at spot) isCopy() bool {
	tie, parent := at.tie, at.parent
	for tie == asField && parent != nil {
		tie, parent = parent.tie, parent.parent
	}
	return tie >= asEntry
}

type mirror struct {
	original
	synced reflect.Value // what both had when they were last the same
}

// An original is an entry of a map, or the contents of the interface that a part stands for.
type original struct {
	container unsafe.Pointer
	key       any
}

// parts has those that Python can still reach. The handles' lock guards it.
var parts = struct {
	byAddress  pages[*part] // fields and elements
	byOriginal map[original][]*part
}{pages[*part]{}, map[original][]*part{}}

func addressOf(variable reflect.Value) uintptr { return variable.UnsafeAddr() }

// partAt returns a reference to the part for a spot. live is nil unless it is a container.
func partAt(at spot, live *liveness, byValue bool) *part {
	var of original
	switch at.tie {
	case asEntry:
		of = original{at.parent.variable.UnsafePointer(), at.key.Interface()}
	case asBoxed:
		of = original{container: unsafe.Pointer(at.parent)}
	}
	handles.Lock()
	defer handles.Unlock()
	if p := knownPart(at, of, live); p != nil {
		p.refs++
		return p
	}

	p := &part{variable: at.variable, tie: at.tie, parent: at.parent, holder: at.holder, live: live, refs: 1}
	if at.tie >= asEntry {
		p.variable = variableOf(at.variable)
	}
	if of.container != nil {
		p.mirror = &mirror{of, variableOf(at.variable)}
	}
	if p.parent != nil {
		p.parent.refs++
	}
	p.address, p.Value, p.byValue, p.part = addressOf(p.variable), p.variable.Addr().Interface(), byValue, p
	if live != nil {
		p.MayBeAnyPart()
	}
	p.handle = issueLocked(p.Value, byValue)
	p.handle.slot().object.Store(&p.object)
	p.file()
	return p
}

// knownPart returns the part that already stands for a spot, or nil.
func knownPart(at spot, of original, live *liveness) *part {
	candidates, address := parts.byOriginal[of], uintptr(0)
	if at.tie == asField || at.tie == asElement {
		address = addressOf(at.variable)
		candidates = parts.byAddress.at(address)
	}
	for _, p := range candidates {
		if (address == 0 || p.address == address) && p.parent == at.parent && p.variable.Type() == at.variable.Type() && p.live.isLike(live) {
			return p
		}
	}
	return nil
}

func (p *part) file() {
	if p.mirror != nil {
		parts.byOriginal[p.mirror.original] = append(parts.byOriginal[p.mirror.original], p)
	} else if p.isAddressed() {
		parts.byAddress.add(p.address, p.address+1, p)
	}
}

func (p *part) unfile() {
	if p.mirror == nil {
		if p.isAddressed() {
			parts.byAddress.remove(p.address, p)
		}
		return
	}
	others := slices.DeleteFunc(parts.byOriginal[p.mirror.original], func(other *part) bool { return other == p })
	if parts.byOriginal[p.mirror.original] = others; len(others) == 0 {
		delete(parts.byOriginal, p.mirror.original)
	}
}

func (p *part) isAddressed() bool { return p.tie == asField || p.tie == asElement }

// release drops a reference. It needs the handles' lock.
func (p *part) release() {
	for ; p != nil; p = p.parent {
		if p.refs--; p.refs > 0 {
			return
		}
		p.unfile()
		p.handle.free()
	}
}

// untie makes the variable Python's own. It needs the handles' lock.
func (p *part) untie() {
	p.unfile()
	p.parent.release()
	p.tie, p.parent, p.mirror = untied, nil, nil
	if p.variable.Kind() == reflect.Slice {
		markShared(p.variable)
	}
}

// givePart gives the reference that partAt returned.
func (c *Call) givePart(p *part, class int, out *value) {
	c.giveIssued(p.handle, p.Value, class, out)
	given := out.reference()
	given.isPart = 1
	if given.fields != 0 && !p.hasMirrors() {
		given.fields = uintptr(unsafe.Pointer(&p.address))
	} else {
		given.fields = 0
	}
	if p.live != nil {
		given.itemMode = p.live.mode
	}
	switch {
	case c.rare != nil && c.rare.origin != nil:
		c.adopt(&p.object)
	case c.ticket != nil && p.live != nil:
		c.ticket.Adopt(&p.Object)
	case c.ticket != nil:
		c.ticket.Relate(&p.Object)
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

// inGo returns what a mirror stands for, or no value if Go has replaced or removed that.
func (p *part) inGo() reflect.Value {
	around := p.parent.variable
	if p.tie == asBoxed && !around.IsNil() && around.Elem().Type() == p.variable.Type() {
		return around.Elem()
	}
	if p.tie == asEntry && around.UnsafePointer() == p.mirror.container {
		return around.MapIndex(p.key())
	}
	return reflect.Value{}
}

func (p *part) key() reflect.Value {
	if p.mirror.key == nil {
		return reflect.Zero(p.parent.variable.Type().Key())
	}
	return reflect.ValueOf(p.mirror.key)
}

// isCurrent reports whether a write to the variable would reach Go, or is Python's own affair.
func (p *part) isCurrent() bool {
	for ; p != nil; p = p.parent {
		switch {
		case p.tie == asLost, p.mirror != nil && !p.inGo().IsValid():
			return false
		case p.tie == asElement && !spanOf(p.parent.variable).holds(p.address):
			return false
		}
	}
	return true
}

// mirrors keeps two readers of one mirror from updating it at once.
var mirrors sync.Mutex

// refresh gives the mirrors that the part lies in what Go has changed.
func (p *part) refresh() {
	if p.parent != nil {
		p.parent.refresh()
	}
	if p.mirror == nil {
		return
	}
	mirrors.Lock()
	defer mirrors.Unlock()
	if now := p.inGo(); now.IsValid() {
		now = variableOf(now)
		mergeChanges(p.variable, now, p.mirror.synced)
		p.mirror.synced = now
	}
}

// storeBack gives Go what has changed in those mirrors.
func (p *part) storeBack() {
	for ; p != nil; p = p.parent {
		if p.mirror == nil || sameBits(p.variable, p.mirror.synced) {
			continue
		}
		p.refresh() // the call may have changed the original too
		if !p.inGo().IsValid() {
			return
		}
		if p.tie == asBoxed {
			p.parent.variable.Set(p.variable)
		} else {
			p.parent.variable.SetMapIndex(p.key(), p.variable)
		}
		p.mirror.synced = variableOf(p.variable)
	}
}

// attend readies a part for the call that has it as an argument, and sees to it that what the call writes reaches Go or fails.
func (c *Call) attend(p *part) {
	if p.parent == nil && p.tie != asLost {
		return
	}
	p.refresh()
	if c.param != nil && !mayWrite(c.param, p) {
		return
	}
	if !p.isCurrent() {
		before := variableOf(p.variable)
		c.finally(func() {
			if !sameBits(p.variable, before) {
				p.variable.Set(before)
				c.failLost()
			}
		})
	} else if p.hasMirrors() {
		c.finally(p.storeBack)
	}
}

func (c *Call) failLost() {
	c.fail(core.Errorf(core.ValueError, "a change would not reach Go, which no longer holds this value where it was read; "+
		"read it again, or change a copy.copy() of it"))
}

// mayWrite reports whether a function may write a part that it gets for some parameter.
func mayWrite(param *facts.Param, p *part) bool {
	if param.Written || param.Access.Mode&facts.Writes != 0 {
		return true
	}
	// A struct that takes no turn looks after itself, and may be written all the same.
	return param.Access.Mode&facts.Reads == 0 && p.live == nil
}

// usePart adds a container, or a part of a mirror, to a ticket. Go's maps do not survive a race, so whatever the function's own
// facts say, it takes its turn as the objects around it would.
func (c *Call) usePart(t *turns.Ticket, p *part) {
	own, around := c.param.Access, &readsAll
	own.Mode = own.Mode&^facts.MayWait | facts.Reads
	if mayWrite(c.param, p) {
		own.Mode, around = own.Mode|facts.Writes, &writesAll
	}
	t.Add(&p.Object, &own)
	handles.Lock() // since it has no turn yet
	defer handles.Unlock()
	for ; p.parent != nil; p = p.parent {
		t.Add(&p.parent.Object, around)
	}
	if p.holder != nil {
		t.Add(p.holder, around)
	}
}

const allTypes = ^uint64(0)

var (
	readsAll  = facts.Access{Mode: facts.Reads, Reaches: allTypes}
	writesAll = facts.Access{Mode: facts.Reads | facts.Writes, Reaches: allTypes, Changes: allTypes}
)
