// The base of generated classes. The handle is out of Python's reach, so it cannot be forged, shared
// or released twice.
#include "pycall.h"

PyObject *dlg_object_new(PyObject *class, dlg_reference *go) {
    if (!class) {
        return NULL;
    }
    if (!PyType_Check(class) || !PyType_IsSubtype((PyTypeObject *)class, dlg_pycall->object)) {
        return PyErr_Format(PyExc_TypeError, "%R is not a generated class", class);
    }
    dlg_object *self = (dlg_object *)PyType_GenericAlloc((PyTypeObject *)class, 0);
    if (self) {
        self->go = *go;
        go->handle.kind = DLG_OWNER_NONE;
    }
    return (PyObject *)self;
}

static PyObject *read_in_turn(const dlg_reference *go, const dlg_field *field) {
    const uint64_t *activity = (const uint64_t *)dlg_pycall->turns;
    uint64_t before = __atomic_load_n(activity, __ATOMIC_ACQUIRE);
    if (!go->fields || go->class != field->class || go->handle.generation != dlg_core->generation ||
        (uint32_t)before) {
        return Py_NewRef(Py_None);
    }
    PyObject *number = dlg_number_at((const char *)go->fields + field->offset, field->format);
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    if (number && __atomic_load_n(activity, __ATOMIC_RELAXED) != before) {
        Py_DECREF(number);
        return Py_NewRef(Py_None);
    }
    return number;
}

PyObject *dlg_object_read(PyObject *object, const dlg_field *field) {
    if (!PyObject_TypeCheck(object, dlg_pycall->object) || ((dlg_object *)object)->copy_of) {
        return Py_NewRef(Py_None);
    }
    DLG_LOCK();
    PyObject *number = read_in_turn(&((dlg_object *)object)->go, field);
    DLG_UNLOCK();
    return number;
}

static dlg_object *whole_of(dlg_object *copy) {
    while (!PyUnicode_Check(copy->copy_of)) {
        copy = (dlg_object *)copy->copy_of;
    }
    return copy;
}

void dlg_object_used(dlg_object *copy) {
    __atomic_store_n(&whole_of(copy)->unused, 0, __ATOMIC_RELAXED);
}

int dlg_object_changed(dlg_object *copy) {
    dlg_object *whole = whole_of(copy);
    int alone = Py_REFCNT((PyObject *)whole) == 1;
    for (dlg_object *part = copy; part != whole; part = (dlg_object *)part->copy_of) {
        alone = alone && Py_REFCNT((PyObject *)part) == 1;
    }
    PyObject *warned = alone ? DLG_CALL(warn_if_unnamed, "(OO)", whole->copy_of, copy) : Py_NewRef(Py_False);
    __atomic_store_n(&whole->unused, warned == Py_False, __ATOMIC_RELAXED);
    Py_XDECREF(warned);
    return warned ? 0 : -1;
}

static int warn_lost(void *field) {
    if (dlg_status(DLG_CALL(warn_lost, "(O)", field)) < 0) {
        PyErr_WriteUnraisable(field);
    }
    return 0;
}

// list_dropped returns whether there was room for a handle.
static int list_dropped(uint64_t handle) {
    dlg_dropped *d = &dlg_pycall->dropped;
    DLG_LOCK();
    int has_room = d->listed - __atomic_load_n(&d->released, __ATOMIC_ACQUIRE) < DLG_DROPPED_ROOM;
    if (has_room) {
        d->handles[d->listed % DLG_DROPPED_ROOM] = handle;
        __atomic_store_n(&d->listed, d->listed + 1, __ATOMIC_SEQ_CST);
    }
    DLG_UNLOCK();
    return has_room;
}

static void drop(dlg_reference *go) {
    if (go->handle.kind == DLG_OWNER_NONE) {
        return;
    }
    // An iterator stops at once.
    if (go->class != DLG_ITERATOR_CLASS && go->handle.generation == dlg_core->generation &&
        list_dropped(go->handle.ref)) {
        if (__atomic_load_n(&dlg_pycall->dropped.wanted, __ATOMIC_SEQ_CST)) {
            return;
        }
        go->handle.ref = 0;
    }
    dlg_owner_release(&go->handle, 1);
}

static void dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    dlg_object dead = *(dlg_object *)self;
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    drop(&dead.go);
    if (dead.unused) {
        dlg_with_gil(warn_lost, dead.copy_of, NULL);
    }
    Py_XDECREF(dead.copy_of);
    Py_DECREF((PyObject *)type);
}

static PyObject *swap(PyObject *self, PyObject *other) {
    if (!PyObject_TypeCheck(other, dlg_pycall->object)) {
        return PyErr_Format(PyExc_TypeError, "want a Go object, got %R", Py_TYPE(other));
    }
    DLG_LOCK();
    dlg_reference mine = ((dlg_object *)self)->go;
    ((dlg_object *)self)->go = ((dlg_object *)other)->go;
    ((dlg_object *)other)->go = mine;
    DLG_UNLOCK();
    return Py_NewRef(Py_None);
}

static PyMethodDef methods[] = {
    {"_swap", swap, METH_O, "_swap($self, other, /)\n--\n\nExchange Go values with another object."},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "A handle on a Go value."},
    {Py_tp_new, PyType_GenericNew},
    {Py_tp_dealloc, dealloc},
    {Py_tp_methods, methods},
    {0},
};

static PyType_Spec spec = {
    .name = "dlpackgo.Handle",
    .basicsize = sizeof(dlg_object),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = slots,
};

PyObject *dlg_object_type_new(void) {
    return PyType_FromSpec(&spec);
}
