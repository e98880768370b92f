"""Refuses a processor that is older than the extension was compiled for, on which Go ends the process."""

import ctypes
import os


def require(level: int, setting: str) -> None:
    if ctypes.CDLL(os.path.join(os.path.dirname(__file__), "_cpu.bin")).level() < level:
        raise ImportError(
            f"{__name__.rsplit('.', 2)[0]} was built with {setting}, and this processor lacks some of "
            "those instructions; build it with a lower setting"
        )
