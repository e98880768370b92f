package dlpack_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlpacktest"
)

func TestLookupKeepsTheOwnerAlive(t *testing.T) {
	dlpacktest.NoLeaks(t)
	memory := []int32{0, 1, 2, 3, 4, 5}
	tensor, releases := foreign(t, memory[1:5], dlpack.Layout{Shape: []int{4}, Flags: dlpack.ReadOnly})
	data := must(dlpack.ViewOf[int32](tensor)).Data()
	assert.Nil(t, dlpack.Lookup(unsafe.Pointer(&memory[0])))
	assert.Nil(t, dlpack.Lookup(unsafe.Pointer(&memory[5])))

	found := dlpack.Lookup(unsafe.Pointer(&data[3]))
	require.NotNil(t, found)
	assert.Equal(t, tensor.Layout(), found.Layout())
	part := must(dlpack.FromSlice(data[2:])).Tensor()
	assert.True(t, part.ReadOnly(), "a plain slice does not launder read-only memory")

	tensor.Close()
	found.Close()
	assert.Equal(t, []int32{3, 4}, must(dlpack.ViewOf[int32](part)).Data())
	part.Close()
	assert.Equal(t, 1, *releases)
	assert.Nil(t, dlpack.Lookup(unsafe.Pointer(&data[3])))
}

func TestLookupAgreesWithALinearScan(t *testing.T) {
	dlpacktest.NoLeaks(t)
	r := rand.New(rand.NewPCG(2, 2))
	memory := make([]byte, 1<<13)
	var live []*dlpack.Tensor
	for range 4000 {
		if len(live) > r.IntN(60) {
			i := r.IntN(len(live))
			live[i].Close()
			live = slices.Delete(live, i, i+1)
		} else {
			n := 1 + r.IntN(1<<r.IntN(11))
			start := r.IntN(len(memory) - n)
			tensor, _ := foreign(t, memory[start:start+n], dlpack.Layout{Shape: []int{n}})
			must(dlpack.ViewOf[byte](tensor))
			live = append(live, tensor)
		}
		p := unsafe.Pointer(&memory[r.IntN(len(memory))])
		contains := func(x *dlpack.Tensor) bool { return uintptr(p)-x.Data() < uintptr(x.Size()) }
		found := dlpack.Lookup(p)
		require.Equal(t, slices.ContainsFunc(live, contains), found != nil)
		require.True(t, found == nil || contains(found))
		found.Close()
	}
}
