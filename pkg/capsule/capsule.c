// DLPack capsules of both kinds. Arrays of names are indexed by "is versioned".
#include "capsule.h"

#include <string.h>

static const char *const fresh_names[] = {"dltensor", "dltensor_versioned"};
static const char *const used_names[] = {"used_dltensor", "used_dltensor_versioned"};

static void delete_legacy(void *managed) {
    dlg_legacy *legacy = managed;
    if (legacy->deleter) {
        legacy->deleter(legacy);
    }
}

// The deleter is the one field that every major version keeps in place.
static void delete_versioned(void *managed) {
    dlg_versioned *versioned = managed;
    if (versioned->deleter) {
        versioned->deleter(versioned);
    }
}

void dlg_delete(void *managed, int versioned) {
    // A deleter may run Python code, which must not find an exception pending.
    PyObject *type = NULL, *value = NULL, *traceback = NULL;
    int pending = dlg_attached() && PyErr_Occurred();
    if (pending) {
        PyErr_Fetch(&type, &value, &traceback);
    }
    dlg_sleep_if_ended(versioned ? delete_versioned : delete_legacy, managed);
    if (pending) {
        PyErr_Restore(type, value, traceback);
    }
}

// kind_of returns the index of name in names, or -1.
static int kind_of(const char *name, const char *const names[]) {
    for (int versioned = 1; name && versioned >= 0; versioned--) {
        if (name == names[versioned] || (name[0] == names[versioned][0] && !strcmp(name, names[versioned]))) {
            return versioned;
        }
    }
    return -1;
}

static void destroy(PyObject *capsule) {
    const char *name = PyCapsule_GetName(capsule);
    int versioned = kind_of(name, fresh_names);
    if (versioned >= 0) {
        dlg_delete(PyCapsule_GetPointer(capsule, name), versioned);
    }
}

PyObject *dlg_capsule_new(void *managed, int versioned) {
    PyObject *capsule = PyCapsule_New(managed, fresh_names[versioned], destroy);
    if (!capsule) {
        dlg_delete(managed, versioned);
    }
    return capsule;
}

static void *mark_used(PyObject *capsule, const char **name, int *versioned) {
    *name = PyCapsule_GetName(capsule);
    *versioned = kind_of(*name, fresh_names);
    if (*versioned < 0) {
        return NULL;
    }
    void *managed = PyCapsule_GetPointer(capsule, *name);
    PyCapsule_SetName(capsule, used_names[*versioned]);
    return managed;
}

void *dlg_capsule_consume(PyObject *capsule, PyObject *where, int *versioned) {
    if (!PyCapsule_CheckExact(capsule)) {
        PyErr_Format(PyExc_TypeError, "%U: want a DLPack capsule, got %R", where, Py_TYPE(capsule));
        return NULL;
    }
    const char *name;
    void *managed;
#ifdef Py_GIL_DISABLED
    // The lock is the capsule's own, so it also orders consumers in other modules.
    Py_BEGIN_CRITICAL_SECTION(capsule);
    managed = mark_used(capsule, &name, versioned);
    Py_END_CRITICAL_SECTION();
#else
    managed = mark_used(capsule, &name, versioned);
#endif
    if (managed) {
        return managed;
    }
    if (kind_of(name, used_names) >= 0) {
        PyErr_Format(PyExc_ValueError, "%U: the capsule is already used; ask __dlpack__() for a new one",
                     where);
    } else {
        PyErr_Format(PyExc_ValueError,
                     "%U: want a capsule named 'dltensor' or 'dltensor_versioned', got '%s'", where,
                     name ? name : "");
    }
    return NULL;
}

int dlg_job_wrap(void *arg) {
    dlg_capsule_job *job = arg;
    void *managed = job->pointer;
    job->pointer = NULL;
    job->object = dlg_capsule_new(managed, job->versioned);
    return job->object ? 0 : -1;
}

int dlg_job_consume(void *arg) {
    dlg_capsule_job *job = arg;
    PyObject *where = PyUnicode_FromString("capsule.Consume");
    if (where) {
        job->pointer = dlg_capsule_consume(job->object, where, &job->versioned);
        Py_DECREF(where);
    }
    return job->pointer ? 0 : -1;
}
