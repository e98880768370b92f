// All that our C asks of the operating system. None of it knows Python. Each system has one file, and the
// POSIX ones also share process_unix.c and signals_unix.c.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "floats.h"

// Several modules share a process, each with its own copy of our functions.
#ifdef _WIN32
#define DLG_API // there, names are private unless they ask not to be
#else
#define DLG_API __attribute__((visibility("hidden")))
#endif

// This marks what another copy of this library looks up. Only Linux loads one.
#ifdef __linux__
#define DLG_FOR_COPIES __attribute__((visibility("default")))
#else
#define DLG_FOR_COPIES DLG_API
#endif

// dlg_symbol returns the address of a name that the program or one of its libraries exports, or null.
DLG_API void *dlg_symbol(const char *name);
// dlg_open_library loads a library for good, or returns null and writes the reason into why.
DLG_API void *dlg_open_library(const char *path, char *why, size_t room);
DLG_API void *dlg_symbol_in(void *library, const char *name);
DLG_API extern const char dlg_cuda_driver[];
DLG_API uintptr_t dlg_thread_id(void);
// dlg_pause sleeps for about a millisecond.
DLG_API void dlg_pause(void);
// dlg_sleep_if_ended calls run(arg). If that ends the thread, as CPython before 3.14 does to one that waits
// for the GIL during shutdown, the thread sleeps for ever instead: Go and C++ frames cannot be unwound.
DLG_API void dlg_sleep_if_ended(void (*run)(void *), void *arg);
// dlg_without_fork calls run while no thread can fork.
DLG_API void dlg_without_fork(void (*run)(void));
// dlg_on_fork makes each forked child call forked at once.
DLG_API int dlg_on_fork(void (*forked)(void));
// After dlg_watch_forks, a child's first dlg_restart_go starts a fresh Go runtime, in a new copy of this
// library, and passes that copy's dlg_adopt to adopt.
DLG_API int dlg_watch_forks(void (*adopt)(void *entry));
// dlg_restart_go returns null if Go can be used, or else why not.
DLG_API const char *dlg_restart_go(void);
// dlg_go_is_running is false in a forked child until that has restarted Go.
DLG_API int dlg_go_is_running(void);
// dlg_next_descriptor returns the number that the next file would get, or a very large one if there is none.
DLG_API int dlg_next_descriptor(void);
// dlg_stack_end returns the lowest address of this thread's stack, or null. It is slow.
DLG_API void *dlg_stack_end(void);
// dlg_why_alone says why a Go runtime that starts now cannot share the process with another of which that was
// said, or returns null.
DLG_API const char *dlg_why_alone(void);
// dlg_signals_join adds this copy's Go runtime to a table that routes the process's signals, or starts one if
// that is null, and returns the table. Until then no handler is touched. Modules of different releases share
// the table under this name, so a new layout needs a new name.
DLG_API void *dlg_signals_join(void *table);
#define DLG_SIGNALS_TABLE "dlpackgo.signals.1"
// dlg_signals_watch takes back the handlers if another library has replaced them. It is cheap.
DLG_API void dlg_signals_watch(void);
// dlg_signals_step_aside puts back the handlers of faults that ours displaced or, given 0, displaces them.
DLG_API void dlg_signals_step_aside(int aside);

// POSIX alone

// dlg_environment_at_load returns a copy of the environment as this library found it.
DLG_API char **dlg_environment_at_load(void);

// What the shared POSIX files ask of each system

// dlg_environment returns C's own.
DLG_API char **dlg_environment(void);
// dlg_load_copy loads this library once more, and finds its dlg_adopt. It returns null, or why it could not.
DLG_API const char *dlg_load_copy(void **entry);
// dlg_program_counter reads a signal's context.
DLG_API uintptr_t dlg_program_counter(const void *context);
// dlg_find_code stores where this library's code starts and ends, and returns whether signals can be routed.
DLG_API int dlg_find_code(uintptr_t range[2]);

// Linux alone

// dlg_file_limit_before_go returns the soft limit on open files at the time that this library was loaded.
// It returns 0 in a Go program, whose limit is Go's to choose.
DLG_API uint64_t dlg_file_limit_before_go(void);
