// Python objects become dlg_values. What does not fit its parameter is left for Go to explain.
#include "collect.h"

#include <math.h>
#include <string.h>

#include "../../../exchange/ndarray.h"

enum { MAX_NESTING = 100 };

// The size of an argument from which it is worth looking for containers that it has in several places.
enum { REPEATS_FROM = 4096 };

// A tally is what has been read of one argument. Sizes are in values, as for DLG_MAX_REPEATED.
typedef struct {
    size_t size, repeated, tensors;
    PyObject *readings; // a dict of the addresses of readings, by that of their container; or null
} tally;

// A reading is a container that has been read, and may come again.
typedef struct {
    const dlg_value *value;
    size_t size;
    int depth, has_tensors;
} reading;

typedef struct {
    dlg_frame *frame;
    PyObject *where;
    int mode;
    tally *tally; // null outside containers
} collector;

static int collect(const collector *c, PyObject *object, int depth, dlg_value *value);

static int set(dlg_value *value, uint32_t kind, uint64_t word, uint64_t count) {
    value->kind = kind;
    value->flags = 0;
    value->class = 0;
    value->word = word;
    value->count = count;
    return 0;
}

static int collect_int(PyObject *object, dlg_value *value) {
    int overflow;
    long long number = PyLong_AsLongLongAndOverflow(object, &overflow);
    if (!overflow) {
        return set(value, DLG_INT, (uint64_t)number, 0);
    }
    unsigned long long large = PyLong_AsUnsignedLongLong(object);
    if (!PyErr_Occurred()) {
        return set(value, DLG_UINT, large, 0);
    }
    PyErr_Clear();
    double huge = PyLong_AsDouble(object);
    if (PyErr_Occurred()) {
        PyErr_Clear();
        huge = overflow * INFINITY;
    }
    return set(value, DLG_HUGE, (dlg_bits){huge}.word, 0);
}

static int collect_bytes(PyObject *bytes, uint32_t kind, dlg_value *value) {
    return bytes ? set(value, kind, (uintptr_t)PyBytes_AsString(bytes), (uint64_t)PyBytes_Size(bytes)) : -1;
}

static inline int collect_str(const collector *c, PyObject *object, dlg_value *value) {
    Py_ssize_t size;
    const char *text = PyUnicode_AsUTF8AndSize(object, &size);
    if (text) {
        return set(value, DLG_STR, (uintptr_t)text, (uint64_t)size);
    }
    // A Go string may hold any bytes, as a file name does.
    PyErr_Clear();
    return collect_bytes(
        dlg_frame_keep(c->frame, PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape")), DLG_STR,
        value);
}

// collect_first reads an item, and files the reading under key if it is a container.
static int collect_first(const collector *c, PyObject *item, PyObject *key, int depth, dlg_value *value) {
    tally before = *c->tally;
    if (collect(c, item, depth, value) < 0) {
        return -1;
    }
    if (c->tally->size == before.size) {
        return 0;
    }
    reading *first = dlg_frame_take(c->frame, sizeof *first);
    if (!first) {
        return -1;
    }
    *first = (reading){value, c->tally->size - before.size, depth, c->tally->tensors != before.tensors};
    PyObject *address = PyLong_FromVoidPtr(first);
    int status = address ? PyDict_SetItem(c->tally->readings, key, address) : -1;
    Py_XDECREF(address);
    return status;
}

// collect_shared reads an item that may stand elsewhere too. Containers of repeated containers multiply, so
// that a few bytes can stand for more than there is memory. A repeat is therefore counted, and not read
// again.
static int collect_shared(const collector *c, PyObject *item, int depth, dlg_value *value) {
    tally *t = c->tally;
    if (!t->readings) {
        t->readings = dlg_frame_keep(c->frame, PyDict_New());
    }
    PyObject *key = t->readings ? PyLong_FromVoidPtr(item) : NULL;
    if (!key) {
        return -1;
    }
    PyObject *found = PyDict_GetItem(t->readings, key);
    const reading *first = found ? PyLong_AsVoidPtr(found) : NULL;
    int status = 0;
    if (first && t->repeated + first->size > DLG_MAX_REPEATED) {
        status =
            dlg_fail("ValueError", c->where,
                     "it has the same containers in so many places that they come to over %d more values",
                     DLG_MAX_REPEATED);
    } else if (!first) {
        status = collect_first(c, item, key, depth, value);
    } else if (first->has_tensors || depth > first->depth) {
        // Each place needs its own tensor ref of a tensor, and a deeper one may be too deep.
        size_t repeated = t->repeated + first->size;
        status = collect_first(c, item, key, depth, value);
        t->repeated = repeated;
    } else {
        *value = *first->value;
        t->size += first->size;
        t->repeated += first->size;
    }
    Py_DECREF(key);
    return status;
}

// may_repeat reports whether an item may be a container to which there are more references than expected.
static int may_repeat(PyObject *item, Py_ssize_t expected) {
    return Py_REFCNT(item) > expected && item != Py_None && !PyLong_CheckExact(item) &&
           !PyUnicode_CheckExact(item) && !PyFloat_CheckExact(item) && !PyBool_Check(item);
}

// collect_items reads a snapshot, since the caller's container may change while Go runs.
static int collect_items(const collector *c, PyObject *object, uint32_t kind, int depth, dlg_value *value) {
    PyObject *tuple = dlg_frame_keep(c->frame, dlg_snapshot(object));
    if (!tuple) {
        return -1;
    }
    if (depth >= MAX_NESTING) {
        return dlg_fail("ValueError", c->where, "containers are nested more than %d deep", MAX_NESTING);
    }
    size_t count = (size_t)Py_SIZE(tuple);
    dlg_value *items = dlg_frame_take(c->frame, count * sizeof *items + 8);
    tally own = {0};
    collector inner = {c->frame, c->where, c->mode, c->tally ? c->tally : &own};
    inner.tally->size += DLG_CONTAINER_COST + count;
    for (size_t i = 0; items && i < count; i++) {
        PyObject *item = PyTuple_GetItem(tuple, (Py_ssize_t)i);
        if (PyUnicode_CheckExact(item)) { // the commonest item, which needs none of the rest
            items[i].source = item;
            if (collect_str(c, item, &items[i]) < 0) {
                return -1;
            }
            continue;
        }
        int is_shared = inner.tally->size > REPEATS_FROM && may_repeat(item, tuple == object ? 1 : 2);
        if ((is_shared ? collect_shared : collect)(&inner, item, depth + 1, &items[i]) < 0) {
            return -1;
        }
        inner.tally->tensors += items[i].kind == DLG_TENSOR;
    }
    return items ? set(value, kind, (uintptr_t)items, kind == DLG_DICT ? count / 2 : count) : -1;
}

PyObject *dlg_snapshot(PyObject *container) {
    if (!PyDict_Check(container)) {
        return PySequence_Tuple(container);
    }
    PyObject *pairs = PyDict_Items(container);
    PyObject *flat = pairs ? PyTuple_New(2 * PyList_Size(pairs)) : NULL;
    for (Py_ssize_t i = 0; flat && i < Py_SIZE(flat); i++) {
        PyTuple_SetItem(flat, i, Py_NewRef(PyTuple_GetItem(PyList_GetItem(pairs, i / 2), i % 2)));
    }
    Py_XDECREF(pairs);
    return flat;
}

// is_subclass reports whether an object's class was written in Python.
static int is_subclass(dlg_object *object) {
    PyTypeObject *type = Py_TYPE((PyObject *)object);
    if (object->go.item_mode) {
        PyObject *number = PyDict_GetItem(dlg_pycall->numbers, (PyObject *)type);
        return number && PyLong_AsLong(number) < 0;
    }
    // Any other generated class has two bases: the runtime package's GoObject, and then ours.
    PyTypeObject *base = PyType_GetSlot(type, Py_tp_base);
    return base != dlg_pycall->object && PyType_GetSlot(base, Py_tp_base) != dlg_pycall->object;
}

static int collect_object(const collector *c, dlg_object *object, dlg_value *value) {
    const dlg_owner *handle = &object->go.handle;
    if (handle->kind == DLG_OWNER_NONE && dlg_hasattr((PyObject *)object, "_implements")) {
        c->frame->has_python = 1;
        return set(value, DLG_PYTHON, 0, 0); // its class derives from an interface
    }
    if (handle->kind == DLG_OWNER_NONE) {
        return dlg_fail("TypeError", c->where,
                        "the object holds no Go value, because its __init__ has not run");
    }
    if (handle->generation != dlg_core->generation &&
        dlg_status(DLG_CALL(inherit, "(OO)", object, c->where)) < 0) {
        return -1;
    }
    set(value, DLG_OBJECT, handle->ref, 0);
    value->flags = is_subclass(object) ? DLG_SUBCLASS : 0;
    c->frame->has_python |= value->flags;
    if (object->go.locks_around) {
        value->flags |= DLG_LOCKS_AROUND;
        c->frame->has_parts = 1;
    }
    value->flags |= PyCallable_Check((PyObject *)object) ? DLG_CALLS : 0;
    return 0;
}

// is_async returns whether calling an object only makes a coroutine, or -1.
static int is_async(PyObject *callable) {
    if (PyCFunction_Check(callable) || PyType_Check(callable)) {
        return 0;
    }
    if (Py_TYPE(callable) == dlg_pycall->function) { // as a rule, and much sooner than by the hook
        enum { COROUTINE = 0x80, ASYNC_GENERATOR = 0x200 };
        PyObject *code = PyObject_GetAttr(callable, dlg_pycall->code);
        PyObject *flags = code ? PyObject_GetAttr(code, dlg_pycall->flags) : NULL;
        int is = flags ? (PyLong_AsLong(flags) & (COROUTINE | ASYNC_GENERATOR)) != 0 : -1;
        Py_XDECREF(flags);
        Py_XDECREF(code);
        return is;
    }
    PyObject *answer = DLG_CALL(is_async, "(O)", callable);
    int is = answer ? answer == Py_True : -1;
    Py_XDECREF(answer);
    return is;
}

// collect_opaque reads an object that Go does not look into.
static int collect_opaque(const collector *c, PyObject *object, dlg_value *value) {
    c->frame->has_python = 1;
    PyObject *self = dlg_self_of(object);
    if (self) {
        const dlg_signature *bound = dlg_signature_of(dlg_function_of(self));
        return bound ? set(value, DLG_CALLABLE, bound->number, 0) : -1;
    }
    if (!PyCallable_Check(object)) {
        return set(value, DLG_PYTHON, 0, 0);
    }
    int awaits = is_async(object);
    set(value, DLG_CALLABLE, 0, 0);
    value->flags = awaits ? DLG_ASYNC : 0;
    return awaits < 0 ? -1 : 0;
}

static inline __attribute__((always_inline)) int collect_tensor(const collector *c, const dlg_route *route,
                                                                PyObject *object, dlg_value *value) {
    dlg_frame *frame = c->frame;
    dlg_tensor_ref *ref = dlg_frame_take(frame, sizeof *ref + DLG_DIMS * sizeof(int64_t));
    if (!ref) {
        return -1;
    }
    int64_t *dims = (int64_t *)(ref + 1);
    int status = dlg_import(route, object, c->where, c->mode == DLG_MODE_LEND, ref, dims);
    if (status != 0) {
        frame->free = (char *)ref;
        return status;
    }
    frame->free = (char *)(dims + (ref->tensor.shape == dims ? 2 * ref->tensor.ndim : 0));
    dlg_frame_own(frame, &ref->owner);
    if (ref->flags & DLG_IS_COPIED &&
        dlg_count_copy(object, ref, frame->no_copies ? DLG_COPY_NEVER : DLG_COPY_ALWAYS, c->where) < 0) {
        return -1;
    }
    if (c->mode != DLG_MODE_LEND && !dlg_share(ref, c->where)) {
        return -1;
    }
    return set(value, DLG_TENSOR, (uintptr_t)ref, (uint64_t)route->form);
}

// collect_other reads NumPy's scalars, and whatever else acts as a number, a sequence or a mapping.
static int collect_other(const collector *c, PyObject *object, int depth, dlg_value *value) {
    PyObject *plain = DLG_CALL(builtin_value, "(O)", object);
    if (!dlg_frame_keep(c->frame, plain)) {
        return -1;
    }
    if (plain == Py_None) {
        return collect_opaque(c, object, value);
    }
    int status = collect(c, plain, depth, value);
    if (status == 0 && value->kind == DLG_OBJECT) { // the variable of a runtime.ref
        value->flags |= DLG_STANDS_IN;
        return 0;
    }
    int is_frozen = status == 0 && PyDict_Check(plain) && !dlg_hasattr(object, "__setitem__");
    value->flags = DLG_STANDS_IN | (is_frozen ? DLG_FROZEN : 0);
    value->source = object;
    return status;
}

// collect_plain reads anything but a Go object, as its built-in base or its protocols suggest.
static int collect_plain(const collector *c, PyObject *object, unsigned long flags, int depth,
                         dlg_value *value) {
    PyTypeObject *type = Py_TYPE(object);
    if (flags & Py_TPFLAGS_LONG_SUBCLASS) {
        return type == &PyBool_Type ? set(value, DLG_BOOL, object == Py_True, 0) : collect_int(object, value);
    }
    if (flags & Py_TPFLAGS_UNICODE_SUBCLASS) {
        return collect_str(c, object, value);
    }
    if (flags & (Py_TPFLAGS_LIST_SUBCLASS | Py_TPFLAGS_TUPLE_SUBCLASS) || type == &PyRange_Type) {
        uint32_t kind = flags & Py_TPFLAGS_LIST_SUBCLASS ? DLG_LIST : DLG_TUPLE;
        return collect_items(c, object, kind, depth, value);
    }
    if (flags & Py_TPFLAGS_DICT_SUBCLASS) {
        return collect_items(c, object, DLG_DICT, depth, value);
    }
    if (type == &PyComplex_Type) {
        return set(value, DLG_COMPLEX, (dlg_bits){PyComplex_RealAsDouble(object)}.word,
                   (dlg_bits){PyComplex_ImagAsDouble(object)}.word);
    }
    if (c->mode != DLG_MODE_PLAIN) {
        dlg_route route;
        if (dlg_route_of(type, &route) < 0) {
            return -1;
        }
        // NumPy's scalars have buffers, but inside a list they are its numbers.
        int is_item = depth > 0 && route.route == DLG_ROUTE_SCALAR;
        int status = is_item ? DLG_NOT_A_TENSOR : collect_tensor(c, &route, object, value);
        if (status != DLG_NOT_A_TENSOR) {
            return status;
        }
    } else if (flags & Py_TPFLAGS_BYTES_SUBCLASS) {
        return collect_bytes(object, DLG_BYTES, value);
    }
    return collect_other(c, object, depth, value);
}

// collect_named reads a plain value that has a class. Any parameter that takes an interface takes one, with
// its tensors.
static int collect_named(const collector *c, PyObject *object, long number, int depth, dlg_value *value) {
    collector inner = {c->frame, c->where, c->mode == DLG_MODE_LEND ? c->mode : DLG_MODE_OWN, c->tally};
    PyObject *named = object;
    if (PyObject_TypeCheck(object, dlg_pycall->object)) {
        object = dlg_frame_keep(c->frame, dlg_array_under(object));
        if (!object) {
            return -1;
        }
    }
    int status = PyFloat_Check(object)
                     ? set(value, DLG_FLOAT, (dlg_bits){PyFloat_AsDouble(object)}.word, 0)
                     : collect_plain(&inner, object, PyType_GetFlags(Py_TYPE(object)), depth, value);
    value->source = named;
    value->class = (uint16_t)labs(number);
    value->flags |= number < 0 ? DLG_SUBCLASS : 0;
    return status;
}

PyObject *dlg_array_under(PyObject *object) {
    int has_no_handle = PyObject_TypeCheck(object, dlg_pycall->object) &&
                        ((dlg_object *)object)->go.handle.kind == DLG_OWNER_NONE;
    return has_no_handle ? PyObject_GetAttrString(object, "_over") : Py_NewRef(object);
}

// is_taken_as_itself reports whether a Go object is one to the parameter. Otherwise it exports a tensor, or
// lies over one.
static int is_taken_as_itself(const collector *c, dlg_object *object) {
    if (object->go.handle.kind == DLG_OWNER_NONE && dlg_hasattr((PyObject *)object, "_over")) {
        return 0;
    }
    return c->mode == DLG_MODE_PLAIN || c->mode == DLG_MODE_STRUCTS ||
           (c->mode == DLG_MODE_VIEWS && object->go.item_mode) ||
           !dlg_hasattr((PyObject *)object, "__dlpack__");
}

// made_here returns the object that a PerProcess stands for.
static PyObject *made_here(dlg_frame *frame, PyObject *stand_in) {
    return dlg_frame_keep(frame, DLG_CALL(made_here, "(O)", stand_in));
}

static int collect(const collector *c, PyObject *object, int depth, dlg_value *value) {
    PyTypeObject *type = Py_TYPE(object);
    value->source = object;
    if (object == Py_None) {
        return set(value, DLG_NONE, 0, 0);
    }
    if (type == &PyFloat_Type) {
        return set(value, DLG_FLOAT, (dlg_bits){PyFloat_AsDouble(object)}.word, 0);
    }
    if (type == &PyLong_Type || type == &PyUnicode_Type) {
        return type == &PyLong_Type ? collect_int(object, value) : collect_str(c, object, value);
    }
    unsigned long flags = PyType_GetFlags(type);
    if (!(flags & Py_TPFLAGS_HEAPTYPE)) {
        return collect_plain(c, object, flags, depth, value);
    }
    if (type == dlg_pycall->per_process) {
        object = made_here(c->frame, object);
        return object ? collect(c, object, depth, value) : -1;
    }
    if (PyType_IsSubtype(type, dlg_pycall->object) && is_taken_as_itself(c, (dlg_object *)object)) {
        return collect_object(c, (dlg_object *)object, value);
    }
    PyObject *number = PyDict_GetItem(dlg_pycall->numbers, (PyObject *)type);
    if (number) {
        return collect_named(c, object, PyLong_AsLong(number), depth, value);
    }
    int status = collect_plain(c, object, flags, depth, value);
    value->flags |= type == dlg_exchange->tensor || value->kind == DLG_OBJECT ? 0 : DLG_SUBCLASS;
    return status;
}

// has_fields reports whether an object is a structured array or a table, which are no tensors.
static int has_fields(PyObject *object) {
    if (PyList_Check(object) || PyTuple_Check(object) || PyObject_TypeCheck(object, dlg_pycall->object)) {
        return 0;
    }
    PyObject *answer = DLG_CALL(has_fields, "(O)", object);
    int has = answer ? answer == Py_True : -1;
    Py_XDECREF(answer);
    return has;
}

// is_built_in reports whether an object is one of Python's own numbers, strings or containers.
static int is_built_in(PyObject *object) {
    enum {
        BUILT_IN = Py_TPFLAGS_LONG_SUBCLASS | Py_TPFLAGS_LIST_SUBCLASS | Py_TPFLAGS_TUPLE_SUBCLASS |
        Py_TPFLAGS_BYTES_SUBCLASS | Py_TPFLAGS_UNICODE_SUBCLASS | Py_TPFLAGS_DICT_SUBCLASS
    };
    return PyType_GetFlags(Py_TYPE(object)) & BUILT_IN || PyFloat_Check(object) || PyComplex_Check(object);
}

int dlg_collect_column(dlg_frame *frame, PyObject *object, int mode, dlg_value *value) {
    dlg_route route;
    if (!dlg_known_route(Py_TYPE(object), &route)) {
        // Enums are among these, and a program may have more of those than there is room for routes.
        if (is_built_in(object)) {
            return 0;
        }
        if (dlg_route_of(Py_TYPE(object), &route) < 0) {
            return -1;
        }
    }
    // Where an array of numbers has a meaning of its own, calls with one are too common to wait for the hook.
    int takes_tensors = mode != DLG_MODE_PLAIN;
    if (!route.may_be_column ||
        (takes_tensors && route.route == DLG_ROUTE_NDARRAY && dlg_ndarray_has_numbers(object))) {
        return 0;
    }
    int takes_bytes = takes_tensors && mode != DLG_MODE_NUMBERS;
    PyObject *answer = DLG_CALL(is_column, "(Oii)", object, takes_tensors, takes_bytes);
    int is_column = answer ? answer == Py_True : -1;
    Py_XDECREF(answer);
    if (is_column > 0) {
        *value = (dlg_value){.kind = DLG_COLUMN, .source = object};
        frame->has_axes = 1;
    }
    return is_column;
}

// may_have_axes reports whether an object is worth trying as a tensor, where a number would do.
static int may_have_axes(PyObject *object) {
    PyObject *rank = PyObject_GetAttr(object, dlg_exchange->names[DLG_NAME_NDIM]);
    int is_scalar = rank && PyLong_Check(rank) && !PyObject_IsTrue(rank);
    Py_XDECREF(rank);
    PyErr_Clear();
    return !is_scalar;
}

static int collect_numbers(dlg_frame *frame, PyObject *object, PyObject *where, dlg_value *value) {
    if (dlg_is_plain_scalar(object) || is_built_in(object) || !may_have_axes(object)) {
        return collect(&(collector){frame, where, DLG_MODE_PLAIN, NULL}, object, 0, value);
    }
    int status = dlg_collect(frame, object, DLG_MODE_OWN, where, value);
    if (status == 0 && value->kind == DLG_TENSOR && ((dlg_tensor_ref *)value->word)->tensor.ndim) {
        frame->has_axes = 1;
    }
    return status;
}

// items_of returns a list's items, which stay while no Python code runs, and stores their count.
static PyObject *const *items_of(dlg_frame *frame, PyObject *list, size_t *count) {
#ifdef Py_GIL_DISABLED
    list = dlg_frame_keep(frame, PyList_GetSlice(list, 0, PY_SSIZE_T_MAX));
    if (!list) {
        return NULL;
    }
#else
    (void)frame;
#endif
    *count = (size_t)Py_SIZE(list);
    return *count ? dlg_list_items(list) : NULL;
}

// set_packed makes a value a list whose items lie in one block, and returns 1.
static int set_packed(dlg_value *value, uint32_t kind, const void *block, size_t count) {
    set(value, kind, (uintptr_t)block, count);
    return 1;
}

// collect_vector returns 1 if it could read a list as DLG_INTS or DLG_FLOATS.
static int collect_vector(dlg_frame *frame, PyObject *list, dlg_value *value) {
    size_t count, i = 0;
    PyObject *const *items = items_of(frame, list, &count);
    if (!items || (!PyFloat_CheckExact(items[0]) && !PyLong_CheckExact(items[0]))) {
        return PyErr_Occurred() ? -1 : 0;
    }
    uint64_t *words = dlg_frame_take(frame, count * sizeof *words);
    if (!words) {
        return -1;
    }
    if (PyFloat_CheckExact(items[0])) {
        for (; i < count && PyFloat_CheckExact(items[i]); i++) {
            memcpy(&words[i], items[i] + 1, sizeof *words);
        }
        return i == count ? set_packed(value, DLG_FLOATS, words, count) : 0;
    }
    int overflow = 0;
    for (; i < count && PyLong_CheckExact(items[i]) && !overflow; i++) {
        words[i] = (uint64_t)PyLong_AsLongLongAndOverflow(items[i], &overflow);
    }
    return i == count && !overflow ? set_packed(value, DLG_INTS, words, count) : 0;
}

int dlg_collect_structs(dlg_frame *frame, PyObject *list, dlg_packing packing, dlg_value *value) {
    size_t count;
    PyObject *const *items =
        DLG_KNOWN_LAYOUT && PyList_CheckExact(list) ? items_of(frame, list, &count) : NULL;
    if (!items) {
        return PyErr_Occurred() ? -1 : 0;
    }
    char *structs = dlg_frame_take(frame, (count * packing.size + 7) & ~(size_t)7);
    if (!structs) {
        return -1;
    }
    value->source = list;
    return dlg_objects_pack(items, count, packing, structs) ? set_packed(value, DLG_STRUCTS, structs, count)
                                                            : 0;
}

// collect_itself reads an argument of DLG_MODE_PYTHON.
static int collect_itself(const collector *c, PyObject *object, dlg_value *value) {
    if (object == Py_None) {
        return set(value, DLG_NONE, 0, 0);
    }
    if (PyObject_TypeCheck(object, dlg_pycall->object)) {
        const dlg_owner *handle = &((dlg_object *)object)->go.handle;
        if (handle->kind != DLG_OWNER_NONE && handle->generation == dlg_core->generation) {
            return collect_object(c, (dlg_object *)object, value);
        }
    }
    return collect_opaque(c, object, value);
}

int dlg_collect(dlg_frame *frame, PyObject *object, int mode, PyObject *where, dlg_value *value) {
    collector c = {frame, where, mode == DLG_MODE_VECTOR ? DLG_MODE_LEND : mode, NULL};
    dlg_route route;
    if (Py_TYPE(object) == dlg_pycall->per_process) {
        object = made_here(frame, object);
        if (!object) {
            return -1;
        }
    }
    value->source = object;
    if ((c.mode == DLG_MODE_LEND || mode == DLG_MODE_OWN || mode == DLG_MODE_VIEWS) &&
        dlg_known_route(Py_TYPE(object), &route) && route.route != DLG_ROUTE_NEGOTIATE &&
        route.route != DLG_ROUTE_SCALAR) {
        return collect_tensor(&c, &route, object, value);
    }
    if (mode == DLG_MODE_VECTOR && PyList_CheckExact(object) && DLG_KNOWN_LAYOUT) {
        int packed = collect_vector(frame, object, value);
        if (packed) {
            return packed < 0 ? -1 : 0;
        }
    }
    if (mode == DLG_MODE_NUMBERS) {
        return collect_numbers(frame, object, where, value);
    }
    if (mode == DLG_MODE_PYTHON) {
        return collect_itself(&c, object, value);
    }
    int fields = mode == DLG_MODE_STRUCTS ? has_fields(object) : 0;
    if (fields) {
        return fields < 0 ? -1 : set(value, DLG_PYTHON, 0, 0);
    }
    return collect(&c, object, 0, value);
}

// where_of returns what starts a hook's messages. That of an argument is made once, since a hook may be
// called for each item of a list.
static PyObject *where_of(const dlg_hook_call *call) {
    PyObject *text = PyUnicode_FromString(call->where);
    if (!text || !call->argument) {
        return text;
    }
    PyObject *where = Py_XNewRef(PyDict_GetItem(dlg_pycall->wheres, text));
    if (!where) {
        // An entry is never replaced, as another thread may have borrowed it.
        PyObject *made = dlg_where_new(call->where, call->argument);
        where = made ? PyObject_CallMethod(dlg_pycall->wheres, "setdefault", "ON", text, made) : NULL;
    }
    Py_DECREF(text);
    return where;
}

int dlg_job_call_hook(void *arg) {
    dlg_hook_call *call = arg;
    PyObject *where = where_of(call);
    PyObject *detail = where ? dlg_convert(&call->detail, where) : NULL;
    PyObject *answer = detail ? dlg_call_hook(call->hook, "(OOO)", call->object, where, detail) : NULL;
    int status = dlg_frame_keep(call->frame, answer)
                     ? dlg_collect(call->frame, answer, call->mode, where, call->answer)
                     : -1;
    Py_XDECREF(detail);
    Py_XDECREF(where);
    return status;
}
