// Windows has no fork and no signals. Each Go runtime adds a vectored handler of faults, which takes only its
// own.
#define WIN32_LEAN_AND_MEAN
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00 // as Go needs
#include "process.h"

#include <fcntl.h>
#include <io.h>
#include <limits.h>
#include <stdio.h>
#include <windows.h>

#include <psapi.h>

const char dlg_cuda_driver[] = "nvcuda.dll";

// Go keeps the current goroutine in one of the first 64 thread-local slots. If those are taken, it uses the
// one spare word that a thread has.
const char *dlg_why_alone(void) {
    DWORD slot = TlsAlloc();
    TlsFree(slot);
    return slot < TLS_MINIMUM_AVAILABLE ? NULL
                                        : "other libraries have taken all 64 thread-local slots that Go can "
                                          "use, so both would keep the current goroutine in the same place";
}

int dlg_next_descriptor(void) {
    int next = _open("NUL", _O_RDONLY | _O_NOINHERIT);
    if (next < 0) {
        return INT_MAX;
    }
    _close(next);
    return next;
}

int dlg_go_is_running(void) {
    return 1;
}

void *dlg_symbol(const char *name) {
    HMODULE loaded[256]; // in the order of their loading, so the interpreter's is early
    DWORD bytes = 0;
    K32EnumProcessModules(GetCurrentProcess(), loaded, sizeof loaded, &bytes);
    void *found = NULL;
    for (size_t i = 0; !found && i < min(bytes, sizeof loaded) / sizeof *loaded; i++) {
        found = dlg_symbol_in(loaded[i], name);
    }
    return found;
}

void *dlg_open_library(const char *path, char *why, size_t room) {
    // Not in the working directory, nor along PATH.
    void *library = LoadLibraryExA(path, NULL, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    if (!library) {
        DWORD error = GetLastError();
        snprintf(why, room, "%s: Windows error %lu%s", path, error,
                 error == ERROR_MOD_NOT_FOUND ? ", not found" : "");
    }
    return library;
}

void *dlg_symbol_in(void *library, const char *name) {
    return (void *)GetProcAddress(library, name);
}

uintptr_t dlg_thread_id(void) {
    return GetCurrentThreadId();
}

void dlg_pause(void) {
    Sleep(1);
}

// A thread that is ended here is not unwound.
void dlg_sleep_if_ended(void (*run)(void *), void *arg) {
    run(arg);
}

void dlg_without_fork(void (*run)(void)) {
    run();
}

int dlg_on_fork(void (*forked)(void)) {
    return (void)forked, 0;
}

int dlg_watch_forks(void (*adopt)(void *entry)) {
    return (void)adopt, 0;
}

const char *dlg_restart_go(void) {
    return NULL;
}

void *dlg_stack_end(void) {
    MEMORY_BASIC_INFORMATION stack = {0};
    VirtualQuery(&stack, &stack, sizeof stack);
    return stack.AllocationBase;
}

void *dlg_signals_join(void *table) {
    return table;
}

void dlg_signals_watch(void) {}

void dlg_signals_step_aside(int aside) {
    (void)aside;
}
