"""Refuses a processor that is older than the extension was compiled for, on which Go ends the process."""

import ctypes


def require(library: str) -> None:
    """Ask the library that internal/build/cpu/cpu.c was compiled to."""
    unmet_setting = ctypes.CDLL(library).unmet_setting
    unmet_setting.restype = ctypes.c_char_p
    setting = unmet_setting()
    if setting is not None:
        raise ImportError(
            f"{__name__.rsplit('.', 2)[0]} was built with {setting.decode()}, and this processor lacks some "
            "of those instructions; build it with a lower setting"
        )
