"""What all the built modules of one process know together."""

import sys

from .._hints import Any

# Modules of different releases meet here, so an entry whose meaning changes needs another key.
shared: dict[str, Any] = vars(sys).setdefault("_dlpackgo", {})
