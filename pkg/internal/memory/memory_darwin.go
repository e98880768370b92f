package memory

import (
	"encoding/binary"
	"math"
	"syscall"
	"unsafe"
)

// total returns twice the physical memory. Swap grows on demand here, and is taken to reach the size of memory.
func total() uint64 {
	number, err := syscall.Sysctl("hw.memsize") // as a string, which has lost its last zero
	if err != nil {
		return math.MaxUint64
	}
	return 2 * binary.LittleEndian.Uint64([]byte(number+"\x00"))
}

func adviseHugePages(unsafe.Pointer, int) {}
