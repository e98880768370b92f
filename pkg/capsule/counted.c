// Managed tensors that Go makes or takes by itself, as stats() sees them.
#include "capsule.h"

void (*dlg_count_managed)(int imported, long delta);

// A counted is a copy of a managed tensor, which owns the original.
typedef struct {
    union {
        dlg_versioned versioned;
        dlg_legacy legacy;
    } copy;
    void *original;
    int versioned, imported;
} counted;

static void delete_versioned(dlg_versioned *managed) {
    counted *self = (counted *)managed;
    if (self) {
        dlg_count_managed(self->imported, -1);
        dlg_delete(self->original, self->versioned);
        free(self);
    }
}

static void delete_legacy(dlg_legacy *managed) {
    delete_versioned((dlg_versioned *)managed);
}

void *dlg_counted(void *managed, int versioned, int imported) {
    // Of another major version not even the size is known.
    if (!dlg_count_managed || (versioned && ((dlg_versioned *)managed)->version.major != DLG_MAJOR)) {
        return managed;
    }
    counted *self = malloc(sizeof *self);
    if (!self) {
        return managed;
    }
    *self = (counted){.original = managed, .versioned = versioned, .imported = imported};
    if (versioned) {
        self->copy.versioned = *(dlg_versioned *)managed;
        self->copy.versioned.deleter = delete_versioned;
    } else {
        self->copy.legacy = *(dlg_legacy *)managed;
        self->copy.legacy.deleter = delete_legacy;
    }
    dlg_count_managed(imported, 1);
    return self;
}
