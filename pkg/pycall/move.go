package pycall

import (
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Python's assignments rebind names, and its lists move references, where Go's overwrite memory. So before Python overwrites
// a variable, the parts in it are evicted to a copy. And when Python moves an element, they go with it.

// A tenant is a part, and where in a span it lies.
type tenant struct {
	*part
	index  int
	offset uintptr // in the variable with that index
}

// tenants returns the parts in a span. It needs the handles' lock.
func (s span) tenants() (found []tenant) {
	if s.count == 0 || !mayBePart(s.t) {
		return nil
	}
	completeAll()
	for page := s.low() / pageSize; page*pageSize < s.high() && len(byPage) > 0; page++ {
		for p := byPage[page]; p != nil; p = p.next {
			if !s.holds(p.address) {
				continue
			}
			// A struct has the address of its first field, and yet is not inside that.
			if index, _, isInside := s.locate(spanAt(p.variable)); isInside {
				found = append(found, tenant{p, index, (p.address - s.low()) % s.t.Size()})
			}
		}
	}
	return found
}

func mayBePart(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Struct, reflect.Array, reflect.Slice, reflect.Map, reflect.Interface:
		return t.Size() > 0
	}
	return false
}

// moveInto makes a tenant the same part of another variable. It needs the handles' lock.
func (t tenant) moveInto(variable reflect.Value) {
	t.unfile()
	pointer := reflect.NewAt(t.variable.Type(), unsafe.Add(unsafe.Pointer(variable.UnsafeAddr()), t.offset))
	t.variable, t.address = pointer.Elem(), pointer.Pointer()
	t.handle.slot().address = t.address
	t.Repoint(pointer.Interface())
	t.fileAfter(byPage[t.address/pageSize])
}

// evict moves the parts in variables that are about to be overwritten. It returns the copies that they are in, by index.
func (c Conv) evict(s span) map[int]reflect.Value {
	c.detachArrays(s, true)
	return evictParts(s)
}

// evictParts moves the parts in a span to copies of its variables, and returns those by index.
func evictParts(s span) map[int]reflect.Value {
	handles.Lock()
	defer handles.Unlock()
	tenants := s.tenants()
	if tenants == nil {
		return nil
	}
	copies, evicted := map[int]reflect.Value{}, map[*part]bool{}
	for _, t := range tenants {
		if _, made := copies[t.index]; !made {
			copies[t.index] = variableOf(s.variable(t.index))
		}
		t.moveInto(copies[t.index])
		evicted[t.part] = true
	}
	for _, t := range tenants {
		if !evicted[t.parent] {
			t.untie()
		}
	}
	return copies
}

// carry moves the parts in a span of a container's elements, each into the variable that
// destination returns for its index.
func (c Conv) carry(container *part, s span, destination func(index int) reflect.Value) {
	c.detachArrays(s, false)
	carryParts(container, s, destination)
}

// carryParts moves the parts in a span of a container's elements, each into the variable that destination returns for
// its index.
func carryParts(container *part, s span, destination func(index int) reflect.Value) {
	handles.Lock()
	defer handles.Unlock()
	// Another slice over the same array stays as it is, and its parts stay with it.
	tenants := slices.DeleteFunc(s.tenants(), func(t tenant) bool {
		around := t.parent
		for around != nil && around.address != container.address && s.holds(around.address) {
			around = around.parent
		}
		if around == nil { // it came from a function, and so from where Go holds it
			return container.tie == untied
		}
		return around.address != container.address
	})
	for _, t := range tenants {
		t.moveInto(destination(t.index))
	}
}

// hasArraysInPlace is set once an ndarray has been given that lies over a field or an element.
var hasArraysInPlace atomic.Bool

// detachArrays has Python give such arrays in a span memory of their own. One that was only to move cannot follow, so it
// does not stay writable.
func (c Conv) detachArrays(s span, stayWritable bool) {
	if hasArraysInPlace.Load() && s.count > 0 && hasArrayInside(s.t) {
		c.ask(hookDetach, c.arg(0), fmt.Sprint(s.low(), s.high(), boolValue(stayWritable).word), facts.Plain)
	}
}

func hasArrayInside(t reflect.Type) bool {
	for i := 0; t.Kind() == reflect.Struct && i < t.NumField(); i++ {
		if hasArrayInside(t.Field(i).Type) {
			return true
		}
	}
	return t.Kind() == reflect.Array
}

// Vacate precedes an assignment of the last argument to a field or a variable. It reports false if there is nothing to do,
// since that is the argument, as it is in `obj.field += more`.
func Vacate(call *Call, variable reflect.Value) (isToAssign bool) {
	c := forAccessor(call)
	if !variable.IsValid() {
		c.failType("an object of its own class", c.arg(0))
	}
	if c.isItself(c.arg(len(c.fn.Params)-1), variable) {
		return false
	}
	isField := len(c.fn.Params) > 1
	if isField && !c.receiver.part.isCurrent() {
		c.failLost()
	}
	c.evict(spanAt(variable))
	return true
}

// isItself reports whether an argument is the object or the array that reading a variable gives.
func (c Conv) isItself(v *value, variable reflect.Value) bool {
	switch v.kind {
	case kindObject:
		p := c.object(v).part
		return p != nil && p.address == addressOf(variable) && p.variable.Type() == variable.Type()
	case kindTensor:
		memory := spanAt(variable)
		if variable.Kind() == reflect.Slice {
			memory = spanOf(variable)
		}
		a := c.tensor(v, "")
		first := a.record.First()
		return a.extent.Size > 0 && a.extent.Contiguous && first == memory.low() && first+uintptr(a.extent.High) == memory.high()
	}
	return false
}
