// One signal handler for all the Go runtimes of a process.
//
// Go turns a fault into a panic, and preempts goroutines, through handlers that it installs once.
// faulthandler, a DataLoader worker or a second Go module replaces them. Our handler gives a fault to the
// runtime whose code raised it, or else to the handler that we displaced, and SIGURG to every runtime.
#include "pycall.h"

#ifdef __linux__
#include <link.h>
#include <signal.h>
#include <time.h>
#include <ucontext.h>

// SIGPIPE is not routed: it gets back the action that it had before Go was loaded.
static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGURG, SIGPIPE};
enum { FAULTS = 3, ROUTED = 4, PIPE = 4, MAX_RUNTIMES = 128 };

typedef void (*handler)(int, siginfo_t *, void *);

// Modules of different releases share this struct: a new layout needs a new name.
static const char table_name[] = "dlpackgo.signals.1";
typedef struct {
    handler route;
    struct sigaction displaced[ROUTED];
    int count;
    struct {
        uintptr_t start, end; // of the library's code
        handler go;
    } runtimes[MAX_RUNTIMES];
} route_table;

static route_table own_table, *table;
static struct sigaction before_go[ROUTED + 1];
static handler go_handler;

// The loader runs this ahead of Go's own entry point, which installs Go's handlers.
__attribute__((constructor(101))) static void remember_actions(void) {
    for (int i = 0; i <= ROUTED; i++) {
        sigaction(numbers[i], NULL, &before_go[i]);
    }
}

static uintptr_t program_counter(const void *context) {
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    return (uintptr_t)machine->gregs[REG_RIP];
#elif defined(__aarch64__)
    return (uintptr_t)machine->pc;
#else
#error "signals.c needs this processor's program counter"
#endif
}

static int forward(const struct sigaction *action, int number, siginfo_t *info, void *context) {
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) {
        return 0;
    }
    if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(number, info, context);
    } else {
        action->sa_handler(number);
    }
    return 1;
}

static void route_fault(int index, siginfo_t *info, void *context) {
    static __thread __attribute__((tls_model("initial-exec"))) int inside;
    static uintptr_t last_pc, last_address;
    static int repeats;
    int number = numbers[index];
    uintptr_t pc = program_counter(context), address = (uintptr_t)info->si_addr;

    // Go passes on a fault in C to the handler that it found, which may be this one.
    for (int i = 0; i < table->count && !inside && info->si_code > 0; i++) {
        if (pc >= table->runtimes[i].start && pc < table->runtimes[i].end) {
            inside = 1;
            table->runtimes[i].go(number, info, context);
            inside = 0;
            if (program_counter(context) != pc) {
                return;
            }
        }
    }
    // A displaced handler may have been switched off since, or hand the signal back to us. Either way
    // the same fault keeps coming, and the process must end rather than spin.
    enum { GIVE_UP = 16 };
    repeats = pc == last_pc && (address == last_address || info->si_code <= 0) ? repeats + 1 : 0;
    last_pc = pc;
    last_address = address;
    if (repeats < GIVE_UP && forward(&table->displaced[index], number, info, context)) {
        repeats *= program_counter(context) == pc;
        // faulthandler has had its say once it raises the signal again, for the handler that it found.
        sigset_t pending;
        if (sigpending(&pending) == 0 && sigismember(&pending, number)) {
            repeats = GIVE_UP;
        }
    } else if (info->si_code > 0 || table->displaced[index].sa_handler != SIG_IGN) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void route(int number, siginfo_t *info, void *context) {
    if (number != SIGURG) {
        route_fault(number == SIGSEGV ? 0 : number == SIGBUS ? 1 : 2, info, context);
        return;
    }
    // A runtime ignores SIGURG on a thread that is not its own.
    for (int i = 0; i < table->count; i++) {
        table->runtimes[i].go(number, info, context);
    }
    forward(&table->displaced[FAULTS], number, info, context);
}

static void take_over(int index, const struct sigaction *found) {
    if (found->sa_sigaction != table->route) {
        table->displaced[index] = *found;
    }
    struct sigaction ours = {.sa_sigaction = table->route, .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigfillset(&ours.sa_mask);
    sigaction(numbers[index], &ours, NULL);
}

// take_back looks at the first count signals, and returns whether any had another handler.
static int take_back(int count) {
    int changed = 0;
    for (int i = 0; i < count; i++) {
        struct sigaction found;
        if (sigaction(numbers[i], NULL, &found) == 0 && found.sa_sigaction != table->route) {
            take_over(i, &found);
            changed = 1;
        }
    }
    return changed;
}

static int find_code(struct dl_phdr_info *library, size_t size, void *out) {
    (void)size;
    uintptr_t *range = out, here = (uintptr_t)find_code;
    for (int i = 0; i < library->dlpi_phnum; i++) {
        range[0] = library->dlpi_addr + library->dlpi_phdr[i].p_vaddr;
        range[1] = range[0] + library->dlpi_phdr[i].p_memsz;
        if (library->dlpi_phdr[i].p_type == PT_LOAD && here >= range[0] && here < range[1]) {
            return 1;
        }
    }
    return 0;
}

void dlg_signals_adopt(void *routes) {
    table = routes;
    uintptr_t code[2];
    struct sigaction found;
    sigaction(SIGURG, NULL, &found);
    go_handler = found.sa_sigaction;
    sigaction(SIGPIPE, &before_go[PIPE], NULL);
    if (table->count == MAX_RUNTIMES || !dl_iterate_phdr(find_code, code) ||
        (uintptr_t)go_handler < code[0] || (uintptr_t)go_handler >= code[1]) {
        return;
    }
    table->runtimes[table->count].start = code[0];
    table->runtimes[table->count].end = code[1];
    table->runtimes[table->count].go = go_handler;
    __atomic_add_fetch(&table->count, 1, __ATOMIC_RELEASE);
    for (int i = 0; i < ROUTED; i++) {
        take_over(i, &before_go[i]);
    }
}

void *dlg_signals_routes(void) {
    return table;
}

void dlg_signals_forked(void) {
    table->count = 0;
}

int dlg_signals_init(void) {
    PyObject *shared = PyInterpreterState_GetDict(PyInterpreterState_Get());
    PyObject *capsule = shared ? PyDict_GetItemString(shared, table_name) : NULL;
    if (capsule) {
        dlg_signals_adopt(PyCapsule_GetPointer(capsule, table_name));
        return 0;
    }
    own_table.route = route;
    dlg_signals_adopt(&own_table);
    capsule = PyCapsule_New(&own_table, table_name, NULL);
    int status = capsule && shared ? PyDict_SetItemString(shared, table_name, capsule) : capsule ? 0 : -1;
    Py_XDECREF(capsule);
    return status;
}

// tick changes about every 100 microseconds.
static uint64_t tick(void) {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc() >> 18;
#else
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec) >> 17;
#endif
}

void dlg_signals_watch(void) {
    // Asking the kernel takes longer than a call, so it is done once a tick.
    static uint64_t asked;
    uint64_t now = tick();
    if (now != __atomic_load_n(&asked, __ATOMIC_RELAXED)) {
        __atomic_store_n(&asked, now, __ATOMIC_RELAXED);
        if (table->count && take_back(1)) {
            take_back(FAULTS);
        }
    }
}

static void step_aside(void) {
    take_back(FAULTS);
    for (int i = 0; i < FAULTS; i++) {
        sigaction(numbers[i], &table->displaced[i], NULL);
    }
}

static void step_in(void) {
    take_back(FAULTS);
}
#else
// Elsewhere Go's handlers stay as Go installed them.
int dlg_signals_init(void) {
    return 0;
}
void dlg_signals_adopt(void *routes) {
    (void)routes;
}
void *dlg_signals_routes(void) {
    return NULL;
}
void dlg_signals_forked(void) {}
void dlg_signals_watch(void) {}
static void step_aside(void) {}
static void step_in(void) {}
#endif

PyObject *dlg_signals_aside(PyObject *self, PyObject *args) {
    (void)self;
    PyObject *function, *positional, *keywords;
    if (!PyArg_ParseTuple(args, "OO!O!", &function, &PyTuple_Type, &positional, &PyDict_Type, &keywords)) {
        return NULL;
    }
    step_aside();
    PyObject *result = PyObject_Call(function, positional, keywords);
    step_in();
    return result;
}
