package handles

import (
	"reflect"
	"sync"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// A map's entry, and what an interface holds, have no address in Go. The variable of such a part is a mirror: a copy
// that is brought up to date before each use, and stored back after it.
type mirror struct {
	Original
	synced reflect.Value // what both had when they were last the same
}

// An Original is an entry of a map, or the contents of the interface that a part stands for.
type Original struct {
	Container unsafe.Pointer
	Key       any
}

// byOriginal has the chain of mirrors of each original. The table's lock guards it.
var byOriginal = map[Original]*Part{}

// original returns what a location stands for. Its link must be one that needs a mirror.
func (at Location) original() Original {
	if at.Link == AsBoxed {
		return Original{Container: unsafe.Pointer(at.Parent)}
	}
	return Original{at.Parent.Variable.UnsafePointer(), at.Key}
}

// EvictEntry precedes the overwriting of a map's entry. The parts that mirror it keep its present value, and become
// Python's own.
func EvictEntry(m, key reflect.Value) {
	if !reflection.MayBePart(m.Type().Elem()) {
		return
	}
	of := Original{m.UnsafePointer(), key.Interface()}
	table.Lock()
	defer table.Unlock()
	completeAll()
	for p := byOriginal[of]; p != nil; p = byOriginal[of] {
		p.refreshOwn()
		p.unlink()
	}
}

// inGo returns what a mirror stands for, or no value if Go has replaced or removed that.
func (p *Part) inGo() reflect.Value {
	around := p.Parent.Variable
	if p.Link == AsBoxed && !around.IsNil() && around.Elem().Type() == p.Variable.Type() {
		return around.Elem()
	}
	if p.Link == AsEntry && around.UnsafePointer() == p.Mirror.Container {
		return around.MapIndex(p.key())
	}
	return reflect.Value{}
}

func (p *Part) key() reflect.Value {
	if p.Mirror.Key == nil {
		return reflect.Zero(p.Parent.Variable.Type().Key())
	}
	return reflect.ValueOf(p.Mirror.Key)
}

// mirrors keeps two readers of one mirror from updating it at once.
var mirrors sync.Mutex

// Refresh copies Go's changes into each mirror that the part is, or lies in.
func (p *Part) Refresh() {
	if p.Parent != nil {
		p.Parent.Refresh()
	}
	if p.Mirror != nil {
		p.refreshOwn()
	}
}

func (p *Part) refreshOwn() {
	mirrors.Lock()
	defer mirrors.Unlock()
	if now := p.inGo(); now.IsValid() {
		now = reflection.VariableOf(now)
		reflection.MergeChanges(p.Variable, now, p.Mirror.synced)
		p.Mirror.synced = now
	}
}

// StoreBack copies the changes in those mirrors to Go.
func (p *Part) StoreBack() {
	for ; p != nil; p = p.Parent {
		if p.Mirror == nil || reflection.SameBits(p.Variable, p.Mirror.synced) {
			continue
		}
		p.refreshOwn() // the call may have changed the original too
		if !p.inGo().IsValid() {
			return
		}
		if p.Link == AsBoxed {
			p.Parent.Variable.Set(p.Variable)
		} else {
			p.Parent.Variable.SetMapIndex(p.key(), p.Variable)
		}
		p.Mirror.synced = reflection.VariableOf(p.Variable)
	}
}
