// The base of GoIterator that takes its steps. A method in Python would add a fifth to each.
#include "wire.h"

static PyObject *step, *stop; // each is the __self__ of a bound function

// The fields are for an iterator that runs ahead. DLG_LOCK guards the first three.
typedef struct {
    dlg_object object;
    PyObject *batch; // a list of items from Go, or null
    Py_ssize_t taken;
    int is_closed;
    PyThread_type_lock refilling; // keeps the batches in order
    unsigned long refiller;       // the thread that holds that, or 0
} steps;

// A callable's StopIteration would pass for the end of the sequence. It becomes what it does in a generator.
static void replace_stop_iteration(void) {
    PyObject *stray = dlg_take_exception();
    PyErr_SetString(PyExc_RuntimeError, "a callable raised StopIteration inside a Go sequence");
    PyObject *error = dlg_take_exception();
    PyException_SetCause(error, stray);
    dlg_raise(error);
}

// take_step returns null without an exception at the end.
static PyObject *take_step(PyObject *self) {
    PyObject *found = dlg_call(step, &self, 1, NULL);
    if (!found && PyErr_ExceptionMatches(PyExc_StopIteration)) {
        replace_stop_iteration();
    }
    PyObject *item = found && found != Py_None ? Py_NewRef(PyTuple_GetItem(found, 0)) : NULL;
    Py_XDECREF(found);
    return item;
}

// take_ready returns the next item of the batch, or null.
static PyObject *take_ready(steps *self) {
    DLG_LOCK();
    int is_ready = self->batch && self->taken < Py_SIZE(self->batch) && !self->is_closed;
    PyObject *item = is_ready ? Py_NewRef(PyList_GetItem(self->batch, self->taken++)) : NULL;
    DLG_UNLOCK();
    return item;
}

static int lock_refilling(steps *self) {
    unsigned long thread = PyThread_get_thread_ident();
    if (__atomic_load_n(&self->refiller, __ATOMIC_RELAXED) == thread) { // as in a signal handler
        PyErr_SetString(PyExc_ValueError, "the iterator is already running");
        return -1;
    }
    DLG_LOCK();
    self->refilling = self->refilling ? self->refilling : PyThread_allocate_lock();
    DLG_UNLOCK();
    if (!self->refilling) {
        PyErr_NoMemory();
        return -1;
    }
    if (!PyThread_acquire_lock(self->refilling, NOWAIT_LOCK)) {
        PyThreadState *state = PyEval_SaveThread();
        PyThread_acquire_lock(self->refilling, WAIT_LOCK);
        PyEval_RestoreThread(state);
    }
    __atomic_store_n(&self->refiller, thread, __ATOMIC_RELAXED);
    return 0;
}

// refill keeps all but the first item of the next batch, and returns that.
static PyObject *refill(steps *self) {
    PyObject *batch = take_step((PyObject *)self);
    if (!batch) {
        return NULL;
    }
    PyObject *first = Py_NewRef(PyList_GetItem(batch, 0));
    DLG_LOCK();
    PyObject *used_up = self->batch;
    self->batch = batch;
    self->taken = 1;
    DLG_UNLOCK();
    Py_XDECREF(used_up);
    return first;
}

static PyObject *take_ahead(steps *self) {
    PyObject *item = take_ready(self);
    if (item || lock_refilling(self) < 0) {
        return item;
    }
    item = take_ready(self); // another thread may have refilled it meanwhile
    item = item ? item : refill(self);
    __atomic_store_n(&self->refiller, 0, __ATOMIC_RELAXED);
    PyThread_release_lock(self->refilling);
    return item;
}

// has_stepping is false for an iterator from before a fork, which Go then refuses.
static int has_stepping(PyObject *self, int stepping) {
    const dlg_reference *go = &((dlg_object *)self)->go;
    return go->stepping == stepping && go->handle.generation == dlg_core->generation;
}

static PyObject *next(PyObject *self) {
    // A loop in C, such as that of sum(), never looks for signals itself.
    if (PyErr_CheckSignals() < 0) {
        return NULL;
    }
    return has_stepping(self, DLG_RUNS_AHEAD) ? take_ahead((steps *)self) : take_step(self);
}

static PyObject *close_steps(PyObject *self, PyObject *Py_UNUSED(none)) {
    DLG_LOCK();
    ((steps *)self)->is_closed = 1;
    DLG_UNLOCK();
    return dlg_call(stop, &self, 1, NULL);
}

static PyObject *runs_ahead(PyObject *self, void *Py_UNUSED(closure)) {
    return PyBool_FromLong(has_stepping(self, DLG_RUNS_AHEAD));
}

static void finalize(PyObject *self) {
    if (!has_stepping(self, DLG_MUST_CLOSE)) {
        return;
    }
    PyObject *type, *pending, *traceback;
    PyErr_Fetch(&type, &pending, &traceback);
    if (dlg_status(dlg_call(stop, &self, 1, NULL)) < 0) {
        PyErr_WriteUnraisable(self);
    }
    PyErr_Restore(type, pending, traceback);
}

// A batch has only numbers and strings, so it is in no cycle.
static int traverse(PyObject *self, visitproc visit, void *arg) {
    return ((traverseproc)PyType_GetSlot(dlg_pycall->object, Py_tp_traverse))(self, visit, arg);
}

static int clear(PyObject *self) {
    return ((inquiry)PyType_GetSlot(dlg_pycall->object, Py_tp_clear))(self);
}

static void dealloc(PyObject *object) {
    steps *self = (steps *)object;
    Py_XDECREF(self->batch);
    if (self->refilling) {
        PyThread_free_lock(self->refilling);
    }
    ((destructor)PyType_GetSlot(dlg_pycall->object, Py_tp_dealloc))(object);
}

static PyMethodDef methods[] = {
    {"close", close_steps, METH_NOARGS, "close($self, /)\n--\n\nStop the sequence now."},
    {0},
};

static PyGetSetDef getters[] = {{"_runs_ahead", runs_ahead, NULL, "Whether next() never waits.", NULL}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_iter, PyObject_SelfIter}, {Py_tp_iternext, next},  {Py_tp_finalize, finalize},
    {Py_tp_traverse, traverse},      {Py_tp_clear, clear},    {Py_tp_dealloc, dealloc},
    {Py_tp_methods, methods},        {Py_tp_getset, getters}, {0}};

static PyType_Spec spec = {
    .name = "dlpackgo.Steps",
    .basicsize = sizeof(steps),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .slots = slots,
};

static PyObject *builtin(PyObject *module, const char *name) {
    PyObject *function = PyObject_CallMethod(module, "function", "s", name);
    PyObject *self = function ? Py_NewRef(PyCFunction_GetSelf(function)) : NULL;
    Py_XDECREF(function);
    return self;
}

int dlg_iterator_init(PyObject *module) {
    static PyObject *type;
    if (!type) {
        step = builtin(module, ":next");
        stop = step ? builtin(module, ":close") : NULL;
        type = stop ? PyType_FromSpecWithBases(&spec, (PyObject *)dlg_pycall->object) : NULL;
    }
    return PyModule_AddObjectRef(module, "Steps", type);
}
