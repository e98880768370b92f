#define _GNU_SOURCE
#include "process.h"

#ifdef __linux__
#include <dlfcn.h>
#include <sys/auxv.h>
#include <sys/resource.h>

static struct rlimit before_go;

// The loader runs this ahead of Go's own entry point, and again for the copy that a forked child loads.
__attribute__((constructor(101))) static void remember_limit(void) {
    Dl_info ours, program;
    if (dladdr((void *)remember_limit, &ours) && dladdr((void *)getauxval(AT_ENTRY), &program) &&
        ours.dli_fbase != program.dli_fbase) {
        getrlimit(RLIMIT_NOFILE, &before_go);
    }
}

uint64_t dlg_file_limit_before_go(void) {
    return before_go.rlim_cur;
}
#else
uint64_t dlg_file_limit_before_go(void) {
    return 0;
}
#endif
