// The Python objects that stand for something of Go's.
#pragma once

#include "state.h"

// A dlg_reference is what Python has of a Go object.
typedef struct {
    dlg_owner handle;
    uintptr_t fields; // the address of a struct of that very class, or 0. Go's heap does not move
    uint32_t class;
    uint8_t is_part;      // it may move, so fields is the address of a word that has its address
    uint8_t locks_around; // as for DLG_LOCKS_AROUND
    uint8_t item_mode;    // of a live container, and otherwise 0
    uint8_t stepping;     // of an iterator: 0, or one of the following
} dlg_reference;

enum {
    DLG_MUST_CLOSE = 1, // it may write to Python's objects as it stops, which takes a call
    DLG_RUNS_AHEAD,     // each of its steps gives a list of items
};

enum { DLG_ITERATOR_CLASS };

typedef struct {
    PyObject_HEAD dlg_reference go;
    PyObject *held; // for Go, where Python's collector can see it; or null
} dlg_object;

// object.c

DLG_API PyObject *dlg_object_type_new(void);
DLG_API PyObject *dlg_object_new(PyObject *class, dlg_reference *go);
// dlg_reference_of returns null for what is no Go object. It does not need the GIL.
DLG_API dlg_reference *dlg_reference_of(PyObject *object);
// dlg_object_init gives an object another Go value, and leaves the one that it had in go.
DLG_API PyObject *dlg_object_init(PyObject *object, dlg_reference *go);

// A dlg_field is a number in the structs of a class.
typedef struct {
    uint32_t class, offset;
    char format; // of the buffer protocol; 0 if there is no such field
} dlg_field;

// dlg_object_read gives a field without entering Go, or None if Go must be asked.
DLG_API PyObject *dlg_object_read(PyObject *object, const dlg_field *field);

// A dlg_packing is a class whose structs hold only numbers.
typedef struct {
    uint32_t class, size; // no size if there is none
} dlg_packing;

// dlg_objects_pack copies structs without entering Go, and returns whether it could.
DLG_API int dlg_objects_pack(PyObject *const *objects, size_t count, dlg_packing packing, char *into);

// bytes.c

// A dlg_fillable is a []byte that Go passes to a callable.
typedef struct {
    dlg_owner object; // that the callable gets
    char *now;        // its contents
    char before[];
} dlg_fillable;

DLG_API PyObject *dlg_fillable_type_new(void);
DLG_API PyObject *dlg_fillable_new(dlg_fillable *fillable, size_t size);

// A dlg_blank asks for a bytes object, which Go then fills.
typedef struct {
    size_t size;
    PyObject *object;
    char *contents;
} dlg_blank;

DLG_API int dlg_job_blank_bytes(void *blank);
