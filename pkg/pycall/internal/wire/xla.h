// What we use of the C ABI of XLA's foreign function interface. A test holds it to the header in jaxlib.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Every struct but a span starts with its size and a list of extensions.
#define DLG_XLA_HEAD                                                                                         \
    size_t size;                                                                                             \
    struct dlg_xla_extension *extensions

// The oldest version that has all of this, which later ones accept.
enum { DLG_XLA_MAJOR = 0, DLG_XLA_MINOR = 1 };

enum { DLG_XLA_METADATA = 1, DLG_XLA_UNKNOWN_ERROR = 2, DLG_XLA_EXECUTE = 3, DLG_XLA_STRING = 4 };

enum {
    DLG_XLA_PRED = 1,
    DLG_XLA_S8,
    DLG_XLA_S16,
    DLG_XLA_S32,
    DLG_XLA_S64,
    DLG_XLA_U8,
    DLG_XLA_U16,
    DLG_XLA_U32,
    DLG_XLA_U64,
    DLG_XLA_F16,
    DLG_XLA_F32,
    DLG_XLA_F64,
    DLG_XLA_C64 = 15,
    DLG_XLA_BF16,
    DLG_XLA_C128 = 18,
};

typedef struct {
    DLG_XLA_HEAD;
    int major, minor;
} dlg_xla_version;

typedef struct {
    size_t size;
    dlg_xla_version version;
    uint32_t traits;
} dlg_xla_metadata;

typedef struct dlg_xla_extension {
    size_t size;
    int kind;
    struct dlg_xla_extension *next;
    dlg_xla_metadata *metadata; // if that is its kind
} dlg_xla_extension;

typedef struct {
    DLG_XLA_HEAD;
    const char *message;
    int code;
} dlg_xla_error;

typedef struct {
    DLG_XLA_HEAD;
    dlg_xla_version version;
    void *internal;
    void *(*create_error)(dlg_xla_error *error);
} dlg_xla_api;

typedef struct {
    DLG_XLA_HEAD;
    int dtype;
    void *data; // row-major, without gaps
    int64_t rank, *shape;
} dlg_xla_buffer;

typedef struct {
    DLG_XLA_HEAD;
    int64_t count;
    int *kinds;
    dlg_xla_buffer **items;
} dlg_xla_buffers;

typedef struct {
    const char *first;
    size_t length;
} dlg_xla_span;

typedef struct {
    DLG_XLA_HEAD;
    int64_t count;
    int *kinds;
    dlg_xla_span **names, **strings; // the latter, for those of that kind
} dlg_xla_attributes;

typedef struct {
    DLG_XLA_HEAD;
    const dlg_xla_api *api;
    void *context;
    int stage;
    dlg_xla_buffers inputs, outputs;
    dlg_xla_attributes attributes;
} dlg_xla_call;
