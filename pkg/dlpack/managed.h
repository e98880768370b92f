// The C half of importing and exporting managed tensors. Private to this package.
#ifndef DLPACKGO_MANAGED_H
#define DLPACKGO_MANAGED_H

#include "dlpack_abi.h"

#pragma GCC visibility push(hidden)

// Each allocates an export with its deleter set and room behind tensor.shape for the shape and then the
// strides, or returns null. The deleter hands slot back to Go.
dlg_versioned *dlpack_new_versioned(int32_t rank, uint32_t slot);
dlg_legacy *dlpack_new_legacy(int32_t rank, uint32_t slot);

// Each runs the deleter. Both the tensor and its deleter may be null.
void dlpack_discard_versioned(dlg_versioned *managed);
void dlpack_discard_legacy(dlg_legacy *managed);

#pragma GCC visibility pop

#endif
