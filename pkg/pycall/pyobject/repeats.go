package pyobject

import (
	"fmt"
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A container that stands in several places is converted once for each. Nested containers multiply that, so that a few
// bytes can stand for more values than there is memory. value.h has the limit, which collect.c applies to arguments and
// this file to results.

// A descent is the conversion of one value in an any.
type descent struct {
	root reflect.Value
	size int // of the containers that have been entered
}

// checkedFrom is the size from which it is worth looking for repeats.
const checkedFrom = 1 << 16

// enter notes one more container, and ends the call if the whole value repeats too much.
func (d *descent) enter(c pycall.Conv, length int) {
	wasChecked := d.size >= checkedFrom
	d.size += wire.ContainerCost + length
	if !wasChecked && d.size >= checkedFrom && repeatsIn(d.root) > wire.MaxRepeated {
		c.Fail(fmt.Errorf(
			"%w: a result has the same slices or maps in so many places that they come to over %d more values",
			dlpack.ErrShape, wire.MaxRepeated))
	}
}

// repeatsIn counts the values that x has in the second and later occurrences of its containers. It stops once that is
// over the limit.
func repeatsIn(x reflect.Value) int {
	m := measure{sizes: map[containerID]int{}}
	m.sizeOf(x, 0)
	return m.repeated
}

// A containerID is the same for each occurrence of one slice or map.
type containerID struct {
	first  uintptr
	length int
}

// A measure is the state of repeatsIn.
type measure struct {
	sizes    map[containerID]int
	repeated int
}

// sizeOf returns how many values x would be converted to, and counts them as repeated if it has met x before.
func (m *measure) sizeOf(x reflect.Value, depth int) int {
	if x.Kind() == reflect.Interface {
		x = x.Elem()
	}
	if !reflection.IsSliceOrMap(x.Kind()) || x.Len() == 0 || depth > maxNesting || m.repeated > wire.MaxRepeated {
		return 0
	}
	if _, ofNumbers := reflection.DTypeOf(x.Type().Elem()); ofNumbers && x.Kind() == reflect.Slice {
		return 0 // it is one tensor
	}
	id := containerID{x.Pointer(), x.Len()}
	size, seen := m.sizes[id]
	if seen {
		m.repeated += size
		return size
	}
	m.sizes[id] = 0 // if it contains itself, that is refused for its depth
	size = wire.ContainerCost + x.Len()
	if elem := x.Type().Elem().Kind(); elem == reflect.Interface || reflection.IsSliceOrMap(elem) {
		for _, item := range x.Seq2() {
			size += m.sizeOf(item, depth+1)
		}
	}
	m.sizes[id] = size
	return size
}
