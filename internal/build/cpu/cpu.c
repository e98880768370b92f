// A library of its own, since Go's runtime starts as soon as the extension is loaded.
#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

// The build defines both: the level that the extension needs, and the setting that asked for it.
#ifndef WANTED_LEVEL
#define WANTED_LEVEL 1
#define SETTING ""
#endif

#ifdef __x86_64__
#include <cpuid.h>

typedef struct {
    unsigned a, b, c, d;
} registers;

static registers ask(unsigned leaf) {
    registers r = {0};
    if (__get_cpuid_max(leaf & 0x80000000, 0) >= leaf) {
        __cpuid_count(leaf, 0, r.a, r.b, r.c, r.d);
    }
    return r;
}

static int has(unsigned bits, unsigned wanted) {
    return (bits & wanted) == wanted;
}

// saves reports whether the system saves some sets of registers. macOS does so once they are first used.
static int saves(unsigned sets) {
    unsigned low, high;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
#ifdef __APPLE__
    sets &= 0x06;
#endif
    return has(low, sets);
}

// level returns the number of the highest GOAMD64 that runs here.
static int level(void) {
    unsigned basic = ask(1).c, structured = ask(7).b, extended = ask(0x80000001).c;
    if (!has(basic, bit_SSE3 | bit_SSSE3 | bit_CMPXCHG16B | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT) ||
        !has(extended, bit_LAHF_LM)) {
        return 1;
    }
    if (!has(basic, bit_FMA | bit_MOVBE | bit_OSXSAVE | bit_AVX | bit_F16C) || !has(extended, bit_LZCNT) ||
        !has(structured, bit_BMI | bit_AVX2 | bit_BMI2) || !saves(0x06)) {
        return 2;
    }
    unsigned avx512 = bit_AVX512F | bit_AVX512DQ | bit_AVX512CD | bit_AVX512BW | bit_AVX512VL;
    return has(structured, avx512) && saves(0xE6) ? 4 : 3;
}
#elif defined __linux__
#include <sys/auxv.h>

// On arm64, level is 2 with the atomic instructions of v8.1, which are all that GOARM64 makes Go use.
static int level(void) {
    enum { ATOMICS = 1 << 8 };
    return getauxval(AT_HWCAP) & ATOMICS ? 2 : 1;
}
#else
// Every Mac with an arm64 has them.
static int level(void) {
    return 2;
}
#endif

// unmet_setting returns the setting if this processor is too old for it, and otherwise null.
EXPORTED const char *unmet_setting(void) {
    return level() < WANTED_LEVEL ? SETTING : 0;
}
