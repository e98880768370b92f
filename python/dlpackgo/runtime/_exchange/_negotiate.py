"""Gets a tensor from an object that has no faster route."""

import operator
import sys

from ... import _ext
from .._errors import UnsupportedError, argument_in
from .._hints import Any
from ._routes import is_pandas_column, is_table, loaded
from ._torch import check_storage, check_torch, explain_torch, is_lazy_clone, plainly

CPU = 1
CUDA = 2
CUDA_MANAGED = 13
HOST = tuple(device for device in range(64) if _ext.host_devices >> device & 1)
VERSION = (1, 3)
KIND_NAMES = {"b": "bool", "i": "int", "u": "uint", "f": "float", "c": "complex"}

# What take() answers, in the order of import.c's TAKEN_ constants:
# - source: a capsule, the value itself or a memoryview for its buffer, the digest of a CUDA array interface,
#   or None;
# - keep: what must live as long as that;
# - stream: on which the data is ready;
# - is_copy: whether the producer took on a copy, to another device or into that memoryview.
Taken = tuple[object, object, object, bool]


def take(value: Any, where: str, stream: object, device: Any, copy: object) -> Taken:
    """Get a tensor from a value by the first protocol that it has."""
    if isinstance(value, loaded("numpy.ma", "MaskedArray")):
        raise UnsupportedError(
            f"{where}: a masked array would lose its mask; pass {argument_in(where)}.filled()"
        )
    if hasattr(value, "__dlpack__") and not isinstance(value, type) and not _is_old_ndarray(value):
        ask = _ask_torch if isinstance(value, loaded("torch", "Tensor")) else _ask
        return ask(value, where, stream, device, copy)
    try:
        with memoryview(value) as buffer:
            # A NumPy scalar of a type that buffers lack offers its raw bytes.
            raw = buffer.ndim > 0 and isinstance(value, loaded("numpy", "generic"))
    except TypeError:
        interface = getattr(value, "__cuda_array_interface__", None)
        if not isinstance(interface, dict):
            return _through_numpy(value, where)
        return _digest(interface, where), value, interface.get("stream"), False
    except ValueError:
        raw = False  # buffer_of explains
    if raw and not isinstance(value, bytes):
        raise UnsupportedError(f"{where}: DLPack has no dtype for {type(value).__name__}")
    return value, None, None, False


def _through_numpy(value: Any, where: str) -> Taken:
    """Take a value that only NumPy can read. Only a second request tells whether it gives its own memory."""
    has_method = hasattr(type(value), "__array__")
    has_interface = hasattr(type(value), "__array_interface__") or "__array_interface__" in getattr(
        value, "__dict__", ()
    )
    if isinstance(value, type) or hasattr(value, "_is_records") or not (has_method or has_interface):
        return None, None, None, False
    if _has_nulls(value):
        raise UnsupportedError(
            f"{where}: this {type(value).__name__} has nulls, which no tensor can hold; fill or drop them"
        )
    import numpy

    def read() -> Any:
        try:
            return numpy.asanyarray(value.__array__(copy=False) if has_method else value)
        except TypeError:
            return numpy.asanyarray(value.__array__())  # it is older than that keyword

    try:
        array = read()
        copied = isinstance(array.base, bytes) or array.ctypes.data != read().ctypes.data
    except (ValueError, RuntimeError):
        array = numpy.asanyarray(value)  # pyarrow refuses even where it goes on to share
        copied = array.flags.writeable or array.ctypes.data != numpy.asanyarray(value).ctypes.data
    if isinstance(array, loaded("numpy.ma", "MaskedArray")) or array.dtype.kind not in KIND_NAMES:
        raise UnsupportedError(
            f"{where}: a {type(value).__name__} of {array.dtype} is no tensor; "
            "fill its gaps, and convert it with astype"
        )
    return buffer_of(array, where), None, None, copied and array.size > 0


def _has_nulls(value: Any) -> bool:
    """Report whether a column or a table has nulls, which NumPy would read as NaN.

    Where pandas has NumPy's own floats, a NaN is what the caller has put there.
    """
    if isinstance(value, loaded("pandas", "DataFrame")):
        return any(_has_nulls(column) for _, column in value.items())
    if is_pandas_column(type(value)):
        return not isinstance(value.dtype, loaded("numpy", "dtype")) and _has_pandas_nulls(value)
    if is_table(type(value)):
        return any(map(_has_nulls, value.get_columns() if hasattr(value, "get_columns") else value.columns))
    count = getattr(value, "null_count", 0)
    return bool(count() if callable(count) else count)


def _has_pandas_nulls(column: Any) -> bool:
    pandas = sys.modules["pandas"]
    is_nan_a_number = column.dtype.kind == "f" and column.dtype.na_value is not pandas.NA
    return not is_nan_a_number and bool(column.isna().any())


def _export_in_place(value: Any, stream: dict[str, object], copy: object) -> object:
    """Ask for the tensor as it is, with as many keywords as the producer knows."""
    newer: list[dict[str, object]] = [{"max_version": VERSION}]
    if copy is not None and not copy:
        newer.insert(0, {"max_version": VERSION, "copy": False})
    for keywords in newer:
        try:
            return value.__dlpack__(**keywords, **stream)
        except (TypeError, NotImplementedError):
            pass
    return value.__dlpack__(**stream)


def _is_old_ndarray(value: object) -> bool:
    """Report whether this is an array of NumPy before 2.1, whose capsules cannot say if it may be written."""
    ndarray = loaded("numpy", "ndarray")
    return (
        isinstance(value, ndarray)
        and sys.modules["numpy"].__version__.startswith(("1.", "2.0."))
        and getattr(type(value), "__dlpack__", None) is getattr(ndarray, "__dlpack__", None)
    )


def _ask(value: Any, where: str, stream: object, device: Any, copy: object) -> Taken:
    home = tuple(value.__dlpack_device__()) if hasattr(value, "__dlpack_device__") else device

    def keywords(target: Any, wanted: object) -> dict[str, object]:
        # A producer's default may be not to synchronise at all, so the stream is always named.
        if target is not None and (wanted is not None or target[0] != CPU):
            wanted = _ext.stream_to_send(where, tuple(target), wanted)
        return {} if wanted is None else {"stream": wanted}

    moves = device is not None and home != device and not (home[0] in HOST and device[0] in HOST)
    sent = keywords(device or home, stream)
    if device is None and not copy:
        capsule = _export_in_place(value, sent, copy)
    else:
        wishes = {"dl_device": device, "copy": None if copy is None else bool(copy)}
        try:
            capsule = value.__dlpack__(
                max_version=VERSION, **sent, **{k: v for k, v in wishes.items() if v is not None}
            )
            refused = False
        except Exception:
            # Producers refuse with every class of exception. Any other fault comes again below.
            refused = True
        if refused:
            sent = keywords(home, None) if moves else sent
            capsule = _export_in_place(value, sent, copy)
            moves = False
    if type(capsule).__name__ != "PyCapsule":
        raise UnsupportedError(f"{where}: __dlpack__() returned {type(capsule).__name__}, not a capsule")
    return capsule, None, sent.get("stream"), moves


def _ask_torch(value: Any, where: str, stream: object, device: Any, copy: object) -> Taken:
    own = (loaded("torch", "Tensor"), loaded("torch.utils.dlpack", "ReadOnlyTensorWrapper"))
    overridden = all(type(value).__dlpack__ is not getattr(cls, "__dlpack__", None) for cls in own)
    with plainly():
        if not overridden and (value.is_meta or value.is_nested):
            explain_torch(RuntimeError("it is a meta or nested tensor"), where)
        # An override may deal with gradients, and torch's own method refuses them, but not a lazy negation.
        if not overridden or value.is_neg():
            check_torch(value, where)
        # Asked to copy, torch would read the memory before anyone has checked that it is there.
        if copy or device:
            check_storage(value, where)
        is_cuda = value.is_cuda
        # Given any device, torch makes a lazy clone real.
        if device == (CPU, 0) and value.is_cpu and is_lazy_clone(value):
            device = None
    try:
        capsule, _, sent, moved = _ask(value, where, stream, device, copy)
    except (RuntimeError, TypeError) as error:
        if overridden or (isinstance(error, TypeError) and "dispatch failed" not in str(error)):
            raise
        explain_torch(error, where)
    if copy and is_cuda and not moved:
        # torch makes the stream wait first and copies afterwards. A second export waits for the copy.
        value.__dlpack__(stream=sent)
    return capsule, None, sent, moved


def _digest(interface: dict[str, Any], where: str) -> dict[str, object]:
    """Return what C needs of a CUDA array interface, checked, and with its strides in elements."""
    try:
        typestr = interface["typestr"]
        address, readonly = interface["data"]
        kind = KIND_NAMES[typestr[1]]
        size = int(typestr[2:])
        shape = [operator.index(extent) for extent in interface["shape"]]
        strides = interface.get("strides")
        if strides is None:
            strides = [size] * len(shape)
            for axis in reversed(range(len(shape) - 1)):
                strides[axis] = strides[axis + 1] * max(shape[axis + 1], 1)
        strides = [operator.index(step) for step in strides]
        if not 0 <= operator.index(address) < 2**64 or any(abs(n) >= 2**63 for n in shape + strides):
            raise ValueError("a number is out of range")
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise BufferError(f"{where}: cannot read __cuda_array_interface__ ({error!r})") from None
    foreign_order = ">" if sys.byteorder == "little" else "<"
    largest = 1 if kind == "bool" else 16
    if (
        not 0 < size <= largest
        or (typestr[0] == foreign_order and size > 1)
        or interface.get("mask") is not None
    ):
        raise BufferError(f"{where}: DLPack cannot describe a masked array or one of type {typestr!r}")
    stream = interface.get("stream")
    if stream is not None and (type(stream) is not int or stream <= 0):
        raise ValueError(
            f"{where}: __cuda_array_interface__ names stream {stream!r}; want None or an int above 0"
        )
    if len(strides) != len(shape) or any(
        step % size and n > 1 for n, step in zip(shape, strides, strict=True)
    ):
        raise BufferError(
            f"{where}: strides {tuple(strides)} do not fit shape {tuple(shape)} and item size {size}"
        )
    return {
        "address": address,
        "readonly": readonly,
        "dtype": kind if kind == "bool" else f"{kind}{8 * size}",
        "shape": tuple(shape),
        "strides": tuple(step // size for step in strides),
    }


def buffer_of(value: Any, where: str) -> memoryview:
    try:
        return memoryview(value)
    except (ValueError, TypeError) as error:
        raise UnsupportedError(f"{where}: {error}") from None


def parse_device(device: object, where: str) -> object:
    if not isinstance(device, str):
        return device
    kind, _, index = device.partition(":")
    if device == "cpu":
        return CPU, 0
    if kind == "cuda" and index.isascii() and index.isdigit():
        return CUDA, int(index)
    raise ValueError(f"{where}: want device 'cpu', 'cuda:N' or a (type, id) pair, got {device!r}")


# Tensor refs and Go code refer to these without counting, so none is ever dropped.
_streams: dict[object, object] = {}


def intern_stream(stream: object) -> object:
    try:
        return _streams.setdefault((type(stream), stream), stream)
    except TypeError:
        return _streams.setdefault(id(stream), stream)
