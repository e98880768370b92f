package handles

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// Python's assignments rebind names, and its lists move references, where Go's overwrite memory. So before Python
// overwrites a variable, the parts in it are evicted to a copy. And when Python moves an element, they go with it.

// A placedPart is a part, and where in a span it lies.
type placedPart struct {
	*Part
	index  int
	offset uintptr // in the variable with that index
}

// parts returns the parts in a span. It needs the table's lock.
func parts(s reflection.Span) (found []placedPart) {
	if s.Count == 0 || !reflection.MayBePart(s.Type) {
		return nil
	}
	completeAll()
	for page := s.Low() / reflection.PageSize; page*reflection.PageSize < s.High() && len(byPage) > 0; page++ {
		for p := byPage[page]; p != nil; p = p.next {
			if !s.Holds(p.Address) {
				continue
			}
			// A struct has the address of its first field, and yet is not inside that.
			if index, _, isInside := s.Locate(reflection.SpanAt(p.Variable)); isInside {
				found = append(found, placedPart{p, index, (p.Address - s.Low()) % s.Type.Size()})
			}
		}
	}
	return found
}

// moveInto points the part at the same offset in another variable. It needs the table's lock.
func (p placedPart) moveInto(variable reflect.Value) {
	p.unfile()
	pointer := reflect.NewAt(p.Variable.Type(), unsafe.Add(unsafe.Pointer(variable.UnsafeAddr()), p.offset))
	p.Variable, p.Address = pointer.Elem(), pointer.Pointer()
	p.Handle.slot().address = p.Address
	p.Repoint(pointer.Interface())
	p.fileAfter(byPage[p.Address/reflection.PageSize])
}

// EvictParts precedes the overwriting of a span. It moves the parts in it to copies of their variables, and returns
// those copies by index.
func EvictParts(s reflection.Span) map[int]reflect.Value {
	table.Lock()
	defer table.Unlock()
	placed := parts(s)
	if placed == nil {
		return nil
	}
	copies, evicted := map[int]reflect.Value{}, map[*Part]bool{}
	for _, p := range placed {
		if _, made := copies[p.index]; !made {
			copies[p.index] = reflection.VariableOf(s.Variable(p.index))
		}
		p.moveInto(copies[p.index])
		evicted[p.Part] = true
	}
	for _, p := range placed {
		if !evicted[p.Parent] {
			p.unlink()
		}
	}
	return copies
}

// CarryParts moves the parts in a span of a container's elements, each into the variable that destination returns for
// its index.
func CarryParts(container *Part, s reflection.Span, destination func(index int) reflect.Value) {
	table.Lock()
	defer table.Unlock()
	// Another slice over the same array stays as it is, and its parts stay with it.
	placed := slices.DeleteFunc(parts(s), func(p placedPart) bool {
		around := p.Parent
		for around != nil && around.Address != container.Address && s.Holds(around.Address) {
			around = around.Parent
		}
		if around == nil { // it came from a function, and so from where Go holds it
			return container.Link == unlinked
		}
		return around.Address != container.Address
	})
	for _, p := range placed {
		p.moveInto(destination(p.index))
	}
}
