// What is known about a type, and about the torch tensor behind some memory.
#pragma once

#include "state.h"

// torch.c

DLG_API const dlg_torch *dlg_torch_guards(void);
// dlg_torch_check refuses a tensor that requires grad, or whose values differ from those in its memory.
DLG_API int dlg_torch_check(const dlg_route *route, PyObject *object, PyObject *where);
DLG_API int dlg_torch_note_write(const dlg_torch *torch, PyObject *object);
// dlg_torch_storage gives the address of a dense tensor's storage, and returns whether a lazy clone has it.
DLG_API int dlg_torch_storage(const dlg_torch *torch, PyObject *object, unsigned long long *address);
// dlg_torch_explain replaces a pending error, with torch's pages of C++ trace, by a short one.
DLG_API void dlg_torch_explain(PyObject *where);

// routes.c

DLG_API int dlg_route_of(PyTypeObject *type, dlg_route *route);

// The cache is open addressing over a few slots. It keeps each type alive, so that its address cannot come
// back as another's, and is bounded, so that classes made in a loop are let go again.
static inline size_t dlg_route_slot(PyTypeObject *type) {
    enum { PROBES = 4 };
    size_t home = ((uintptr_t)type * UINT64_C(0x9E3779B97F4A7C15)) >> 58;
    for (size_t i = 0; i < PROBES; i++) {
        size_t slot = (home + i) % DLG_ROUTE_SLOTS;
        if (dlg_exchange->routes[slot].type == (PyObject *)type || !dlg_exchange->routes[slot].type) {
            return slot;
        }
    }
    return home;
}

// dlg_known_route is dlg_route_of for the types seen before, and returns whether this is one.
static inline int dlg_known_route(PyTypeObject *type, dlg_route *route) {
    if (type == dlg_exchange->tensor) {
        *route =
            (dlg_route){.route = DLG_ROUTE_TENSOR, .form = DLG_FORM_TENSOR, .table = dlg_exchange->table};
        return 1;
    }
    DLG_LOCK();
    size_t slot = dlg_route_slot(type);
    int known = dlg_exchange->routes[slot].type == (PyObject *)type;
    if (known) {
        *route = dlg_exchange->routes[slot].entry;
    }
    DLG_UNLOCK();
    return known;
}

// origin.c

// dlg_origin_of returns a borrowed reference to a record's origin, or to None.
DLG_API PyObject *dlg_origin_of(const dlg_shared *shared);
// dlg_import_own imports this module's Tensor, unless torch has moved its memory. It is read-only while its
// origin has a lazy clone.
DLG_API int dlg_import_own(PyObject *tensor, PyObject *where, dlg_record *record);
// dlg_keep_origin completes the import of an object that may have an origin. On failure it releases the
// owner.
DLG_API int dlg_keep_origin(const dlg_route *route, PyObject *object, PyObject *where, dlg_record *record);
// dlg_keep_alias makes a plain torch tensor, to which nobody else has a reference, the record's origin.
DLG_API int dlg_keep_alias(const dlg_torch *torch, PyObject *alias, dlg_record *record);
// dlg_note_write tells the producer of a tensor argument that it has been written in place. That bumps the
// version of a torch tensor, or of the one behind a Tensor, and returns 1. For any other object it does
// nothing, and returns 0. No exception may be pending.
DLG_API int dlg_note_write(PyObject *object);
