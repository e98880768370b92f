// An iterator over items that a view has read ahead. It ends early once any call has locked an object to
// write, since the rest may then be out of date.
#include "wire.h"

typedef struct {
    PyObject_HEAD PyObject *items; // a list that nothing else changes
    Py_ssize_t taken;
    uint64_t changes;
} run;

static uint64_t changes(void) {
    return __atomic_load_n((const uint64_t *)dlg_pycall->changes, __ATOMIC_RELAXED);
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *items;
    run *self =
        PyArg_ParseTuple(args, "O!", &PyList_Type, &items) ? (run *)PyType_GenericAlloc(type, 0) : NULL;
    if (self) {
        self->items = Py_NewRef(items);
        self->changes = changes();
    }
    return (PyObject *)self;
}

// The first item always comes, so that a busy writer cannot keep a loop from ending.
static PyObject *next(PyObject *object) {
    run *self = (run *)object;
    Py_ssize_t at = self->taken;
    if (at == Py_SIZE(self->items) || (at > 0 && self->changes != changes())) {
        return NULL;
    }
    self->taken = at + 1;
    return Py_XNewRef(PyList_GetItem(self->items, at));
}

static PyObject *taken(PyObject *self, void *Py_UNUSED(closure)) {
    return PyLong_FromSsize_t(((run *)self)->taken);
}

static PyObject *is_current(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(((run *)self)->changes == changes());
}

static int traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((run *)self)->items);
    return 0;
}

static void dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    Py_XDECREF(((run *)self)->items);
    PyObject_GC_Del(self);
    Py_DECREF((PyObject *)type);
}

static PyGetSetDef attributes[] = {
    {"taken", taken, NULL, "How many items it has given.", NULL},
    {"is_current", is_current, NULL, "Whether nothing has been written since it began.", NULL},
    {0}};

static PyType_Slot slots[] = {
    {Py_tp_new, create},
    {Py_tp_iter, PyObject_SelfIter},
    {Py_tp_iternext, next},
    {Py_tp_getset, attributes},
    {Py_tp_traverse, traverse},
    {Py_tp_dealloc, dealloc},
    {0},
};

static PyType_Spec spec = {
    .name = "dlpackgo.Run",
    .basicsize = sizeof(run),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .slots = slots,
};

int dlg_run_init(PyObject *module) {
    static PyObject *type;
    if (!type) {
        type = PyType_FromSpec(&spec);
    }
    return PyModule_AddObjectRef(module, "Run", type);
}
