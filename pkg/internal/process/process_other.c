// clang-format off
//go:build unix && !linux && !darwin
// clang-format on

// Go's limits and signal handlers stay as Go set them, and a forked child cannot use Go.
#include "process.h"

const char dlg_cuda_driver[] = "libcuda.so.1";

const char *dlg_why_alone(void) {
    return NULL;
}

char **dlg_environment(void) {
    extern char **environ;
    return environ;
}

void *dlg_stack_end(void) {
    return NULL;
}

const char *dlg_load_copy(void **entry) {
    *entry = NULL;
    return "that needs Linux";
}

uintptr_t dlg_program_counter(const void *context) {
    return (void)context, 0;
}

int dlg_find_code(uintptr_t range[2]) {
    return (void)range, 0;
}
