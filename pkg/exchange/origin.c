// The origin of memory is the torch tensor that it belongs to. Autograd must hear of writes to that memory,
// and torch may move it, or share it with a lazy clone, behind the back of a Tensor.
//
// A tensor ref keeps its origin as a pair: an alias of the torch tensor, and the address that its storage
// had.
#include "origin.h"

#include "routes.h"
#include "torch.h"

PyObject *dlg_origin_of(const dlg_shared *shared) {
    const dlg_owner *owner = &shared->ref.owner;
    while (owner->kind == DLG_OWNER_SHARED) {
        owner = &((dlg_shared *)owner->ref)->ref.owner;
    }
    return owner->keep && PyTuple_CheckExact(owner->keep) ? owner->keep : Py_None;
}

// guards_of returns what this module knows of torch, which it may so far have met only through another's
// Tensor.
static const dlg_torch *guards_of(PyObject *origin) {
    dlg_route route;
    PyObject *alias = PyTuple_GetItem(origin, 0);
    if (!alias || dlg_route_of(Py_TYPE(alias), &route) < 0) {
        return NULL;
    }
    if (!route.torch) {
        PyErr_Format(PyExc_TypeError, "want a torch tensor as an origin, got %R", Py_TYPE(alias));
    }
    return route.torch;
}

int dlg_keep_alias(const dlg_torch *torch, PyObject *alias, dlg_tensor_ref *ref) {
    unsigned long long address;
    if (dlg_torch_storage(torch, alias, &address) < 0) {
        return -1;
    }
    ref->owner.keep = Py_BuildValue("(OK)", alias, address);
    return ref->owner.keep ? 0 : -1;
}

static int check(PyObject *origin, PyObject *where, dlg_tensor_ref *ref) {
    const dlg_torch *torch = guards_of(origin);
    unsigned long long address;
    int shared = torch ? dlg_torch_storage(torch, PyTuple_GetItem(origin, 0), &address) : -1;
    if (shared < 0) {
        return -1;
    }
    if (address != PyLong_AsUnsignedLongLong(PyTuple_GetItem(origin, 1))) {
        return dlg_fail("BufferError", where,
                        "torch has moved this Tensor's memory, by resize_(), share_memory_() or a write "
                        "after a lazy clone; take the torch tensor again");
    }
    ref->flags |= shared ? DLG_READ_ONLY : 0;
    return 0;
}

int dlg_import_own(PyObject *tensor, PyObject *where, dlg_tensor_ref *ref) {
    PyObject *origin = dlg_origin_of(dlg_shared_of(tensor));
    dlg_tensor_ref_of(ref, dlg_shared_of(tensor));
    if (origin != Py_None && check(origin, where, ref) < 0) {
        dlg_owner_release(&ref->owner, 1);
        return -1;
    }
    return 0;
}

int dlg_keep_origin(const dlg_route *route, PyObject *object, PyObject *where, dlg_tensor_ref *ref) {
    if ((!route->torch && !route->has_origin) || ref->flags & DLG_IS_COPIED || ref->owner.keep) {
        return 0;
    }
    PyObject *keep = route->torch ? DLG_CALL(keep_torch, "(O)", object)
                                  : PyObject_GetAttr(object, dlg_exchange->names[DLG_NAME_ORIGIN]);
    if (keep == Py_None) {
        Py_DECREF(keep);
        return 0;
    }
    ref->owner.keep = keep;
    if (!keep || (!route->torch && check(keep, where, ref) < 0)) {
        dlg_owner_release(&ref->owner, 1);
        return -1;
    }
    return 0;
}

int dlg_note_write(PyObject *object) {
    dlg_route route;
    if (dlg_route_of(Py_TYPE(object), &route) < 0) {
        return -1;
    }
    if (route.torch) {
        return dlg_torch_note_write(route.torch, object) < 0 ? -1 : 1;
    }
    if (route.route != DLG_ROUTE_TENSOR && !route.has_origin) {
        return 0;
    }
    PyObject *origin = route.has_origin ? PyObject_GetAttr(object, dlg_exchange->names[DLG_NAME_ORIGIN])
                                        : Py_NewRef(dlg_origin_of(dlg_shared_of(object)));
    if (!origin || origin == Py_None) {
        return dlg_status(origin);
    }
    const dlg_torch *torch = guards_of(origin);
    int status = torch ? dlg_torch_note_write(torch, PyTuple_GetItem(origin, 0)) : -1;
    Py_DECREF(origin);
    return status < 0 ? -1 : 1;
}
