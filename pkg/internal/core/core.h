// Tensor refs and their owners. Sharing, exporting and dropping a tensor ref needs neither the GIL nor a
// live Go runtime, so all three work on any thread, after shutdown and in a forked child.
#pragma once

#include "../../capsule/capsule.h"

// What an owner's ref is. ref.go mirrors these values and structs.
enum {
    DLG_OWNER_NONE,
    DLG_OWNER_SHARED,    // a reference to a dlg_shared
    DLG_OWNER_ALIAS,     // the dlg_tensor_ref of the argument that a result is part of
    DLG_OWNER_GO_MEMORY, // a slot of Go's pin table whose release is brief
    DLG_OWNER_GO_TENSOR, // a slot whose release may wait, or run the user's code
    DLG_OWNER_GO_OBJECT, // a handle on a Go object
    DLG_OWNER_LEGACY,    // a dlg_legacy
    DLG_OWNER_VERSIONED, // a dlg_versioned
    DLG_OWNER_PYTHON,    // a reference to a Python object
    DLG_OWNER_LENDER,    // a reference to the object that lent a descriptor through its table
};

// A dlg_owner keeps memory or an object alive. dlg_owner_release releases it, exactly once.
typedef struct dlg_owner {
    struct dlg_owner *next; // in the list of owners that a call releases at its end
    uintptr_t ref;
    PyObject *keep; // a reference that must outlive ref, or null
    uint32_t kind;
    uint32_t generation; // of the Go runtime that issued ref
} dlg_owner;

// The stream on which a tensor is ready: a DLPack stream number, where 0 also stands for "omitted", or a
// back end's own object, which is never freed.
typedef struct {
    int64_t number;
    PyObject *object;
} dlg_stream;

// A dlg_tensor_ref is a tensor's description, with its owner. Shape and strides are our own copy, in one
// array.
typedef struct {
    dlg_owner owner;
    dlg_tensor tensor;
    uint64_t flags;
    dlg_stream stream;
    uint32_t legacy;  // it came in a legacy capsule, and may leave in one although read-only
    uint32_t current; // stream is the producer's current one, on which it will carry on
} dlg_tensor_ref;

// A dlg_shared is a tensor ref that counts its references, and never changes.
typedef struct {
    long long refs;
    uintptr_t thread; // that made it: CUDA's stream 2 means a different stream on each thread
    dlg_tensor_ref ref;
    int64_t dims[];
} dlg_shared;

// Unpinning a result means entering Go. So for a moment after Go has pinned one, C does not unpin the next
// small result that is dropped, but leaves its slot as a spare for Go to reuse. A loop that makes and drops
// results then enters Go once a result, not twice.
enum { DLG_SPARE_UNWANTED, DLG_SPARE_WANTED, DLG_SPARE_SLOT };

typedef struct {
    long long live_imports, live_exports, copies;
    uintptr_t spare;     // one of the first two above, or DLG_SPARE_SLOT plus a slot of the pin table
    uint32_t generation; // changes at every fork
    void (*release)(uint32_t kind, uintptr_t ref);
} dlg_core_state;

// A forked child loads a second copy of the library, and points that copy's states at the first one's.
DLG_API extern dlg_core_state *dlg_core;

// dlg_go_ready makes Go usable, or raises RuntimeError.
DLG_API int dlg_go_ready(void);

// dlg_owner_release works on any thread; attached promises that this one holds the GIL.
DLG_API void dlg_owner_release(dlg_owner *owner, int attached);

// dlg_release_for_go is dlg_owner_release for Go's threads.
DLG_API void dlg_release_for_go(dlg_owner *owner);

// dlg_tensor_ref_describe stores a tensor in a tensor ref, with its shape and strides copied to dims, which
// has room for two of each at the highest rank. What is malformed stays so, for Go to name.
DLG_API void dlg_tensor_ref_describe(dlg_tensor_ref *ref, const dlg_tensor *tensor, int64_t *dims);

// dlg_tensor_ref_of fills in ref as a copy of shared, with a reference to shared as its owner.
DLG_API void dlg_tensor_ref_of(dlg_tensor_ref *ref, dlg_shared *shared);

// dlg_shared_new makes a shared copy of a tensor ref, and moves the owner there. Out of memory, it returns
// null and moves nothing.
DLG_API dlg_shared *dlg_shared_new(dlg_tensor_ref *ref);
DLG_API dlg_shared *dlg_shared_retain(dlg_shared *shared);
DLG_API void dlg_shared_release(dlg_shared *shared, int attached);

// dlg_shared_view gives the descriptor that consumers see.
DLG_API dlg_tensor dlg_shared_view(const dlg_shared *shared);

// dlg_export returns a dlg_versioned with the given extra flags, or a dlg_legacy; null if out of memory.
DLG_API void *dlg_export(dlg_shared *shared, int versioned, uint64_t flags);

// dlg_export_to exports a tensor ref through a table's to_object. Whether or not that runs the deleter when
// it fails, the export's reference is released once.
DLG_API int dlg_export_to(const dlg_exchange_api *table, dlg_shared *shared, void **object);

// dlg_tensor_ref_clear leaves out the descriptor. Zeroing all of a tensor ref at once compiles to a slow
// instruction.
static inline void dlg_tensor_ref_clear(dlg_tensor_ref *ref) {
    ref->owner = (dlg_owner){0};
    ref->stream = (dlg_stream){0};
    ref->flags = ref->legacy = ref->current = 0;
}

// Sets of device types, a bit for each, which Go fills in at start-up from package dlpack.
DLG_API extern uint64_t dlg_host_devices, dlg_addressable_devices;

static inline int dlg_is_among(uint64_t devices, int32_t type) {
    return (uint32_t)type < 64 && devices >> type & 1;
}

static inline int dlg_is_host(int32_t device_type) {
    return dlg_is_among(dlg_host_devices, device_type);
}

static inline void dlg_count(long long *counter, long delta) {
    __atomic_add_fetch(counter, delta, __ATOMIC_RELAXED);
}
