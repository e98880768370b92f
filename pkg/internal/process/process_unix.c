// clang-format off
//go:build unix
// clang-format on

// Libraries, descriptors, the environment, threads and forks.
#define _GNU_SOURCE
#include "process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *dlg_symbol(const char *name) {
    return dlsym(RTLD_DEFAULT, name);
}

void *dlg_open_library(const char *path, char *why, size_t room) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(why, room, "%s", dlerror());
    }
    return library;
}

void *dlg_symbol_in(void *library, const char *name) {
    return dlsym(library, name);
}

int dlg_next_descriptor(void) {
    int next = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (next < 0) {
        return INT_MAX;
    }
    close(next);
    return next;
}

static char **environment_at_load;

static void copy_environment(void) {
    char **entries = dlg_environment();
    size_t count = 0;
    while (entries && entries[count]) {
        count++;
    }
    environment_at_load = calloc(count + 1, sizeof *entries);
    for (size_t i = 0; environment_at_load && i < count; i++) {
        environment_at_load[i] = strdup(entries[i]);
    }
}

char **dlg_environment_at_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, copy_environment);
    return environment_at_load;
}

// Python holds the GIL while it loads a library. By the time that Go asks, another thread may be changing it.
__attribute__((constructor)) static void copy_environment_now(void) {
    dlg_environment_at_load();
}

uintptr_t dlg_thread_id(void) {
    return (uintptr_t)pthread_self();
}

void dlg_pause(void) {
    usleep(1000);
}

static void sleep_for_ever(void *unused) {
    (void)unused;
    for (;;) {
        pause();
    }
}

void dlg_sleep_if_ended(void (*run)(void *), void *arg) {
    pthread_cleanup_push(sleep_for_ever, NULL);
    run(arg);
    pthread_cleanup_pop(0);
}

static pthread_mutex_t forking = PTHREAD_MUTEX_INITIALIZER;

static void lock_forking(void) {
    pthread_mutex_lock(&forking);
}

static void unlock_forking(void) {
    pthread_mutex_unlock(&forking);
}

static void make_forks_lock(void) {
    pthread_atfork(lock_forking, unlock_forking, unlock_forking);
}

void dlg_without_fork(void (*run)(void)) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_forks_lock);
    lock_forking();
    run();
    unlock_forking();
}

static pthread_mutex_t restarting = PTHREAD_MUTEX_INITIALIZER;
static int go_is_dead; // a fork keeps one thread, and Go needs its others
static void (*adopt_entry)(void *entry);

static void in_child(void) {
    restarting = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    go_is_dead = 1;
}

int dlg_on_fork(void (*forked)(void)) {
    return pthread_atfork(NULL, NULL, forked) ? -1 : 0;
}

int dlg_watch_forks(void (*adopt)(void *entry)) {
    adopt_entry = adopt;
    return dlg_on_fork(in_child);
}

int dlg_go_is_running(void) {
    return !__atomic_load_n(&go_is_dead, __ATOMIC_ACQUIRE);
}

const char *dlg_restart_go(void) {
    static char failure[512];
    if (dlg_go_is_running()) {
        return NULL;
    }
    pthread_mutex_lock(&restarting);
    void *entry = NULL;
    const char *reason = go_is_dead ? dlg_load_copy(&entry) : NULL;
    if (reason) {
        snprintf(failure, sizeof failure,
                 "Go does not survive a fork, and a fresh runtime could not be started (%.300s); "
                 "start workers with the 'spawn' method",
                 reason);
    } else if (entry) {
        adopt_entry(entry);
        __atomic_store_n(&go_is_dead, 0, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&restarting);
    return reason ? failure : NULL;
}
