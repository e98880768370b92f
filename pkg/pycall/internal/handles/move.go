package handles

import (
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// Python's assignments rebind names, and its lists move references, where Go's overwrite memory. So before Python overwrites
// a variable, the parts in it are evicted to a copy. And when Python moves an element, they go with it.

// A placedPart is a part, and where in a span it lies.
type placedPart struct {
	*Part
	index  int
	offset uintptr // in the variable with that index
}

// parts returns the parts in a span. It needs the handles' lock.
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

// moveInto makes a tenant the same part of another variable. It needs the handles' lock.
func (t placedPart) moveInto(variable reflect.Value) {
	t.unfile()
	pointer := reflect.NewAt(t.Variable.Type(), unsafe.Add(unsafe.Pointer(variable.UnsafeAddr()), t.offset))
	t.Variable, t.Address = pointer.Elem(), pointer.Pointer()
	t.Handle.slot().address = t.Address
	t.Repoint(pointer.Interface())
	t.fileAfter(byPage[t.Address/reflection.PageSize])
}

// EvictParts moves the parts in a span to copies of its variables, and returns those by index.
func EvictParts(s reflection.Span) map[int]reflect.Value {
	table.Lock()
	defer table.Unlock()
	tenants := parts(s)
	if tenants == nil {
		return nil
	}
	copies, evicted := map[int]reflect.Value{}, map[*Part]bool{}
	for _, t := range tenants {
		if _, made := copies[t.index]; !made {
			copies[t.index] = reflection.VariableOf(s.Variable(t.index))
		}
		t.moveInto(copies[t.index])
		evicted[t.Part] = true
	}
	for _, t := range tenants {
		if !evicted[t.Parent] {
			t.unlink()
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
	tenants := slices.DeleteFunc(parts(s), func(t placedPart) bool {
		around := t.Parent
		for around != nil && around.Address != container.Address && s.Holds(around.Address) {
			around = around.Parent
		}
		if around == nil { // it came from a function, and so from where Go holds it
			return container.Link == unlinked
		}
		return around.Address != container.Address
	})
	for _, t := range tenants {
		t.moveInto(destination(t.index))
	}
}
