// Claims, records and cores.
#include "core.h"

#include <pthread.h>
#include <string.h>

#include "_cgo_export.h"

static const char *already_started(void) {
    return NULL;
}

static dlg_core_state state = {.release = dlg_go_release, .start = already_started};
dlg_core_state *dlg_cores = &state;

int dlg_go_ready(void) {
    const char *failure = dlg_cores->start();
    if (failure) {
        PyErr_SetString(PyExc_RuntimeError, failure);
        return -1;
    }
    return 0;
}

static void release_in_go(void *arg) {
    dlg_owner *owner = arg;
    dlg_cores->release(owner->kind, owner->ref);
}

static int park(uintptr_t slot) {
    uintptr_t open = DLG_PARKING_OPEN;
    return __atomic_compare_exchange_n(&dlg_cores->parked, &open, slot + DLG_PARKED, 0, __ATOMIC_ACQ_REL,
                                       __ATOMIC_RELAXED);
}

static void drop(PyObject *object, int attached) {
    if (attached) {
        Py_XDECREF(object);
    } else {
        dlg_decref(object);
    }
}

void dlg_owner_release(dlg_owner *owner, int attached) {
    switch (owner->kind) {
    case DLG_OWNER_CORE:
        dlg_core_release((dlg_core *)owner->ref, attached);
        break;
    case DLG_OWNER_GO_MEMORY:
    case DLG_OWNER_GO_TENSOR:
    case DLG_OWNER_GO_OBJECT:
        // What an ancestor's runtime issued stays mapped for good: that runtime is dead here.
        if (owner->generation != dlg_cores->generation) {
            break;
        }
        if (owner->kind != DLG_OWNER_GO_MEMORY) {
            dlg_without_gil(release_in_go, owner);
        } else if (!park(owner->ref)) {
            release_in_go(owner);
        }
        break;
    case DLG_OWNER_LEGACY:
    case DLG_OWNER_VERSIONED:
        dlg_delete((void *)owner->ref, owner->kind == DLG_OWNER_VERSIONED);
        break;
    case DLG_OWNER_PYTHON:
    case DLG_OWNER_LENDER:
        drop((PyObject *)owner->ref, attached);
        break;
    }
    owner->kind = DLG_OWNER_NONE;
    if (owner->keep) {
        drop(owner->keep, attached);
        owner->keep = NULL;
    }
}

void dlg_release_for_go(dlg_owner *owner) {
    dlg_enlist_thread();
    dlg_owner_release(owner, 0);
}

void dlg_record_describe(dlg_record *record, const dlg_tensor *tensor, int64_t *dims) {
    int32_t rank = tensor->ndim;
    const int64_t *shape = tensor->shape, *strides = tensor->strides;
    if (tensor != &record->tensor) {
        record->tensor = *tensor;
    }
    if (rank < 0 || rank > DLG_MAX_RANK || (rank > 0 && !shape)) {
        record->tensor.shape = record->tensor.strides = NULL;
        return;
    }
    uint64_t packed = 1;
    for (int32_t axis = rank - 1; axis >= 0; axis--) {
        dims[axis] = shape[axis];
        dims[rank + axis] = strides ? strides[axis] : (int64_t)packed;
        packed *= shape[axis] > 1 ? (uint64_t)shape[axis] : 1;
    }
    record->tensor.shape = dims;
    record->tensor.strides = dims + rank;
}

void dlg_record_of(dlg_record *record, dlg_core *core) {
    *record = core->record;
    record->owner = (dlg_owner){.kind = DLG_OWNER_CORE, .ref = (uintptr_t)dlg_core_retain(core)};
    // Stream 2 is each thread's own, so to any other thread it is an unknown one.
    if (record->stream.number == 2 && core->thread != (unsigned long)pthread_self()) {
        record->stream.number = -1;
    }
}

static void count_live(uint32_t kind, long delta) {
    if (kind == DLG_OWNER_GO_MEMORY || kind == DLG_OWNER_GO_TENSOR) {
        dlg_count(&dlg_cores->live_exports, delta);
    } else if (kind >= DLG_OWNER_LEGACY) {
        dlg_count(&dlg_cores->live_imports, delta);
    }
}

static void count_managed(int imported, long delta) {
    dlg_count(imported ? &dlg_cores->live_imports : &dlg_cores->live_exports, delta);
}

__attribute__((constructor)) static void count_capsules(void) {
    dlg_count_managed = count_managed;
}

dlg_core *dlg_core_new(dlg_record *record) {
    size_t rank = record->tensor.shape ? (size_t)record->tensor.ndim : 0;
    dlg_core *core = malloc(sizeof *core + 2 * rank * sizeof(int64_t));
    if (!core) {
        return NULL;
    }
    core->refs = 1;
    core->thread = (unsigned long)pthread_self();
    core->record = *record;
    core->record.flags &= ~(uint64_t)DLG_IS_COPIED;
    core->record.current = 0;
    dlg_record_describe(&core->record, &core->record.tensor, core->dims);
    record->owner.kind = DLG_OWNER_NONE;
    record->owner.keep = NULL;

    // A view of a view holds the memory's own core, so that chains of views do not build up.
    dlg_owner *owner = &core->record.owner;
    dlg_core *parent = owner->kind == DLG_OWNER_CORE ? (dlg_core *)owner->ref : NULL;
    if (parent && parent->record.owner.kind == DLG_OWNER_CORE && !parent->record.owner.keep) {
        owner->ref = (uintptr_t)dlg_core_retain((dlg_core *)parent->record.owner.ref);
        dlg_core_release(parent, 0);
    }
    count_live(owner->kind, 1);
    return core;
}

dlg_core *dlg_core_retain(dlg_core *core) {
    dlg_count(&core->refs, 1);
    return core;
}

static void destroy(dlg_core *core, int attached) {
    count_live(core->record.owner.kind, -1);
    dlg_owner_release(&core->record.owner, attached);
    free(core);
}

// Round trips through a framework chain cores without bound. Past a depth, their destruction is
// queued for the outermost release, so that the stack stays shallow.
enum { MAX_DEPTH = 32 };
static __thread int depth;
static __thread dlg_core *queued;

void dlg_core_release(dlg_core *core, int attached) {
    if (__atomic_sub_fetch(&core->refs, 1, __ATOMIC_ACQ_REL) != 0) {
        return;
    }
    if (depth >= MAX_DEPTH) {
        core->record.owner.next = (dlg_owner *)queued;
        queued = core;
        return;
    }
    depth++;
    destroy(core, attached);
    while (depth == 1 && queued) {
        core = queued;
        queued = (dlg_core *)core->record.owner.next;
        destroy(core, attached);
    }
    depth--;
}
