// What macOS says of this library and its threads.
#include "process.h"

#include <crt_externs.h>
#include <dlfcn.h>
#include <mach-o/getsect.h>
#include <pthread.h>
#include <sys/ucontext.h>

const char dlg_cuda_driver[] = "libcuda.dylib";

const char *dlg_why_alone(void) {
#ifdef __x86_64__
    return "on macOS for Intel, all Go runtimes keep the current goroutine in the same place";
#else
    return NULL;
#endif
}

char **dlg_environment(void) {
    return *_NSGetEnviron();
}

void *dlg_stack_end(void) {
    return (char *)pthread_get_stackaddr_np(pthread_self()) - pthread_get_stacksize_np(pthread_self());
}

const char *dlg_load_copy(void **entry) {
    *entry = NULL;
    return "macOS does not let a forked child load a library";
}

uintptr_t dlg_program_counter(const void *context) {
    mcontext_t machine = ((const ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
    return machine->__ss.__rip;
#else
    return __darwin_arm_thread_state64_get_pc(machine->__ss);
#endif
}

int dlg_find_code(uintptr_t range[2]) {
    Dl_info ours;
    unsigned long size = 0;
    range[0] =
        dladdr((void *)dlg_find_code, &ours) ? (uintptr_t)getsegmentdata(ours.dli_fbase, "__TEXT", &size) : 0;
    range[1] = range[0] + size;
    return size != 0;
}
