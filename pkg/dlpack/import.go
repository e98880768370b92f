package dlpack

// #include "managed.h"
import "C"

import "unsafe"

// Import takes ownership of the DLManagedTensorVersioned at p. Its deleter runs exactly once: when
// the last handle and export have gone, or before Import returns an error.
func Import(p unsafe.Pointer) (*Tensor, error) {
	managed := (*C.dlg_versioned)(p)
	if managed == nil {
		return nil, malformed("null managed tensor")
	}
	if err := CheckVersion(uint32(managed.version.major), uint32(managed.version.minor)); err != nil {
		Discard(p)
		return nil, err
	}
	return Adopt(descriptorOf(&managed.tensor), Flags(managed.flags), versionedOwner{p})
}

// ImportLegacy is [Import] for a DLManagedTensor. That struct cannot say whether the data may be
// written, and JAX and Arrow send immutable data in it, so the caller decides.
func ImportLegacy(p unsafe.Pointer, writable bool) (*Tensor, error) {
	managed := (*C.dlg_legacy)(p)
	if managed == nil {
		return nil, malformed("null managed tensor")
	}
	flags := ReadOnly
	if writable {
		flags = 0
	}
	t, err := Adopt(descriptorOf(&managed.tensor), flags, legacyOwner{p})
	if err == nil {
		t.life.mem.legacy = !writable
	}
	return t, err
}

// Discard runs the deleter of the DLManagedTensorVersioned at p. Either may be null.
func Discard(p unsafe.Pointer) { C.dlpack_discard_versioned((*C.dlg_versioned)(p)) }

// DiscardLegacy runs the deleter of the DLManagedTensor at p. Either may be null.
func DiscardLegacy(p unsafe.Pointer) { C.dlpack_discard_legacy((*C.dlg_legacy)(p)) }

type versionedOwner struct{ managed unsafe.Pointer }

func (o versionedOwner) Release() { Discard(o.managed) }

type legacyOwner struct{ managed unsafe.Pointer }

func (o legacyOwner) Release() { DiscardLegacy(o.managed) }

func descriptorOf(t *C.dlg_tensor) *Descriptor { return (*Descriptor)(unsafe.Pointer(t)) }
