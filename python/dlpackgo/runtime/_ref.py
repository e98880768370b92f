"""A pointer for Go's any. pyobject/ref.go has Go's half."""

from ._bind import function
from ._hints import Any, NoReturn
from ._objects import GoObject

_new = function(":ref")
_load = function(":load ref")
_store = function(":store ref")
digest = function(":digest")


class ref:
    """A pointer to a value, for a parameter of Go's type any. Read what Go has written there from ``value``.

    The variable has the type that the value has in an any, such as []any for a list. None leaves the choice
    to Go.
    """

    __slots__ = ("_digest", "_value", "_variable")

    def __init__(self, value: Any = None) -> None:
        self._value = value
        self._variable: Any = None  # Go's, from the first call that gets the pointer
        self._digest = 0  # of that variable, when it last agreed with the value

    @property
    def value(self) -> Any:
        """What the pointer leads to."""
        if self._variable is not None and (now := digest(self._variable)) != self._digest:
            self._value = _load(self._variable)
            self._digest = now
        return self._value

    @value.setter
    def value(self, value: Any) -> None:
        if self._variable is not None:
            _store(self._variable, value)
            self._digest = digest(self._variable)
        self._value = value

    def _go_pointer(self) -> GoObject:
        """Return the object that a call gets in its place."""
        value = self.value
        if self._variable is None and isinstance(value, GoObject):
            return value  # which is a pointer already
        if self._variable is None:
            variable = _new(value)
            self._digest = digest(variable)
            self._variable = variable
        elif type(value).__hash__ is None:
            self.value = value  # Python may have changed it in place
        pointer: GoObject = self._variable
        return pointer

    def __repr__(self) -> str:
        return f"ref({self.value!r})"

    def __reduce__(self) -> NoReturn:
        raise TypeError("cannot copy or pickle a ref, which is a pointer; use its value")
