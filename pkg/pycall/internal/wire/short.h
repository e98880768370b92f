// Which calls are short. pycall/short.go says what follows from that.
#pragma once

#include "collect.h"

// dlg_collect_simply reads the commonest arguments without a call to dlg_collect, and returns whether it did.
// They are a float, an int of 64 bits, or an object of the very class that the parameter has had before.
static inline int dlg_collect_simply(const dlg_parameter *p, PyObject *object, dlg_value *value) {
    PyTypeObject *type = Py_TYPE(object);
    if (type == p->class) {
        const dlg_reference *go = &((dlg_object *)object)->go;
        *value = (dlg_value){.kind = DLG_OBJECT, .word = go->handle.ref, .source = object};
        return go->handle.kind != DLG_OWNER_NONE && go->handle.generation == dlg_core->generation &&
               !go->locks_around;
    }
    if (type == &PyFloat_Type) {
        *value = (dlg_value){.kind = DLG_FLOAT, .word = (dlg_bits){PyFloat_AsDouble(object)}.word, .source = object};
        return 1;
    }
    if (type != &PyLong_Type) {
        return 0;
    }
    int overflow;
    long long number = PyLong_AsLongLongAndOverflow(object, &overflow);
    *value = (dlg_value){.kind = DLG_INT, .word = (uint64_t)number, .source = object};
    return !overflow;
}

// dlg_note_class lets dlg_collect_simply read the next object that is like a plain one of an argument.
static inline void dlg_note_class(dlg_parameter *p, PyObject *object, const dlg_value *value) {
    if (value->kind == DLG_OBJECT && !value->flags && value->source == object && !p->class) {
        p->class = (PyTypeObject *)Py_NewRef((PyObject *)Py_TYPE(object));
    }
}

// dlg_size_of returns how many elements, items and bytes an argument has, or more than a limit if it has more, or
// is of a kind that no short call takes.
DLG_API uint64_t dlg_size_of(const dlg_value *value, uint64_t limit);

static inline int dlg_is_small(const dlg_parameter *p, const dlg_value *value, uint64_t limit) {
    if (p->is_count) {
        return value->kind == DLG_INT && value->word + limit <= 2 * limit;
    }
    return dlg_size_of(value, limit) <= limit;
}
