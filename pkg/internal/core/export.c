// Managed tensors that refer to a shared tensor ref.
#include "core.h"

// An export is this one allocation. Its deleter finds it by address and reads no public field.
typedef struct {
    union {
        dlg_versioned versioned;
        dlg_legacy legacy;
    };
    dlg_shared *shared;
    int users; // only under dlg_export_to: the consumer, and that function until it returns
    int64_t dims[];
} export;

static inline void write_view(const dlg_shared *shared, dlg_tensor *view) {
    const dlg_tensor *tensor = &shared->ref.tensor;
    uintptr_t data = (uintptr_t)tensor->data;
    uint64_t offset = tensor->byte_offset;
    // Some consumers ignore byte_offset. Where data is a handle, it cannot be added.
    if (offset && dlg_is_among(dlg_addressable_devices, tensor->device.type)) {
        data += offset;
        offset = 0;
    }
    for (int32_t axis = 0; axis < tensor->ndim; axis++) {
        if (shared->dims[axis] == 0) {
            data = 0;
            offset = 0;
        }
    }
    *view = *tensor;
    view->data = (void *)data;
    view->byte_offset = offset;
}

dlg_tensor dlg_shared_view(const dlg_shared *shared) {
    dlg_tensor view;
    write_view(shared, &view);
    return view;
}

static void delete_versioned(dlg_versioned *managed) {
    if (managed) {
        dlg_shared *shared = ((export *)managed)->shared;
        free(managed);
        dlg_shared_release(shared, 0);
    }
}

static void delete_legacy(dlg_legacy *managed) {
    delete_versioned((dlg_versioned *)managed);
}

void *dlg_export(dlg_shared *shared, int versioned, uint64_t flags) {
    int32_t rank = shared->ref.tensor.ndim;
    export *self = malloc(sizeof *self + 2 * (size_t)rank * sizeof(int64_t));
    if (!self) {
        return NULL;
    }
    self->shared = dlg_shared_retain(shared);
    dlg_tensor *tensor = versioned ? &self->versioned.tensor : &self->legacy.tensor;
    write_view(shared, tensor);
    tensor->shape = self->dims;
    tensor->strides = self->dims + rank;
    for (int32_t axis = 0; axis < rank; axis++) {
        self->dims[axis] = shared->dims[axis];
        self->dims[rank + axis] = shared->dims[rank + axis];
    }
    if (versioned) {
        self->versioned.version = (dlg_version){DLG_MAJOR, DLG_MINOR};
        self->versioned.manager_ctx = self;
        self->versioned.deleter = delete_versioned;
        self->versioned.flags = shared->ref.flags | flags;
    } else {
        self->legacy.manager_ctx = self;
        self->legacy.deleter = delete_legacy;
    }
    return self;
}

static void release_ref(export *self) {
    dlg_shared *shared = __atomic_exchange_n(&self->shared, NULL, __ATOMIC_ACQ_REL);
    if (shared) {
        dlg_shared_release(shared, 0);
    }
}

static void leave(export *self) {
    if (__atomic_sub_fetch(&self->users, 1, __ATOMIC_ACQ_REL) == 0) {
        free(self);
    }
}

static void delete_guarded(dlg_versioned *managed) {
    if (managed) {
        release_ref((export *)managed);
        leave((export *)managed);
    }
}

int dlg_export_to(const dlg_exchange_api *table, dlg_shared *shared, void **object) {
    export *self = dlg_export(shared, 1, 0);
    if (!self) {
        PyErr_NoMemory();
        return -1;
    }
    self->users = 2;
    self->versioned.deleter = delete_guarded;
    *object = NULL;
    int status = table->to_object(&self->versioned, object);
    if (status != 0 || !*object) {
        // The callee has run the deleter, will run it later or never will; the protocol does not say. The
        // memory goes now. The header waits for a deleter that may not come: a small leak, never a crash.
        release_ref(self);
    }
    leave(self);
    return status;
}
