// What C knows of a bound function.
#pragma once

#include "convert.h"

enum { DLG_MAX_PARAMETERS = 128, DLG_ZEROS = 32 };

// A dlg_description is what Go says of a function. It lies in the arena of the frame that asked.
typedef struct {
    const char *name, *where;
    int mode, written, optional, is_count, takes_column;
    dlg_packing packing;
} dlg_parameter_description;

typedef struct {
    uint32_t number;
    const char *label;
    int variadic, is_constructor, count;
    uint32_t short_up_to;
    dlg_parameter_description *parameters;
    dlg_field field;       // without its format
    dlg_dtype field_dtype; // no bits if it has no such field
} dlg_description;

typedef struct {
    PyObject *name, *where;
    int mode, written, optional, is_count, takes_column;
    dlg_packing packing;
    PyTypeObject *usual_type; // the last that short.c has noted, or null
    int is_usually_array;
    dlg_route usual_route; // if so
} dlg_parameter;

// A dlg_zeros holds structs that no object has yet.
typedef struct {
    size_t count;
    dlg_reference ready[DLG_ZEROS];
} dlg_zeros;

typedef struct {
    uint32_t number; // in Go's table
    uint32_t noted;  // the generation, plus one, in which Go was last found ready
    PyObject *label; // "blur()"
    int fixed;       // parameters, not counting a variadic one
    int variadic;
    int writes;           // any of its parameters is written
    uint32_t short_up_to; // as in package facts; 0 if no call keeps the GIL
    uint32_t form;        // that of its dlg_function
    dlg_field field;      // that it only reads
    dlg_zeros *zeros;     // if it gives an object its struct
    dlg_parameter parameters[];
} dlg_signature;

// A dlg_function is the state of a bound function's __self__.
typedef struct {
    dlg_signature *signature; // null until it is needed
    PyMethodDef def;
    const char *key;
    uint32_t form;   // that its arrays take whatever the arguments and directives, or none
    PyObject *owned; // keeps those strings alive
} dlg_function;

DLG_API PyObject *dlg_function_new(PyObject *extension, PyObject *args);
DLG_API dlg_signature *dlg_signature_fetch(dlg_function *function);

// A dlg_wrapper starts an object that stands for a function, and calls a bound one directly.
typedef struct {
    PyObject_HEAD dlg_vectorcall call;
    PyObject *wrapped, *weak_references;
    dlg_function *bound;
} dlg_wrapper;

// A dlg_annotated stands for a bound function that has annotations. annotated.c says why.
typedef struct {
    dlg_wrapper wrapper;
    PyObject *annotations;
    PyObject *self; // the function's __self__, which that keeps alive
} dlg_annotated;

// dlg_self_of borrows the __self__ of one of this extension's bound functions. It returns null for any other
// object.
static inline PyObject *dlg_self_of(PyObject *object) {
    if (Py_TYPE(object) == dlg_pycall->annotated) {
        return ((dlg_annotated *)object)->self;
    }
    int is_bound = PyCFunction_Check(object) && PyCFunction_GetFunction(object) == dlg_pycall->call;
    return is_bound ? PyCFunction_GetSelf(object) : NULL;
}

static inline dlg_function *dlg_function_of(PyObject *self) {
    return PyModule_GetState(self);
}

static inline dlg_signature *dlg_signature_of(dlg_function *function) {
    dlg_signature *known = __atomic_load_n(&function->signature, __ATOMIC_ACQUIRE);
    return known ? known : dlg_signature_fetch(function);
}

// dlg_enter does what is due before a function's first call in a process.
DLG_API int dlg_enter(dlg_signature *s);

static inline int dlg_is_entered(dlg_signature *s) {
    return __atomic_load_n(&s->noted, __ATOMIC_ACQUIRE) == dlg_core->generation + 1 || dlg_enter(s) == 0;
}

// zero.c

// dlg_zero gives an object a new struct.
DLG_API PyObject *dlg_zero(const dlg_signature *constructor, PyObject *object);
