// torch's table hands over what its __dlpack__ refuses: a tensor that requires grad, or whose values are
// conjugated or negated lazily. These are the guards.
#include "exchange.h"

// What torch's C++ object says, where torch_guards.py has found the way. Asking through Python costs as much
// as the rest of a call.
enum { MAY_REQUIRE_GRAD = 1, MAY_BE_LAZY = 2 };

static int peek(const dlg_torch *torch, PyObject *object) {
    if (!torch->lazy_keys) {
        return MAY_BE_LAZY; // for which Python checks everything
    }
    _Bool (*tracks_grad)(const void *) = (_Bool (*)(const void *))(uintptr_t)torch->tracks_grad;
    const uint64_t *impl = ((const uint64_t **)object)[torch->impl_word];
    return (tracks_grad(impl) ? MAY_REQUIRE_GRAD : 0) |
           (impl[torch->keys_word] & torch->lazy_keys ? MAY_BE_LAZY : 0);
}

int dlg_torch_check(PyObject *object, PyObject *where) {
    PyObject *result = dlg_python("check_torch", "(OO)", object, where);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

// refuse_if steals answer.
static int refuse_if(PyObject *answer, PyObject *object, PyObject *where) {
    int status = !answer ? -1 : answer == Py_False ? 0 : dlg_torch_check(object, where);
    Py_XDECREF(answer);
    return status;
}

int dlg_torch_note_write(const dlg_torch *torch, PyObject *object) {
    if (!torch->lazy_keys) {
        PyObject *result = dlg_python("bump_torch", "(O)", object);
        Py_XDECREF(result);
        return result ? 0 : -1;
    }
    uint32_t *counter = ((uint32_t ***)object)[torch->impl_word][torch->counter_word];
    if (counter) {
        __atomic_add_fetch(&counter[torch->version_index], 1, __ATOMIC_RELAXED);
    }
    return 0;
}

int dlg_torch_storage(const dlg_torch *torch, PyObject *object, unsigned long long *address) {
    if (!torch->lazy_keys) {
        int shared;
        PyObject *answer = dlg_python("storage_of", "(O)", object);
        int fine = answer && PyArg_ParseTuple(answer, "Kp", address, &shared);
        Py_XDECREF(answer);
        return fine ? shared : -1;
    }
    const uint64_t *storage = ((const uint64_t ***)object)[torch->impl_word][torch->storage_word];
    *address = storage[torch->data_word];
    return storage[torch->deleter_word] == torch->lazy_deleter;
}

int dlg_torch_explain(PyObject *where) {
    if (PyErr_ExceptionMatches(PyExc_RuntimeError)) {
        PyObject *exception = dlg_take_exception();
        Py_XDECREF(dlg_python("explain_torch", "(OO)", exception, where));
        Py_DECREF(exception);
    }
    return -1;
}

int dlg_torch_import(const dlg_route *route, PyObject *object, PyObject *where, int lend, dlg_record *record,
                     int64_t *dims) {
    const dlg_torch *torch = route->torch;
    int state = peek(torch, object), status;
    if (state & MAY_BE_LAZY && dlg_torch_check(object, where) < 0) {
        return -1;
    }
    if (state & MAY_REQUIRE_GRAD &&
        refuse_if(torch->get(torch->requires_grad, object, (PyObject *)Py_TYPE(object)), object, where) < 0) {
        return -1;
    }
    if (lend && route->table->borrow) {
        status = dlg_table_borrow(route->table, object, where, record, dims);
    } else {
        // set_() and assignment to .data free the storage of the exported tensor, but not of an alias.
        PyObject *alias = PyObject_CallFunctionObjArgs(torch->detach, object, NULL);
        status = alias ? dlg_table_take(route->table, alias, where, record, dims) : -1;
        status = status == 0 ? dlg_keep_alias(torch, alias, record) : -1;
        Py_XDECREF(alias);
    }
    return status < 0 ? dlg_torch_explain(where) : 0;
}

const dlg_torch *dlg_torch_guards(PyObject *description) {
    // There is one torch in a process, and its first description lasts.
    DLG_LOCK();
    dlg_torch *torch = &dlg_exchange->torch;
    int known =
        torch->get != NULL ||
        PyArg_ParseTuple(description, "OOiiiiiiiKKK", &torch->requires_grad, &torch->detach,
                         &torch->impl_word, &torch->keys_word, &torch->counter_word, &torch->version_index,
                         &torch->storage_word, &torch->data_word, &torch->deleter_word, &torch->lazy_deleter,
                         &torch->tracks_grad, &torch->lazy_keys);
    if (known && !torch->get) {
        Py_INCREF(description);
        torch->get = (descrgetfunc)PyType_GetSlot(Py_TYPE(torch->requires_grad), Py_tp_descr_get);
    }
    DLG_UNLOCK();
    return known ? torch : NULL;
}
