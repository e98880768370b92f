package memory

import (
	"math"
	"syscall"
	"unsafe"
)

const hugePage = 2 << 20

// total returns the bytes of memory and swap.
func total() uint64 {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) != nil {
		return math.MaxUint64
	}
	return (uint64(info.Totalram) + uint64(info.Totalswap)) * uint64(info.Unit)
}

// adviseHugePages saves most of the page faults, which otherwise cost more than filling the memory.
func adviseHugePages(p unsafe.Pointer, n int) {
	skip := int(-uintptr(p) % hugePage)
	if whole := (n - skip) &^ (hugePage - 1); whole > 0 {
		_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Add(p, skip)), whole), syscall.MADV_HUGEPAGE) // only advice
	}
}
