package process

import "C"

// Go compiles a package's C again in every c-shared build, unless the package exports something.
//
//export dlg_process_cached
func dlg_process_cached() {}
