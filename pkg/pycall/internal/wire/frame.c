// A frame's arena, and the owners that it releases at its end.
#include "frame.h"

enum { CHUNK = 16 << 10 };

int dlg_frame_grow(dlg_frame *frame, size_t size) {
    size = size < CHUNK ? CHUNK : size;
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

PyObject *dlg_frame_keep(dlg_frame *frame, PyObject *object) {
    dlg_owner *owner = object ? dlg_frame_take(frame, sizeof *owner) : NULL;
    if (!owner) {
        Py_XDECREF(object);
        return NULL;
    }
    *owner = (dlg_owner){.kind = DLG_OWNER_PYTHON, .ref = (uintptr_t)object};
    dlg_frame_own(frame, owner);
    return object;
}

void dlg_frame_end(dlg_frame *frame, int attached) {
    for (dlg_owner *owner = frame->owners; owner; owner = owner->next) {
        int is_reference = owner->kind == DLG_OWNER_PYTHON || owner->kind == DLG_OWNER_LENDER;
        if (is_reference && attached && !owner->keep) {
            Py_DECREF((PyObject *)owner->ref);
        } else if (owner->kind != DLG_OWNER_NONE || owner->keep) {
            dlg_owner_release(owner, attached);
        }
    }
    frame->owners = NULL;
    while (frame->chunks) {
        void **chunk = frame->chunks;
        frame->chunks = *chunk;
        free(chunk);
    }
}
