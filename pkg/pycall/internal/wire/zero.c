// The struct that an object starts with. Entering Go costs more than making one, so it gives several at a
// time.
#include "wire.h"

// take returns whether there was one from this process's Go runtime.
static int take(dlg_zeros *zeros, dlg_reference *go) {
    DLG_LOCK();
    int found = zeros->count && zeros->ready[0].handle.generation == dlg_core->generation;
    if (found) {
        *go = zeros->ready[--zeros->count];
    } else {
        zeros->count = 0;
    }
    DLG_UNLOCK();
    return found;
}

// refill keeps the GIL, since no code of the user's runs and nothing waits.
static int refill(const dlg_signature *s) {
    uint64_t arena[DLG_ARENA / sizeof(uint64_t)];
    dlg_frame frame;
    dlg_frame_start(&frame, arena, sizeof arena, s->number);
    dlg_call_go(&frame);
    int status = frame.failed ? dlg_status(dlg_finish(&frame, s->label)) : 0;
    size_t count;
    const dlg_value *made = dlg_items(&frame.result, &count);
    DLG_LOCK();
    for (size_t i = 0; !frame.failed && i < count && s->zeros->count < DLG_ZEROS; i++) {
        dlg_reference *go = (dlg_reference *)made[i].word;
        s->zeros->ready[s->zeros->count++] = *go;
        go->handle.kind = DLG_OWNER_NONE;
    }
    DLG_UNLOCK();
    dlg_frame_end(&frame, 1);
    return status;
}

PyObject *dlg_zero(const dlg_signature *s, PyObject *object) {
    dlg_reference go;
    while (!take(s->zeros, &go)) {
        if (refill(s) < 0) {
            return NULL;
        }
    }
    PyObject *result = dlg_object_init(object, &go);
    if (go.handle.kind != DLG_OWNER_NONE) {
        dlg_owner_release(&go.handle, 1);
    }
    return result;
}
