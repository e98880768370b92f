// What Linux says of this library and its threads, and loading a byte copy of the library.
#define _GNU_SOURCE
#include "process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

const char dlg_cuda_driver[] = "libcuda.so.1";

const char *dlg_why_alone(void) {
    return NULL;
}

char **dlg_environment(void) {
    return environ;
}

static struct rlimit before_go;
static char *library; // the bytes of its file
static size_t library_size;
static uint64_t loaders_floats;

// Go's entry point starts the runtime's first thread, which inherits the loader's floating-point mode. That
// lies between these two, since Go's object file is linked first.
__attribute__((constructor(101))) static void set_floats(void) {
    loaders_floats = dlg_floats_for_go();
}

__attribute__((constructor)) static void restore_floats(void) {
    dlg_floats_restore(loaders_floats);
}

// A rebuild may replace or delete the file before a child needs its copy. A mapping outlasts that, and unlike
// a descriptor, it also outlasts a program that closes all of those.
static void map_library(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return;
    }
    struct stat status;
    if (fstat(file, &status) == 0) {
        void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, file, 0);
        library = bytes == MAP_FAILED ? NULL : bytes;
        library_size = (size_t)status.st_size;
    }
    close(file);
}

// The loader runs this ahead of Go's own entry point, and again for the copy that a forked child loads.
__attribute__((constructor(101))) static void remember_start(void) {
    Dl_info ours, program;
    if (!dladdr((void *)remember_start, &ours)) {
        return;
    }
    if (dladdr((void *)getauxval(AT_ENTRY), &program) && ours.dli_fbase != program.dli_fbase) {
        getrlimit(RLIMIT_NOFILE, &before_go);
    }
    map_library(ours.dli_fname);
}

uint64_t dlg_file_limit_before_go(void) {
    return before_go.rlim_cur;
}

void *dlg_stack_end(void) {
    pthread_attr_t attributes;
    void *end = NULL;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &end, &(size_t){0});
        pthread_attr_destroy(&attributes);
    }
    return end;
}

static const char *copy_library(int copy) {
    if (!library) {
        return "the module's file could not be read when it was imported";
    }
    for (size_t done = 0; done < library_size;) {
        ssize_t written = write(copy, library + done, library_size - done);
        if (written > 0) {
            done += (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            return "the module's file cannot be copied";
        }
    }
    madvise(library, library_size, MADV_DONTNEED);
    return NULL;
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

const char *dlg_load_copy(void **entry) {
    enum { CLOSE_ON_EXEC = 1 };
    forget_seed();
    int copy = (int)syscall(SYS_memfd_create, "dlpackgo", CLOSE_ON_EXEC); // glibc has it only from 2.27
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
        void *handle = earlier ? NULL : dlopen(name, RTLD_NOW | RTLD_LOCAL);
        *entry = handle ? dlsym(handle, "dlg_adopt") : NULL;
        reason = *entry ? NULL : earlier ? "too many nested forks" : dlerror();
    }
    close(copy);
    return reason;
}

uintptr_t dlg_program_counter(const void *context) {
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
#if defined(__x86_64__)
    return (uintptr_t)machine->gregs[REG_RIP];
#elif defined(__aarch64__)
    return (uintptr_t)machine->pc;
#else
    return (void)machine, 0;
#endif
}

static int find_code(struct dl_phdr_info *loaded, size_t size, void *out) {
    (void)size;
    uintptr_t *range = out, here = (uintptr_t)find_code;
    for (int i = 0; i < loaded->dlpi_phnum; i++) {
        range[0] = loaded->dlpi_addr + loaded->dlpi_phdr[i].p_vaddr;
        range[1] = range[0] + loaded->dlpi_phdr[i].p_memsz;
        if (loaded->dlpi_phdr[i].p_type == PT_LOAD && here >= range[0] && here < range[1]) {
            return 1;
        }
    }
    return 0;
}

int dlg_find_code(uintptr_t range[2]) {
    ucontext_t ones;
    memset(&ones, 1, sizeof ones);
    return dlg_program_counter(&ones) && dl_iterate_phdr(find_code, range);
}
