//go:build unix

package memory

import "syscall"

// probe asks for n bytes and gives them back. A mapping that is never touched costs nothing, but resource limits and
// the overcommit policy still apply to it.
func probe(n int) error {
	mapped, err := syscall.Mmap(-1, 0, n, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return err
	}
	return syscall.Munmap(mapped)
}
