#include "driver.h"

#include <stdio.h>
#include <stdlib.h>

enum { ATTRIBUTE_MEMORY_TYPE = 2, ATTRIBUTE_IS_MANAGED = 8, ATTRIBUTE_DEVICE_ORDINAL = 9 };
enum { JIT_ERROR_LOG_BUFFER = 5, JIT_ERROR_LOG_BUFFER_SIZE = 6 };

#define DEFINE(name, parameters, arguments)                                                                  \
    static int(*name) parameters;                                                                            \
    int dlpack_##name parameters {                                                                           \
        return name arguments;                                                                               \
    }
DLPACK_DRIVER_CALLS(DEFINE)

// Returns the name of a function that the library lacks, or null.
static const char *resolve(void *library) {
#define RESOLVE(name, parameters, arguments)                                                                 \
    if ((name = (int(*) parameters)dlg_symbol_in(library, #name)) == NULL)                                   \
        return #name;
    DLPACK_DRIVER_CALLS(RESOLVE)
    return NULL;
}

int dlpack_load_driver(char *why, size_t room) {
    // Read in C, because Go does not see what an embedding program sets after start-up.
    const char *path = getenv("DLPACKGO_CUDA_DRIVER");
    if (path == NULL || *path == '\0')
        path = dlg_cuda_driver;
    void *library = dlg_open_library(path, why, room);
    if (library == NULL)
        return -1;
    const char *missing = resolve(library);
    if (missing != NULL) {
        snprintf(why, room, "%s has no %s", path, missing);
        return -1;
    }
    return 0;
}

int dlpack_pointer_info(cu_ref address, unsigned *memory_type, unsigned *managed, int *ordinal) {
    int keys[] = {ATTRIBUTE_MEMORY_TYPE, ATTRIBUTE_IS_MANAGED, ATTRIBUTE_DEVICE_ORDINAL};
    void *values[] = {memory_type, managed, ordinal};
    return cuPointerGetAttributes(3, keys, values, address);
}

int dlpack_load_module(cu_ref *module, const char *ptx, char *log, size_t room) {
    int keys[] = {JIT_ERROR_LOG_BUFFER, JIT_ERROR_LOG_BUFFER_SIZE};
    void *values[] = {log, (void *)room};
    return cuModuleLoadDataEx(module, ptx, 2, keys, values);
}

int dlpack_launch(cu_ref function, const unsigned dims[6], unsigned shared, cu_ref stream, uint64_t *args,
                  size_t count) {
    void *params[count + 1];
    for (size_t i = 0; i < count; i++)
        params[i] = &args[i];
    params[count] = NULL;
    return cuLaunchKernel(function, dims[0], dims[1], dims[2], dims[3], dims[4], dims[5], shared, stream,
                          params, NULL);
}
