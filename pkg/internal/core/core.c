// Releasing owners, and sharing tensor refs.
#include "core.h"

#include "_cgo_export.h"

static dlg_core_state state = {.release = dlg_go_release};
dlg_core_state *dlg_core = &state;
uint64_t dlg_host_devices, dlg_addressable_devices;

int dlg_go_ready(void) {
    const char *failure = dlg_restart_go();
    if (failure) {
        PyErr_SetString(PyExc_RuntimeError, failure);
        return -1;
    }
    return 0;
}

static void release_in_go(void *arg) {
    dlg_owner *owner = arg;
    uint64_t floats = dlg_floats_for_go();
    dlg_core->release(owner->kind, owner->ref);
    dlg_floats_restore(floats);
}

static int leave_spare(uintptr_t slot) {
    uintptr_t wanted = DLG_SPARE_WANTED;
    return __atomic_compare_exchange_n(&dlg_core->spare, &wanted, slot + DLG_SPARE_SLOT, 0, __ATOMIC_ACQ_REL,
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
    case DLG_OWNER_SHARED:
        dlg_shared_release((dlg_shared *)owner->ref, attached);
        break;
    case DLG_OWNER_GO_MEMORY:
    case DLG_OWNER_GO_TENSOR:
    case DLG_OWNER_GO_OBJECT:
        // The runtime that issued this did not survive a fork, so its memory is never freed.
        if (owner->generation != dlg_core->generation) {
            break;
        }
        if (owner->kind != DLG_OWNER_GO_MEMORY) {
            dlg_without_gil(release_in_go, owner);
        } else if (!leave_spare(owner->ref)) {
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
    dlg_floats_for_go(); // Python code may have run
}

void dlg_tensor_ref_describe(dlg_tensor_ref *ref, const dlg_tensor *tensor, int64_t *dims) {
    int32_t rank = tensor->ndim;
    const int64_t *shape = tensor->shape, *strides = tensor->strides;
    if (tensor != &ref->tensor) {
        ref->tensor = *tensor;
    }
    if (rank < 0 || rank > DLG_MAX_RANK || (rank > 0 && !shape)) {
        ref->tensor.shape = NULL;
        ref->tensor.strides = NULL;
        return;
    }
    uint64_t packed = 1;
    for (int32_t axis = rank - 1; axis >= 0; axis--) {
        dims[axis] = shape[axis];
        dims[rank + axis] = strides ? strides[axis] : (int64_t)packed;
        packed *= shape[axis] > 1 ? (uint64_t)shape[axis] : 1;
    }
    ref->tensor.shape = dims;
    ref->tensor.strides = dims + rank;
}

void dlg_tensor_ref_of(dlg_tensor_ref *ref, dlg_shared *shared) {
    *ref = shared->ref;
    ref->owner = (dlg_owner){.kind = DLG_OWNER_SHARED, .ref = (uintptr_t)dlg_shared_retain(shared)};
    // Stream 2 is each thread's own, so to any other thread it is an unknown one.
    if (ref->stream.number == 2 && shared->thread != dlg_thread_id()) {
        ref->stream.number = -1;
    }
}

static void count_live(uint32_t kind, long delta) {
    if (kind == DLG_OWNER_GO_MEMORY || kind == DLG_OWNER_GO_TENSOR) {
        dlg_count(&dlg_core->live_exports, delta);
    } else if (kind >= DLG_OWNER_LEGACY) {
        dlg_count(&dlg_core->live_imports, delta);
    }
}

static void count_managed(int imported, long delta) {
    dlg_count(imported ? &dlg_core->live_imports : &dlg_core->live_exports, delta);
}

__attribute__((constructor)) static void count_capsules(void) {
    dlg_count_managed = count_managed;
}

dlg_shared *dlg_shared_new(dlg_tensor_ref *ref) {
    size_t rank = ref->tensor.shape ? (size_t)ref->tensor.ndim : 0;
    dlg_shared *shared = malloc(sizeof *shared + 2 * rank * sizeof(int64_t));
    if (!shared) {
        return NULL;
    }
    shared->refs = 1;
    shared->thread = dlg_thread_id();
    shared->ref = *ref;
    shared->ref.flags &= ~(uint64_t)DLG_IS_COPIED;
    shared->ref.current = 0;
    dlg_tensor_ref_describe(&shared->ref, &shared->ref.tensor, shared->dims);
    ref->owner.kind = DLG_OWNER_NONE;
    ref->owner.keep = NULL;

    // A view of a view refers to the first ref, so that chains of views do not build up.
    dlg_owner *owner = &shared->ref.owner;
    dlg_shared *parent = owner->kind == DLG_OWNER_SHARED ? (dlg_shared *)owner->ref : NULL;
    if (parent && parent->ref.owner.kind == DLG_OWNER_SHARED && !parent->ref.owner.keep) {
        owner->ref = (uintptr_t)dlg_shared_retain((dlg_shared *)parent->ref.owner.ref);
        dlg_shared_release(parent, 0);
    }
    count_live(owner->kind, 1);
    return shared;
}

dlg_shared *dlg_shared_retain(dlg_shared *shared) {
    dlg_count(&shared->refs, 1);
    return shared;
}

static void destroy(dlg_shared *shared, int attached) {
    count_live(shared->ref.owner.kind, -1);
    dlg_owner_release(&shared->ref.owner, attached);
    free(shared);
}

// Round trips through a framework chain tensor refs without bound. Past a depth, their destruction is
// queued for the outermost release, so that the stack stays shallow.
enum { MAX_DEPTH = 15 };

// Each thread-local byte of a Go library comes out of a small reserve, which limits how many of them a
// process can load. So the depth takes the place of the four bits that are zero in what malloc returns.
static __thread struct {
    uint64_t depth : 4, first : 60;
} queue;

static dlg_shared *first_queued(void) {
    return (dlg_shared *)((uintptr_t)queue.first << 4);
}

static void set_first_queued(const void *shared) {
    queue.first = (uintptr_t)shared >> 4;
}

void dlg_shared_release(dlg_shared *shared, int attached) {
    if (__atomic_sub_fetch(&shared->refs, 1, __ATOMIC_ACQ_REL) != 0) {
        return;
    }
    if (queue.depth == MAX_DEPTH) {
        shared->ref.owner.next = (dlg_owner *)first_queued();
        set_first_queued(shared);
        return;
    }
    queue.depth++;
    destroy(shared, attached);
    while (queue.depth == 1 && (shared = first_queued())) {
        set_first_queued(shared->ref.owner.next);
        destroy(shared, attached);
    }
    queue.depth--;
}
