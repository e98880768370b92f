"""How a compiled or saved program refers to an operator's fixed arguments. Saved programs hold these texts.

The *name* of the arguments is the same in every process that fixes equal ones. Objects change, and equal
ones are not the same, so with those a program also holds a *token* that only this process knows. Where
its token is unknown, a program goes by the name, provided that only one operator has it.

A name has a digest of each object's pickle, so a new format for those changes it too.
"""

import hashlib
import numbers
import pickle
import uuid
from collections.abc import Hashable
from typing import Any

from .._objects import GoObject

VERSION = 1

_PLAIN = type(None), bool, int, float, complex, str, bytes


def digest(text: str | bytes) -> str:
    data = text.encode(errors="surrogatepass") if isinstance(text, str) else text
    return hashlib.sha256(data).hexdigest()[:16]


def is_constant(value: object) -> bool:
    return isinstance(value, (*_PLAIN, numbers.Number))


def identity(value: object) -> Hashable:
    """Return what is the same for two values only if one operator can serve for both."""
    return (is_constant(value) and _contents(value)) or id(value)


def new_token() -> str:
    return uuid.uuid4().hex


def name_of(fixed: dict[str, Any], given: str | None) -> str:
    """Return the name of some arguments. The user's stands for Go objects, and for what cannot be pickled."""
    lines = [f"version {VERSION}"]
    for parameter, value in sorted(fixed.items()):
        contents = None if given is not None and isinstance(value, GoObject) else _contents(value)
        if contents is None:
            # Without a name, nothing in another process can be known to be the same.
            contents = new_token() if given is None else f"named {given!r}"
        lines.append(f"{parameter}: {contents}")
    return digest("\n".join(lines))


def _contents(value: object) -> str | None:
    if type(value) in _PLAIN:
        return repr(value)
    try:
        return f"pickled {digest(pickle.dumps(value, protocol=4))}"
    except Exception:
        return None
