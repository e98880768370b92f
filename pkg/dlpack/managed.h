// The C half of importing and exporting managed tensors. Private to this package.
#ifndef DLPACKGO_MANAGED_H
#define DLPACKGO_MANAGED_H

#include <stdbool.h>

#include "../internal/process/process.h"
#include "dlpack_abi.h"

// Allocates a dlg_legacy or a dlg_versioned, with its deleter set and room behind tensor.shape for the shape
// and then the strides, or returns null. The deleter hands slot back to Go.
DLG_API void *dlpack_new_export(bool legacy, int32_t rank, uint32_t slot);

// Each runs the deleter. Both the tensor and its deleter may be null.
DLG_API void dlpack_discard_versioned(dlg_versioned *managed);
DLG_API void dlpack_discard_legacy(dlg_legacy *managed);

#endif
