// The one way in which our C includes CPython: the 3.11 stable ABI, which free-threaded builds lack.
#ifndef DLG_CPYTHON_H
#define DLG_CPYTHON_H

#include <pyconfig.h>
#ifndef Py_GIL_DISABLED
#define Py_LIMITED_API 0x030B0000
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>

// Headers from 3.12 on drop the reference that 3.11 needs from these macros.
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE

// Several modules share a process, each with its own copy of our functions.
#define DLG_API __attribute__((visibility("hidden")))

// DLG_METHOD casts a function of any calling convention for a PyMethodDef.
#define DLG_METHOD(function) ((PyCFunction)(void (*)(void))(function))

#endif
