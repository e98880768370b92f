package memory

import (
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// One for each of the linker's sections.
var (
	numbers       = [3]int{1, 2, 3}
	zeros         [3]int
	pointers      = [3]*int{&zeros[0]}
	nils, onAHeap [3]*int
)

func TestOnlyTheHeapAndVariablesAreGos(t *testing.T) {
	onAHeap[0] = &make([]int, 1000)[999]
	for name, p := range map[string]unsafe.Pointer{
		"heap": unsafe.Pointer(onAHeap[0]), "numbers": unsafe.Pointer(&numbers[2]), "zeros": unsafe.Pointer(&zeros[2]),
		"pointers": unsafe.Pointer(&pointers[2]), "nils": unsafe.Pointer(&nils[2]),
	} {
		assert.True(t, IsGos(p), name)
	}
	mapped, err := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	require.NoError(t, err)
	defer syscall.Munmap(mapped)
	assert.False(t, IsGos(unsafe.Pointer(&mapped[0])))
	assert.False(t, IsGos(unsafe.Pointer(unsafe.StringData("a constant"))), "a write to it would fault")
}
