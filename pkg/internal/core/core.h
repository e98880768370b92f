// Tensors as C holds them. Sharing, exporting and dropping one needs neither the GIL nor a live Go
// runtime, so all three work on any thread, after shutdown and in a forked child.
#ifndef DLG_CORE_H
#define DLG_CORE_H

#include "../../capsule/capsule.h"

// What an owner's ref is. record.go mirrors these values and structs.
enum {
    DLG_OWNER_NONE,
    DLG_OWNER_CORE,      // a reference to a dlg_core
    DLG_OWNER_ALIAS,     // the dlg_record of the argument that a result is part of
    DLG_OWNER_GO_MEMORY, // a slot of Go's hold table whose release is brief
    DLG_OWNER_GO_TENSOR, // a slot whose release may block or run the user's code
    DLG_OWNER_GO_OBJECT, // a gopy handle
    DLG_OWNER_LEGACY,    // a dlg_legacy
    DLG_OWNER_VERSIONED, // a dlg_versioned
    DLG_OWNER_PYTHON,    // a reference to a Python object
    DLG_OWNER_LENDER,    // a reference to the object that lent a descriptor through its table
};

// A dlg_owner is one claim on something, given up exactly once by dlg_owner_release.
typedef struct dlg_owner {
    struct dlg_owner *next; // in the list of what a call holds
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

// A dlg_record is a tensor with its claim. Strides directly follow shape in memory that we own.
typedef struct {
    dlg_owner owner;
    dlg_tensor tensor;
    uint64_t flags;
    dlg_stream stream;
    uint32_t legacy;  // it came in a legacy capsule, and may leave in one although read-only
    uint32_t current; // stream is the producer's current one, on which it will carry on
} dlg_record;

// A dlg_core is a shared, immutable record.
typedef struct {
    long refs;
    unsigned long thread; // whose per-thread stream the record may name
    dlg_record record;
    int64_t dims[];
} dlg_core;

// While Go keeps the parking open, one small buffer's release waits there for Go's next result. That saves a
// loop which makes and drops results half of its crossings.
enum { DLG_PARKING_CLOSED, DLG_PARKING_OPEN, DLG_PARKED };

typedef struct {
    long live_imports, live_exports, copies;
    uintptr_t parked;    // a DLG_PARKING value, or a released slot of the hold table plus DLG_PARKED
    uint32_t generation; // changes at every fork
    void (*release)(uint32_t kind, uintptr_t ref);
    // start makes Go usable in this process, or says why it cannot. It does not need the GIL.
    const char *(*start)(void);
} dlg_core_state;

// A forked child loads a second copy of the library, and points that copy's states at the first one's.
DLG_API extern dlg_core_state *dlg_cores;

// dlg_go_ready makes Go usable, or raises RuntimeError.
DLG_API int dlg_go_ready(void);

// dlg_owner_release gives up a claim from any thread; attached promises that this one holds the GIL.
DLG_API void dlg_owner_release(dlg_owner *owner, int attached);

// dlg_release_for_go is dlg_owner_release for Go's threads.
DLG_API void dlg_release_for_go(dlg_owner *owner);

// dlg_record_describe stores a tensor in a record, with its shape and strides copied to dims, which has
// room for two of each at the highest rank. What is malformed stays so, for Go to name.
DLG_API void dlg_record_describe(dlg_record *record, const dlg_tensor *tensor, int64_t *dims);

// dlg_record_of makes record a new claim on core.
DLG_API void dlg_record_of(dlg_record *record, dlg_core *core);

// dlg_core_new moves a record's claim into a new core. Out of memory, it returns null and moves nothing.
DLG_API dlg_core *dlg_core_new(dlg_record *record);
DLG_API dlg_core *dlg_core_retain(dlg_core *core);
DLG_API void dlg_core_release(dlg_core *core, int attached);

// dlg_core_view gives the descriptor that consumers see.
DLG_API dlg_tensor dlg_core_view(const dlg_core *core);

// dlg_export returns a dlg_versioned with the given extra flags, or a dlg_legacy; null if out of memory.
DLG_API void *dlg_export(dlg_core *core, int versioned, uint64_t flags);

// dlg_export_to hands core to a table's to_object, and sees that it is released once whatever that does.
DLG_API int dlg_export_to(const dlg_exchange_api *table, dlg_core *core, void **object);

// dlg_record_clear leaves out the descriptor. Zeroing all of a record at once compiles to a slow instruction.
static inline void dlg_record_clear(dlg_record *record) {
    record->owner = (dlg_owner){0};
    record->stream = (dlg_stream){0};
    record->flags = record->legacy = record->current = 0;
}

static inline int dlg_is_host(int32_t device_type) {
    return device_type == DLG_CPU || device_type == 3 /* CUDA host */ || device_type == 11 /* ROCm host */;
}

static inline void dlg_count(long *counter, long delta) {
    __atomic_add_fetch(counter, delta, __ATOMIC_RELAXED);
}

#endif
