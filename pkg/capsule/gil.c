// Taking and releasing the GIL from threads that Python, Go or a framework may own.
#include "capsule.h"

#include <stdio.h>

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

// A thread can find the interpreter running, and then not be scheduled until that is torn down. CPython stops
// the threads that had a state by then, but crashes on one that goes on to make its state. So shutdown waits
// for those.
static int making_states;

// make_thread_state gives this thread a state, or returns null if the interpreter is shutting down.
static PyThreadState *make_thread_state(void) {
    static PyInterpreterState *(*cached)(void);
    PyInterpreterState *(*main_interpreter)(void) = __atomic_load_n(&cached, __ATOMIC_RELAXED);
    if (!main_interpreter) {
        main_interpreter = dlg_symbol("PyInterpreterState_Main");
        __atomic_store_n(&cached, main_interpreter, __ATOMIC_RELAXED);
    }
    PyThreadState *state = NULL;
    __atomic_fetch_add(&making_states, 1, __ATOMIC_SEQ_CST);
    if (main_interpreter && Py_IsInitialized()) {
        state = PyThreadState_New(main_interpreter());
    }
    __atomic_fetch_sub(&making_states, 1, __ATOMIC_SEQ_CST);
    // If shutdown began meanwhile, it may have missed this state, and would let it run.
    return Py_IsInitialized() ? state : NULL;
}

static void await_states(PyObject *capsule) {
    (void)capsule;
    PyThreadState *thread = PyEval_SaveThread(); // making a state may have to stop all attached threads
    while (__atomic_load_n(&making_states, __ATOMIC_SEQ_CST)) {
    }
    PyEval_RestoreThread(thread);
}

// A guest is a thread that Python does not know, and that gets a state for the time of one task.
static int guests, holds_guests;

void dlg_hold_guests(int holds) {
    __atomic_store_n(&holds_guests, holds, __ATOMIC_SEQ_CST);
}

int dlg_guests(void) {
    return __atomic_load_n(&guests, __ATOMIC_SEQ_CST);
}

static int is_holding_guests(void) {
    return __atomic_load_n(&holds_guests, __ATOMIC_SEQ_CST) && Py_IsInitialized();
}

static void count_guests(int change) {
    __atomic_fetch_add(&guests, change, __ATOMIC_SEQ_CST);
}

// admit_guest counts this thread before it looks, so that the exit sees it unless it sees the exit.
static void admit_guest(void) {
    count_guests(1);
    while (is_holding_guests()) {
        count_guests(-1);
        do {
            dlg_pause();
        } while (is_holding_guests());
        count_guests(1);
    }
}

static void forget_parents_threads(void) {
    making_states = guests = holds_guests = 0;
}

// Shutdown empties sys after it has stopped other threads, and before it frees what a new state needs.
// atexit would be too early, since functions that run after ours may still have goroutines call them.
int dlg_watch_shutdown(void) {
    char name[48];
    snprintf(name, sizeof name, "_dlpackgo_shutdown_%p", (void *)&making_states);
    if (PySys_GetObject(name)) {
        return 0;
    }
    if (dlg_on_fork(forget_parents_threads) != 0) {
        PyErr_NoMemory();
        return -1;
    }
    PyObject *watch = PyCapsule_New(&making_states, NULL, await_states);
    int status = watch ? PySys_SetObject(name, watch) : -1;
    Py_XDECREF(watch);
    return status;
}

typedef struct {
    dlg_task task;
    void *arg;
    int result;
    PyObject **raised;
} attached_call;

static void run_task(attached_call *call) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    call->result = call->task(call->arg);
    if (call->result < 0 && call->raised) {
        *call->raised = dlg_take_exception();
    }
    PyErr_Restore(type, value, traceback);
}

static void run_as_guest(attached_call *call) {
    admit_guest();
    // Making a state and restoring it are the two steps of Ensure, so Release deletes it again.
    PyThreadState *made = make_thread_state();
    if (made) {
        PyEval_RestoreThread(made);
        run_task(call);
        PyGILState_Release(PyGILState_UNLOCKED);
    }
    count_guests(-1);
}

static void run_attached(void *call) {
    if (!PyGILState_GetThisThreadState()) {
        run_as_guest(call);
        return;
    }
    PyGILState_STATE state = PyGILState_Ensure();
    run_task(call);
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

static void make_lasting_state(void) {
    make_thread_state();
}

// CPython 3.11 makes a thread's state under a lock that a forked child takes before it resets it, so a
// fork at that moment hangs. There, each thread gets one lasting state, made while no fork can happen.
void dlg_enlist_thread(void) {
    if (Py_Version < 0x030C0000 && Py_IsInitialized() && !PyGILState_GetThisThreadState()) {
        dlg_without_fork(make_lasting_state);
    }
}

int dlg_run_for_go(dlg_task task, void *arg, PyObject **raised) {
    dlg_enlist_thread();
    int result = dlg_with_gil(task, arg, raised);
    dlg_floats_for_go(); // Python code may have changed the mode
    return result;
}
