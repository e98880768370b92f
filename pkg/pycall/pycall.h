// The call path: Python values become dlg_values in a frame, Go runs once, and the way back.
#ifndef DLG_PYCALL_H
#define DLG_PYCALL_H

#include "../exchange/exchange.h"

// What a dlg_value holds. value.go mirrors these values and structs.
enum {
    DLG_NONE,
    DLG_BOOL,     // word
    DLG_INT,      // word, signed
    DLG_UINT,     // word, above the signed range
    DLG_HUGE,     // word, as a double: an int beyond 64 bits
    DLG_FLOAT,    // word
    DLG_COMPLEX,  // word and count, as doubles
    DLG_STR,      // count bytes of UTF-8 at word
    DLG_BYTES,    // count bytes at word
    DLG_LIST,     // count values at word
    DLG_TUPLE,    // likewise; as an argument, any sequence that cannot be written to
    DLG_VARARGS,  // likewise
    DLG_DICT,     // count keys at word, each followed by its value
    DLG_TENSOR,   // a dlg_record at word
    DLG_OBJECT,   // an argument: word is a handle. A result: a dlg_owner at word, of class number count
    DLG_CALLABLE, // source
    DLG_PYTHON,   // source, and nothing else is known
};

typedef struct {
    uint32_t kind;
    uint32_t frozen; // a mapping that cannot be written to
    uint64_t word, count;
    PyObject *source; // borrowed
} dlg_value;

// A dlg_update is a change that Go made to a list or dict. A key without a value is deleted.
typedef struct dlg_update {
    struct dlg_update *next;
    PyObject *container;
    dlg_value key, value;
    uint64_t has_value;
} dlg_update;

// A dlg_frame is one call, or one callback. All that it points to lies in its arena.
typedef struct {
    char *free, *end; // of the arena's current chunk
    void *chunks;     // that came from malloc
    dlg_owner *owners;
    dlg_value *args;
    dlg_update *updates;
    dlg_value result;
    uint32_t function;
    uint32_t no_copies;
    uint32_t failed; // result is then an exception, or the tuple that describes one
} dlg_frame;

// How to read an argument.
enum {
    DLG_MODE_PLAIN = 'p',  // scalars, strings, Go objects, and lists and dicts of them
    DLG_MODE_LEND = 'l',   // tensors too, for the length of the call
    DLG_MODE_OWN = 'o',    // tensors that Go may retain
    DLG_MODE_PYTHON = 'y', // the object itself
};

typedef struct {
    void (*call_go)(dlg_frame *frame);
    PyTypeObject *object; // the base of generated classes
    PyObject *classes;    // a list, by class number
    PyObject *hooks;      // the runtime package
    PyObject *writers;    // a set: what this process has called that writes package variables
    uint32_t announced;   // the generation that has been warned about them
} dlg_pycall_state;

DLG_API extern dlg_pycall_state *dlg_pycall;

typedef struct {
    PyObject_HEAD dlg_owner handle;
} dlg_object;

// module.c

// dlg_hook calls a function of the runtime package's _hooks. It steals args, a tuple, or null after a
// failure.
DLG_API PyObject *dlg_hook(const char *name, PyObject *args);

// frame.c

// dlg_frame_grow starts a chunk of at least size bytes. It does not need the GIL and sets no exception.
DLG_API int dlg_frame_grow(dlg_frame *frame, size_t size);
// dlg_frame_end releases all that the frame holds.
DLG_API void dlg_frame_end(dlg_frame *frame, int attached);

// dlg_frame_take returns size bytes, a multiple of 8, or raises MemoryError.
static inline void *dlg_frame_take(dlg_frame *frame, size_t size) {
    if ((size_t)(frame->end - frame->free) < size && dlg_frame_grow(frame, size) < 0) {
        return PyErr_NoMemory();
    }
    frame->free += size;
    return frame->free - size;
}

static inline void dlg_frame_hold(dlg_frame *frame, dlg_owner *owner) {
    owner->next = frame->owners;
    frame->owners = owner;
}

// collect.c

DLG_API int dlg_collect(dlg_frame *frame, PyObject *object, int mode, PyObject *where, dlg_value *value);

// convert.c

// dlg_convert makes the Python object for a result. Tensors are made like the object like, if not null.
DLG_API PyObject *dlg_convert(dlg_value *value, PyObject *like, PyObject *where);
// dlg_finish applies a frame's updates, and returns its result or raises its failure.
DLG_API PyObject *dlg_finish(dlg_frame *frame, PyObject *like, PyObject *where);

// function.c

DLG_API PyObject *dlg_function_new(PyObject *self, PyObject *args);

// object.c

DLG_API PyObject *dlg_object_type_new(void);
DLG_API PyObject *dlg_object_new(PyObject *class, dlg_owner *handle);

// fork.c

DLG_API int dlg_fork_init(void);
// dlg_fork_announce warns, once in a forked child, about the package variables that started over.
DLG_API int dlg_fork_announce(void);

// signals.c

// dlg_signals_init joins, or starts, the routing of signals between the Go runtimes of this process.
DLG_API int dlg_signals_init(void);
// dlg_signals_adopt adds the runtime in this copy of the library, to the routes that another copy has.
DLG_API void dlg_signals_adopt(void *routes);
DLG_API void *dlg_signals_routes(void);
DLG_API void dlg_signals_forked(void);
// dlg_signals_watch takes back the handlers if another library has replaced them. It is cheap.
DLG_API void dlg_signals_watch(void);
// dlg_signals_aside(function, *args, **kwargs) calls function with our handlers out of its way.
DLG_API PyObject *dlg_signals_aside(PyObject *self, PyObject *args);

// callback.c: dlg_tasks that Go runs

typedef struct {
    dlg_frame frame; // result holds the arguments, and args gets what the callable returned
    PyObject *callable;
    char *where;
    int mode;
} dlg_callback;

DLG_API int dlg_job_callback(void *callback);
DLG_API int dlg_job_end_frame(void *frame);
DLG_API int dlg_job_check_signals(void *unused);
DLG_API int dlg_job_unraisable(void *exception); // steals it

#endif
