// The package's state, and its ways into Go and Python. The other headers build on this one, in the order
// routes.h, import.h, tensor.h, jobs.h. Each C file calls only those that the headers list before it.
//
// Their functions need the GIL. On failure one sets an exception, whose message starts with where, and
// returns -1 or null.
#pragma once

#include "../internal/core/core.h"
#include "hooks.h"

// How the objects of a type come in. _routes.py decides, by the names in routes.c.
enum {
    DLG_ROUTE_SCALAR,    // a NumPy scalar: a number, whose buffer is a 0-d tensor
    DLG_ROUTE_TENSOR,    // this module's Tensor
    DLG_ROUTE_NDARRAY,   // exactly numpy.ndarray
    DLG_ROUTE_TABLE,     // the C exchange table
    DLG_ROUTE_TORCH,     // the table, with torch's guards
    DLG_ROUTE_CAPSULE,   // a bare capsule
    DLG_ROUTE_NEGOTIATE, // __dlpack__, a buffer or __cuda_array_interface__, if the object has one
};

// What Python has for an array. pycall/facts/numbers.go describes these.
enum {
    DLG_FORM_NONE,
    DLG_FORM_DEFAULT,
    DLG_FORM_NUMPY,
    DLG_FORM_TENSOR,
    DLG_FORM_TORCH,
    DLG_FORM_JAX,
    DLG_FORM_LIST,
    DLG_FORM_OTHER,
};

// What the guards on torch's tensors need.
typedef struct {
    PyObject *detach;                // the method of torch.Tensor
    PyObject *forward_ad;            // the globals of torch.autograd.forward_ad
    int impl_word;                   // where a Python tensor points to its TensorImpl
    int keys_word;                   // where that has its dispatch keys
    int autograd_word;               // where it points to its state in autograd, if it has any
    int counter_word;                // where it points to its version counter, if it has one
    int version_index;               // where that has the version, in units of 32 bits
    int storage_word;                // where it points to its StorageImpl
    int data_word, deleter_word;     // where that has the address of its memory, and what frees it
    unsigned long long lazy_deleter; // what frees the memory of a lazy clone
    unsigned long long tracks_grad;  // the address of TensorImpl's method requires_grad
    unsigned long long lazy_keys;    // the keys of negation and conjugation; 0 if the layout is unknown
} dlg_torch;

typedef struct {
    int route;
    int form;                      // of the framework that it belongs to
    int has_origin;                // it is another module's Tensor
    int may_be_column;             // an instance may be a column, which only a look at that tells
    const dlg_exchange_api *table; // may be set whatever the route: it can still take our tensors
    const dlg_torch *torch;        // for torch.Tensor and its subclasses
    void **numpy;                  // NumPy's table of C functions, for its own type
} dlg_route;

enum { DLG_COPY_NEVER, DLG_COPY_ALWAYS, DLG_COPY_IF_NEEDED };

// A dlg_request is what a consumer asks for. request.go applies it.
typedef struct {
    dlg_stream stream;
    dlg_device device;      // type 0 for the tensor's own
    uint32_t stream_given;  // otherwise the consumer uses the default stream
    uint32_t keep_stream;   // the caller is from_dlpack: without a stream, the data stays ready where it is
    uint32_t copy;          // a DLG_COPY value
    uint32_t legacy;        // the consumer cannot be told that data is read-only
    uint32_t needs_forward; // nor take negative strides
    uint32_t no_copies;     // inside no_copies()
    uint32_t copied;        // out
    const char *why_copy;   // for Go: why the consumer cannot take the tensor as it is, or null
} dlg_request;

enum { DLG_OP_CHECK, DLG_OP_PREPARE, DLG_OP_STREAM, DLG_OP_ALLOCATE, DLG_OP_LOCATE };

// A dlg_op is one question to Go.
typedef struct {
    uint32_t code;
    dlg_tensor_ref *in, *out;
    int64_t *dims; // room for those of out
    dlg_request *request;
    const char *dtype;         // the name that DLG_OP_LOCATE parses
    char *error_class, *error; // out: set on failure, both to be freed
} dlg_op;

enum { DLG_DIMS = 2 * DLG_MAX_RANK, DLG_ROUTE_SLOTS = 64 };

// Strings that are made once. The keywords of __dlpack__ come first, and the labels of messages last.
enum {
    DLG_NAME_DEVICE = 4,
    DLG_NAME_NDIM,
    DLG_NAME_ORIGIN,
    DLG_NAME_CURRENT_LEVEL,
    DLG_IN_FROM_DLPACK,
    DLG_IN_DLPACK,
    DLG_IN_TENSOR,
    DLG_NAMES
};

typedef struct {
    void (*ask_go)(dlg_op *op);
    PyObject *hooks;      // a tuple, in the order of DLG_HOOKS
    int no_copies;        // no_copies() has been used, so each call must ask whether it is inside one
    PyTypeObject *tensor; // the Tensor type
    PyObject *where;      // the class of what dlg_where_new returns
    const dlg_exchange_api *table; // of that type
    PyObject *names[DLG_NAMES];
    dlg_torch torch;
    struct {
        PyObject *type, *answer; // _routes.py's, which keeps the tables of entry alive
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

// The formats of the buffer protocol, which dtypes.go fills in. An unused entry has no bits.
enum { DLG_NUMPY_TYPES = 24, DLG_FORMATS = 29 };
typedef struct {
    dlg_dtype dtype;
    char text[4];
} dlg_format;
DLG_API extern dlg_format dlg_formats[DLG_FORMATS];

// dlg_format_of returns the first entry for a dtype, or null.
DLG_API const dlg_format *dlg_format_of(dlg_dtype dtype);

typedef struct {
    PyObject_HEAD dlg_shared *shared;
    PyObject *weakrefs;
} dlg_tensor_object;

static inline dlg_shared *dlg_shared_of(PyObject *tensor) {
    return ((dlg_tensor_object *)tensor)->shared;
}

// dlg_tensor_new takes over a reference to shared, also on failure. A null one is a MemoryError.
DLG_API PyObject *dlg_tensor_new(dlg_shared *shared);

// dlg_where_new returns a str that starts the messages about an argument, and has that one's name as its
// attribute "argument". A hook uses the name to say what to pass instead.
DLG_API PyObject *dlg_where_new(const char *text, const char *argument);

// dlg_find_hooks returns the tuple of hooks, given a dict of the modules that have them. Unless all are
// required, None stands for those whose whole module is absent.
DLG_API PyObject *dlg_find_hooks(PyObject *runtime, int all);
// DLG_CALL calls a hook, with a tuple of arguments that is described as for Py_BuildValue.
#define DLG_CALL(function, ...) dlg_call_hook(DLG_HOOK_##function, __VA_ARGS__)
DLG_API PyObject *dlg_call_hook(int hook, const char *format, ...);
// dlg_read_fields reads a dict that a hook has returned, as PyArg_ParseTupleAndKeywords reads keywords. names
// ends with a null.
DLG_API int dlg_read_fields(PyObject *dict, const char *format, const char *const *names, ...);
// dlg_status drops the result of a call, and returns 0, or -1 if the call failed.
DLG_API int dlg_status(PyObject *result);
// dlg_fail raises the class of that name, ours or built in, with a message as for PyErr_Format.
DLG_API int dlg_fail(const char *class, PyObject *where, const char *format, ...);
DLG_API int dlg_no_copies(void);
// dlg_ask puts op to Go. dlg_ask_go is the crossing alone, which needs no GIL and raises nothing.
DLG_API int dlg_ask(dlg_op *op, PyObject *where);
DLG_API void dlg_ask_go(void *op);
