// Compiles only if dlpack_abi.h has the layout of DLPack 1.3. With the upstream header included first, it
// is compared with that too.
#include <stddef.h>

#include "../dlpack_abi.h"

#ifdef DLPACK_MAJOR_VERSION
#define SIZE(ours, theirs, n) _Static_assert(sizeof(ours) == n && sizeof(theirs) == n, #ours)
#define FIELD(ours, a, theirs, b, n)                                                                         \
    _Static_assert(offsetof(ours, a) == n && offsetof(theirs, b) == n &&                                     \
                       sizeof((ours *)0)->a == sizeof((theirs *)0)->b,                                       \
                   #a)
_Static_assert(DLG_MAJOR == DLPACK_MAJOR_VERSION && DLG_CPU == kDLCPU && DLG_CUDA == kDLCUDA, "constants");
_Static_assert(DLG_READ_ONLY == DLPACK_FLAG_BITMASK_READ_ONLY &&
                   DLG_IS_COPIED == DLPACK_FLAG_BITMASK_IS_COPIED &&
                   DLG_PADDED == DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED,
               "flags");
#else
#define SIZE(ours, theirs, n) _Static_assert(sizeof(ours) == n, #ours)
#define FIELD(ours, a, theirs, b, n) _Static_assert(offsetof(ours, a) == n, #a)
#endif

SIZE(dlg_tensor, DLTensor, 48);
FIELD(dlg_tensor, data, DLTensor, data, 0);
FIELD(dlg_tensor, device.type, DLTensor, device.device_type, 8);
FIELD(dlg_tensor, device.id, DLTensor, device.device_id, 12);
FIELD(dlg_tensor, ndim, DLTensor, ndim, 16);
FIELD(dlg_tensor, dtype.code, DLTensor, dtype.code, 20);
FIELD(dlg_tensor, dtype.bits, DLTensor, dtype.bits, 21);
FIELD(dlg_tensor, dtype.lanes, DLTensor, dtype.lanes, 22);
FIELD(dlg_tensor, shape, DLTensor, shape, 24);
FIELD(dlg_tensor, strides, DLTensor, strides, 32);
FIELD(dlg_tensor, byte_offset, DLTensor, byte_offset, 40);

SIZE(dlg_legacy, DLManagedTensor, 64);
FIELD(dlg_legacy, tensor, DLManagedTensor, dl_tensor, 0);
FIELD(dlg_legacy, manager_ctx, DLManagedTensor, manager_ctx, 48);
FIELD(dlg_legacy, deleter, DLManagedTensor, deleter, 56);

SIZE(dlg_versioned, DLManagedTensorVersioned, 80);
FIELD(dlg_versioned, version.major, DLManagedTensorVersioned, version.major, 0);
FIELD(dlg_versioned, version.minor, DLManagedTensorVersioned, version.minor, 4);
FIELD(dlg_versioned, manager_ctx, DLManagedTensorVersioned, manager_ctx, 8);
FIELD(dlg_versioned, deleter, DLManagedTensorVersioned, deleter, 16);
FIELD(dlg_versioned, flags, DLManagedTensorVersioned, flags, 24);
FIELD(dlg_versioned, tensor, DLManagedTensorVersioned, dl_tensor, 32);

SIZE(dlg_exchange_api, DLPackExchangeAPI, 56);
FIELD(dlg_exchange_api, version, DLPackExchangeAPI, header.version, 0);
FIELD(dlg_exchange_api, prev_api, DLPackExchangeAPI, header.prev_api, 8);
FIELD(dlg_exchange_api, allocate, DLPackExchangeAPI, managed_tensor_allocator, 16);
FIELD(dlg_exchange_api, from_object, DLPackExchangeAPI, managed_tensor_from_py_object_no_sync, 24);
FIELD(dlg_exchange_api, to_object, DLPackExchangeAPI, managed_tensor_to_py_object_no_sync, 32);
FIELD(dlg_exchange_api, borrow, DLPackExchangeAPI, dltensor_from_py_object_no_sync, 40);
FIELD(dlg_exchange_api, current_stream, DLPackExchangeAPI, current_work_stream, 48);
