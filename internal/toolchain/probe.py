"""Print what a build must know about this interpreter. Old versions must run it too, to be refused."""

import importlib.util
import json
import keyword
import platform
import sys
import sysconfig

zig = importlib.util.find_spec("ziglang")
# A universal build runs as one of its processors.
machine = platform.machine() if sys.platform == "darwin" else sysconfig.get_platform().split("-")[-1]

json.dump(
    {
        "Executable": sys.executable,
        "Implementation": sys.implementation.name,
        "Version": sys.version_info[:3],
        "FreeThreaded": bool(sysconfig.get_config_var("Py_GIL_DISABLED")),
        "ExtSuffix": sysconfig.get_config_var("EXT_SUFFIX"),
        "ABIFlags": getattr(sys, "abiflags", "t"),  # Windows has none, and they count only if free-threaded
        "Machine": machine,
        "Prefix": sys.base_prefix,
        "Includes": [sysconfig.get_path("include"), sysconfig.get_path("platinclude")],
        "HasPybindgen": importlib.util.find_spec("pybindgen") is not None,
        "Zig": zig and next(iter(zig.submodule_search_locations or []), None),
        "Keywords": keyword.kwlist,
        "StandardModules": sorted(getattr(sys, "stdlib_module_names", ())),
    },
    sys.stdout,
)
