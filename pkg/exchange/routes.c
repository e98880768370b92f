// The route of each type, decided once.
#include "routes.h"

#include <string.h>

#include "torch.h"

// A table that points back at itself must not hang the walk.
enum { MAX_TABLES = 32 };

static const dlg_exchange_api *find_table(PyObject *attribute) {
    static const char name[] = "dlpack_exchange_api";
    const dlg_exchange_api *table =
        PyCapsule_IsValid(attribute, name) ? PyCapsule_GetPointer(attribute, name) : NULL;
    for (int i = 0; table && i < MAX_TABLES; i++) {
        if (table->version.major == DLG_MAJOR) {
            return table;
        }
        table = table->prev_api;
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
    static const char *const fields[] = {"route", "capsule", "form", "may_be_column", NULL};
    if (!answer ||
        dlg_read_fields(answer, "sOip", fields, &name, &attribute, &entry->form, &entry->may_be_column) < 0) {
        Py_XDECREF(answer);
        return NULL;
    }
    if (entry->form == DLG_FORM_TORCH) {
        entry->torch = dlg_torch_guards();
        if (!entry->torch) {
            Py_DECREF(answer);
            return NULL;
        }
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
    size_t slot = dlg_route_slot(type);
    PyObject *old_type = dlg_exchange->routes[slot].type, *old_answer = dlg_exchange->routes[slot].answer;
    dlg_exchange->routes[slot].type = Py_NewRef((PyObject *)type);
    dlg_exchange->routes[slot].answer = answer;
    dlg_exchange->routes[slot].entry = *route;
    DLG_UNLOCK();
    Py_XDECREF(old_answer);
    Py_XDECREF(old_type);
    return 0;
}
