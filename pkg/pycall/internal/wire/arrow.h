// The structs of Arrow's C data interface.
#pragma once

#include "../../../internal/process/process.h"

// The names of their capsules.
#define DLG_ARROW_SCHEMA "arrow_schema"
#define DLG_ARROW_ARRAY "arrow_array"
#define DLG_ARROW_STREAM "arrow_array_stream"

enum { DLG_ARROW_ORDERED = 1, DLG_ARROW_NULLABLE = 2 };

typedef struct dlg_arrow_schema {
    char *format, *name;
    const char *metadata;
    int64_t flags, n_children;
    struct dlg_arrow_schema **children, *dictionary;
    void (*release)(struct dlg_arrow_schema *);
    void *private_data;
} dlg_arrow_schema;

typedef struct dlg_arrow_array {
    int64_t length, null_count, offset, n_buffers, n_children;
    void **buffers;
    struct dlg_arrow_array **children, *dictionary;
    void (*release)(struct dlg_arrow_array *);
    void *private_data;
} dlg_arrow_array;

typedef struct dlg_arrow_stream {
    int (*get_schema)(struct dlg_arrow_stream *, dlg_arrow_schema *);
    int (*get_next)(struct dlg_arrow_stream *, dlg_arrow_array *);
    const char *(*get_last_error)(struct dlg_arrow_stream *);
    void (*release)(struct dlg_arrow_stream *);
    void *private_data;
} dlg_arrow_stream;

// dlg_arrow_next is for Go. It returns null, or why the stream has failed.
DLG_API const char *dlg_arrow_next(dlg_arrow_stream *stream, dlg_arrow_array *out);
