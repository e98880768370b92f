// The base of generated classes. The handle is out of Python's reach, so it cannot be forged, shared
// or released twice.
#include "reference.h"

#include <string.h>
#include <structmember.h>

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

dlg_reference *dlg_reference_of(PyObject *object) {
    return PyObject_TypeCheck(object, dlg_pycall->object) ? &((dlg_object *)object)->go : NULL;
}

PyObject *dlg_object_init(PyObject *object, dlg_reference *go) {
    if (!PyObject_TypeCheck(object, dlg_pycall->object)) {
        return PyErr_Format(PyExc_TypeError, "want a Go object, got %R", Py_TYPE(object));
    }
    DLG_LOCK();
    dlg_reference old = ((dlg_object *)object)->go;
    ((dlg_object *)object)->go = *go;
    old.handle.next = go->handle.next;
    *go = old;
    DLG_UNLOCK();
    return Py_NewRef(Py_None);
}

// C reads Go's structs between glance_begin and glance_end, which returns whether no call had a turn
// meanwhile.
static uint64_t glance_begin(void) {
    DLG_LOCK();
    return __atomic_load_n((const uint64_t *)dlg_pycall->activity, __ATOMIC_ACQUIRE);
}

static int glance_end(uint64_t before) {
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    uint64_t after = __atomic_load_n((const uint64_t *)dlg_pycall->activity, __ATOMIC_RELAXED);
    DLG_UNLOCK();
    return after == before && !(uint32_t)before;
}

// fields_of returns the struct of a Go object, or null if Go must be asked about it.
static const char *fields_of(PyObject *object, uint32_t class) {
    const dlg_object *o = (dlg_object *)object;
    if (!o->go.fields || o->go.class != class || o->go.handle.generation != dlg_core->generation) {
        return NULL;
    }
    return o->go.is_part ? __atomic_load_n((const char **)o->go.fields, __ATOMIC_RELAXED)
                         : (const char *)o->go.fields;
}

PyObject *dlg_object_read(PyObject *object, const dlg_field *field) {
    if (!PyObject_TypeCheck(object, dlg_pycall->object)) {
        return Py_NewRef(Py_None);
    }
    uint64_t before = glance_begin();
    const char *fields = fields_of(object, field->class);
    PyObject *number = fields ? dlg_number_at(fields + field->offset, field->format) : Py_NewRef(Py_None);
    if (!glance_end(before) && number) {
        Py_DECREF(number);
        return Py_NewRef(Py_None);
    }
    return number;
}

int dlg_objects_pack(PyObject *const *objects, size_t count, dlg_packing packing, char *into) {
    PyTypeObject *type = Py_TYPE(objects[0]);
    if (!PyType_IsSubtype(type, dlg_pycall->object)) {
        return 0;
    }
    uint64_t before = glance_begin();
    size_t i = 0;
    for (; i < count && Py_TYPE(objects[i]) == type; i++) {
        const char *fields = fields_of(objects[i], packing.class);
        if (!fields) {
            break;
        }
        memcpy(into + i * packing.size, fields, packing.size);
    }
    return glance_end(before) && i == count;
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

// Every class derives from this one in Python, and so takes part in its collections.
static int traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((dlg_object *)self)->held);
    return 0;
}

static int clear(PyObject *self) {
    Py_CLEAR(((dlg_object *)self)->held);
    return 0;
}

static void dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    dlg_reference go = ((dlg_object *)self)->go;
    clear(self);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    drop(&go);
    Py_DECREF((PyObject *)type);
}

static PyObject *swap(PyObject *self, PyObject *other) {
    if (!PyObject_TypeCheck(other, dlg_pycall->object)) {
        return PyErr_Format(PyExc_TypeError, "want a Go object, got %R", Py_TYPE(other));
    }
    return dlg_object_init(self, &((dlg_object *)other)->go);
}

static PyMethodDef methods[] = {
    {"_swap", swap, METH_O, "_swap($self, other, /)\n--\n\nExchange Go values with another object."},
    {0},
};

static PyMemberDef members[] = {
    {"_held", T_OBJECT, offsetof(dlg_object, held), 0, "What the object keeps alive for Go."},
    {0},
};

static PyType_Slot slots[] = {
    {Py_tp_doc, "A handle on a Go value."},
    {Py_tp_new, PyType_GenericNew},
    {Py_tp_dealloc, dealloc},
    {Py_tp_traverse, traverse},
    {Py_tp_clear, clear},
    {Py_tp_methods, methods},
    {Py_tp_members, members},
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
