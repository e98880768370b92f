// Reading a numpy.ndarray's fields. They are part of NumPy's C ABI, which 1.x and 2.x share this far;
// the buffer protocol formats a string on every request, and takes several times as long.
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
