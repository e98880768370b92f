// The C exchange table of our Tensor type. Its work stream is always the device's default one.
#include "produce.h"

#include "consume.h"
#include "request.h"

// ready returns a reference to the object's ref, with its data safe on the work stream.
static dlg_shared *ready(PyObject *object) {
    if (!PyObject_TypeCheck(object, dlg_exchange->tensor)) {
        PyErr_Format(PyExc_TypeError, "this exchange table is for %R, got %R", dlg_exchange->tensor,
                     Py_TYPE(object));
        return NULL;
    }
    return dlg_prepare(dlg_shared_of(object), &(dlg_request){.copy = DLG_COPY_NEVER},
                       dlg_exchange->names[DLG_IN_DLPACK]);
}

static int from_object(void *object, dlg_versioned **out) {
    dlg_shared *shared = ready(object);
    if (!shared) {
        return -1;
    }
    *out = dlg_export(shared, 1, 0);
    dlg_shared_release(shared, 1);
    if (!*out) {
        PyErr_NoMemory();
        return -1;
    }
    return 0;
}

static int borrow(void *object, dlg_tensor *out) {
    dlg_shared *shared = ready(object);
    if (!shared) {
        return -1;
    }
    dlg_shared_release(shared, 1);
    *out = dlg_shared_view(dlg_shared_of(object));
    return 0;
}

// On failure the tensor stays with the caller, as it does with torch.
static int to_object(dlg_versioned *managed, void **out) {
    if (!managed || managed->version.major != DLG_MAJOR) {
        PyErr_Format(PyExc_BufferError, "Tensor: want a managed tensor of DLPack major version %d",
                     DLG_MAJOR);
        return -1;
    }
    PyObject *where = dlg_exchange->names[DLG_IN_TENSOR];
    int64_t dims[DLG_DIMS];
    dlg_tensor_ref ref = {0};
    if (dlg_take_managed(managed, 1, where, &ref, dims) < 0 ||
        dlg_ask(&(dlg_op){.code = DLG_OP_CHECK, .in = &ref}, where) < 0) {
        return -1;
    }
    // The owner moves only once nothing can fail.
    dlg_owner owner = ref.owner;
    ref.owner.kind = DLG_OWNER_NONE;
    *out = dlg_tensor_new(dlg_shared_new(&ref));
    if (!*out) {
        return -1;
    }
    dlg_shared_of(*out)->ref.owner = owner;
    dlg_count(&dlg_core->live_imports, 1);
    return 0;
}

static int allocate(dlg_tensor *prototype, dlg_versioned **out, void *context,
                    void (*set_error)(void *context, const char *kind, const char *message)) {
    const char *failure = prototype ? dlg_restart_go() : "the prototype is null";
    *out = NULL;
    if (failure) {
        set_error(context, "RuntimeError", failure);
        return -1;
    }
    int64_t in_dims[DLG_DIMS], dims[DLG_DIMS];
    dlg_tensor_ref in = {0}, ref = {0};
    dlg_tensor wanted = {.device = prototype->device,
                         .ndim = prototype->ndim,
                         .dtype = prototype->dtype,
                         .shape = prototype->shape};
    dlg_tensor_ref_describe(&in, &wanted, in_dims);
    dlg_op op = {.code = DLG_OP_ALLOCATE, .in = &in, .out = &ref, .dims = dims};
    dlg_without_gil(dlg_ask_go, &op);
    if (op.error) {
        set_error(context, op.error_class, op.error);
        free(op.error_class);
        free(op.error);
        return -1;
    }
    dlg_shared *shared = dlg_shared_new(&ref);
    if (shared) {
        *out = dlg_export(shared, 1, 0);
        dlg_shared_release(shared, 0);
    }
    dlg_owner_release(&ref.owner, 0);
    if (!*out) {
        set_error(context, "MemoryError", "out of memory");
        return -1;
    }
    return 0;
}

static int current_stream(int32_t Py_UNUSED(device_type), int32_t Py_UNUSED(device_id), void **out) {
    *out = NULL;
    return 0;
}

const dlg_exchange_api dlg_own_table = {
    .version = {DLG_MAJOR, DLG_MINOR},
    .allocate = allocate,
    .from_object = from_object,
    .to_object = to_object,
    .borrow = borrow,
    .current_stream = current_stream,
};
