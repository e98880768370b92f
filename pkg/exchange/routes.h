// What is known about a type.
#pragma once

#include "state.h"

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
