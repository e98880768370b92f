#include "../../core/core.h"

typedef struct {
    char *source;
    int mode;
    PyObject *x, *result;
} interpreter_job;

// interpreter_start returns whether there is an interpreter. It leaves the GIL released.
int interpreter_start(void);
int interpreter_run(void *job);
