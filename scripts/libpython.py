"""Print the linker's flags for a program that embeds this interpreter, whether it is shared or static."""

from sysconfig import get_config_var as setting

if setting("Py_ENABLE_SHARED"):
    flags = [f"-L{setting('LIBDIR')}", f"-Wl,-rpath,{setting('LIBDIR')}", f"-lpython{setting('LDVERSION')}"]
else:
    flags = [f"{setting('LIBPL')}/{setting('LIBRARY')}"]
    flags += [setting(name) or "" for name in ("LIBS", "MODLIBS", "SYSLIBS", "LINKFORSHARED")]
print(*flags)
