// Taking tensors from Python objects, and giving them back.
#ifndef DLG_EXCHANGE_H
#define DLG_EXCHANGE_H

#include "../internal/core/core.h"

// How the objects of a type come in. routes.py decides, by the same numbers.
enum {
    DLG_ROUTE_SCALAR,    // a NumPy scalar: a number, whose buffer is a 0-d tensor
    DLG_ROUTE_TENSOR,    // this module's Tensor
    DLG_ROUTE_NDARRAY,   // exactly numpy.ndarray
    DLG_ROUTE_TABLE,     // the C exchange table
    DLG_ROUTE_TORCH,     // the table, with torch's guards
    DLG_ROUTE_CAPSULE,   // a bare capsule
    DLG_ROUTE_NEGOTIATE, // __dlpack__, a buffer or __cuda_array_interface__, if the object has one
};

// What the guards on torch's tensors need.
typedef struct {
    PyObject *requires_grad, *detach; // descriptors of torch.Tensor
    descrgetfunc get;                 // of the first
    int impl_word;                    // where a Python tensor points to its TensorImpl
    int keys_word;                    // where that has its dispatch keys
    int counter_word;                 // where it points to its version counter, if it has one
    int version_index;                // where that has the version, in units of 32 bits
    int storage_word;                 // where it points to its StorageImpl
    int data_word, deleter_word;      // where that has the address of its memory, and what frees it
    unsigned long long lazy_deleter;  // what frees the memory of a lazy clone
    unsigned long long tracks_grad;   // the address of TensorImpl's method requires_grad
    unsigned long long lazy_keys;     // the keys of negation and conjugation; 0 if the layout is unknown
} dlg_torch;

typedef struct {
    int route;
    int has_origin;                // it is another module's Tensor
    const dlg_exchange_api *table; // may be set whatever the route: it can still take our tensors
    const dlg_torch *torch;        // for torch.Tensor and its subclasses
    void **numpy;                  // NumPy's table of C functions, for its own type
} dlg_route;

enum { DLG_COPY_NEVER, DLG_COPY_ALWAYS, DLG_COPY_IF_NEEDED };

// A dlg_request is what a consumer asks for. request.go mirrors it and applies it.
typedef struct {
    dlg_stream stream;
    dlg_device device;      // type 0 for the tensor's own
    uint32_t stream_given;  // otherwise the consumer uses the default stream
    uint32_t keep_stream;   // the data is to stay ready where it is
    uint32_t copy;          // a DLG_COPY value
    uint32_t legacy;        // the consumer cannot be told that data is read-only
    uint32_t needs_forward; // nor take negative strides
    uint32_t no_copies;     // inside no_copies()
} dlg_request;

enum { DLG_OP_CHECK, DLG_OP_PREPARE, DLG_OP_STREAM, DLG_OP_ALLOCATE, DLG_OP_LOCATE };

// A dlg_op is one question to Go.
typedef struct {
    uint32_t code;
    uint32_t copied; // out
    dlg_record *in, *out;
    int64_t *dims; // room for those of out
    dlg_request *request;
    char *error_class, *error; // out: set on failure, both to be freed
} dlg_op;

enum { DLG_ROUTE_SLOTS = 64 };

typedef struct {
    void (*ask_go)(dlg_op *op);
    const char *python_source;
    PyObject *python;      // its globals, once it has run
    PyObject *no_copies;   // returns whether implicit copies are forbidden; null until they first are
    PyTypeObject *tensor;  // the Tensor type
    PyObject *keywords[4]; // of __dlpack__, interned
    PyObject *labels[2];   // of from_dlpack and __dlpack__ in messages
    PyObject *origin_name; // of the attribute by which Tensors tell their origin
    dlg_torch torch;
    struct {
        PyObject *type, *answer; // routes.py's, which keeps the tables of entry alive
        dlg_route entry;
    } routes[DLG_ROUTE_SLOTS];
#ifdef Py_GIL_DISABLED
    PyMutex lock; // of torch and routes
#endif
} dlg_exchange_state;

DLG_API extern dlg_exchange_state *dlg_exchange;

#ifdef Py_GIL_DISABLED
#define DLG_LOCK() PyMutex_Lock(&dlg_exchange->lock)
#define DLG_UNLOCK() PyMutex_Unlock(&dlg_exchange->lock)
#else
#define DLG_LOCK() ((void)0)
#define DLG_UNLOCK() ((void)0)
#endif

typedef struct {
    PyObject_HEAD dlg_core *core;
    PyObject *weakrefs;
} dlg_tensor_object;

// All that follows needs the GIL. On failure a function sets an exception, whose message starts with
// where, and returns -1 or null.

// state.c

// dlg_exchange_init creates the Tensor type. Calling it again does nothing.
DLG_API int dlg_exchange_init(void);
// dlg_python calls a function of the files in python/, with arguments as for Py_BuildValue's tuple.
DLG_API PyObject *dlg_python(const char *function, const char *format, ...);
DLG_API int dlg_no_copies(void);
// dlg_ask puts op to Go.
DLG_API int dlg_ask(dlg_op *op, PyObject *where);

// routes.c

DLG_API int dlg_route_of(PyTypeObject *type, dlg_route *route);
// dlg_known_route is dlg_route_of for the types seen before, and returns whether this is one.
DLG_API int dlg_known_route(PyTypeObject *type, dlg_route *route);

// import.c

enum {
    DLG_NOT_A_TENSOR = 1, // a result of dlg_import
    DLG_DIMS = 2 * DLG_MAX_RANK,
};

// dlg_import fills in record, unchecked, with its shape and strides in dims. With lend, the claim is
// good for the current call only, until dlg_share.
DLG_API int dlg_import(const dlg_route *route, PyObject *object, PyObject *where, int lend,
                       dlg_record *record, int64_t *dims);
// dlg_import_requested is dlg_import with from_dlpack's keywords, each None if absent.
DLG_API int dlg_import_requested(PyObject *object, PyObject *where, PyObject *stream, PyObject *device,
                                 PyObject *copy, dlg_record *record, int64_t *dims);
// dlg_count_copy returns whether the producer copied object for record, and fails if copy or no_copies()
// forbids that.
DLG_API int dlg_count_copy(PyObject *object, const dlg_record *record, uint32_t copy, PyObject *where);
// dlg_share turns the record's claim into one on a core, and returns that core.
DLG_API dlg_core *dlg_share(dlg_record *record, PyObject *where);

// ndarray.c

// dlg_import_ndarray returns whether it could read the array.
DLG_API int dlg_import_ndarray(PyObject *array, dlg_record *record, int64_t *dims);

// dlg_ndarray_has_own_dtype is false for another library's dtype, which only NumPy's __dlpack__ may know.
DLG_API int dlg_ndarray_has_own_dtype(PyObject *array);
// dlg_export_ndarray returns an array on a Tensor's memory, or None if NumPy cannot have one.
DLG_API PyObject *dlg_export_ndarray(const dlg_route *route, PyObject *tensor);

// consume.c

DLG_API int dlg_table_import(const dlg_route *route, PyObject *object, PyObject *where, int lend,
                             dlg_record *record, int64_t *dims);
DLG_API int dlg_table_take(const dlg_exchange_api *table, PyObject *object, PyObject *where,
                           dlg_record *record, int64_t *dims);
DLG_API int dlg_table_borrow(const dlg_exchange_api *table, PyObject *object, PyObject *where,
                             dlg_record *record, int64_t *dims);
DLG_API int dlg_take_managed(void *managed, int versioned, PyObject *where, dlg_record *record,
                             int64_t *dims);
DLG_API int dlg_table_stream(const dlg_exchange_api *table, dlg_device device, PyObject *where,
                             void **stream);
// dlg_table_export makes an object of the table's type, ready on its current stream.
DLG_API PyObject *dlg_table_export(const dlg_route *route, dlg_core *core, PyObject *where);

// torch.c

DLG_API const dlg_torch *dlg_torch_guards(PyObject *description);
DLG_API int dlg_torch_import(const dlg_route *route, PyObject *object, PyObject *where, int lend,
                             dlg_record *record, int64_t *dims);
// dlg_torch_check refuses a tensor whose memory does not hold all that it means.
DLG_API int dlg_torch_check(PyObject *object, PyObject *where);
DLG_API int dlg_torch_note_write(const dlg_torch *torch, PyObject *object);
// dlg_torch_storage gives the address of a dense tensor's storage, and returns whether a lazy clone shares
// it.
DLG_API int dlg_torch_storage(const dlg_torch *torch, PyObject *object, unsigned long long *address);
// dlg_torch_explain replaces a pending error, with torch's pages of C++ trace, by a short one.
DLG_API int dlg_torch_explain(PyObject *where);

// origin.c

// dlg_note_write tells the producer of a tensor argument that it has been written in place. That bumps the
// version of a torch tensor, or of the one behind a Tensor, and does nothing for any other object. No
// exception may be pending.
DLG_API int dlg_note_write(PyObject *object);
// dlg_offer_origin gives the Tensor type the attribute from which other modules learn an origin.
DLG_API int dlg_offer_origin(PyObject *type);
// dlg_import_own imports this module's Tensor. It is read-only while its origin has a lazy clone.
DLG_API int dlg_import_own(PyObject *tensor, PyObject *where, dlg_record *record);
// dlg_keep_origin completes the import of an object that may have an origin. On failure it releases the
// claim.
DLG_API int dlg_keep_origin(const dlg_route *route, PyObject *object, PyObject *where, dlg_record *record);
// dlg_share_version takes over a torch tensor that was made from core, and returns one that also has the
// version counter of its origin, if there is one.
DLG_API PyObject *dlg_share_version(const dlg_core *core, PyObject *exported);
// dlg_keep_alias makes a plain torch tensor, to which nobody else has a reference, the record's origin.
DLG_API int dlg_keep_alias(const dlg_torch *torch, PyObject *alias, dlg_record *record);

// request.c

DLG_API int dlg_parse_stream(PyObject *stream, PyObject *where, dlg_request *request);
// dlg_prepare returns a reference to a core that meets the request: core itself where it can.
DLG_API dlg_core *dlg_prepare(dlg_core *core, dlg_request *request, PyObject *where, int *copied);
DLG_API PyObject *dlg_tensor_dlpack(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *names);
DLG_API PyObject *dlg_from_dlpack(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *names);

// tensor.c

DLG_API PyObject *dlg_tensor_type_new(void);
// dlg_tensor_new takes over a reference to core, also on failure. A null core is a MemoryError.
DLG_API PyObject *dlg_tensor_new(dlg_core *core);

// buffer.c

DLG_API int dlg_import_buffer(PyObject *object, PyObject *where, dlg_record *record, int64_t *dims);
DLG_API int dlg_tensor_get_buffer(PyObject *self, Py_buffer *view, int flags);
DLG_API void dlg_tensor_release_buffer(PyObject *self, Py_buffer *view);

// produce.c

DLG_API extern const dlg_exchange_api dlg_own_table;

static inline dlg_core *dlg_core_of(PyObject *tensor) {
    return ((dlg_tensor_object *)tensor)->core;
}

static inline int dlg_has_negative_stride(const dlg_tensor *tensor) {
    for (int32_t axis = 0; axis < tensor->ndim; axis++) {
        if (tensor->strides[axis] < 0) {
            return 1;
        }
    }
    return 0;
}

#endif
