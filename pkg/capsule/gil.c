// Taking and releasing the GIL from threads that Python, Go or a framework may own.
#include "capsule.h"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

int dlg_attached(void) {
    // Every CPython exports this function, but the stable ABI does not promise it.
    static int (*cached)(void);
    int (*check)(void) = __atomic_load_n(&cached, __ATOMIC_RELAXED);
    if (!check) {
        check = (int (*)(void))dlsym(RTLD_DEFAULT, "PyGILState_Check");
        __atomic_store_n(&cached, check, __ATOMIC_RELAXED);
    }
    // Once a subinterpreter has existed the check says yes to every thread, also to those of Go.
    return check && Py_IsInitialized() && check() && PyGILState_GetThisThreadState();
}

static void park(void *unused) {
    (void)unused;
    for (;;) {
        pause();
    }
}

void dlg_park_on_exit(void (*run)(void *), void *arg) {
    pthread_cleanup_push(park, NULL);
    run(arg);
    pthread_cleanup_pop(0);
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
        dlg_park_on_exit(run_detached, &(detached_call){run, arg});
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
        dlg_park_on_exit(run_attached, &call);
    }
    return call.result;
}

static int decref(void *object) {
    Py_DecRef(object);
    return 0;
}

void dlg_decref(PyObject *object) {
    if (object) {
        dlg_with_gil(decref, object, NULL);
    }
}

static pthread_mutex_t enlisting = PTHREAD_MUTEX_INITIALIZER;

static void lock_enlisting(void) {
    pthread_mutex_lock(&enlisting);
}

static void unlock_enlisting(void) {
    pthread_mutex_unlock(&enlisting);
}

static void exclude_forks(void) {
    pthread_atfork(lock_enlisting, unlock_enlisting, unlock_enlisting);
}

// CPython 3.11 makes a thread's state under a lock that a forked child takes before it resets it, so a
// fork at that moment hangs. There, each thread gets one lasting state, made while no fork can happen.
void dlg_enlist_thread(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (Py_Version >= 0x030C0000 || !Py_IsInitialized() || PyGILState_GetThisThreadState()) {
        return;
    }
    PyInterpreterState *(*main_interpreter)(void) = dlsym(RTLD_DEFAULT, "PyInterpreterState_Main");
    pthread_once(&once, exclude_forks);
    lock_enlisting();
    if (main_interpreter && Py_IsInitialized()) {
        PyThreadState_New(main_interpreter());
    }
    unlock_enlisting();
}

int dlg_run_for_go(dlg_task task, void *arg, PyObject **raised) {
    dlg_enlist_thread();
    return dlg_with_gil(task, arg, raised);
}
