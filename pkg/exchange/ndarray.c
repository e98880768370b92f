// numpy.ndarray, in and out. The fields and functions used here are part of NumPy's C ABI, which 1.x and 2.x
// share this far; the buffer protocol formats a string on every request, and takes several times as long.
#include "exchange.h"

typedef struct {
    PyObject_HEAD PyObject *scalar_type;
    char kind, code, byte_order, unused;
    int number;
} numpy_dtype;

typedef struct {
    PyObject_HEAD char *data;
    int rank;
    Py_ssize_t *shape, *strides;
    PyObject *base;
    numpy_dtype *dtype;
    unsigned flags;
} numpy_array;

// A broadcast result is writable for now but warns, and NumPy exports it as read-only.
static const unsigned writable = 0x0400, warns_on_write = 1u << 31;

enum { INT, UINT, FLOAT, COMPLEX = 5, BOOL };

// DLPack's code and log2 of the item size, by NumPy's type number.
static const struct {
    uint8_t known, code, shift;
} dtypes[24] = {
    [0] = {1, BOOL, 0},
    [1] = {1, INT, 0},
    [2] = {1, UINT, 0},
    [3] = {1, INT, 1},
    [4] = {1, UINT, 1},
    [5] = {1, INT, 2},
    [6] = {1, UINT, 2},
    [7] = {sizeof(long) == 8, INT, 3},
    [8] = {sizeof(long) == 8, UINT, 3},
    [9] = {1, INT, 3},
    [10] = {1, UINT, 3},
    [11] = {1, FLOAT, 2},
    [12] = {1, FLOAT, 3},
    [14] = {1, COMPLEX, 3},
    [15] = {1, COMPLEX, 4},
    [23] = {1, FLOAT, 1},
};

int dlg_import_ndarray(PyObject *object, dlg_record *record, int64_t *dims) {
    const numpy_array *array = (numpy_array *)object;
    unsigned number = (unsigned)array->dtype->number;
    char order = array->dtype->byte_order;
    int rank = array->rank;
    if (number >= sizeof dtypes / sizeof *dtypes || !dtypes[number].known || (order != '=' && order != '|') ||
        rank > DLG_MAX_RANK) {
        return 0;
    }
    int shift = dtypes[number].shift;
    for (int axis = 0; axis < rank; axis++) {
        if (array->strides[axis] & ((1 << shift) - 1)) {
            return 0;
        }
        dims[axis] = array->shape[axis];
        dims[rank + axis] = array->strides[axis] >> shift;
    }
    record->tensor = (dlg_tensor){.data = array->data,
                                  .device = {DLG_CPU, 0},
                                  .ndim = rank,
                                  .dtype = {dtypes[number].code, (uint8_t)(8 << shift), 1},
                                  .shape = dims,
                                  .strides = dims + rank};
    record->flags = (array->flags & (writable | warns_on_write)) == writable ? 0 : DLG_READ_ONLY;
    record->owner.kind = DLG_OWNER_PYTHON;
    record->owner.ref = (uintptr_t)Py_NewRef(object);
    return 1;
}

int dlg_ndarray_has_own_dtype(PyObject *array) {
    return (unsigned)((numpy_array *)array)->dtype->number < sizeof dtypes / sizeof *dtypes;
}

PyObject *dlg_export_ndarray(const dlg_route *route, PyObject *tensor) {
    enum { DTYPE_FROM_NUMBER = 45, NEW_FROM_DTYPE = 94, SET_BASE = 282, ARRAY_TYPE = 2 };
    dlg_tensor view = dlg_core_view(dlg_core_of(tensor));
    size_t number = 0, count = sizeof dtypes / sizeof *dtypes;
    while (number < count && !(dtypes[number].known && dtypes[number].code == view.dtype.code &&
                               8 << dtypes[number].shift == view.dtype.bits)) {
        number++;
    }
    // Given no data, NumPy would allocate.
    if (!route->numpy || number == count || view.dtype.lanes != 1 || !dlg_is_host(view.device.type) ||
        !view.data) {
        return Py_NewRef(Py_None);
    }
    int64_t strides[DLG_MAX_RANK];
    for (int32_t axis = 0; axis < view.ndim; axis++) {
        strides[axis] = (int64_t)((uint64_t)view.strides[axis] << dtypes[number].shift);
    }
    PyObject *(*dtype_from_number)(int) = route->numpy[DTYPE_FROM_NUMBER];
    PyObject *(*new_from_dtype)(void *, PyObject *, int, int64_t *, int64_t *, void *, int, PyObject *) =
        route->numpy[NEW_FROM_DTYPE];
    int (*set_base)(PyObject *, PyObject *) = route->numpy[SET_BASE];
    int flags = dlg_core_of(tensor)->record.flags & DLG_READ_ONLY ? 0 : (int)writable;
    PyObject *array = new_from_dtype(route->numpy[ARRAY_TYPE], dtype_from_number((int)number), view.ndim,
                                     view.shape, strides, view.data, flags, NULL);
    if (array && set_base(array, Py_NewRef(tensor)) < 0) {
        Py_CLEAR(array);
    }
    return array;
}
