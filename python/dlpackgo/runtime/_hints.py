"""What annotations need of typing, which would double the time that an import takes."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn
else:
    Any = NoReturn = object

__all__ = ["Any", "NoReturn"]
