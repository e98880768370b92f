// The methods and constructors of generated classes.
//
// Each is written in Python too, and that form gives help() and inspect all that they show. But a frame of
// Python's costs as much as the rest of a short call. So this object takes its place in the class, does its
// work in C, and leaves it every attribute. Arguments that do not fit go to it as well, so that Python says
// what is wrong.
#include "wire.h"

typedef struct {
    dlg_wrapper wrapper; // of the form in Python
    PyObject *arguments; // with which it was made, and which keep the rest alive
    PyObject *detail;    // of a constructor: its fields, or what finishes it
} method;

static PyObject *call_in_python(method *self, PyObject *const *args, Py_ssize_t nargs, PyObject *names) {
    return dlg_pycall->vectorcall(self->wrapper.wrapped, args, (size_t)nargs, names);
}

static PyObject *call_method(PyObject *object, PyObject *const *args, size_t count, PyObject *names) {
    method *self = (method *)object;
    Py_ssize_t nargs = DLG_ARGUMENT_COUNT(count);
    dlg_signature *s = dlg_signature_of(self->wrapper.bound);
    if (!s) {
        return NULL;
    }
    if (names || nargs != s->fixed) {
        return dlg_bind_and_call(s, args, nargs, names, self->wrapper.wrapped, NULL);
    }
    return dlg_call_bound(s, args, NULL, 0, NULL);
}

// The items of the tuple for each field of a struct.
enum { FIELD_NAME, FIELD_SETTER, FIELD_DEFAULT };

static PyObject *field_item(PyObject *fields, Py_ssize_t field, int item) {
    return PyTuple_GetItem(PyTuple_GetItem(fields, field), item);
}

// find_field returns the number of fields if none has the name.
static Py_ssize_t find_field(PyObject *fields, PyObject *name) {
    Py_ssize_t field = 0;
    while (field < Py_SIZE(fields) && field_item(fields, field, FIELD_NAME) != name) {
        field++;
    }
    return field;
}

// bind_fields stores the value of each field, or null. It returns whether the arguments fit, with the very
// strings for names that the compiler has interned.
static int bind_fields(PyObject *fields, PyObject *const *args, Py_ssize_t nargs, PyObject *names,
                       PyObject **values) {
    if (nargs > Py_SIZE(fields) || Py_SIZE(fields) > DLG_MAX_PARAMETERS) {
        return 0;
    }
    for (Py_ssize_t field = 0; field < Py_SIZE(fields); field++) {
        values[field] = field < nargs ? args[field] : NULL;
    }
    for (Py_ssize_t k = 0; names && k < Py_SIZE(names); k++) {
        Py_ssize_t field = find_field(fields, PyTuple_GetItem(names, k));
        if (field == Py_SIZE(fields) || values[field]) {
            return 0;
        }
        values[field] = args[nargs + k];
    }
    return 1;
}

static PyObject *call_filling(PyObject *object, PyObject *const *args, size_t count, PyObject *names) {
    method *self = (method *)object;
    Py_ssize_t nargs = DLG_ARGUMENT_COUNT(count);
    PyObject *fields = self->detail, *values[DLG_MAX_PARAMETERS];
    if (nargs == 0 || !bind_fields(fields, args + 1, nargs - 1, names, values)) {
        return call_in_python(self, args, nargs, names);
    }
    PyObject *none = dlg_call_function(self->wrapper.bound, args, 1, NULL, NULL);
    for (Py_ssize_t field = 0; none && field < Py_SIZE(fields); field++) {
        if (!values[field] || values[field] == field_item(fields, field, FIELD_DEFAULT)) {
            continue;
        }
        PyObject *setter = dlg_self_of(field_item(fields, field, FIELD_SETTER));
        Py_DECREF(none);
        none = dlg_call(setter, (PyObject *[]){args[0], values[field]}, 2, NULL);
    }
    return none;
}

// fits tells whether a function takes so many arguments by position.
static int fits(const dlg_signature *s, Py_ssize_t count) {
    return count < s->fixed ? s->parameters[count].optional : count == s->fixed || s->variadic;
}

static PyObject *call_making(PyObject *object, PyObject *const *args, size_t count, PyObject *names) {
    method *self = (method *)object;
    Py_ssize_t nargs = DLG_ARGUMENT_COUNT(count);
    dlg_signature *s = dlg_signature_of(self->wrapper.bound);
    if (!s) {
        return NULL;
    }
    if (names || nargs == 0 || !fits(s, nargs - 1)) {
        return call_in_python(self, args, nargs, names);
    }
    int is_refused = 0;
    PyObject *made = dlg_call_function(self->wrapper.bound, args + 1, nargs - 1, NULL, &is_refused);
    if (made && dlg_reference_of(made)) {
        PyObject *none = dlg_object_init(args[0], dlg_reference_of(made));
        Py_DECREF(made);
        return none;
    }
    if (!made && !(is_refused && PyErr_ExceptionMatches(PyExc_TypeError))) {
        return NULL;
    }
    PyObject *outcome = made ? made : dlg_take_exception();
    PyObject *all = PyTuple_New(2 + nargs), *none = NULL;
    if (all) {
        PyTuple_SetItem(all, 0, PyBool_FromLong(!made));
        PyTuple_SetItem(all, 1, Py_NewRef(outcome));
        for (Py_ssize_t i = 0; i < nargs; i++) {
            PyTuple_SetItem(all, 2 + i, Py_NewRef(args[i]));
        }
        none = PyObject_CallObject(self->detail, all);
        Py_DECREF(all);
    }
    Py_DECREF(outcome);
    return none;
}

static PyObject *bind(PyObject *self, PyObject *instance, PyObject *Py_UNUSED(type)) {
    return instance ? dlg_pycall->bind_method(self, instance) : Py_NewRef(self);
}

// pickle and copy know a function by its type, and anything else by this.
static PyObject *reduce(PyObject *self, PyObject *Py_UNUSED(protocol)) {
    return PyObject_GetAttrString(self, "__qualname__");
}

static PyObject *attribute(PyObject *self, PyObject *name) {
    if (PyUnicode_CompareWithASCIIString(name, "__reduce_ex__") == 0) {
        return PyObject_GenericGetAttr(self, name);
    }
    return PyObject_GetAttr(((method *)self)->wrapper.wrapped, name);
}

static int traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((method *)self)->arguments);
    return 0;
}

static void dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    PyObject_ClearWeakRefs(self);
    Py_XDECREF(((method *)self)->arguments);
    PyObject_GC_Del(self);
    Py_DECREF((PyObject *)type);
}

static PyMethodDef methods[] = {{"__reduce_ex__", reduce, METH_O, NULL}, {0}};

static PyType_Slot slots[] = {
    {Py_tp_descr_get, bind},    {Py_tp_getattro, attribute}, {Py_tp_dealloc, dealloc},
    {Py_tp_traverse, traverse}, {Py_tp_methods, methods},    {0},
};

PyObject *dlg_method_type_new(void) {
    return dlg_wrapper_type_new((PyType_Spec){
        .name = "dlpackgo.method",
        .basicsize = sizeof(method),
        .flags = Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_METHOD_DESCRIPTOR,
        .slots = slots,
    });
}

static PyObject *create(dlg_vectorcall call, PyObject *args) {
    PyObject *in_python, *bound, *detail = NULL;
    if (!PyArg_ParseTuple(args, call == call_method ? "OO" : "OOO", &in_python, &bound, &detail)) {
        return NULL;
    }
    if (!dlg_self_of(bound)) {
        return PyErr_Format(PyExc_TypeError, "want a bound function, got %R", bound);
    }
    method *self = (method *)PyType_GenericAlloc(dlg_pycall->method, 0);
    if (self) {
        self->wrapper.call = call;
        self->wrapper.wrapped = in_python;
        self->arguments = Py_NewRef(args);
        self->wrapper.bound = dlg_function_of(dlg_self_of(bound));
        self->detail = detail;
    }
    return (PyObject *)self;
}

PyObject *dlg_method(PyObject *Py_UNUSED(extension), PyObject *args) {
    return create(call_method, args);
}

PyObject *dlg_filling(PyObject *Py_UNUSED(extension), PyObject *args) {
    return create(call_filling, args);
}

PyObject *dlg_making(PyObject *Py_UNUSED(extension), PyObject *args) {
    return create(call_making, args);
}
