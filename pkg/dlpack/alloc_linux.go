package dlpack

import (
	"syscall"
	"unsafe"
)

const (
	heapArena = 64 << 20 // the runtime takes address space in units of this size
	hugePage  = 2 << 20
)

// checkAvailable reports whether the system would refuse n more bytes, or grant them only on paper.
func checkAvailable(n int) error {
	var info syscall.Sysinfo_t
	if syscall.Sysinfo(&info) == nil {
		if total := (info.Totalram + info.Totalswap) * uint64(info.Unit); uint64(n) > total {
			return errorf(ErrNoMemory, "cannot allocate %d bytes: memory and swap come to %d", n, total)
		}
	}
	// An untouched mapping costs nothing, yet meets resource limits and the overcommit policy.
	const bookkeeping = 512
	probe, err := syscall.Mmap(-1, 0, n+n/bookkeeping+heapArena,
		syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err == nil {
		err = syscall.Munmap(probe)
	}
	if err != nil {
		return errorf(ErrNoMemory, "cannot allocate %d bytes: the system refuses to map them (%v)", n, err)
	}
	return nil
}

// adviseHugePages saves most of the page faults, which otherwise cost more than filling the memory.
func adviseHugePages(p unsafe.Pointer, n int) {
	skip := int(-uintptr(p) % hugePage)
	if whole := (n - skip) &^ (hugePage - 1); whole > 0 {
		_ = syscall.Madvise(unsafe.Slice((*byte)(unsafe.Add(p, skip)), whole), syscall.MADV_HUGEPAGE) // only advice
	}
}
