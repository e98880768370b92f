// A DLPack producer and consumer that counts what happens to it. dlpeer.py drives it through ctypes.
#include <Python.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../pkg/dlpack/dlpack_abi.h"

// A source is what to export, and what became of its exports. It outlives them all.
typedef struct {
    dlg_tensor tensor;
    dlg_version version;
    uint64_t flags;
    long has_deleter;
    _Atomic long exports, deletes, deletes_with_exception;
} source;

// How the table's functions behave. The last two are for to_object, which then fails.
enum { WORKS, RAISES, FAILS_SILENTLY, GIVES_NULL, DELETES_AND_RAISES, KEEPS_AND_RAISES };

struct {
    long allocate, from_object, to_object, borrow, current_stream;
    long behaviour;
    void *stream;
    dlg_device stream_device;
    source *allocation;
    dlg_tensor prototype;
    int64_t prototype_shape[DLG_MAX_RANK];
    dlg_versioned *received;
} peer_state;

static void count_delete(source *from) {
    from->deletes++;
    if (Py_IsInitialized() && PyGILState_Check() && PyErr_Occurred()) {
        from->deletes_with_exception++;
    }
}

static void delete_versioned(dlg_versioned *managed) {
    count_delete(managed->manager_ctx);
    free(managed);
}

static void delete_legacy(dlg_legacy *managed) {
    count_delete(managed->manager_ctx);
    free(managed);
}

void *peer_export(source *from, int versioned) {
    from->exports++;
    if (versioned) {
        dlg_versioned *managed = malloc(sizeof *managed);
        *managed = (dlg_versioned){from->version, from, from->has_deleter ? delete_versioned : NULL,
                                   from->flags, from->tensor};
        return managed;
    }
    dlg_legacy *managed = malloc(sizeof *managed);
    *managed = (dlg_legacy){from->tensor, from, from->has_deleter ? delete_legacy : NULL};
    return managed;
}

static void destroy_capsule(PyObject *capsule) {
    const char *name = PyCapsule_GetName(capsule);
    void *managed = PyCapsule_GetPointer(capsule, name);
    if (!strcmp(name, "dltensor_versioned") && ((dlg_versioned *)managed)->deleter) {
        delete_versioned(managed);
    } else if (!strcmp(name, "dltensor") && ((dlg_legacy *)managed)->deleter) {
        delete_legacy(managed);
    }
}

PyObject *peer_capsule(source *from, int versioned) {
    const char *name = versioned ? "dltensor_versioned" : "dltensor";
    return PyCapsule_New(peer_export(from, versioned), name, destroy_capsule);
}

// The table.

static int status(const char *function) {
    if (peer_state.behaviour == WORKS || peer_state.behaviour == GIVES_NULL) {
        return 0;
    }
    if (peer_state.behaviour != FAILS_SILENTLY) {
        PyErr_Format(PyExc_LookupError, "the peer's %s failed", function);
    }
    return -1;
}

static source *source_of(PyObject *object) {
    PyObject *address = PyObject_GetAttrString(object, "source_address");
    source *from = PyLong_AsVoidPtr(address);
    Py_DECREF(address);
    return from;
}

int peer_allocate(dlg_tensor *prototype, dlg_versioned **out, void *context,
                  void (*set_error)(void *, const char *, const char *)) {
    peer_state.allocate++;
    peer_state.prototype = *prototype;
    peer_state.prototype.shape = peer_state.prototype_shape;
    for (int axis = 0; axis < prototype->ndim; axis++) {
        peer_state.prototype_shape[axis] = prototype->shape[axis];
    }
    *out = peer_state.behaviour == WORKS ? peer_export(peer_state.allocation, 1) : NULL;
    if (peer_state.behaviour == RAISES) {
        set_error(context, "LookupError", "the peer's allocate failed");
    }
    return *out || peer_state.behaviour == GIVES_NULL ? 0 : -1;
}

int peer_from_object(void *object, dlg_versioned **out) {
    peer_state.from_object++;
    *out = peer_state.behaviour == WORKS ? peer_export(source_of(object), 1) : NULL;
    return status("from_object");
}

// The object that it makes is the managed tensor's address, and the test runs the deleter.
int peer_to_object(dlg_versioned *managed, void **out) {
    peer_state.to_object++;
    if (peer_state.behaviour == DELETES_AND_RAISES) {
        managed->deleter(managed);
    } else if (peer_state.behaviour == KEEPS_AND_RAISES) {
        peer_state.received = managed;
    }
    *out = peer_state.behaviour == WORKS ? PyLong_FromVoidPtr(managed) : NULL;
    return status("to_object");
}

int peer_borrow(void *object, dlg_tensor *out) {
    peer_state.borrow++;
    if (peer_state.behaviour == WORKS) {
        *out = source_of(object)->tensor;
    }
    return status("borrow");
}

int peer_current_stream(int32_t type, int32_t id, void **out) {
    peer_state.current_stream++;
    peer_state.stream_device = (dlg_device){type, id};
    *out = peer_state.stream;
    return status("current_stream");
}

// The awkward places from which consumers run deleters.

void peer_delete(dlg_versioned *managed) {
    managed->deleter(managed);
}

static void *delete_here(void *managed) {
    peer_delete(managed);
    return NULL;
}

void peer_delete_on_new_thread(dlg_versioned *managed) {
    pthread_t thread;
    pthread_create(&thread, NULL, delete_here, managed);
    pthread_join(thread, NULL);
}

void peer_delete_while_raising(dlg_versioned *managed) {
    PyErr_SetString(PyExc_LookupError, "pending");
    peer_delete(managed);
}

// peer_drop_while_raising empties a list, which holds the last reference to something.
void peer_drop_while_raising(PyObject *list) {
    PyErr_SetString(PyExc_LookupError, "pending");
    PyList_SetSlice(list, 0, PY_SSIZE_T_MAX, NULL);
}

static dlg_versioned *late[16];
static int late_count;
static source *watched;

static void delete_late(void) {
    for (int i = 0; i < late_count; i++) {
        (i % 2 ? peer_delete_on_new_thread : peer_delete)(late[i]);
    }
    printf("initialised=%d deleted=%d source_deletes=%ld\n", Py_IsInitialized(), late_count,
           watched->deletes);
}

// peer_delete_at_exit runs the deleter after finalisation, and then reports on a source.
void peer_delete_at_exit(dlg_versioned *managed, source *report_on) {
    if (late_count == 0) {
        atexit(delete_late);
    }
    late[late_count++] = managed;
    watched = report_on;
}
