"""Pickling. A pickle is a call of one of these, in ``<package>.runtime``. Their names, and every version
ever written, must go on working.

``_restore(version, *fields)`` makes a Tensor. The fields of version 1 are the dtype's (code, bits, lanes),
DLPack's read-only and padded flags, the shape, the byte order, and the elements in row-major order.

``_restore_object(version, cls, byteorder, *fields)`` makes a struct from a state, which pypickle/doc.go
describes. That is the one field of version 1. Version 2 has a graph that is of no further use, and then a
pair of the graph that the struct belongs to and its state. ``_restore_graph()`` makes a graph: _graphs.py
says why.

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
from ._bind import PACKAGE, function
from ._errors import check_version
from ._graphs import Contents
from ._hints import Any

VERSION = 1
VALUE_VERSION = 1
OPERATOR_VERSION = 1
TIME_VERSION = 1
OBJECT_VERSION = 2
READ_ONLY = 1
PADDED = 4

_to_bytes = function(":bytes")
_from_bytes = function(":restore")
_unpickle_version_1 = function(":unpickle version 1")
_unpickle_value = function(":unpickle value")


def latest(restore: Any) -> Any:
    """Return a function as the package now has it. After a reload, pickle would refuse this build's own."""
    if __package__ == f"{PACKAGE}.runtime":  # which _succession.py changes
        return restore
    import importlib

    module = f"{PACKAGE}.runtime{restore.__module__.rpartition('.runtime')[2]}"
    return getattr(importlib.import_module(module), restore.__name__)


def reduce_tensor(tensor: Tensor, protocol: int) -> tuple[Any, ...]:
    import pickle  # loaded by now, and slow to import

    code, bits, lanes, padded = tensor._element
    data = _to_bytes(tensor)
    data = pickle.PickleBuffer(data) if protocol >= 5 else bytes(data)
    flags = (READ_ONLY if tensor.readonly else 0) | (PADDED if padded else 0)
    return latest(_restore), (VERSION, (code, bits, lanes), flags, tensor.shape, sys.byteorder, data)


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
    if version == 1:
        _unpickle_version_1(instance, fields[1])
    else:
        graph, state = fields[2].alone() if isinstance(fields[2], Contents) else fields[2]
        graph.restore(instance, state)
    return instance


def reduce_object(instance: Any) -> tuple[Any, ...]:
    contents = Contents(instance)
    return (
        _restore_object,
        (OBJECT_VERSION, type(instance), sys.byteorder, contents.graph, contents),
        instance.__getstate__(),
    )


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
