package memory

import (
	"math"
	"syscall"
	"unsafe"
)

var (
	kernel                    = syscall.NewLazyDLL("kernel32.dll")
	virtualAlloc, virtualFree = kernel.NewProc("VirtualAlloc"), kernel.NewProc("VirtualFree")
)

// total sets no limit, since Windows never overcommits.
func total() uint64 { return math.MaxUint64 }

// probe commits n bytes and gives them back.
func probe(n int) error {
	const (
		commit  = 0x1000
		reserve = 0x2000
		release = 0x8000
	)
	p, _, err := virtualAlloc.Call(0, uintptr(n), commit|reserve, syscall.PAGE_READWRITE)
	if p == 0 {
		return err
	}
	_, _, _ = virtualFree.Call(p, 0, release) // which cannot fail for that address
	return nil
}

func adviseHugePages(unsafe.Pointer, int) {}
