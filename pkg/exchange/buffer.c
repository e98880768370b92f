// The buffer protocol, in both directions.
#include "buffer.h"

#include <string.h>

#include "origin.h"

static int read_dtype(const Py_buffer *view, PyObject *where, dlg_dtype *dtype) {
    const char *format = view->format ? view->format : "B", *item = format;
    if (*item && strchr("@=<>!^", *item)) {
        int big = *item == '>' || *item == '!', little = *item == '<';
        if (view->itemsize > 1 && (PY_LITTLE_ENDIAN ? big : little)) {
            return dlg_fail("BufferError", where,
                            "the data is not in native byte order (format '%s'); "
                            "pass x.astype(x.dtype.newbyteorder('='))",
                            format);
        }
        item++;
    }
    for (const dlg_format *known = dlg_formats; known < dlg_formats + DLG_FORMATS; known++) {
        if (known->dtype.bits && known->dtype.bits / 8 == view->itemsize && !strcmp(known->text, item)) {
            *dtype = known->dtype;
            return 0;
        }
    }
    return dlg_fail("UnsupportedError", where, "DLPack has no dtype for buffer format '%s'", format);
}

static int read_view(const Py_buffer *view, PyObject *where, dlg_tensor_ref *ref, int64_t *dims) {
    int rank = view->ndim, empty = 0;
    ref->tensor = (dlg_tensor){
        .data = view->buf, .device = {DLG_CPU, 0}, .ndim = rank, .shape = dims, .strides = dims + rank};
    ref->flags = view->readonly ? DLG_READ_ONLY : 0;
    if (read_dtype(view, where, &ref->tensor.dtype) < 0) {
        return -1;
    }
    for (int axis = 0; axis < rank; axis++) {
        empty |= view->shape[axis] == 0;
    }
    for (int axis = 0; axis < rank; axis++) {
        dims[axis] = view->shape[axis];
        dims[rank + axis] = view->strides[axis] / view->itemsize;
        if (!empty && view->shape[axis] > 1 && view->strides[axis] % view->itemsize) {
            return dlg_fail("BufferError", where,
                            "a stride of %zd bytes is no multiple of the item size %zd; pass x.copy()",
                            view->strides[axis], view->itemsize);
        }
    }
    return 0;
}

int dlg_import_buffer(PyObject *object, PyObject *where, dlg_tensor_ref *ref, int64_t *dims) {
    // A memoryview of our own keeps the buffer exported, which stops a bytearray or an mmap from moving.
    PyObject *memory = DLG_CALL(buffer_of, "(OO)", object, where);
    Py_buffer view;
    if (!memory || PyObject_GetBuffer(memory, &view, PyBUF_RECORDS_RO) < 0) {
        Py_XDECREF(memory);
        return -1;
    }
    int status = read_view(&view, where, ref, dims);
    PyBuffer_Release(&view);
    if (status < 0) {
        Py_DECREF(memory);
        return -1;
    }
    ref->owner.kind = DLG_OWNER_PYTHON;
    ref->owner.ref = (uintptr_t)memory;
    return 0;
}

static const char *unmet_order(const Py_buffer *view, int flags) {
    int c_order =
        (flags & PyBUF_STRIDES) != PyBUF_STRIDES || (flags & PyBUF_C_CONTIGUOUS) == PyBUF_C_CONTIGUOUS;
    if ((c_order && !PyBuffer_IsContiguous(view, 'C')) ||
        ((flags & PyBUF_F_CONTIGUOUS) == PyBUF_F_CONTIGUOUS && !PyBuffer_IsContiguous(view, 'F')) ||
        ((flags & PyBUF_ANY_CONTIGUOUS) == PyBUF_ANY_CONTIGUOUS && !PyBuffer_IsContiguous(view, 'A'))) {
        return "the tensor is not contiguous in the order asked for; copy() makes it row-major";
    }
    return NULL;
}

int dlg_tensor_get_buffer(PyObject *self, Py_buffer *view, int flags) {
    static char nothing[16] __attribute__((aligned(16)));
    const dlg_shared *shared = dlg_shared_of(self);
    dlg_tensor tensor = dlg_shared_view(shared);
    const dlg_format *format = dlg_format_of(tensor.dtype);
    const char *failure = NULL;
    dlg_tensor_ref ref;
    view->obj = NULL;
    if (dlg_import_own(self, dlg_exchange->names[DLG_IN_TENSOR], &ref) < 0) {
        return -1;
    }
    int readonly = (ref.flags & DLG_READ_ONLY) != 0;
    dlg_owner_release(&ref.owner, 1);
    if (!dlg_is_host(tensor.device.type)) {
        failure = "the tensor is on a device; from_dlpack(x, device='cpu') copies it to the host";
    } else if (!format) {
        failure = "the buffer protocol has no format for this dtype; use __dlpack__";
    } else if (readonly && (flags & PyBUF_WRITABLE)) {
        failure = "the tensor is read-only; copy() gives a writable one";
    }
    if (failure) {
        PyErr_Format(PyExc_BufferError, "Tensor buffer: %s", failure);
        return -1;
    }

    Py_ssize_t *dims = PyMem_Malloc((2 * (size_t)tensor.ndim + 1) * sizeof *dims);
    if (!dims) {
        PyErr_NoMemory();
        return -1;
    }
    size_t item = tensor.dtype.bits / 8, length = item;
    for (int32_t axis = 0; axis < tensor.ndim; axis++) {
        dims[axis] = tensor.shape[axis];
        dims[tensor.ndim + axis] = (Py_ssize_t)((size_t)tensor.strides[axis] * item);
        length *= (size_t)tensor.shape[axis];
    }
    *view = (Py_buffer){.buf = tensor.data ? tensor.data : nothing,
                        .len = (Py_ssize_t)length,
                        .itemsize = (Py_ssize_t)item,
                        .readonly = readonly,
                        .ndim = tensor.ndim,
                        .format = flags & PyBUF_FORMAT ? (char *)format->text : NULL,
                        .shape = tensor.ndim ? dims : NULL,
                        .strides = tensor.ndim ? dims + tensor.ndim : NULL,
                        .internal = dims};
    failure = unmet_order(view, flags);
    if (failure) {
        PyMem_Free(dims);
        PyErr_Format(PyExc_BufferError, "Tensor buffer: %s", failure);
        return -1;
    }
    if ((flags & PyBUF_STRIDES) != PyBUF_STRIDES) {
        view->strides = NULL;
    }
    if (!(flags & PyBUF_ND)) {
        view->shape = NULL;
        view->ndim = 1;
    }
    view->obj = Py_NewRef(self);
    return 0;
}

void dlg_tensor_release_buffer(PyObject *Py_UNUSED(self), Py_buffer *view) {
    PyMem_Free(view->internal);
}
