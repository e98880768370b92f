package pyobject

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/memory"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A forked child still has its parent's heap, as memory that nothing collects. A struct of plain data is taken from
// there when it is first used. Strings and arrays of numbers stay where they are, and are shared with the parent until
// one of the two writes. Whatever holds pointers is copied, since the child's collector must see those.

// A region is a range of the parent's memory, with the address at which the child has it.
type region struct {
	old, size uintptr
	now       unsafe.Pointer
	heirs     []heir
}

// An heir is a handle on a struct inside a region.
type heir struct {
	handle handles.Handle
	old    uintptr
}

// inheritance has the regions, under each page of the parent's that they touch.
var inheritance = struct {
	sync.Mutex
	byPage map[uintptr][]*region
}{byPage: map[uintptr][]*region{}}

// inherit gives a new object for one that an ancestor of this process has made.
func inherit(c pycall.Conv) {
	old := wire.ReferenceOf(c.Arg(0).Source)
	if old == nil {
		return
	}
	class := int(old.Class)
	if old.Fields == 0 || !crossesFork(handles.Structs[class].Pointer.Elem(), map[reflect.Type]bool{}) {
		return
	}
	address, t := old.Fields, handles.Structs[class].Pointer.Elem()
	if old.IsPart != 0 {
		address = *core.At[uintptr](address)
	}
	inheritance.Lock()
	defer inheritance.Unlock()
	var pointer reflect.Value
	var in *region
	if c.Arg(0).Kind == wire.KindObject || t.Size() == 0 {
		// Another thread has taken it already, or there is nothing to take.
		pointer = reflect.NewAt(t, unsafe.Pointer(core.At[byte](address)))
		in = new(region)
	} else {
		in = inheritItems(t, address, 1, false)
		pointer = reflect.NewAt(t, in.at(address))
	}
	h := handles.NewMovableHandle(pointer, handles.Structs[class].ByValue)
	in.heirs = append(in.heirs, heir{h, address})
	pycall.GivePartHandle(c, h, pointer.Interface(), class, false, c.Next) // a part, since it may yet move
}

// crossesFork reports whether a type has only numbers and strings, and slices, arrays and structs of those.
func crossesFork(t reflect.Type, seen map[reflect.Type]bool) bool {
	if seen[t] || isMutex(t) {
		return true
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return crossesFork(t.Elem(), seen)
	case reflect.Struct:
		crosses := t.PkgPath() != "sync" // all but its mutexes keep track of goroutines
		for field := range t.Fields() {
			crosses = crosses && crossesFork(field.Type, seen)
		}
		return crosses
	}
	return reflection.IsScalarType(t) && t.Kind() != reflect.Uintptr
}

func isMutex(t reflect.Type) bool {
	return t == reflect.TypeFor[sync.Mutex]() || t == reflect.TypeFor[sync.RWMutex]()
}

// isFlat reports whether a type that crosses a fork can be used where it lies.
func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		flat := !isMutex(t)
		for field := range t.Fields() {
			flat = flat && isFlat(field.Type)
		}
		return flat
	}
	return t.Kind() != reflect.Slice && t.Kind() != reflect.String
}

func (r *region) holds(old, size uintptr) bool { return r.old <= old && old+size <= r.old+r.size }

func (r *region) at(old uintptr) unsafe.Pointer { return unsafe.Add(r.now, old-r.old) }

// inheritItems returns a region with the n values of type t that the parent had at the address old. If mayStay, values
// without pointers are left where they are.
func inheritItems(t reflect.Type, old uintptr, n int, mayStay bool) *region {
	r := &region{old: old, size: uintptr(n) * t.Size(), now: unsafe.Pointer(core.At[byte](old))}
	for _, known := range inheritance.byPage[old/memory.PageSize] {
		if known.holds(old, r.size) {
			return known
		}
	}
	if mayStay && isFlat(t) {
		memory.Inherit(old, r.size)
		r.absorb(r.register())
		return r
	}
	items := reflect.MakeSlice(reflect.SliceOf(t), n, n)
	reflect.Copy(items, reflect.SliceAt(t, r.now, n))
	r.now = items.UnsafePointer()
	inner := r.register()
	for i := range n {
		inheritInside(items.Index(i))
	}
	r.absorb(inner)
	return r
}

// inheritInside mends a variable that has been copied bit for bit: it unlocks its mutexes, and inherits the elements of
// its slices.
func inheritInside(v reflect.Value) {
	v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem() // so that an unexported field can be set
	switch t := v.Type(); {
	case isMutex(t):
		v.SetZero() // whoever held it is gone
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			inheritInside(v.Field(i))
		}
	case t.Kind() == reflect.Array && !isFlat(t):
		for i := range v.Len() {
			inheritInside(v.Index(i))
		}
	case t.Kind() == reflect.Slice && v.Cap() > 0 && t.Elem().Size() > 0:
		first := inheritItems(t.Elem(), v.Pointer(), v.Cap(), true).at(v.Pointer())
		v.Set(reflect.SliceAt(t.Elem(), first, v.Cap()).Slice(0, v.Len()).Convert(t))
	}
}

// register enters the region in the table, in place of those inside it, which it returns.
func (r *region) register() (inner []*region) {
	for page := r.old / memory.PageSize; page*memory.PageSize < r.old+r.size; page++ {
		others := slices.DeleteFunc(inheritance.byPage[page], func(other *region) bool {
			isInside := r.holds(other.old, other.size)
			if isInside && other.old/memory.PageSize == page {
				inner = append(inner, other)
			}
			return isInside
		})
		inheritance.byPage[page] = append(others, r)
	}
	return inner
}

// absorb moves the structs of the inner regions into r. They were inherited on their own, before the value that they
// lie in.
func (r *region) absorb(inner []*region) {
	for _, other := range inner {
		for _, heir := range other.heirs {
			o := heir.handle.Object()
			if o == nil {
				continue
			}
			earlier := reflect.ValueOf(o.Value)
			pointer := reflect.NewAt(earlier.Type().Elem(), r.at(heir.old))
			pointer.Elem().Set(earlier.Elem())
			o.MoveTo(pointer)
			r.heirs = append(r.heirs, heir)
		}
	}
}
