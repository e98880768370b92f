// A fresh Go runtime for a forked child.
//
// A fork keeps one thread, so the inherited runtime is dead. Loading a byte copy of this library starts
// another. The first copy's C goes on serving Python: the new one adopts its states and lends its Go.
#include "pycall.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int dead;
static char failure[512];
static char *library;
static struct stat identity;

// dlg_adopt runs in the new copy.
__attribute__((visibility("default"))) void dlg_adopt(dlg_core_state *cores, dlg_exchange_state *exchange,
                                                      dlg_pycall_state *pycall, void *routes) {
    dlg_frame frame = {0};
    dlg_pycall->call_go(&frame); // waits for the package initialisers
    cores->release = dlg_cores->release;
    exchange->ask_go = dlg_exchange->ask_go;
    pycall->call_go = dlg_pycall->call_go;
    dlg_cores = cores;
    dlg_exchange = exchange;
    dlg_pycall = pycall;
    dlg_signals_adopt(routes);
}

#ifdef __linux__
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

static const char *copy_library(int copy) {
    struct stat now;
    int file = library ? open(library, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0) {
        return "the module's file cannot be opened";
    }
    const char *reason = NULL;
    if (fstat(file, &now) < 0 || now.st_ino != identity.st_ino || now.st_size != identity.st_size ||
        now.st_mtime != identity.st_mtime) {
        reason = "the module's file has changed since it was imported";
    }
    for (off_t left = identity.st_size; !reason && left > 0;) {
        ssize_t sent = sendfile(copy, file, NULL, (size_t)left);
        if (sent > 0) {
            left -= sent;
        } else if (sent == 0 || errno != EINTR) {
            reason = "the module's file cannot be copied";
        }
    }
    close(file);
    return reason;
}

// Go seeds math/rand and its hash maps from bytes that the kernel gave the first process, so siblings
// would all draw the same numbers. Finding zeros there, it reads /dev/urandom instead. The C library
// has taken what it needs of them at start-up.
static void forget_seed(void) {
    enum { SEED_BYTES = 16 };
    void *seed = (void *)getauxval(AT_RANDOM);
    if (seed) {
        memset(seed, 0, SEED_BYTES);
    }
}

static const char *load_copy(void **handle) {
    forget_seed();
    int copy = memfd_create("dlpackgo", MFD_CLOEXEC);
    if (copy < 0) {
        return strerror(errno);
    }
    const char *reason = copy_library(copy);
    if (!reason) {
        // The loader knows a library by its name, and a descriptor's number comes round again.
        char name[512];
        size_t length = (size_t)snprintf(name, sizeof name, "/proc/self/fd/");
        void *earlier;
        do {
            length += (size_t)snprintf(name + length, sizeof name - length, "/");
            snprintf(name + length, sizeof name - length, "%d", copy);
        } while ((earlier = dlopen(name, RTLD_NOW | RTLD_NOLOAD)) && length < sizeof name - 16);
        *handle = earlier ? NULL : dlopen(name, RTLD_NOW | RTLD_LOCAL);
        reason = *handle ? NULL : earlier ? "too many nested forks" : dlerror();
    }
    close(copy);
    return reason;
}
#else
static const char *load_copy(void **handle) {
    (void)handle;
    return "that needs Linux";
}
#endif

static const char *start(void) {
    if (!__atomic_load_n(&dead, __ATOMIC_ACQUIRE)) {
        return NULL;
    }
    pthread_mutex_lock(&lock);
    const char *reason = NULL;
    void *handle = NULL;
    if (dead && !(reason = load_copy(&handle))) {
        ((__typeof__(dlg_adopt) *)dlsym(handle, "dlg_adopt"))(dlg_cores, dlg_exchange, dlg_pycall,
                                                              dlg_signals_routes());
        __atomic_store_n(&dead, 0, __ATOMIC_RELEASE);
    }
    if (reason) {
        snprintf(failure, sizeof failure,
                 "Go does not survive a fork, and a fresh runtime could not be started (%.300s); "
                 "start workers with the 'spawn' method",
                 reason);
    }
    pthread_mutex_unlock(&lock);
    return reason ? failure : NULL;
}

static void in_child(void) {
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    dead = 1;
    dlg_cores->generation++;
    dlg_cores->parked = DLG_PARKING_CLOSED;
    dlg_signals_forked();
}

int dlg_fork_init(void) {
    Dl_info info;
    // The working directory may change, and so may the file.
    if (dladdr((void *)in_child, &info) && (library = realpath(info.dli_fname, NULL))) {
        stat(library, &identity);
    }
    dlg_cores->start = start;
    if (pthread_atfork(NULL, NULL, in_child) != 0) {
        PyErr_NoMemory();
        return -1;
    }
    return 0;
}

int dlg_fork_announce(void) {
    uint32_t generation = dlg_cores->generation;
    if (__atomic_exchange_n(&dlg_pycall->announced, generation, __ATOMIC_ACQ_REL) == generation ||
        PySet_Size(dlg_pycall->writers) == 0) {
        return 0;
    }
    PyObject *result = dlg_hook("variables_lost", PyTuple_Pack(1, dlg_pycall->writers));
    Py_XDECREF(result);
    return result ? 0 : -1;
}
