// clang-format off
//go:build unix
// clang-format on

// One signal handler for all the Go runtimes of a process.
//
// Go turns a fault into a panic, and preempts goroutines, through handlers that it installs once.
// faulthandler, a DataLoader worker or a second Go module replaces them. Our handler gives a fault to the
// runtime whose code raised it, or else to the handler that we displaced, and SIGURG to every runtime.
#define _GNU_SOURCE
#include "process.h"

#include <pthread.h>
#include <signal.h>
#include <time.h>

// SIGPIPE is not routed: it gets back the action that it had before Go was loaded.
static const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGURG, SIGPIPE};
enum { FAULTS = 3, ROUTED = 4, PIPE = 4, MAX_RUNTIMES = 128 };

typedef void (*handler)(int, siginfo_t *, void *);

// This is the layout that DLG_SIGNALS_TABLE names.
typedef struct {
    handler route;
    struct sigaction displaced[ROUTED];
    int count;
    struct {
        uintptr_t start, end; // of the library's code
        handler go;
    } runtimes[MAX_RUNTIMES];
} route_table;

static route_table *table;
static struct sigaction before_go[ROUTED + 1];

// Linux runs this ahead of Go's own entry point, which installs Go's handlers. macOS runs it afterwards, so
// there it finds Go's, which pass on what is not theirs to those that came before.
__attribute__((constructor(101))) static void remember_actions(void) {
    for (int i = 0; i <= ROUTED; i++) {
        sigaction(numbers[i], NULL, &before_go[i]);
    }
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
    static uintptr_t last_pc, last_address;
    static int repeats;
    int number = numbers[index];
    uintptr_t pc = dlg_program_counter(context), address = (uintptr_t)info->si_addr;

    // Go passes on a fault in C to the handler that it found, which may be this one. That is told by a mark
    // in a field that faults do not use, since a process has little room for thread-local variables.
    enum { GIVEN_TO_GO = -1 };
    int error = info->si_errno;
    for (int i = 0; i < table->count && error != GIVEN_TO_GO && info->si_code > 0; i++) {
        if (pc >= table->runtimes[i].start && pc < table->runtimes[i].end) {
            info->si_errno = GIVEN_TO_GO;
            table->runtimes[i].go(number, info, context);
            info->si_errno = error;
            if (dlg_program_counter(context) != pc) {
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
        repeats *= dlg_program_counter(context) == pc;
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

// No runtime survives a fork.
static void forget_runtimes(void) {
    table->count = 0;
}

void *dlg_signals_join(void *routes) {
    static route_table first = {.route = route};
    table = routes ? routes : &first;
    pthread_atfork(NULL, NULL, forget_runtimes);
    uintptr_t code[2];
    struct sigaction found;
    sigaction(SIGURG, NULL, &found);
    handler go_handler = found.sa_sigaction;
    sigaction(SIGPIPE, &before_go[PIPE], NULL);
    if (table->count == MAX_RUNTIMES || !dlg_find_code(code) || (uintptr_t)go_handler < code[0] ||
        (uintptr_t)go_handler >= code[1]) {
        return table;
    }
    table->runtimes[table->count].start = code[0];
    table->runtimes[table->count].end = code[1];
    table->runtimes[table->count].go = go_handler;
    __atomic_add_fetch(&table->count, 1, __ATOMIC_RELEASE);
    for (int i = 0; i < ROUTED; i++) {
        // A later runtime's handler would pass a signal straight back to ours.
        int is_circular = table->count > 1 && before_go[i].sa_sigaction == go_handler;
        take_over(i, is_circular ? &table->displaced[i] : &before_go[i]);
    }
    return table;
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

void dlg_signals_step_aside(int aside) {
    take_back(FAULTS);
    for (int i = 0; aside && i < FAULTS; i++) {
        sigaction(numbers[i], &table->displaced[i], NULL);
    }
}
