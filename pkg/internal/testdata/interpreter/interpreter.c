#include "interpreter.h"

int interpreter_start(void) {
    if (!dlg_symbol("Py_InitializeEx")) {
        return 0;
    }
    Py_InitializeEx(0);
    int status = interpreter_run(&(interpreter_job){.source = "import ctypes, sys", .mode = Py_file_input});
    PyEval_SaveThread();
    return status == 0;
}

int interpreter_run(void *arg) {
    interpreter_job *job = arg;
    PyObject *globals = PyModule_GetDict(PyImport_AddModule("__main__"));
    PyObject *locals = job->x ? Py_BuildValue("{sO}", "x", job->x) : Py_NewRef(globals);
    PyObject *code = locals ? Py_CompileString(job->source, "<test>", job->mode) : NULL;
    job->result = code ? PyEval_EvalCode(code, globals, locals) : NULL;
    Py_XDECREF(code);
    Py_XDECREF(locals);
    return job->result ? 0 : -1;
}
