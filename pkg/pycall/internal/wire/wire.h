// The call path: Python values become dlg_values in a frame, Go runs once, and the way back.
// A file calls only those that are listed before it here, with state.c first and module.c last.
#pragma once

#include "../../../exchange/tensor.h"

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
    DLG_INTS,     // count words of DLG_INT at word: a list, in DLG_MODE_VECTOR alone
    DLG_FLOATS,   // likewise
    DLG_STRUCTS,  // count structs at word: a list of objects, for a parameter that has a dlg_packing
    DLG_TENSOR,   // a dlg_tensor_ref at word, and its form in count
    DLG_FILLABLE, // a callable's argument: a dlg_fillable at word, with count bytes
    DLG_OBJECT,   // an argument: word is a handle. A result: a dlg_reference at word
    DLG_CALLABLE, // source; word is its number in Go's table, if it is a bound function
    DLG_PYTHON,   // source, and nothing else is known
};

// The flags of a dlg_value.
enum {
    // Of an argument, set by C.
    DLG_FROZEN = 1,        // a mapping that cannot be written to
    DLG_SUBCLASS = 2,      // an object whose class was written in Python
    DLG_LOCKS_AROUND = 16, // a live container, or a part that lies in a mirror
    DLG_CALLS = 256,       // a DLG_OBJECT that is callable
    DLG_STANDS_IN = 512,   // it was read from another object, which stands for its source
    DLG_ASYNC = 1024,      // a callable that only makes a coroutine

    // Of an argument, set by Go.
    DLG_UNCHANGED = 4, // a tensor of which Go had a copy, and stored nothing back
    DLG_ATTENDED = 8,  // a part that has been readied for the call

    // Of a result.
    DLG_WATCHED = 128 // a callable's list or dict, with one more item: what it holds afterwards, if changed
};

typedef struct {
    uint32_t kind;
    uint16_t flags;
    uint16_t class; // the number of a plain value's class, or 0
    uint64_t word, count;
    PyObject *source; // borrowed
} dlg_value;

// A dlg_bits is a double as a dlg_value has it.
typedef union {
    double number;
    uint64_t word;
} dlg_bits;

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
    DLG_FAILURE_DESCRIPTION, // a dict for _errors.exception_from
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
    PyThreadState *thread; // only to tell callers apart
    PyObject *context; // a copy of the caller's variables if the call may call Python, unless Go has taken it
    dlg_value *damaged; // after a failure that has damaged objects, the dict for note_incident; or null
    uint32_t function;
    uint32_t form;     // of the arrays that it gives, once that is known
    uint32_t has_axes; // an argument of DLG_MODE_NUMBERS has, which makes it an array call
    uint32_t no_copies;
    uint32_t depth;       // 0 outside callbacks, and otherwise how many threads their chain has used
    uint32_t cached_call; // it may use the one Call that Go keeps at hand
    uint32_t started;     // the arguments were accepted, so the function ran
    uint32_t failed;      // result is then an exception, or a tuple of DLG_FAILURE_ITEMS
    uint32_t has_parts;   // an argument is or holds a value with DLG_LOCKS_AROUND
    uint32_t has_python;  // an argument is or holds what Go may call
    uint32_t arity;       // how many args it has
} dlg_frame;

// How to read an argument.
enum {
    DLG_MODE_PLAIN = 'p',  // scalars, strings, Go objects, and lists and dicts of them
    DLG_MODE_LEND = 'l',   // tensors too, for the length of the call
    DLG_MODE_VECTOR = 'v', // like DLG_MODE_LEND, but a list of floats or of ints is packed
    DLG_MODE_OWN = 'o',    // tensors that Go may retain
    DLG_MODE_STRUCTS =
        's', // like DLG_MODE_OWN, but what has named fields or columns is left for Go to ask about
    DLG_MODE_PYTHON = 'y',  // the object itself
    DLG_MODE_NUMBERS = 'n', // like DLG_MODE_PLAIN, but like DLG_MODE_OWN for what has axes
    DLG_MODE_VIEWS = 'w',   // like DLG_MODE_OWN, but a view of numbers stays a Go object
    DLG_MODE_ITEMS = 'i',   // as the first argument, which is a view, wants its items
};

// The bytes of a call's arena that are on the stack.
enum { DLG_ARENA = 4096 };

// The functions that C calls by number.
enum {
    DLG_START_FUNCTION,    // only waits for Go's runtime to start
    DLG_DESCRIBE_FUNCTION, // fills in the dlg_description of another
    DLG_XLA_FUNCTION,      // reads a call from XLA
    DLG_FIXED_FUNCTIONS,
};

// How many values an argument or a result may have in containers that it has elsewhere too. Each such
// container counts as several more.
enum { DLG_MAX_REPEATED = 1 << 25, DLG_CONTAINER_COST = 4 };

// A dlg_dropped is a ring of handles that Python has dropped, and Go has yet to release. handles.go says
// when.
enum { DLG_DROPPED_ROOM = 256 };
typedef struct {
    uint32_t listed, released; // how many, so far
    uint32_t wanted;           // Go is sure to look again
    uint64_t handles[DLG_DROPPED_ROOM];
} dlg_dropped;

// Every CPython exports its functions for context variables, but the stable ABI does not promise them.
typedef struct {
    PyObject *(*copy_current)(void), *(*copy)(PyObject *);
    int (*enter)(PyObject *), (*exit)(PyObject *);
} dlg_contexts;

typedef struct {
    void (*call_go)(dlg_frame *frame);
    PyTypeObject *object;                // the base of generated classes
    PyTypeObject *per_process;           // the class that stands for an object in each process
    PyTypeObject *fillable;              // the bytes that a callable can write
    PyObject *array_types[DLG_FORM_JAX]; // NumPy's and torch's, by form, once they are needed
    PyObject *classes; // a list, by class number: the type of its handles, or None until that is needed
    PyObject *numbers; // a dict: the number of each class of plain values, negated for one written in Python
    PyObject *wheres;  // a dict of those that Go has passed to hooks, by their text
    PyCFunction call;  // of every bound function
    int cached_call_in_use; // a frame that has the cached Call has yet to return
    long long kept;         // how many callables Go keeps
    void *settings;         // Go's notes on its package variables, for a forked child
    Py_tss_t *callback;     // each thread's innermost dlg_callback
    int has_callbacks;      // one has run; before that, a call need not look for one
    PyObject *greenlet;     // the name of that module
    PyObject *code, *flags; // the names of a function's attribute, and of one of that
    PyTypeObject *function; // the type of Python's own
    dlg_contexts contexts;
    void *signals;      // the table that routes signals
    uintptr_t activity; // the address of objlock.Activity
    uintptr_t changes;  // the address of objlock.Changes
    dlg_dropped dropped;
} dlg_pycall_state;

DLG_API extern dlg_pycall_state *dlg_pycall;

// dlg_call_go runs a frame's function.
static inline void dlg_call_go(dlg_frame *frame) {
    uint64_t floats = dlg_floats_for_go();
    dlg_pycall->call_go(frame);
    dlg_floats_restore(floats);
}

// dlg_survive_forks makes a forked child start a fresh Go runtime when it first needs one. It sets no
// exception.
DLG_API int dlg_survive_forks(void);

// A dlg_reference is what Python has of a Go object.
typedef struct {
    dlg_owner handle;
    uintptr_t fields; // the address of a struct of that very class, or 0. Go's heap does not move
    uint32_t class;
    uint8_t is_part;      // it may move, so fields is the address of a word that has its address
    uint8_t locks_around; // as for DLG_LOCKS_AROUND
    uint8_t item_mode;    // of a live container, and otherwise 0
    uint8_t must_close;   // an iterator that may write to Python's objects as it stops, which takes a call
} dlg_reference;

enum { DLG_ITERATOR_CLASS };

typedef struct {
    PyObject_HEAD dlg_reference go;
    PyObject *held; // for Go, where Python's collector can see it; or null
} dlg_object;

// frame.c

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

// dlg_items returns the items of a sequence, or the keys of a dict, each followed by its value.
static inline dlg_value *dlg_items(const dlg_value *value, size_t *count) {
    int is_sequence = value->kind == DLG_LIST || value->kind == DLG_TUPLE || value->kind == DLG_VARARGS;
    *count = is_sequence ? value->count : value->kind == DLG_DICT ? 2 * value->count : 0;
    return (dlg_value *)value->word;
}

// object.c

DLG_API PyObject *dlg_object_type_new(void);
DLG_API PyObject *dlg_object_new(PyObject *class, dlg_reference *go);
// dlg_reference_of returns null for what is no Go object. It does not need the GIL.
DLG_API dlg_reference *dlg_reference_of(PyObject *object);
// dlg_object_init gives an object another Go value, and leaves the one that it had in go.
DLG_API PyObject *dlg_object_init(PyObject *object, dlg_reference *go);

// A dlg_field is a number in the structs of a class.
typedef struct {
    uint32_t class, offset;
    char format; // of the buffer protocol; 0 if there is no such field
} dlg_field;

// dlg_object_read gives a field without entering Go, or None if Go must be asked.
DLG_API PyObject *dlg_object_read(PyObject *object, const dlg_field *field);

// A dlg_packing is a class whose structs hold only numbers.
typedef struct {
    uint32_t class, size; // no size if there is none
} dlg_packing;

// dlg_objects_pack copies structs without entering Go, and returns whether it could.
DLG_API int dlg_objects_pack(PyObject *const *objects, size_t count, dlg_packing packing, char *into);

// bytes.c

// A dlg_fillable is a []byte that Go passes to a callable.
typedef struct {
    dlg_owner object; // that the callable gets
    char *now;        // its contents
    char before[];
} dlg_fillable;

DLG_API PyObject *dlg_fillable_type_new(void);
DLG_API PyObject *dlg_fillable_new(dlg_fillable *fillable, size_t size);

// A dlg_blank asks for a bytes object, which Go then fills.
typedef struct {
    size_t size;
    PyObject *object;
    char *contents;
} dlg_blank;

DLG_API int dlg_job_blank_bytes(void *blank);

// convert.c

// dlg_convert makes the Python object for a result.
DLG_API PyObject *dlg_convert(dlg_value *value, PyObject *where);
// dlg_finish applies a frame's updates, and returns its result or raises its failure.
DLG_API PyObject *dlg_finish(dlg_frame *frame, PyObject *where);

// signature.c

enum { DLG_MAX_PARAMETERS = 128, DLG_ZEROS = 32 };

// A dlg_description is what Go says of a function. It lies in the arena of the frame that asked.
typedef struct {
    const char *name, *where;
    int mode, written, optional;
    dlg_packing packing;
} dlg_parameter_description;

typedef struct {
    uint32_t number;
    const char *label;
    int variadic, is_constructor, count;
    dlg_parameter_description *parameters;
    dlg_field field;       // without its format
    dlg_dtype field_dtype; // no bits if it has no such field
} dlg_description;

typedef struct {
    PyObject *name, *where;
    int mode, written, optional;
    dlg_packing packing;
} dlg_parameter;

// A dlg_zeros holds structs that no object has yet.
typedef struct {
    size_t count;
    dlg_reference ready[DLG_ZEROS];
} dlg_zeros;

typedef struct {
    uint32_t number; // in Go's table
    uint32_t noted;  // the generation, plus one, in which Go was last found ready
    PyObject *label; // "blur()"
    int fixed;       // parameters, not counting a variadic one
    int variadic;
    uint32_t form;    // that of its dlg_function
    dlg_field field;  // that it only reads
    dlg_zeros *zeros; // if it gives an object its struct
    dlg_parameter parameters[];
} dlg_signature;

// A dlg_function is the state of a bound function's __self__.
typedef struct {
    dlg_signature *signature; // null until it is needed
    PyMethodDef def;
    const char *key;
    uint32_t form;   // that its arrays take whatever the arguments and directives, or none
    PyObject *owned; // keeps those strings alive
} dlg_function;

DLG_API PyObject *dlg_function_new(PyObject *extension, PyObject *args);
DLG_API dlg_signature *dlg_signature_fetch(dlg_function *function);

// dlg_is_bound reports whether an object is one of this extension's bound functions.
static inline int dlg_is_bound(PyObject *object) {
    return PyCFunction_Check(object) && PyCFunction_GetFunction(object) == dlg_pycall->call;
}

static inline dlg_signature *dlg_signature_of(PyObject *self) {
    dlg_function *function = PyModule_GetState(self);
    dlg_signature *known = __atomic_load_n(&function->signature, __ATOMIC_ACQUIRE);
    return known ? known : dlg_signature_fetch(function);
}

// zero.c

// dlg_zero gives an object a new struct.
DLG_API PyObject *dlg_zero(const dlg_signature *constructor, PyObject *object);

// collect.c

// dlg_snapshot returns a tuple of what a sequence or a dict holds now, in the order of dlg_items.
DLG_API PyObject *dlg_snapshot(PyObject *container);
DLG_API int dlg_collect(dlg_frame *frame, PyObject *object, int mode, PyObject *where, dlg_value *value);
// dlg_array_under returns a reference to the array that a view lies over, or else to the object itself.
DLG_API PyObject *dlg_array_under(PyObject *object);
// dlg_collect_structs returns 1 if it could read a list as DLG_STRUCTS, and 0 if that is for dlg_collect.
DLG_API int dlg_collect_structs(dlg_frame *frame, PyObject *list, dlg_packing packing, dlg_value *value);

// A dlg_hook_call asks a hook to take an argument apart, and collects its answer into the frame.
typedef struct {
    dlg_frame *frame;
    int hook, mode;
    PyObject *object;
    char *where, *argument; // as for dlg_where_new; the second is null if the object is no argument
    dlg_value detail;
    dlg_value *answer;
} dlg_hook_call;

DLG_API int dlg_job_call_hook(void *call);

// callback.c: dlg_tasks that Go runs

typedef struct {
    // Its result holds the arguments, args gets what the callable returned, and depth is the caller's.
    dlg_frame frame;
    PyObject *callable;
    char *where;
    char *method;       // of callable, to call in its place; or empty
    int renamed;        // those two have changed since names was made
    PyObject *names[2]; // the same, as strings
    PyObject *number;   // the last that a callable returned, which it does no harm to keep
    PyObject *raised;
    PyObject *context;       // of variables, in a copy of which it runs; or null
    int fails;               // its func has an error result
    int variadic;            // the last argument is a sequence of further ones
    int mode, argument_mode; // for what it returns, and for what it puts in a DLG_WATCHED argument
    int interrupted;         // it raised what is no Exception, such as KeyboardInterrupt
    PyObject *greenlet;      // on which it runs; null for a thread's main one
    uint32_t level;          // how many others this thread is in
    void *stack_end;         // the lowest address of the thread's stack, once it is known
    uint64_t arena[DLG_ARENA / 4 / sizeof(uint64_t)];
} dlg_callback;

// dlg_running_callback returns this thread's innermost callback, or null.
static inline const dlg_callback *dlg_running_callback(void) {
    return __atomic_load_n(&dlg_pycall->has_callbacks, __ATOMIC_RELAXED)
               ? PyThread_tss_get(dlg_pycall->callback)
               : NULL;
}

// dlg_cross runs a frame's function, without the GIL.
static inline void dlg_cross(dlg_frame *frame) {
    dlg_signals_watch();
    const dlg_callback *callback = dlg_running_callback();
    frame->depth = callback ? callback->frame.depth : 0;
#ifndef Py_GIL_DISABLED
    frame->cached_call = !dlg_pycall->cached_call_in_use;
    dlg_pycall->cached_call_in_use = 1;
#endif
    frame->thread = PyEval_SaveThread();
    dlg_call_go(frame);
    PyEval_RestoreThread(frame->thread);
    if (frame->cached_call) {
        dlg_pycall->cached_call_in_use = 0;
    }
}

// dlg_run_callback is for Go's threads. After a failure, dlg_job_raise_again raises the exception, if any.
DLG_API int dlg_run_callback(uintptr_t callback);
DLG_API int dlg_job_raise_again(void *callback);
DLG_API int dlg_job_free_callback(void *callback);
DLG_API int dlg_job_end_frame(void *frame);
DLG_API int dlg_job_check_signals(void *unused);
DLG_API int dlg_job_unraisable(void *exception); // steals it
DLG_API int dlg_job_unclaimed(void *frame);

typedef struct {
    PyObject **objects;
    size_t count;
    int delta; // 1 or -1
} dlg_references;

DLG_API int dlg_job_add_references(void *references);

// arrow.c

DLG_API PyObject *dlg_arrow_capsule(PyObject *self, PyObject *args);
DLG_API PyObject *dlg_arrow_fill(PyObject *self, PyObject *args); // takes a versioned DLPack capsule
DLG_API PyObject *dlg_arrow_address(PyObject *self, PyObject *args);
DLG_API PyObject *dlg_arrow_read(PyObject *self, PyObject *args);

// xla.c

DLG_API PyObject *dlg_xla_handler(PyObject *self, PyObject *none);

// function.c

// dlg_call is the C function of every bound one.
DLG_API PyObject *dlg_call(PyObject *self, PyObject *const *args, Py_ssize_t nargs, PyObject *names);
// dlg_attempt is the extension's attempt(), which module.c describes.
DLG_API PyObject *dlg_attempt(PyObject *extension, PyObject *const *args, Py_ssize_t nargs, PyObject *names);

// A dlg_write is one to a tensor argument whose call has returned.
typedef struct {
    PyObject *object;
    int has_version; // as dlg_note_write answers
} dlg_write;

DLG_API int dlg_job_note_write(void *write);

// iterator.c

DLG_API int dlg_iterator_init(PyObject *module);

// run.c

DLG_API int dlg_run_init(PyObject *module);
