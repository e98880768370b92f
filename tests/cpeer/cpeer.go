// Package cpeer is a DLPack producer and consumer in C for the tests of pkg/dlpack. A test file cannot use cgo.
package cpeer

/*
#cgo CFLAGS: -Wall -Wextra -Werror -Wno-unused-parameter
#include <stdlib.h>
#include "peer.h"
*/
import "C"

import (
	"sync/atomic"
	"unsafe"
)

// A Producer holds a (2, 3) float32 tensor of the values 0 to 5 in C memory.
type Producer struct{ c *C.peer_producer }

// Produce returns a new Producer, to be freed by the caller.
func Produce() Producer { return Producer{C.peer_produce()} }

// Free releases the C memory.
func (p Producer) Free() { C.free(unsafe.Pointer(p.c)) }

// Versioned returns the tensor as a DLManagedTensorVersioned.
func (p Producer) Versioned() unsafe.Pointer { return unsafe.Pointer(&p.c.versioned) }

// Legacy returns the tensor as a DLManagedTensor.
func (p Producer) Legacy() unsafe.Pointer { return unsafe.Pointer(&p.c.legacy) }

// Values returns the elements, which a delete sets to -1.
func (p Producer) Values() []float32 { return (*[6]float32)(unsafe.Pointer(&p.c.values))[:] }

// Deletes returns how often either deleter has run.
func (p Producer) Deletes() int { return int(atomic.LoadInt32((*int32)(unsafe.Pointer(&p.c.deletes)))) }

// DeleteInChild runs the deleter of a versioned tensor in a forked child, and reports whether that
// led to a delete of p there.
func (p Producer) DeleteInChild(managed unsafe.Pointer) (deleted, ok bool) {
	result := C.peer_delete_in_child((*C.dlg_versioned)(managed), &p.c.deletes)
	return result == 1, result >= 0
}

// Sum adds up the float32 DLTensor at tensor.
func Sum(tensor unsafe.Pointer) float64 { return float64(C.peer_sum((*C.dlg_tensor)(tensor))) }

// DeleteOnNewThread runs the deleter of a versioned tensor on a thread that Go has never seen.
func DeleteOnNewThread(managed unsafe.Pointer) {
	C.peer_delete_on_new_thread((*C.dlg_versioned)(managed))
}

// DeleteNull passes null to the deleter of a versioned tensor.
func DeleteNull(managed unsafe.Pointer) { C.peer_delete_null((*C.dlg_versioned)(managed)) }
