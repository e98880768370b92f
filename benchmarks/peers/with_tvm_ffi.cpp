// The benchmark's functions, bound with tvm-ffi, which releases the GIL around every call.

#include <tvm/ffi/container/tensor.h>
#include <tvm/ffi/error.h>
#include <tvm/ffi/extra/c_env_api.h>
#include <tvm/ffi/function.h>

namespace ffi = tvm::ffi;

namespace {

float *elements(const ffi::TensorView &t, int64_t n) {
    DLDataType dtype = t.dtype();
    if (dtype.code != kDLFloat || dtype.bits != 32 || dtype.lanes != 1) {
        TVM_FFI_THROW(TypeError) << "want float32";
    }
    if (t.device().device_type != kDLCPU || !t.IsContiguous()) {
        TVM_FFI_THROW(ValueError) << "want contiguous host memory";
    }
    if (t.numel() != n) {
        TVM_FFI_THROW(ValueError) << "lengths differ";
    }
    return reinterpret_cast<float *>(static_cast<char *>(t.data_ptr()) + t.byte_offset());
}

void sum(const float *a, const float *b, float *out, int64_t n) {
    for (int64_t i = 0; i < n; i++) {
        out[i] = a[i] + b[i];
    }
}

void empty() {}

void add(ffi::TensorView a, ffi::TensorView b, ffi::TensorView out) {
    int64_t n = a.numel();
    sum(elements(a, n), elements(b, n), elements(out, n), n);
}

// The environment allocator is that of the arguments' framework, and the result comes back as its type.
ffi::Tensor add_new(ffi::TensorView a, ffi::TensorView b) {
    int64_t n = a.numel();
    const float *x = elements(a, n), *y = elements(b, n);
    auto out = ffi::Tensor::FromEnvAlloc(TVMFFIEnvTensorAlloc, ffi::ShapeView(&n, 1), a.dtype(), a.device());
    sum(x, y, static_cast<float *>(out.data_ptr()), n);
    return out;
}

} // namespace

TVM_FFI_DLL_EXPORT_TYPED_FUNC(empty, empty);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(add, add);
TVM_FFI_DLL_EXPORT_TYPED_FUNC(add_new, add_new);
