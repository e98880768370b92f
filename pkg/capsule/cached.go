package capsule

import "C"

// Go compiles a package's C again in every c-shared build, unless the package exports something.
//
//export dlg_capsule_cached
func dlg_capsule_cached() {}
