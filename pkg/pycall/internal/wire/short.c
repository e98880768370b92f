// The size of an argument, which decides whether a call is short.
#include "short.h"

enum { NEVER_SMALL = INT32_MAX };

// size_of_tensor counts an extent of 0 as 1, since a function may loop over the others all the same.
static uint64_t size_of_tensor(const dlg_tensor *tensor, uint64_t limit) {
    if (tensor->device.type != DLG_CPU || (uint32_t)tensor->ndim > DLG_MAX_RANK || (tensor->ndim && !tensor->shape)) {
        return NEVER_SMALL;
    }
    uint64_t size = 1;
    for (int32_t axis = 0; axis < tensor->ndim && size <= limit; axis++) {
        uint64_t extent = (uint64_t)tensor->shape[axis];
        size *= extent > limit ? NEVER_SMALL : extent ? extent : 1;
    }
    return size;
}

static uint64_t size_of_items(const dlg_value *sequence, uint64_t limit) {
    const dlg_value *items = (const dlg_value *)sequence->word;
    uint64_t size = sequence->count;
    for (uint64_t i = 0; i < sequence->count && size <= limit; i++) {
        size += dlg_size_of(&items[i], limit - size);
    }
    return size;
}

uint64_t dlg_size_of(const dlg_value *value, uint64_t limit) {
    switch (value->kind) {
    case DLG_NONE:
    case DLG_BOOL:
    case DLG_INT:
    case DLG_UINT:
    case DLG_FLOAT:
    case DLG_COMPLEX:
        return 0;
    case DLG_OBJECT:
        return value->flags & DLG_LOCKS_AROUND ? NEVER_SMALL : 0;
    case DLG_STR:
    case DLG_BYTES:
    case DLG_INTS:
    case DLG_FLOATS:
    case DLG_STRUCTS:
        return value->count;
    case DLG_TENSOR:
        return size_of_tensor(&((const dlg_tensor_ref *)value->word)->tensor, limit);
    case DLG_LIST:
    case DLG_TUPLE:
    case DLG_VARARGS:
        return size_of_items(value, limit);
    }
    return NEVER_SMALL;
}
