// A stand-in for libcuda with two devices whose memory is host memory. Build it with
//
//     cc -shared -fPIC -pthread -o libtestcuda.so driver.c
//
// Work happens at once. As in the real driver, a call that needs a context fails if its thread has none.
//
// DLPACKGO_TEST_DRIVER_LOG names a file that gets a line for each call: its exported name, then key=value
// pairs. DLPACKGO_TEST_DRIVER_FAIL names a call that fails. Both are read at every call.
//
// Files beside the log set the scene, and may come and go while other threads call. While LOG.busy.N exists,
// events on stream N are not ready. While LOG.capture.N does, N is capturing, and with LOG.capture.blocking
// it is a stream that waits for the legacy one. LOG.capture must exist too; a call that a capture forbids
// fails, and logs "capture invalidated".
//
// Streams from 1000 up belong to the second device only.
//
// Kernels do not run: a launch logs its arguments, at the sizes that the PTX declares.
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef WITH_CUDA_HEADER
#include <cuda.h> // has the compiler check each definition below against NVIDIA's declaration
#else
typedef int CUresult, CUdevice, CUpointer_attribute, CUjit_option, CUstreamCaptureMode, CUstreamCaptureStatus;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUevent_st *CUevent;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;
enum {
    CUDA_SUCCESS = 0,
    CUDA_ERROR_INVALID_VALUE = 1,
    CUDA_ERROR_OUT_OF_MEMORY = 2,
    CUDA_ERROR_NOT_INITIALIZED = 3,
    CUDA_ERROR_INVALID_DEVICE = 101,
    CUDA_ERROR_INVALID_CONTEXT = 201,
    CUDA_ERROR_INVALID_PTX = 218,
    CUDA_ERROR_INVALID_HANDLE = 400,
    CUDA_ERROR_NOT_FOUND = 500,
    CUDA_ERROR_NOT_READY = 600,
    CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED = 900,
    CUDA_ERROR_STREAM_CAPTURE_IMPLICIT = 906,
    CUDA_ERROR_UNKNOWN = 999,
    CU_STREAM_CAPTURE_STATUS_NONE = 0,
    CU_STREAM_CAPTURE_STATUS_ACTIVE = 1,
    CU_STREAM_CAPTURE_MODE_RELAXED = 2,
    CU_MEMORYTYPE_DEVICE = 2,
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    CU_JIT_ERROR_LOG_BUFFER = 5,
};
#endif

_Static_assert(CUDA_ERROR_NOT_READY == 600 && CUDA_ERROR_STREAM_CAPTURE_IMPLICIT == 906 &&
                   CU_STREAM_CAPTURE_STATUS_NONE == 0 && CU_STREAM_CAPTURE_MODE_RELAXED == 2 &&
                   sizeof(CUstreamCaptureMode) == sizeof(int) && sizeof(CUstreamCaptureStatus) == sizeof(int),
               "driver.go has these values");

enum { LEGACY_STREAM = 1, SECOND_DEVICE_STREAMS = 1000 };
enum { DEVICES = 2, MAX_DEPTH = 8, MAX_ALLOCATION = 1 << 30, UNINITIALISED = 0xaa };

struct CUctx_st {
    int device;
};

typedef struct allocation {
    struct allocation *next;
    char *data;
    size_t size;
    int device;
    bool managed;
} allocation;

static struct CUctx_st contexts[DEVICES] = {{0}, {1}};
static _Thread_local CUcontext stack[MAX_DEPTH];
static _Thread_local int depth;
static _Thread_local CUstreamCaptureMode capture_mode;
static _Atomic bool initialised;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static allocation *allocations;

typedef enum { NOTHING, INIT, CONTEXT } need;

// Logs a call and returns the reason, if there is one, why it must fail.
static CUresult enter(const char *name, need needs, const char *format, ...) {
    const char *path = getenv("DLPACKGO_TEST_DRIVER_LOG");
    FILE *log = path != NULL ? fopen(path, "a") : NULL;
    if (log != NULL) {
        va_list args;
        va_start(args, format);
        fprintf(log, "%s%s", name, *format != '\0' ? " " : "");
        vfprintf(log, format, args);
        fputc('\n', log);
        va_end(args);
        fclose(log);
    }
    const char *failing = getenv("DLPACKGO_TEST_DRIVER_FAIL");
    if (failing != NULL && strcmp(failing, name) == 0)
        return CUDA_ERROR_UNKNOWN;
    if (needs >= INIT && !initialised)
        return CUDA_ERROR_NOT_INITIALIZED;
    return needs == CONTEXT && depth == 0 ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS;
}

#define ENTER(...)                                                                                           \
    do {                                                                                                     \
        CUresult refusal = enter(__func__, __VA_ARGS__);                                                     \
        if (refusal != CUDA_SUCCESS)                                                                         \
            return refusal;                                                                                  \
    } while (0)

static uintptr_t id(CUstream stream) {
    return (uintptr_t)stream;
}

// Reports whether the file with a suffix exists beside the log.
static bool scene(const char *format, ...) {
    const char *log = getenv("DLPACKGO_TEST_DRIVER_LOG");
    char suffix[64], path[4096];
    va_list args;
    va_start(args, format);
    vsnprintf(suffix, sizeof suffix, format, args);
    va_end(args);
    return log != NULL && snprintf(path, sizeof path, "%s.%s", log, suffix) > 0 && access(path, F_OK) == 0;
}

static CUresult invalidate_capture(void) {
    enter("capture invalidated", NOTHING, "");
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

CUresult cuInit(unsigned flags) {
    ENTER(NOTHING, "");
    initialised = flags == 0;
    return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult code, const char **name) {
#define NAME(error)                                                                                          \
    case error:                                                                                              \
        *name = #error;                                                                                      \
        return CUDA_SUCCESS;
    switch (code) {
        NAME(CUDA_ERROR_INVALID_VALUE)
        NAME(CUDA_ERROR_OUT_OF_MEMORY)
        NAME(CUDA_ERROR_NOT_INITIALIZED)
        NAME(CUDA_ERROR_INVALID_DEVICE)
        NAME(CUDA_ERROR_INVALID_CONTEXT)
        NAME(CUDA_ERROR_INVALID_PTX)
        NAME(CUDA_ERROR_INVALID_HANDLE)
        NAME(CUDA_ERROR_NOT_FOUND)
        NAME(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
        NAME(CUDA_ERROR_UNKNOWN)
    default:
        *name = NULL;
        return CUDA_ERROR_INVALID_VALUE;
    }
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER(INIT, "device=%d", ordinal);
    *device = ordinal;
    return ordinal >= 0 && ordinal < DEVICES ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ENTER(INIT, "device=%d", device);
    *context = &contexts[device];
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context) {
    ENTER(INIT, "device=%d", context->device);
    if (depth == MAX_DEPTH)
        return CUDA_ERROR_INVALID_VALUE;
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent_v2(CUcontext *context) {
    ENTER(CONTEXT, "");
    *context = stack[--depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    ENTER(INIT, "");
    *context = depth > 0 ? stack[depth - 1] : NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void) {
    ENTER(CONTEXT, "");
    return scene("capture") ? invalidate_capture() : CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
    ENTER(INIT, "mode=%d", (int)*mode);
    CUstreamCaptureMode previous = capture_mode;
    capture_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status) {
    ENTER(CONTEXT, "stream=%" PRIuPTR, id(stream));
    if (id(stream) == LEGACY_STREAM && scene("capture.blocking"))
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    bool captures = scene("capture.%" PRIuPTR, id(stream));
    *status = captures ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
    ENTER(INIT, "stream=%" PRIuPTR, id(stream));
    *context = &contexts[id(stream) >= SECOND_DEVICE_STREAMS];
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
    return enter(__func__, CONTEXT, "stream=%" PRIuPTR, id(stream));
}

struct CUevent_st {
    uintptr_t recorded_on;
};

CUresult cuEventCreate(CUevent *event, unsigned flags) {
    ENTER(CONTEXT, "flags=%u", flags);
    *event = calloc(1, sizeof **event);
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
    ENTER(CONTEXT, "stream=%" PRIuPTR, id(stream));
    if (id(stream) >= SECOND_DEVICE_STREAMS && stack[depth - 1]->device != 1)
        return CUDA_ERROR_INVALID_HANDLE;
    event->recorded_on = id(stream);
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event) {
    ENTER(CONTEXT, "after=%" PRIuPTR, event->recorded_on);
    if (scene("capture") && capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED)
        return invalidate_capture();
    return scene("busy.%" PRIuPTR, event->recorded_on) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
    ENTER(CONTEXT, "stream=%" PRIuPTR " after=%" PRIuPTR, id(stream), event->recorded_on);
    return flags == 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuEventDestroy_v2(CUevent event) {
    ENTER(CONTEXT, "");
    free(event);
    return CUDA_SUCCESS;
}

static CUresult allocate(CUdeviceptr *address, size_t size, bool managed) {
    if (size == 0)
        return CUDA_ERROR_INVALID_VALUE;
    char *data = size <= MAX_ALLOCATION ? aligned_alloc(256, (size + 255) / 256 * 256) : NULL;
    if (data == NULL)
        return CUDA_ERROR_OUT_OF_MEMORY;
    memset(data, UNINITIALISED, size);
    allocation *a = malloc(sizeof *a);
    pthread_mutex_lock(&lock);
    *a = (allocation){allocations, data, size, stack[depth - 1]->device, managed};
    allocations = a;
    pthread_mutex_unlock(&lock);
    *address = (CUdeviceptr)data;
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t size) {
    ENTER(CONTEXT, "bytes=%zu", size);
    return allocate(address, size, false);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags) {
    ENTER(CONTEXT, "bytes=%zu flags=%u", size, flags);
    return allocate(address, size, true);
}

// Returns the link that points to the allocation around an address, or to null. The lock is held.
static allocation **find(CUdeviceptr address) {
    allocation **link = &allocations;
    while (*link != NULL && address - (CUdeviceptr)(*link)->data >= (*link)->size)
        link = &(*link)->next;
    return link;
}

CUresult cuMemFree_v2(CUdeviceptr address) {
    ENTER(CONTEXT, "");
    pthread_mutex_lock(&lock);
    allocation **link = find(address), *a = *link;
    bool valid = a != NULL && (CUdeviceptr)a->data == address;
    if (valid) {
        *link = a->next;
        free(a->data);
        free(a);
    }
    pthread_mutex_unlock(&lock);
    return valid ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *keys, void **values,
                                CUdeviceptr address) {
    ENTER(INIT, "");
    pthread_mutex_lock(&lock);
    const allocation *a = *find(address);
    for (unsigned i = 0; i < count; i++) {
        if (keys[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)values[i] = a != NULL ? CU_MEMORYTYPE_DEVICE : 0;
        if (keys[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
            *(unsigned *)values[i] = a != NULL && a->managed;
        if (keys[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            *(int *)values[i] = a != NULL ? a->device : -2;
    }
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
    ENTER(CONTEXT, "bytes=%zu stream=%" PRIuPTR, size, id(stream));
    memset((void *)to, value, size);
    return CUDA_SUCCESS;
}

// Any host address passes for device memory, so that a test can label its own buffers as CUDA.
static CUresult copy(const char *name, void *to, const void *from, size_t size, CUstream stream) {
    CUresult refusal = enter(name, CONTEXT, "bytes=%zu stream=%" PRIuPTR, size, id(stream));
    if (refusal == CUDA_SUCCESS)
        memcpy(to, from, size);
    return refusal;
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    return copy(__func__, (void *)to, from, size, stream);
}

CUresult cuMemcpyDtoHAsync_v2(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    return copy(__func__, to, (void *)from, size, stream);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    return copy(__func__, (void *)to, (void *)from, size, stream);
}

// A module is a copy of its text, and a function is the place in it where its name starts.
CUresult cuModuleLoadDataEx(CUmodule *module, const void *ptx, unsigned count, CUjit_option *keys,
                            void **values) {
    ENTER(CONTEXT, "");
    if (strstr(ptx, ".version") != NULL) {
        *module = (CUmodule)strdup(ptx);
        return CUDA_SUCCESS;
    }
    for (unsigned i = 0; i < count; i++)
        if (keys[i] == CU_JIT_ERROR_LOG_BUFFER)
            strcpy(values[i], "missing .version directive");
    return CUDA_ERROR_INVALID_PTX;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    ENTER(CONTEXT, "name=%s", name);
    for (char *at = (char *)module; (at = strstr(at, ".entry ")) != NULL;) {
        at += strlen(".entry ");
        if (strcspn(at, "( \n") == strlen(name) && strncmp(at, name, strlen(name)) == 0) {
            *function = (CUfunction)at;
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuModuleUnload(CUmodule module) {
    ENTER(CONTEXT, "");
    free(module);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void **params, void **extra) {
    const char *name = (const char *)function, *end = strchr(name, ')');
    char args[1024] = "";
    for (const char *at = name; (at = strstr(at + 1, ".param")) != NULL && at < end; params++) {
        unsigned bits = 0;
        uint64_t value = 0;
        if (sscanf(at, ".param .%*c%u", &bits) != 1 || bits > 64)
            return CUDA_ERROR_INVALID_VALUE;
        memcpy(&value, *params, bits / 8);
        size_t used = strlen(args);
        snprintf(args + used, sizeof args - used, "%s0x%" PRIx64, used > 0 ? "," : "", value);
    }
    ENTER(CONTEXT, "name=%.*s grid=%u,%u,%u block=%u,%u,%u shared=%u stream=%" PRIuPTR " args=%s",
          (int)strcspn(name, "( \n"), name, gx, gy, gz, bx, by, bz, shared, id(stream), args);
    return extra == NULL ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
