// Managed tensors that share a core.
#include "core.h"

// An export is this one allocation. Its deleter finds it by address and reads no public field.
typedef struct {
    union {
        dlg_versioned versioned;
        dlg_legacy legacy;
    };
    dlg_core *core;
    int holders; // of the block, for dlg_export_to: the consumer, and itself while it waits for an answer
    int64_t dims[];
} export_block;

// Where data is a handle, an offset cannot be added to it.
static int is_address(int32_t device_type) {
    return dlg_is_host(device_type) || device_type == DLG_CUDA || device_type == 10 /* ROCm */ ||
           device_type == 13 /* CUDA managed */ || device_type == 14 /* oneAPI */;
}

static inline void write_view(const dlg_core *core, dlg_tensor *view) {
    const dlg_tensor *tensor = &core->record.tensor;
    uintptr_t data = (uintptr_t)tensor->data;
    uint64_t offset = tensor->byte_offset;
    // Some consumers ignore byte_offset.
    if (offset && is_address(tensor->device.type)) {
        data += offset;
        offset = 0;
    }
    for (int32_t axis = 0; axis < tensor->ndim; axis++) {
        if (core->dims[axis] == 0) {
            data = offset = 0;
        }
    }
    *view = *tensor;
    view->data = (void *)data;
    view->byte_offset = offset;
}

dlg_tensor dlg_core_view(const dlg_core *core) {
    dlg_tensor view;
    write_view(core, &view);
    return view;
}

static void delete_versioned(dlg_versioned *managed) {
    if (managed) {
        dlg_core *core = ((export_block *)managed)->core;
        free(managed);
        dlg_core_release(core, 0);
    }
}

static void delete_legacy(dlg_legacy *managed) {
    delete_versioned((dlg_versioned *)managed);
}

void *dlg_export(dlg_core *core, int versioned, uint64_t flags) {
    int32_t rank = core->record.tensor.ndim;
    export_block *block = malloc(sizeof *block + 2 * (size_t)rank * sizeof(int64_t));
    if (!block) {
        return NULL;
    }
    block->core = dlg_core_retain(core);
    dlg_tensor *tensor = versioned ? &block->versioned.tensor : &block->legacy.tensor;
    write_view(core, tensor);
    tensor->shape = block->dims;
    tensor->strides = block->dims + rank;
    for (int32_t axis = 0; axis < rank; axis++) {
        block->dims[axis] = core->dims[axis];
        block->dims[rank + axis] = core->dims[rank + axis];
    }
    if (versioned) {
        block->versioned.version = (dlg_version){DLG_MAJOR, DLG_MINOR};
        block->versioned.manager_ctx = block;
        block->versioned.deleter = delete_versioned;
        block->versioned.flags = core->record.flags | flags;
    } else {
        block->legacy.manager_ctx = block;
        block->legacy.deleter = delete_legacy;
    }
    return block;
}

static void give_up_core(export_block *block) {
    dlg_core *core = __atomic_exchange_n(&block->core, NULL, __ATOMIC_ACQ_REL);
    if (core) {
        dlg_core_release(core, 0);
    }
}

static void leave(export_block *block) {
    if (__atomic_sub_fetch(&block->holders, 1, __ATOMIC_ACQ_REL) == 0) {
        free(block);
    }
}

static void delete_guarded(dlg_versioned *managed) {
    if (managed) {
        give_up_core((export_block *)managed);
        leave((export_block *)managed);
    }
}

int dlg_export_to(const dlg_exchange_api *table, dlg_core *core, void **object) {
    export_block *block = dlg_export(core, 1, 0);
    if (!block) {
        PyErr_NoMemory();
        return -1;
    }
    block->holders = 2;
    block->versioned.deleter = delete_guarded;
    *object = NULL;
    int status = table->to_object(&block->versioned, object);
    if (status != 0 || !*object) {
        // The callee has run the deleter, will run it later or never will; the protocol does not say. The
        // memory goes now. The header waits for a deleter that may not come: a small leak, never a crash.
        give_up_core(block);
    }
    leave(block);
    return status;
}
