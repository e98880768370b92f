// The route of each type, decided once.
#include "routes.h"

#include <string.h>

// A table that points back at itself must not hang the walk.
enum { MAX_TABLES = 32 };

static const dlg_exchange_api *find_table(PyObject *attribute) {
    static const char name[] = "dlpack_exchange_api";
    const dlg_exchange_api *table =
        PyCapsule_IsValid(attribute, name) ? PyCapsule_GetPointer(attribute, name) : NULL;
    for (int i = 0; table && i < MAX_TABLES; i++, table = table->prev_api) {
        if (table->version.major == DLG_MAJOR) {
            return table;
        }
    }
    return NULL;
}

// classify returns the object that owns what it puts in entry.
static PyObject *classify(PyTypeObject *type, dlg_route *entry) {
    *entry = (dlg_route){.route = DLG_ROUTE_CAPSULE};
    if (type == &PyCapsule_Type) {
        return Py_NewRef(Py_None);
    }
    PyObject *answer = DLG_CALL(classify, "(O)", type), *attribute;
    const char *name;
    int is_torch;
    if (!answer || !PyArg_ParseTuple(answer, "sOp", &name, &attribute, &is_torch) ||
        (is_torch && !(entry->torch = dlg_torch_guards()))) {
        Py_XDECREF(answer);
        return NULL;
    }
    entry->route = !strcmp(name, "ndarray")  ? DLG_ROUTE_NDARRAY
                   : !strcmp(name, "scalar") ? DLG_ROUTE_SCALAR
                   : !strcmp(name, "torch")  ? DLG_ROUTE_TORCH
                   : !strcmp(name, "table")  ? DLG_ROUTE_TABLE
                                             : DLG_ROUTE_NEGOTIATE;
    if (entry->route == DLG_ROUTE_NDARRAY && PyCapsule_IsValid(attribute, NULL)) {
        entry->numpy = PyCapsule_GetPointer(attribute, NULL);
    }
    entry->table = find_table(attribute);
    entry->has_origin =
        entry->table && PyObject_HasAttr((PyObject *)type, dlg_exchange->names[DLG_NAME_ORIGIN]);
    if (!entry->table && (entry->route == DLG_ROUTE_TABLE || entry->route == DLG_ROUTE_TORCH)) {
        entry->route = DLG_ROUTE_NEGOTIATE;
    }
    return answer;
}

// The cache is open addressing over a few slots. It keeps each type alive, so that its address cannot come
// back as another's, and is bounded, so that classes made in a loop are let go again.
static size_t slot_of(PyTypeObject *type) {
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

int dlg_known_route(PyTypeObject *type, dlg_route *route) {
    if (type == dlg_exchange->tensor) {
        *route = (dlg_route){.route = DLG_ROUTE_TENSOR, .table = dlg_exchange->table};
        return 1;
    }
    DLG_LOCK();
    size_t slot = slot_of(type);
    int known = dlg_exchange->routes[slot].type == (PyObject *)type;
    if (known) {
        *route = dlg_exchange->routes[slot].entry;
    }
    DLG_UNLOCK();
    return known;
}

int dlg_route_of(PyTypeObject *type, dlg_route *route) {
    if (dlg_known_route(type, route) ||
        (dlg_exchange->tensor && PyType_IsSubtype(type, dlg_exchange->tensor) &&
         dlg_known_route(dlg_exchange->tensor, route))) {
        return 0;
    }
    PyObject *answer = classify(type, route);
    if (!answer) {
        return -1;
    }
    DLG_LOCK();
    size_t slot = slot_of(type);
    PyObject *old_type = dlg_exchange->routes[slot].type, *old_answer = dlg_exchange->routes[slot].answer;
    dlg_exchange->routes[slot].type = Py_NewRef((PyObject *)type);
    dlg_exchange->routes[slot].answer = answer;
    dlg_exchange->routes[slot].entry = *route;
    if (route->route == DLG_ROUTE_NDARRAY && !(PyType_GetFlags(type) & Py_TPFLAGS_HEAPTYPE)) {
        __atomic_store_n(&dlg_exchange->ndarray, type, __ATOMIC_RELEASE);
    }
    DLG_UNLOCK();
    Py_XDECREF(old_answer);
    Py_XDECREF(old_type);
    return 0;
}
