// Go's ABI needs the processor's default floating-point mode. XLA, torch and libraries built with -ffast-math
// have their threads flush subnormal numbers to zero, and a thread that Go starts from one of those would
// keep that for good. So every way into Go lies between dlg_floats_for_go and dlg_floats_restore.
#pragma once

#include <stdint.h>

#if defined(__x86_64__)

enum { DLG_DEFAULT_FLOATS = 0x1F80, DLG_FLOAT_FLAGS = 0x3F }; // the flags only record what has happened

static inline uint64_t dlg_floats(void) {
    uint32_t mode;
    __asm__ volatile("stmxcsr %0" : "=m"(mode));
    return mode & ~(uint32_t)DLG_FLOAT_FLAGS;
}

static inline void dlg_floats_set(uint64_t mode) {
    __asm__ volatile("ldmxcsr %0" : : "m"((uint32_t){(uint32_t)mode}) : "memory");
}

#elif defined(__aarch64__)

enum { DLG_DEFAULT_FLOATS = 0 };

static inline uint64_t dlg_floats(void) {
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static inline void dlg_floats_set(uint64_t mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else

// Nothing is built or tested for other processors.
enum { DLG_DEFAULT_FLOATS = 0 };

static inline uint64_t dlg_floats(void) {
    return DLG_DEFAULT_FLOATS;
}

static inline void dlg_floats_set(uint64_t mode) {
    (void)mode;
}

#endif

// dlg_floats_for_go gives this thread the default mode, and returns the one that it had.
static inline uint64_t dlg_floats_for_go(void) {
    uint64_t mode = dlg_floats();
    if (mode != DLG_DEFAULT_FLOATS) {
        dlg_floats_set(DLG_DEFAULT_FLOATS);
    }
    return mode;
}

static inline void dlg_floats_restore(uint64_t mode) {
    if (mode != DLG_DEFAULT_FLOATS) {
        dlg_floats_set(mode);
    }
}
