package pycall

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// A map's entry, and what an interface holds, have no address in Go. The variable of such a part is a mirror: a copy that is
// brought up to date before each use, and stored back after it.
type mirror struct {
	original
	synced reflect.Value // what both had when they were last the same
}

// An original is an entry of a map, or the contents of the interface that a part stands for.
type original struct {
	container unsafe.Pointer
	key       any
}

// byOriginal has a chain of the mirrors of each. The handles' lock guards it.
var byOriginal = map[original]*part{}

// original returns what a spot stands for, if its tie asks for a mirror.
func (at location) original() original {
	if at.link == asBoxed {
		return original{container: unsafe.Pointer(at.parent)}
	}
	return original{at.parent.variable.UnsafePointer(), at.key}
}

// evictEntry makes the mirrors of an entry that is about to be overwritten Python's own.
func evictEntry(m, key reflect.Value) {
	if !reflection.MayBePart(m.Type().Elem()) {
		return
	}
	of := original{m.UnsafePointer(), key.Interface()}
	table.Lock()
	defer table.Unlock()
	completeAll()
	for p := byOriginal[of]; p != nil; p = byOriginal[of] {
		p.refreshOwn()
		p.unlink()
	}
}

// inGo returns what a mirror stands for, or no value if Go has replaced or removed that.
func (p *part) inGo() reflect.Value {
	around := p.parent.variable
	if p.link == asBoxed && !around.IsNil() && around.Elem().Type() == p.variable.Type() {
		return around.Elem()
	}
	if p.link == asEntry && around.UnsafePointer() == p.mirror.container {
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
		now = reflection.VariableOf(now)
		reflection.MergeChanges(p.variable, now, p.mirror.synced)
		p.mirror.synced = now
	}
}

// storeBack gives Go what has changed in those mirrors.
func (p *part) storeBack() {
	for ; p != nil; p = p.parent {
		if p.mirror == nil || reflection.SameBits(p.variable, p.mirror.synced) {
			continue
		}
		p.refreshOwn() // the call may have changed the original too
		if !p.inGo().IsValid() {
			return
		}
		if p.link == asBoxed {
			p.parent.variable.Set(p.variable)
		} else {
			p.parent.variable.SetMapIndex(p.key(), p.variable)
		}
		p.mirror.synced = reflection.VariableOf(p.variable)
	}
}
