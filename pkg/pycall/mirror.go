package pycall

import (
	"reflect"
	"sync"
	"unsafe"
)

// A map's entry, and what an interface holds, have no address in Go. The variable of such a part is a mirror: a copy that is
// brought up to date before each use, and stored back after it.
type mirror struct {
	of        *mirrored
	key       any
	synced    reflect.Value // what both had when they were last the same
	isIndexed bool
}

// A mirrored is a map, or the part that is an interface, and the chains of its mirrors.
type mirrored struct {
	container unsafe.Pointer
	byKey     map[any]*part
	unindexed *part // a loop drops most of its mirrors before anything looks for one
}

// byContainer has all that have any. The handles' lock guards it, and them.
var byContainer = map[unsafe.Pointer]*mirrored{}

func newMirror(at spot) *mirror {
	m, container := &mirror{synced: variableOf(at.variable), isIndexed: !at.isUnseen}, unsafe.Pointer(at.parent)
	if at.tie == asEntry {
		m.key, container = at.key.Interface(), at.parent.variable.UnsafePointer()
	}
	if m.of = byContainer[container]; m.of == nil {
		m.of = &mirrored{container: container}
		byContainer[container] = m.of
	}
	return m
}

// hasNoMirrors reports whether a map has none.
func hasNoMirrors(m reflect.Value) bool {
	handles.Lock()
	defer handles.Unlock()
	return byContainer[m.UnsafePointer()] == nil
}

// first returns the first part of the mirror's chain.
func (m *mirror) first() *part {
	if m.isIndexed {
		return m.of.firstFor(m.key)
	}
	return m.of.unindexed
}

func (m *mirror) setFirst(first *part) {
	switch {
	case !m.isIndexed:
		m.of.unindexed = first
	case first != nil:
		m.of.byKey[m.key] = first
	default:
		delete(m.of.byKey, m.key)
	}
	if m.of.unindexed == nil && len(m.of.byKey) == 0 {
		delete(byContainer, m.of.container)
	}
}

// firstFor returns the first of the mirrors of one entry.
func (of *mirrored) firstFor(key any) *part {
	if of.byKey == nil {
		of.byKey = map[any]*part{}
	}
	for of.unindexed != nil {
		p := of.unindexed
		of.unindexed = p.next
		p.previous, p.next, p.mirror.isIndexed = nil, nil, true
		p.fileAfter(of.byKey[p.mirror.key])
	}
	return of.byKey[key]
}

// evictEntry makes the mirrors of an entry that is about to be overwritten Python's own.
func evictEntry(m, key reflect.Value) {
	handles.Lock()
	defer handles.Unlock()
	of := byContainer[m.UnsafePointer()]
	if of == nil {
		return
	}
	k := key.Interface()
	for p := of.firstFor(k); p != nil; p = of.firstFor(k) {
		p.refreshOwn()
		p.untie()
	}
}

// inGo returns what a mirror stands for, or no value if Go has replaced or removed that.
func (p *part) inGo() reflect.Value {
	around := p.parent.variable
	if p.tie == asBoxed && !around.IsNil() && around.Elem().Type() == p.variable.Type() {
		return around.Elem()
	}
	if p.tie == asEntry && around.UnsafePointer() == p.mirror.of.container {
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

// mirrors keeps two readers of one mirror from updating it at once.
var mirrors sync.Mutex

// refresh gives the mirrors that the part lies in what Go has changed.
func (p *part) refresh() {
	if p.parent != nil {
		p.parent.refresh()
	}
	if p.mirror != nil {
		p.refreshOwn()
	}
}

func (p *part) refreshOwn() {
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
		p.refreshOwn() // the call may have changed the original too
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
