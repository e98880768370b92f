// Taking and releasing the GIL from threads that Python, Go or a framework may own.
#include "capsule.h"

int dlg_attached(void) {
    // Every CPython exports this function, but the stable ABI does not promise it.
    static int (*cached)(void);
    int (*check)(void) = __atomic_load_n(&cached, __ATOMIC_RELAXED);
    if (!check) {
        check = (int (*)(void))dlg_symbol("PyGILState_Check");
        __atomic_store_n(&cached, check, __ATOMIC_RELAXED);
    }
    // Once a subinterpreter has existed the check says yes to every thread, also to those of Go.
    return check && Py_IsInitialized() && check() && PyGILState_GetThisThreadState();
}

typedef struct {
    void (*run)(void *);
    void *arg;
} detached_call;

static void run_detached(void *arg) {
    detached_call *call = arg;
    // Ensure is a formality here, unless dlg_attached was misled as described above.
    PyGILState_STATE state = PyGILState_Ensure();
    PyThreadState *thread = PyEval_SaveThread();
    call->run(call->arg);
    PyEval_RestoreThread(thread);
    PyGILState_Release(state);
}

void dlg_without_gil(void (*run)(void *), void *arg) {
    if (dlg_attached()) {
        dlg_sleep_if_ended(run_detached, &(detached_call){run, arg});
    } else {
        run(arg);
    }
}

typedef struct {
    dlg_task task;
    void *arg;
    int result;
    PyObject **raised;
} attached_call;

static void run_attached(void *arg) {
    attached_call *call = arg;
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    call->result = call->task(call->arg);
    if (call->result < 0 && call->raised) {
        *call->raised = dlg_take_exception();
    }
    PyErr_Restore(type, value, traceback);
    PyGILState_Release(state);
}

int dlg_with_gil(dlg_task task, void *arg, PyObject **raised) {
    attached_call call = {task, arg, -1, raised};
    if (Py_IsInitialized()) {
        dlg_sleep_if_ended(run_attached, &call);
    }
    return call.result;
}

void dlg_decref(PyObject *object) {
    if (object) {
        dlg_with_gil(dlg_job_decref, object, NULL);
    }
}

static void make_thread_state(void) {
    PyInterpreterState *(*main_interpreter)(void) = dlg_symbol("PyInterpreterState_Main");
    if (main_interpreter && Py_IsInitialized()) {
        PyThreadState_New(main_interpreter());
    }
}

// CPython 3.11 makes a thread's state under a lock that a forked child takes before it resets it, so a
// fork at that moment hangs. There, each thread gets one lasting state, made while no fork can happen.
void dlg_enlist_thread(void) {
    if (Py_Version < 0x030C0000 && Py_IsInitialized() && !PyGILState_GetThisThreadState()) {
        dlg_without_fork(make_thread_state);
    }
}

int dlg_run_for_go(dlg_task task, void *arg, PyObject **raised) {
    dlg_enlist_thread();
    return dlg_with_gil(task, arg, raised);
}
