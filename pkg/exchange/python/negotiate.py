"""Gets a tensor from an object that has no faster route."""

from __future__ import annotations

import sys
from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .cuda_interface import _digest
    from .errors import UnsupportedError, _name
    from .routes import _loaded
    from .torch_guards import _ask_torch

    def stream_to_send(where: str, device: tuple[int, int], stream: object, /) -> object:
        """Check a stream, and return what to pass to ``__dlpack__``. The extension supplies this."""


CPU, CUDA = 1, 2
HOST = (CPU, 3, 11)
VERSION = (1, 3)


# What take() answers:
# - source: a capsule, the value itself for its buffer, the digest of a CUDA array interface, or None;
# - keep: what must live as long as the source;
# - stream: where the data is ready;
# - moved: whether the producer took on a copy to another device.
Taken = namedtuple("Taken", "source keep stream moved", defaults=(None, None, None, False))


def take(value: Any, where: str, stream: object, device: Any, copy: object) -> Taken:
    """Get a tensor from a value by the first protocol that it has."""
    if isinstance(value, _loaded("numpy.ma", "MaskedArray")):
        raise UnsupportedError(f"{where}: a masked array would lose its mask; pass {_name(where)}.filled()")
    if hasattr(value, "__dlpack__") and not isinstance(value, type) and not _is_old_ndarray(value):
        ask = _ask_torch if isinstance(value, _loaded("torch", "Tensor")) else _ask
        return ask(value, where, stream, device, copy)
    try:
        with memoryview(value) as buffer:
            # A NumPy scalar of a type that buffers lack offers its raw bytes.
            raw = buffer.ndim > 0 and isinstance(value, _loaded("numpy", "generic"))
    except TypeError:
        interface = getattr(value, "__cuda_array_interface__", None)
        if not isinstance(interface, dict):
            return Taken()
        return Taken(_digest(interface, where), value, interface.get("stream"))
    except ValueError:
        raw = False  # buffer_of explains
    if raw and not isinstance(value, bytes):
        raise UnsupportedError(f"{where}: DLPack has no dtype for {type(value).__name__}")
    return Taken(value)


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
    ndarray = _loaded("numpy", "ndarray")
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
            wanted = stream_to_send(where, tuple(target), wanted)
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
            capsule, moves = _export_in_place(value, sent, copy), False
    if type(capsule).__name__ != "PyCapsule":
        raise UnsupportedError(f"{where}: __dlpack__() returned {type(capsule).__name__}, not a capsule")
    return Taken(capsule, None, sent.get("stream"), moves)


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


_streams: dict[object, object] = {}


def intern_stream(stream: object) -> object:
    try:
        return _streams.setdefault((type(stream), stream), stream)
    except TypeError:
        return _streams.setdefault(id(stream), stream)
