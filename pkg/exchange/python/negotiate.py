"""Gets a tensor from an object that has no faster route."""

from __future__ import annotations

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
# - moved: whether the producer copied it to another device.
Taken = namedtuple("Taken", "source keep stream moved", defaults=(None, None, None, False))


def take(value: Any, where: str, stream: object, device: Any, copy: object) -> Taken:
    """Get a tensor from a value by the first protocol that it has."""
    if isinstance(value, _loaded("numpy.ma", "MaskedArray")):
        raise UnsupportedError(f"{where}: a masked array would lose its mask; pass {_name(where)}.filled()")
    if hasattr(value, "__dlpack__") and not isinstance(value, type):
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


def _ask(value: Any, where: str, stream: object, device: Any, copy: object) -> Taken:
    home = tuple(value.__dlpack_device__()) if hasattr(value, "__dlpack_device__") else device

    def keywords(target: Any, wanted: object) -> dict[str, object]:
        # A producer's default may be not to synchronise at all, so the stream is always named.
        if target is not None and (wanted is not None or target[0] != CPU):
            wanted = stream_to_send(where, tuple(target), wanted)
        return {} if wanted is None else {"stream": wanted}

    moves = device is not None and home != device and not (home[0] in HOST and device[0] in HOST)
    sent = keywords(device or home, stream)
    new = {"max_version": VERSION, **sent}
    if device is not None:
        new["dl_device"] = device
    if copy is not None:
        new["copy"] = bool(copy)
    retry: dict[str, object] | None = None
    try:
        capsule = value.__dlpack__(**new)
    except TypeError:
        retry = {}
    except (BufferError, AssertionError):
        # Few producers on the host can upload, and we can.
        if not moves or home[0] not in HOST:
            raise
        retry = {"max_version": VERSION}
    if retry is not None:
        if moves and home[0] != device[0]:
            sent = keywords(home, None)
        capsule, moves = value.__dlpack__(**retry, **sent), False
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
