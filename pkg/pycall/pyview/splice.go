package pyview

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
)

// splice replaces the elements from start up to stop with added.
func splice(c pycall.Conv, p *handles.Part, start, stop int, added reflect.Value) {
	old := elements(p).Slice(0, p.Variable.Len())
	n, end := old.Len(), start+added.Len()
	if end != stop {
		wantResizable(c, p)
	}
	pyobject.Evict(c, reflection.SpanOf(old.Slice(start, stop)))
	if end == stop {
		reflect.Copy(old.Slice(start, stop), added)
		return
	}

	length := end + n - stop
	// Without spare capacity, the memory may be another slice's too, whose elements must stay as they are.
	isShared := n == old.Cap()
	if added.Len() == 0 && (start == 0 || stop == n) {
		trim(c, p, start, stop, isShared)
		return
	}
	var now reflect.Value
	if isShared || length > old.Cap() {
		now = reflect.MakeSlice(old.Type(), length, length+length/2+1)
		reflect.Copy(now, old.Slice(0, start))
		pyobject.Carry(c, p, reflection.SpanOf(old.Slice(0, start)), now.Index)
	} else {
		now = old.Slice(0, length)
	}
	tail := now.Slice(end, length)
	pyobject.Carry(c, p, reflection.SpanOf(old.Slice(stop, n)), tail.Index)
	reflect.Copy(tail, old.Slice(stop, n))
	reflect.Copy(now.Slice(start, end), added)
	if !isShared && length < n {
		clearRemoved(old.Slice(length, n))
	}
	p.Variable.Set(now)
}

// trim removes the elements at one end of a slice, which moves none of the others.
func trim(c pycall.Conv, p *handles.Part, start, stop int, isShared bool) {
	slice := p.Variable
	n := slice.Len()
	if stop-start == n {
		slice.Set(reflect.MakeSlice(slice.Type(), 0, 0))
		return
	}
	if !isShared {
		clearRemoved(slice.Slice(start, stop))
	}
	if stop == n {
		slice.SetLen(start)
	} else {
		slice.Set(slice.Slice(stop, n))
	}
	if isShared {
		reflection.MarkShared(slice)
	}
}

// clearRemoved clears elements that a slice no longer has, so that what they point to is garbage. It leaves structs and
// arrays alone, since Go may still have pointers to them.
func clearRemoved(elements reflect.Value) {
	if kind := elements.Type().Elem().Kind(); kind != reflect.Struct && kind != reflect.Array {
		elements.Clear()
	}
}

// wantResizable fails unless the container can change its length.
func wantResizable(c pycall.Conv, p *handles.Part) {
	if p.Variable.Kind() == reflect.Array {
		c.Fail(core.Errorf(core.ValueError, "it is a Go array, which always has %d items", p.Variable.Len()))
	}
}
