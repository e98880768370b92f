"""Our exceptions, and Go's errors and panics as exceptions.

The pickle of a GoError is a call of ``_restore_error(version, cls, args, state, system)``: state has its
attributes, and system its errno, strerror, filename and filename2 if it is an OSError. A class that blends
several is ``_restore_error_class(version, bases)``. The state of an error type has
``_parts``, which _exceptions.py restores. Older pickles call cls itself, or ``build``.
"""

import builtins
import errno
import os

from ._broken import exception_of
from ._cache import cache
from ._hints import Any


class ExchangeError(BufferError, ValueError):
    """A copy or an ordering is needed, and cannot be had."""


class UnsupportedError(BufferError, TypeError):
    """DLPack cannot describe the array."""


class NotATensorError(TypeError, AttributeError):
    """The object has none of the protocols."""


class RangeError(OverflowError, ValueError):
    """A number does not fit its Go type."""


# Libraries disagree on the class of these errors, so each of ours is of both kinds.
TWO_KINDS = {cls.__name__: cls for cls in (ExchangeError, UnsupportedError, NotATensorError, RangeError)}


def class_named(name: str) -> type[Exception]:
    """Return the class that C or Go names: one of those above, or a built-in one."""
    return TWO_KINDS.get(name) or vars(builtins)[name]


def argument_in(where: str) -> str:
    """Return the name of the argument that a message is about, or "x" if it is about something else.

    C makes the where of an argument, as a str that also has the name.
    """
    return getattr(where, "argument", "x")


VERSION = 1
_SYSTEM_FIELDS = "errno", "strerror", "filename", "filename2"
_USUAL_NUMBERS = {
    FileNotFoundError: errno.ENOENT,
    FileExistsError: errno.EEXIST,
    PermissionError: errno.EACCES,
}


class GoError(RuntimeError):
    """An error that a Go function returned. ``results`` has what it returned beside that."""

    results: tuple[Any, ...] = ()

    def __str__(self) -> str:
        return BaseException.__str__(self)  # Go's own words, also where an OSError would put its own

    def __reduce__(self) -> tuple[Any, ...]:
        system = [
            getattr(OSError, name).__get__(self) for name in _SYSTEM_FIELDS if isinstance(self, OSError)
        ]
        return _restore_error, (VERSION, type(self), self.args, self._stored_state(), system)

    def _stored_state(self) -> dict[str, Any]:
        """Return the attributes that can leave the process."""
        state = {name: value for name, value in vars(self).items() if name != "_in_go"}
        if self.results:
            state["results"] = tuple(result if can_be_pickled(result) else None for result in self.results)
        return state


def can_be_pickled(value: object) -> bool:
    import pickle  # loaded by now, and slow to import

    try:
        pickle.dumps(value)
    except Exception:
        return False
    return True


class GoPanic(RuntimeError):
    """A panic in a Go function. Its message ends with the Go stack, which is also in ``stack``."""

    stack: str = ""


class BrokenError(RuntimeError):
    """An earlier failure, which is its ``__cause__``, has left a Go object half changed or locked."""


# The classes of Go's error variables and error types, by name, after "submodule:" if they are in one.
matchable: dict[str, type[GoError]] = {}
top = ""  # the module that has the bindings, which says so when it is imported


def sentinel(key: str, module: str, doc: str) -> type[GoError]:
    """Create the class of the errors that match a Go variable."""
    matchable[key] = type(key.rpartition(":")[2], (GoError,), {"__module__": module, "__doc__": doc})
    return matchable[key]


def _matched(key: str) -> type[GoError]:
    if key in matchable:
        return matchable[key]
    below, _, name = key.rpartition(":")  # in an old pickle, the module may have had another name
    found: type[GoError] = getattr(__import__(f"{top}.{below}".rstrip("."), fromlist=[name]), name)
    return found


def exception_from(description: Any, results: tuple[Any, ...] = ()) -> BaseException:
    """Make the exception that Go describes, and give it the results that came beside the error.

    The description is a tuple for the usual error, and otherwise a dict of the arguments of _broken_by() or
    of build().
    """
    error: Any
    if type(description) is tuple:
        kinds, message, matches, in_go = description
        error = BaseException.__new__(_class_for(kinds, matches), message)
        if in_go is not None:
            error._in_go = in_go
    else:
        error = _broken_by(**description) if "incident" in description else build(**description)
    if results:
        error.results = results
    return error  # type: ignore[no-any-return]


def _broken_by(message: str, incident: int, cause: BaseException | dict[str, Any]) -> BrokenError:
    """Make the error for what an incident has broken. cause serves if its own exception is gone."""
    broken = BrokenError(message)
    broken.__cause__ = exception_of(incident) or (exception_from(cause) if isinstance(cause, dict) else cause)
    return broken


def build(
    kinds: str,
    message: str,
    matches: tuple[str, ...] | None = None,
    stack: str | None = None,
    in_go: object = None,
    system: tuple[Any, ...] | None = None,
    frames: tuple[tuple[str, int, str], ...] = (),
) -> BaseException:
    """Make the exception for an error or a panic. Older pickles pass these arguments by position.

    kinds names the classes that are not the package's. matches is None if the user's code is not the source.
    system has an OSError's number, or 0, followed by its paths. frames has the calls in a panic's stack.
    """
    if matches is None and stack is None:
        return class_named(kinds)(message)
    error: BaseException
    if stack is not None:
        from ._sources import traceback_of  # which a hand-written extension lacks, and never needs

        error = blank(_class_for(kinds, None), (f"{message}\n\n{stack}",))
        vars(error)["stack"] = stack
        error.__traceback__ = traceback_of(frames)
    elif system:
        error = _system_error(_class_for(kinds, matches), message, *system)
    else:
        error = blank(_class_for(kinds, matches), (message,))
    if in_go is not None:
        vars(error)["_in_go"] = in_go
    return error


@cache
def _class_for(kinds: str, matches: tuple[str, ...] | None) -> type:
    """Return the class of an error that matches some of the package's, or for None that of a panic."""
    bases: list[type] = [GoPanic] if matches is None else [_matched(key) for key in matches] or [GoError]
    return _blend((*bases, *map(class_named, kinds.split())))


def _system_error(cls: type, message: str, code: int, *paths: str) -> BaseException:
    if code:
        # On Windows the number is the last of these, from which Python works out the first.
        as_python_has_it = OSError(code, "", None, code)
        bases = cls.__bases__ if isinstance(cls, _Blend) else (cls,)
        cls, number = _blend((*bases, type(as_python_has_it))), as_python_has_it.errno
    else:
        number = next((usual for kind, usual in _USUAL_NUMBERS.items() if issubclass(cls, kind)), None)
    error = blank(cls, (message,))
    _set_system_fields(error, (number, number and os.strerror(number), *paths))
    return error


def blank(cls: type, args: tuple[Any, ...]) -> BaseException:
    """Return an exception without running its __init__, which may want the fields of a Go struct."""
    error: BaseException = (OSError if issubclass(cls, OSError) else BaseException).__new__(cls)
    error.args = args
    return error


def _set_system_fields(error: BaseException, values: Any) -> None:
    for name, value in zip(_SYSTEM_FIELDS, values, strict=False):
        getattr(OSError, name).__set__(error, value)  # a Go field may have the same name


class _Blend(type):
    """The type of a class that no module has. A DataLoader's worker pickles the class of what it raises."""


def _blend(classes: tuple[type, ...]) -> type:
    """Return a class for an error that is several things at once, as a wrapped or a joined one is."""
    distinct = dict.fromkeys(classes)
    bases = tuple(cls for cls in distinct if not any(cls in other.__mro__[1:] for other in distinct))
    return bases[0] if len(bases) == 1 else _derived(bases)


@cache
def _derived(bases: tuple[type, ...]) -> type:
    import copyreg

    copyreg.pickle(_Blend, _reduce_blend)
    shown = bases[1] if bases[0] is GoError else bases[0]
    return _Blend(shown.__name__, bases, {"__module__": shown.__module__})


def _reduce_blend(cls: type) -> Any:
    return _restore_error_class, (VERSION, cls.__bases__)


def check_version(name: str, version: int, known: int) -> None:
    """Refuse a pickle of any kind that a later release wrote."""
    if not 1 <= version <= known:
        raise ValueError(
            f"this {name} was pickled in format {version}; rebuild with a newer dlpackgo to read it"
        )


def _restore_error_class(version: int, *fields: Any) -> type:
    check_version("error", version, VERSION)
    return _blend(*fields)


def _restore_error(version: int, *fields: Any) -> BaseException:
    check_version("error", version, VERSION)
    cls, args, state, system = fields
    error = blank(cls, args)
    vars(error).update(state)
    _set_system_fields(error, system)
    return error
