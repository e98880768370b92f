//go:build patched

// These need the hooks, so internal/runtimepatch's test runs them.

package unexposed

import (
	"fmt"
	"io"
	"reflect"
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
)

type node struct{ next *node }

var holder, rooted *node

func TestReachedLooksPastHiddenObjectsAndFreesNothing(t *testing.T) {
	var addresses []uintptr
	freed := make(chan bool, 1)
	func() {
		holder, rooted = &node{new(node)}, new(node)
		runtime.AddCleanup(holder.next, func(int) { freed <- true }, 0)
		addresses = []uintptr{
			uintptr(unsafe.Pointer(holder.next)), uintptr(unsafe.Pointer(rooted)), uintptr(unsafe.Pointer(holder)),
		}
	}()
	hide := func() { holder = nil }
	restore := func() { holder = *(**node)(unsafe.Pointer(&addresses[2])) }
	reached := Reached(addresses[:2], addresses[2:], hide, restore)
	assert.Equal(t, []bool{false, true}, reached)
	runtime.GC()
	assert.Equal(t, addresses[0], uintptr(unsafe.Pointer(holder.next)))
	assert.Empty(t, freed)
}

type (
	named  struct{ name string }
	closer struct{ name string }
)

func (n named) String() string  { return n.name }
func (n named) hidden() int     { return len(n.name) }
func (c closer) String() string { return "not the first" }
func (c closer) Close() error   { return fmt.Errorf("closed %s", c.name) }

func TestAUnionHasTheMethodsOfEachPart(t *testing.T) {
	assert.Error(t, io.Closer(closer{}).Close())
	u := Unite(reflect.TypeFor[named](), reflect.TypeFor[closer]())
	x := u.Convert(named{"both"})
	runtime.GC()
	assert.EqualError(t, x.(io.Closer).Close(), "closed both")
	assert.Equal(t, "both", fmt.Sprint(x))
	assert.Equal(t, 4, x.(interface{ hidden() int }).hidden())
	assert.True(t, x == u.Convert(named{"both"}))
	assert.Equal(t, "closed both", reflect.ValueOf(x).MethodByName("Close").Call(nil)[0].Interface().(error).Error())
	_, isReader := x.(io.Reader)
	assert.False(t, isReader)
}
