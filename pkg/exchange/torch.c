// torch's table hands over what its __dlpack__ refuses: a tensor that requires grad or has a tangent, or
// whose values are conjugated or negated lazily. These are the guards.
#include "torch.h"

// is_in_forward_mode reports whether any tensor may have a tangent.
static int is_in_forward_mode(const dlg_torch *torch) {
    PyObject *level = PyDict_GetItemWithError(torch->forward_ad, dlg_exchange->names[DLG_NAME_CURRENT_LEVEL]);
    return !level || !PyLong_CheckExact(level) || PyLong_AsLong(level) >= 0;
}

int dlg_torch_check(const dlg_route *route, PyObject *object, PyObject *where) {
    const dlg_torch *torch = route->torch;
    // Asking through Python costs as much as the rest of a call, so torch's C++ object is asked first, where
    // _torch.py has found its layout.
    if (route->route == DLG_ROUTE_TORCH && torch->lazy_keys) {
        _Bool (*tracks_grad)(const void *) = (_Bool (*)(const void *))(uintptr_t)torch->tracks_grad;
        const uint64_t *impl = ((const uint64_t **)object)[torch->impl_word];
        int has_derivative = impl[torch->autograd_word] && (tracks_grad(impl) || is_in_forward_mode(torch));
        if (!has_derivative && !(impl[torch->keys_word] & torch->lazy_keys)) {
            return 0;
        }
    }
    return dlg_status(DLG_CALL(check_torch, "(OO)", object, where));
}

int dlg_torch_note_write(const dlg_torch *torch, PyObject *object) {
    if (!torch->lazy_keys) {
        return dlg_status(DLG_CALL(bump_torch, "(O)", object));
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
        PyObject *answer = DLG_CALL(storage_of, "(O)", object);
        int fine = answer && PyArg_ParseTuple(answer, "Kp", address, &shared);
        Py_XDECREF(answer);
        return fine ? shared : -1;
    }
    const uint64_t *storage = ((const uint64_t ***)object)[torch->impl_word][torch->storage_word];
    *address = storage[torch->data_word];
    return storage[torch->deleter_word] == torch->lazy_deleter;
}

void dlg_torch_explain(PyObject *where) {
    if (PyErr_ExceptionMatches(PyExc_RuntimeError)) {
        PyObject *exception = dlg_take_exception();
        Py_XDECREF(DLG_CALL(explain_torch, "(OO)", exception, where));
        Py_DECREF(exception);
    }
}

// read_description leaves as zeros the numbers that the hook could not find.
static int read_description(PyObject *description, dlg_torch *torch) {
    static const char *const fields[] = {
        "detach",       "forward_ad",    "impl_word",    "keys_word", "autograd_word",
        "counter_word", "version_index", "storage_word", "data_word", "deleter_word",
        "lazy_deleter", "tracks_grad",   "lazy_keys",    NULL};
    return dlg_read_fields(description, "OO|iiiiiiiiKKK", fields, &torch->detach, &torch->forward_ad,
                           &torch->impl_word, &torch->keys_word, &torch->autograd_word, &torch->counter_word,
                           &torch->version_index, &torch->storage_word, &torch->data_word,
                           &torch->deleter_word, &torch->lazy_deleter, &torch->tracks_grad,
                           &torch->lazy_keys);
}

const dlg_torch *dlg_torch_guards(void) {
    // There is one torch in a process, so its description is never dropped, and the first is the one used.
    PyObject *description = DLG_CALL(describe_torch, "()");
    dlg_torch *torch = &dlg_exchange->torch;
    DLG_LOCK();
    int known = description && (torch->detach || read_description(description, torch) == 0);
    DLG_UNLOCK();
    return known ? torch : NULL;
}
