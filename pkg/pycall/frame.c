// A frame's arena, and the claims that it holds.
#include "pycall.h"

enum { CHUNK = 16 << 10 };

int dlg_frame_grow(dlg_frame *frame, size_t size) {
    // The first chunk is small, because each callback starts one.
    size_t least = frame->end ? CHUNK : CHUNK / 8;
    size = size < least ? least : size;
    void **chunk = malloc(sizeof *chunk + size);
    if (!chunk) {
        return -1;
    }
    *chunk = frame->chunks;
    frame->chunks = chunk;
    frame->free = (char *)(chunk + 1);
    frame->end = frame->free + size;
    return 0;
}

void dlg_frame_end(dlg_frame *frame, int attached) {
    for (dlg_owner *owner = frame->owners; owner; owner = owner->next) {
        dlg_owner_release(owner, attached);
    }
    frame->owners = NULL;
    while (frame->chunks) {
        void **chunk = frame->chunks;
        frame->chunks = *chunk;
        free(chunk);
    }
}
