// One call's arguments, results and memory.
#pragma once

#include "value.h"

// What a dlg_update does: to the item with its key, or to all of the container's contents.
enum { DLG_DELETE, DLG_SET, DLG_REPLACE };

// A dlg_update is a change that Go made to a list, dict or set.
typedef struct dlg_update {
    struct dlg_update *next;
    PyObject *container;
    dlg_value key, value;
    uint64_t action;
} dlg_update;

// The items of the tuple that is a failed frame's result, unless that is an exception. It is no dict, since C
// converts each by itself.
enum {
    DLG_FAILURE_DESCRIPTION, // for _errors.exception_from
    DLG_FAILURE_RESULTS,     // a tuple of what the function returned beside its error
    DLG_FAILURE_ITEMS,
};

// A dlg_frame is one call, or one callback. All that it points to lies in its arena.
typedef struct {
    char *free, *end; // of the arena's current chunk
    void *chunks;     // that came from malloc
    dlg_owner *owners;
    dlg_value *args;
    dlg_update *updates;
    dlg_value result;
    PyThreadState *thread; // the caller
    PyObject *context; // a copy of the caller's variables if the call may call Python, unless Go has taken it
    dlg_value *damaged; // after a failure that has damaged objects, the dict for note_incident; or null
    uint32_t function;
    uint32_t form;     // of the arrays that it gives, once that is known
    uint32_t has_axes; // an argument of DLG_MODE_NUMBERS has, or one is a DLG_COLUMN. The function then loops
    uint32_t no_copies;
    uint32_t depth;       // 0 outside callbacks, and otherwise how many threads their chain has used
    uint32_t cached_call; // it may use the one Call that Go keeps at hand
    uint32_t started;     // the arguments were accepted, so the function ran
    uint32_t failed;      // result is then an exception, or a tuple of DLG_FAILURE_ITEMS
    uint32_t has_parts;   // an argument is or holds a value with DLG_LOCKS_AROUND
    uint32_t has_python;  // an argument is or holds what Go may call
    uint32_t arity;       // how many args it has
    uint32_t has_gil;     // it is a short call, and has not released the GIL yet
} dlg_frame;

// The bytes of a call's arena that are on the stack.
enum { DLG_ARENA = 4096 };

// The functions that C calls by number.
enum {
    DLG_START_FUNCTION,    // waits for Go's runtime to start, and applies dlg_threads
    DLG_DESCRIBE_FUNCTION, // fills in the dlg_description of another
    DLG_XLA_FUNCTION,      // reads a call from XLA
    DLG_FIXED_FUNCTIONS,
};

// dlg_frame_grow starts a chunk of at least size bytes. It does not need the GIL and sets no exception.
DLG_API int dlg_frame_grow(dlg_frame *frame, size_t size);
// dlg_frame_end releases the frame's owners and frees its arena.
DLG_API void dlg_frame_end(dlg_frame *frame, int attached);

// dlg_frame_start goes field by field, since zeroing all of a frame at once compiles to a slow instruction.
static inline void dlg_frame_start(dlg_frame *frame, void *arena, size_t size, uint32_t function) {
    frame->free = arena;
    frame->end = frame->free + size;
    frame->chunks = NULL;
    frame->owners = NULL;
    frame->args = NULL;
    frame->updates = NULL;
    frame->result = (dlg_value){0};
    frame->thread = NULL;
    frame->context = NULL;
    frame->damaged = NULL;
    frame->function = function;
    frame->form = 0;
    frame->has_axes = 0;
    frame->no_copies = 0;
    frame->depth = 0;
    frame->cached_call = 0;
    frame->started = 0;
    frame->failed = 0;
    frame->has_parts = 0;
    frame->has_python = 0;
    frame->arity = 0;
    frame->has_gil = 0;
}

// dlg_frame_take returns size bytes, a multiple of 8, or raises MemoryError.
static inline void *dlg_frame_take(dlg_frame *frame, size_t size) {
    if ((size_t)(frame->end - frame->free) < size && dlg_frame_grow(frame, size) < 0) {
        return PyErr_NoMemory();
    }
    frame->free += size;
    return frame->free - size;
}

static inline void dlg_frame_own(dlg_frame *frame, dlg_owner *owner) {
    owner->next = frame->owners;
    frame->owners = owner;
}

// dlg_frame_keep gives the frame a new reference, which may be null after a failure, and returns it.
DLG_API PyObject *dlg_frame_keep(dlg_frame *frame, PyObject *object);
