#include "managed.h"

#include <stdlib.h>

#include "_cgo_export.h"

// The slot lies outside the public struct, which a consumer is free to scribble on.
typedef struct {
    union {
        dlg_versioned versioned;
        dlg_legacy legacy;
    } head;
    uint32_t slot;
    int64_t dims[];
} export_block;

// Fork copies one thread, so the child has the Go runtime's locks but nobody to release them.
static bool forked;

static void note_fork(void) {
    forked = true;
}

__attribute__((constructor)) static void watch_forks(void) {
    dlg_on_fork(note_fork);
}

static void delete_block(export_block *block) {
    if (block == NULL)
        return;
    uint32_t slot = block->slot;
    free(block);
    if (forked)
        return;
    uint64_t floats = dlg_floats_for_go();
    dlpack_release_export(slot);
    dlg_floats_restore(floats);
}

static void delete_versioned(dlg_versioned *self) {
    delete_block((export_block *)self);
}

static void delete_legacy(dlg_legacy *self) {
    delete_block((export_block *)self);
}

void *dlpack_new_export(bool legacy, int32_t rank, uint32_t slot) {
    export_block *block = malloc(sizeof *block + 2 * (size_t)rank * sizeof block->dims[0]);
    if (block == NULL)
        return NULL;
    block->slot = slot;
    dlg_tensor blank = {.ndim = rank, .shape = block->dims, .strides = block->dims + rank};
    if (legacy)
        block->head.legacy = (dlg_legacy){.tensor = blank, .manager_ctx = block, .deleter = delete_legacy};
    else
        block->head.versioned = (dlg_versioned){.version = {DLG_MAJOR, DLG_MINOR},
                                                .manager_ctx = block,
                                                .deleter = delete_versioned,
                                                .tensor = blank};
    return block;
}

void dlpack_discard_versioned(dlg_versioned *managed) {
    if (managed != NULL && managed->deleter != NULL)
        managed->deleter(managed);
}

void dlpack_discard_legacy(dlg_legacy *managed) {
    if (managed != NULL && managed->deleter != NULL)
        managed->deleter(managed);
}
