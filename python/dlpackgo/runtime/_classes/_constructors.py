"""The __init__ of a struct that has unexported fields, and whose package has functions that make one."""

from collections.abc import Callable
from types import MethodType

from ... import _ext
from .._hints import Any
from ._generics import Refusal

Setters = dict[str, Callable[[Any, Any], None]]  # by field, in Go's order


class Maker:
    """One of those functions. names has its parameters, but for one that takes the remaining arguments."""

    def __init__(
        self, make: Callable[..., Any], names: tuple[str, ...], required: int, is_variadic: bool
    ) -> None:
        self.make = make
        self.names = names
        self.required = required
        self.is_variadic = is_variadic

    def binds(self, args: tuple[Any, ...], keywords: dict[str, Any]) -> bool:
        """Report whether the numbers and the names of some arguments fit."""
        has_room = self.is_variadic or len(args) <= len(self.names)
        missing = set(self.names[len(args) : self.required]) - keywords.keys()
        return has_room and not missing and keywords.keys() <= set(self.names[len(args) :])


def calling(makers: list[Maker], setters: Setters) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Return a decorator that replaces an __init__, which then serves only to show the usual arguments."""

    def __init__(self: Any, /, *args: Any, **keywords: Any) -> None:
        _set(self, setters, _make(self, makers, setters, args, keywords))

    def finish(is_refused: bool, outcome: Any, self: Any, *args: Any) -> None:
        if is_refused:
            _set(self, setters, _make(self, makers, setters, args, {}, Refusal(outcome).reason))
        else:
            _adopt(self, outcome)

    def replace(shown: Callable[..., None]) -> Callable[..., None]:
        for name in ("__module__", "__qualname__", "__doc__"):
            setattr(__init__, name, getattr(shown, name))
        vars(__init__)["_shown"] = shown
        if not setters and not any(maker.names or maker.is_variadic for maker in makers):
            vars(__init__)["__wrapped__"] = shown  # which is then the only way to call it
        return _ext.making(__init__, makers[0].make, finish)

    return replace


class _ShownSignature:
    def __get__(self, instance: object, cls: Any) -> object:
        import inspect  # loaded by now, and slow to import

        shown = getattr(cls.__init__, "_shown", None)
        return None if shown is None else inspect.signature(MethodType(shown, cls))


class Made:
    """A base of such a class, for help(). A subclass with an __init__ of its own shows that instead."""

    __slots__ = ()
    __signature__: Any = _ShownSignature()


def _set(self: Any, setters: Setters, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        setters[name](self, value)


def _make(
    self: Any,
    makers: list[Maker],
    setters: Setters,
    args: tuple[Any, ...],
    keywords: dict[str, Any],
    reason: str | None = None,
) -> dict[str, Any]:
    """Give an object its struct, and return the fields that are still to be set.

    reason is why the first maker has refused the arguments, if it has been tried already.
    """
    for maker in makers if reason is None else makers[1:]:
        own = {name: x for name, x in keywords.items() if name in maker.names or name not in setters}
        if not maker.binds(args, own):
            continue
        made = _ext.attempt(maker.make, Refusal, *args, **own)
        if type(made) is not Refusal:
            _adopt(self, made)
            return {name: x for name, x in keywords.items() if name not in own}
        reason = reason or made.reason

    fields = dict(zip(setters, args, strict=False))
    if len(args) > len(setters) or not keywords.keys() <= setters.keys() - fields.keys():
        raise TypeError(reason or _mismatch(self, makers[0], setters))
    plain = next((maker for maker in makers if maker.binds((), {})), None)
    if plain is None:
        type(self)._zero(self)
    else:
        _adopt(self, plain.make())
    return fields | keywords


def _adopt(self: Any, made: Any) -> None:
    if made is None:
        raise ValueError(f"{type(self).__name__}(): Go's constructor has returned nil for these arguments")
    self._swap(getattr(made, "_in_go", made))  # an error type's comes as an exception


def _mismatch(self: Any, maker: Maker, setters: Setters) -> str:
    parameters = ", ".join([*maker.names, "..."] if maker.is_variadic else maker.names)
    fields = f", or the fields {', '.join(setters)}" if setters else ""
    return f"{type(self).__name__}() takes the arguments ({parameters}){fields}"
