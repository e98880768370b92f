"""Print what a build must know about this interpreter. Old versions must run it too, to be refused."""

import importlib.util
import json
import keyword
import sys
import sysconfig

json.dump(
    {
        "Executable": sys.executable,
        "Implementation": sys.implementation.name,
        "Version": sys.version_info[:3],
        "FreeThreaded": bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
        "ExtSuffix": sysconfig.get_config_var("EXT_SUFFIX"),
        "ABIFlags": getattr(sys, "abiflags", ""),
        "Platform": sysconfig.get_platform(),
        "Includes": [sysconfig.get_path("include"), sysconfig.get_path("platinclude")],
        "HasPybindgen": importlib.util.find_spec("pybindgen") is not None,
        "Keywords": keyword.kwlist,
        "StandardModules": sorted(getattr(sys, "stdlib_module_names", ())),
    },
    sys.stdout,
)
