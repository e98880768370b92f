// The DLPack 1.3 ABI, declared under names that cannot collide with the upstream header's.
#ifndef DLPACKGO_ABI_H
#define DLPACKGO_ABI_H

#include <stdint.h>

#define DLG_MAJOR 1
#define DLG_MINOR 3

#define DLG_READ_ONLY UINT64_C(1)
#define DLG_IS_COPIED UINT64_C(2)
#define DLG_PADDED UINT64_C(4)

#define DLG_MAX_RANK 64

#define DLG_CPU 1
#define DLG_CUDA 2

typedef struct dlg_version {
    uint32_t major;
    uint32_t minor;
} dlg_version;

typedef struct dlg_device {
    int32_t type;
    int32_t id;
} dlg_device;

typedef struct dlg_dtype {
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
} dlg_dtype;

// Strides count elements. The first element is at data + byte_offset.
typedef struct dlg_tensor {
    void *data;
    dlg_device device;
    int32_t ndim;
    dlg_dtype dtype;
    int64_t *shape;
    int64_t *strides;
    uint64_t byte_offset;
} dlg_tensor;

typedef struct dlg_legacy {
    dlg_tensor tensor;
    void *manager_ctx;
    void (*deleter)(struct dlg_legacy *self);
} dlg_legacy;

// Under another major version only the fields up to the deleter may be read.
typedef struct dlg_versioned {
    dlg_version version;
    void *manager_ctx;
    void (*deleter)(struct dlg_versioned *self);
    uint64_t flags;
    dlg_tensor tensor;
} dlg_versioned;

// Each function returns 0, or -1 with a Python exception set; allocate reports through set_error instead.
// Under another major version only version and prev_api may be read.
typedef struct dlg_exchange_api {
    dlg_version version;
    struct dlg_exchange_api *prev_api;
    int (*allocate)(dlg_tensor *prototype, dlg_versioned **out, void *error_ctx,
                    void (*set_error)(void *error_ctx, const char *kind, const char *message));
    int (*from_object)(void *object, dlg_versioned **out);
    int (*to_object)(dlg_versioned *tensor, void **out_object);
    int (*borrow)(void *object, dlg_tensor *out);
    int (*current_stream)(int32_t device_type, int32_t device_id, void **out_stream);
} dlg_exchange_api;

#endif
