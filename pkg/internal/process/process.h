#ifndef DLG_PROCESS_H
#define DLG_PROCESS_H

#include <stdint.h>

// dlg_file_limit_before_go returns the soft limit on open files at the time that this library was loaded.
// It returns 0 in a Go program, whose limit is Go's to choose.
__attribute__((visibility("hidden"))) uint64_t dlg_file_limit_before_go(void);

#endif
