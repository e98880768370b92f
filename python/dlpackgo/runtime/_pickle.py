"""Pickling. A pickle is a call of one of these, in ``<package>.runtime``. Their names, and every version
ever written, must go on working.

``_restore(version, *fields)`` makes a Tensor. The fields of version 1 are the dtype's (code, bits, lanes),
DLPack's read-only and padded flags, the shape, the byte order, and the elements in row-major order.

``_restore_object(version, cls, byteorder, state)`` makes a struct. pycall/pickle.go describes the state.

``_restore_value(version, cls, build, args)``, in _values.py, gives the value ``build(*args)`` its class.

In those two, cls may be a module's stand-in for a class that has given way to one of Python's: Go's name of
the type, as a str. And where cls is an exception class, the value is made the error of an instance of that.

``_restore_time(version, moment, fold, nanosecond, place)`` adds to a datetime what its own pickle lacks, and
``_restore_duration(version, nanoseconds)`` makes a timedelta. Those two are in ``runtime._times``.
_errors.py describes the pickles of exceptions.

``_restore_operator(version, framework, f, name)`` gives ``torch_op(f, name=name)`` for the framework
"torch", and ``jax_op`` of the same for "jax".
"""

import sys

from .._ext import Tensor
from . import _once
from ._bind import function
from ._errors import check_version
from ._hints import Any

VERSION = OBJECT_VERSION = VALUE_VERSION = OPERATOR_VERSION = TIME_VERSION = 1
READ_ONLY, PADDED = 1, 4

_to_bytes, _from_bytes, _unpickle = function(":bytes"), function(":restore"), function(":unpickle")
_unpickle_value = function(":unpickle value")


def _reduce(self: Tensor, protocol: int, /) -> tuple[Any, ...]:
    import pickle  # loaded by now, and slow to import

    code, bits, lanes, padded = self._element
    data = _to_bytes(self)
    data = pickle.PickleBuffer(data) if protocol >= 5 else bytes(data)
    flags = READ_ONLY * self.readonly | PADDED * padded
    return _restore, (VERSION, (code, bits, lanes), flags, self.shape, sys.byteorder, data)


def state_of(instance: Any) -> Any:
    """Return what a class that was written in Python has added to a Go value."""
    return instance.__getstate__()


def check_format(name: str, version: int, known: int, byteorder: str = sys.byteorder) -> None:
    check_version(name, version, known)
    if byteorder != sys.byteorder:
        raise ValueError(f"this {name} was pickled on a {byteorder}-endian machine")


def _restore_object(version: int, cls: Any, *fields: Any) -> Any:
    check_format(getattr(cls, "__name__", cls), version, OBJECT_VERSION, *fields[:1])
    if isinstance(cls, str):
        return _unpickle_value(cls, fields[1])
    if issubclass(cls, BaseException):
        return cls._around(_restore_object(version, cls._inner, *fields))
    instance = cls.__new__(cls)
    cls._zero(instance)
    _unpickle(instance, fields[1])
    return instance


def reduce_operator(*fields: Any) -> tuple[Any, ...]:
    return _restore_operator, (OPERATOR_VERSION, *fields)


def _restore_operator(version: int, *fields: Any) -> Any:
    check_format("operator", version, OPERATOR_VERSION)
    import importlib

    framework, f, name = fields
    return getattr(importlib.import_module(__package__), f"{framework}_op")(f, name=name)


def _restore(version: int, *fields: Any) -> Tensor:
    check_format("Tensor", version, VERSION, *fields[3:4])
    dtype, flags, shape, _, data = fields
    view = memoryview(data)
    tensor: Tensor = _from_bytes(*dtype, flags, view.cast("B") if view.nbytes else b"", *shape)
    return tensor


setattr(Tensor, "__reduce_ex__", _reduce)  # noqa: B010
_once.keep(globals())
