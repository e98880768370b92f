// Forwarders to the CUDA driver, which is loaded at run time. Private to this package.
#ifndef DLPACKGO_CUDA_DRIVER_H
#define DLPACKGO_CUDA_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#include "../../internal/process/process.h"

// A context, stream, event, module, function or address. The driver declares pointers, which travel in
// the same registers, but Go must not take a small handle such as the legacy stream for one.
typedef uintptr_t cu_ref;

// X(exported name, parameters, arguments). Each returns a CUresult.
// clang-format off
#define DLPACK_DRIVER_CALLS(X) \
    X(cuInit, (unsigned flags), (flags)) \
    X(cuGetErrorName, (int code, const char **name), (code, name)) \
    X(cuDeviceGet, (int *device, int ordinal), (device, ordinal)) \
    X(cuDevicePrimaryCtxRetain, (cu_ref *context, int device), (context, device)) \
    X(cuCtxPushCurrent_v2, (cu_ref context), (context)) \
    X(cuCtxPopCurrent_v2, (cu_ref *context), (context)) \
    X(cuCtxGetCurrent, (cu_ref *context), (context)) \
    X(cuThreadExchangeStreamCaptureMode, (int *mode), (mode)) \
    X(cuStreamIsCapturing, (cu_ref stream, int *status), (stream, status)) \
    X(cuStreamGetCtx, (cu_ref stream, cu_ref *context), (stream, context)) \
    X(cuCtxSynchronize, (void), ()) \
    X(cuStreamSynchronize, (cu_ref stream), (stream)) \
    X(cuStreamWaitEvent, (cu_ref stream, cu_ref event, unsigned flags), (stream, event, flags)) \
    X(cuEventCreate, (cu_ref *event, unsigned flags), (event, flags)) \
    X(cuEventRecord, (cu_ref event, cu_ref stream), (event, stream)) \
    X(cuEventQuery, (cu_ref event), (event)) \
    X(cuEventDestroy_v2, (cu_ref event), (event)) \
    X(cuMemAlloc_v2, (cu_ref *address, size_t n), (address, n)) \
    X(cuMemAllocManaged, (cu_ref *address, size_t n, unsigned flags), (address, n, flags)) \
    X(cuMemFree_v2, (cu_ref address), (address)) \
    X(cuMemsetD8Async, (cu_ref to, unsigned char value, size_t n, cu_ref stream), (to, value, n, stream)) \
    X(cuMemcpyHtoDAsync_v2, (cu_ref to, cu_ref from, size_t n, cu_ref stream), (to, from, n, stream)) \
    X(cuMemcpyDtoHAsync_v2, (cu_ref to, cu_ref from, size_t n, cu_ref stream), (to, from, n, stream)) \
    X(cuMemcpyDtoDAsync_v2, (cu_ref to, cu_ref from, size_t n, cu_ref stream), (to, from, n, stream)) \
    X(cuPointerGetAttributes, (unsigned n, int *keys, void **values, cu_ref address), \
      (n, keys, values, address)) \
    X(cuModuleLoadDataEx, (cu_ref *module, const void *image, unsigned n, int *keys, void **values), \
      (module, image, n, keys, values)) \
    X(cuModuleGetFunction, (cu_ref *function, cu_ref module, const char *name), (function, module, name)) \
    X(cuModuleUnload, (cu_ref module), (module)) \
    X(cuLaunchKernel, (cu_ref function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, \
                       unsigned bz, unsigned shared, cu_ref stream, void **params, void **extra), \
      (function, gx, gy, gz, bx, by, bz, shared, stream, params, extra))
// clang-format on

#define DLPACK_DECLARE(name, parameters, arguments) DLG_API int dlpack_##name parameters;
DLPACK_DRIVER_CALLS(DLPACK_DECLARE)
#undef DLPACK_DECLARE

// Loads the driver and returns 0, or writes the reason into why. Nothing else may be called until it has
// succeeded.
DLG_API int dlpack_load_driver(char *why, size_t room);

// These three build the arrays of pointers that cgo cannot pass.
DLG_API int dlpack_pointer_info(cu_ref address, unsigned *memory_type, unsigned *managed, int *ordinal);
DLG_API int dlpack_load_module(cu_ref *module, const char *ptx, char *log, size_t room);
DLG_API int dlpack_launch(cu_ref function, const unsigned dims[6], unsigned shared, cu_ref stream,
                          uint64_t *args, size_t count);

#endif
