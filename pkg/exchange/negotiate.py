"""What Python says better than C: which route a type takes, and the talk with ``__dlpack__``.

The extension embeds this file and runs it at first use. It never imports a framework: where one of
its tensors exists, the framework is loaded already.
"""

import builtins
import functools
import math
import operator
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

if TYPE_CHECKING:
    # The extension supplies these two.
    Tensor: type = object

    def stream_to_send(where: str, device: tuple[int, int], stream: object, /) -> object:
        """Check a stream against the device, and return what to pass to ``__dlpack__``."""


SCALAR, TENSOR, NDARRAY, TABLE, TORCH, CAPSULE, NEGOTIATE = range(7)
CPU, CUDA = 1, 2
HOST = (CPU, 3, 11)
VERSION = (1, 3)
TABLE_NAME = "__dlpack_c_exchange_api__"
BYPASSED_BY_TABLE = ("__dlpack__", "__dlpack_device__", "__torch_function__", "__torch_dispatch__")


class _TwoKinds(Exception):
    """Libraries disagree on the class of some errors, so ours are of both kinds."""

    def __reduce__(self) -> tuple[Any, ...]:
        runtime = sys.modules.get(Tensor.__module__)
        if runtime is None or not hasattr(runtime, "_errors"):
            return type(self).__bases__[1], self.args
        return runtime._errors.build, (type(self).__name__, str(self), None, None)


class ExchangeError(_TwoKinds, BufferError, ValueError):
    """A copy or an ordering is needed, and cannot be had."""


class UnsupportedError(_TwoKinds, BufferError, TypeError):
    """DLPack cannot describe the array."""


class NotATensorError(_TwoKinds, TypeError, AttributeError):
    """The object has none of the protocols."""


class RangeError(_TwoKinds, OverflowError, ValueError):
    """A number does not fit its Go type."""


def error_class(name: str) -> object:
    return globals().get(name) or getattr(builtins, name)


def _loaded(module: str, name: str) -> Any:
    """Return a framework's class, or one that nothing derives from if it is not loaded."""
    return getattr(sys.modules.get(module), name, _TwoKinds)


def _name(where: str) -> str:
    """Return the name of the argument that a message is about."""
    return where.split("'")[-2] if "'" in where else "x"


def _overrides_table(cls: type) -> bool:
    # nn.Parameter's __torch_function__ only switches the hook off.
    harmless = getattr(sys.modules.get("torch._C"), "_disabled_torch_function_impl", None)
    for base in cls.__mro__:
        if TABLE_NAME in vars(base):
            return False
        if any(vars(base).get(name, harmless) is not harmless for name in BYPASSED_BY_TABLE):
            return True
    return False


def classify(cls: Any) -> tuple[Any, ...]:
    """Return the route, the capsule of its functions and, for torch, what its guards need."""
    if cls is _loaded("numpy", "ndarray") and sys.modules["numpy"].__version__[:2] in ("1.", "2."):
        core = sys.modules.get("numpy._core._multiarray_umath") or sys.modules.get(
            "numpy.core._multiarray_umath"
        )
        return NDARRAY, getattr(core, "_ARRAY_API", None)
    if issubclass(cls, _loaded("numpy", "generic")):
        return SCALAR, None
    table = getattr(cls, TABLE_NAME, None)
    direct = table is not None and not _overrides_table(cls)
    base = _loaded("torch", "Tensor")
    if issubclass(cls, base):
        guards = base.requires_grad, base.detach, *_find_torch_fields(sys.modules["torch"])
        return TORCH if direct else NEGOTIATE, table, guards
    return TABLE if direct else NEGOTIATE, table


@functools.cache
def _find_torch_fields(torch: Any) -> tuple[int, int, int, int]:
    """Return the last four fields of a dlg_torch, or zeros.

    torch promises no layout, so each word is searched for in tensors whose state is known, and is used
    only if it alone agrees with all of them.
    """

    def only_word(addresses: list[int], count: int, agrees: Callable[[int, int], bool]) -> int:
        rows = [(ctypes.c_uint64 * count).from_address(address) for address in addresses]
        (index,) = (i for i in range(count) if all(agrees(n, row[i]) for n, row in enumerate(rows)))
        return index

    try:
        import ctypes

        with torch.inference_mode(False):
            plain, negated, conjugated, tracked = probes = [
                torch.zeros(2, device="cpu"),
                torch.zeros(2, device="cpu")._neg_view().detach(),
                torch.zeros(2, dtype=torch.complex64, device="cpu").conj().detach(),
                torch.zeros(2, device="cpu", requires_grad=True),
            ]
        if any(type(t) is not torch.Tensor for t in probes) or not (
            negated.is_neg() and conjugated.is_conj()
        ):
            return 0, 0, 0, 0
        impls = [t._cdata for t in probes]
        keys = [torch._C._dispatch_keys(t).raw_repr() for t in probes]
        impl = only_word(
            [id(t) for t in probes], torch._C.TensorBase.__basicsize__ // 8, lambda n, w: w == impls[n]
        )
        keys_word = only_word(impls, 22, lambda n, word: word == keys[n])
        autograd = only_word([plain._cdata, tracked._cdata], 6, lambda n, word: bool(word) == bool(n))
        lazy = (keys[1] | keys[2]) & ~keys[0]
        return (impl, autograd, keys_word, lazy) if lazy.bit_count() == 2 else (0, 0, 0, 0)
    except Exception:
        return 0, 0, 0, 0


def check_torch(tensor: Any, where: str) -> None:
    """Refuse a torch tensor whose memory does not hold all that it means."""
    if tensor.requires_grad:
        raise BufferError(
            f"{where}: the tensor requires grad, which would be lost; pass {_name(where)}.detach()"
        )
    if tensor.is_conj():
        raise BufferError(f"{where}: the tensor is conjugated lazily; pass {_name(where)}.resolve_conj()")
    if tensor.is_neg():
        raise BufferError(f"{where}: the tensor is negated lazily; pass {_name(where)}.resolve_neg()")


def explain_torch(error: BaseException, where: str) -> NoReturn:
    reason = str(error).partition("\n")[0][:120]
    raise BufferError(
        f"{where}: torch cannot exchange this tensor ({reason}); it takes dense, unquantised ones"
    ) from None


def refuse_non_tensor(value: object, where: str) -> NoReturn:
    raise NotATensorError(
        f"{where}: want an object with __dlpack__, a DLPack capsule or a buffer, "
        f"got {type(value).__name__}; pass numpy.asarray(x)"
    )


def refuse_copy(where: str) -> NoReturn:
    raise ExchangeError(f"{where}: the producer made a copy, which copy=False and no_copies() forbid")


def buffer_of(value: Any, where: str) -> memoryview:
    try:
        return memoryview(value)
    except (ValueError, TypeError) as error:
        raise UnsupportedError(f"{where}: {error}") from None


def builtin_value(value: Any) -> object:
    """Return the bool, int, float, complex, str, tuple or dict that a value stands for, or None."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytearray | memoryview):
        return tuple(value)
    if hasattr(type(value), "item"):
        # A 0-d array converts to int and float whatever its dtype, so ask for the element itself.
        kind = getattr(getattr(value, "dtype", None), "kind", "f")
        if getattr(value, "ndim", None) != 0 or kind in "mMO" or getattr(value, "requires_grad", False):
            return None
        if isinstance(value, _loaded("numpy.ma", "MaskedArray")):
            return None
        value = value.item()
    if type(value) in (bool, int, float, complex):
        return value
    if hasattr(type(value), "__index__"):
        return int(value)
    if isinstance(value, complex | _loaded("numpy", "complexfloating")):
        return complex(value)
    return float(value) if hasattr(type(value), "__float__") else None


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


class Taken(NamedTuple):
    """What take() answers."""

    source: object = None
    """A capsule, the value itself for its buffer, the digest of a CUDA array interface, or None."""
    keep: object = None
    """What must live as long as the source."""
    stream: object = None
    """Where the data is ready."""
    moved: bool = False
    """Whether the producer copied it to another device."""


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


def _ask_torch(value: Any, where: str, stream: object, device: Any, copy: object) -> Taken:
    overridden = type(value).__dlpack__ is not _loaded("torch", "Tensor").__dlpack__
    # An override may deal with gradients, and torch's own method refuses them, but not a lazy negation.
    if not overridden or value.is_neg():
        check_torch(value, where)
    try:
        # set_() and assignment to .data would free the memory of an export, but for this reference.
        storage = value.untyped_storage()
    except RuntimeError:
        storage = None
    # Asked to copy, torch would read the memory before anyone has checked that it is there.
    if (copy or device) and storage is not None and value.numel() and not value.is_meta:
        last = sum((n - 1) * step for n, step in zip(value.shape, value.stride(), strict=True))
        needed = (value.storage_offset() + last + 1) * value.element_size()
        if storage.device.type == "meta" or storage.nbytes() < needed:
            raise BufferError(f"{where}: malformed tensor: its storage is fake or has been freed")
    try:
        taken = _ask(value, where, stream, device, copy)
    except (RuntimeError, TypeError) as error:
        if overridden or (isinstance(error, TypeError) and "dispatch failed" not in str(error)):
            raise
        explain_torch(error, where)
    if copy and value.is_cuda and not taken.moved:
        # torch makes the stream wait first and copies afterwards. A second export waits for the copy.
        value.__dlpack__(stream=taken.stream)
    return taken._replace(keep=None if copy or taken.moved else storage)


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


def _digest(interface: dict[str, Any], where: str) -> tuple[Any, ...]:
    """Return the address, read-only flag, dtype code and bits, and the shape followed by the strides."""
    try:
        typestr, (address, readonly) = interface["typestr"], interface["data"]
        code, size = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}[typestr[1]], int(typestr[2:])
        shape = [operator.index(extent) for extent in interface["shape"]]
        strides = interface.get("strides")
        if strides is None:
            strides = [size * math.prod(max(n, 1) for n in shape[axis + 1 :]) for axis in range(len(shape))]
        strides = [operator.index(step) for step in strides]
        if not 0 <= operator.index(address) < 2**64 or any(abs(n) >= 2**63 for n in shape + strides):
            raise ValueError("a number is out of range")
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise BufferError(f"{where}: cannot read __cuda_array_interface__ ({error!r})") from None
    foreign_order = ">" if sys.byteorder == "little" else "<"
    if not 0 < size <= 16 or (typestr[0] == foreign_order and size > 1) or interface.get("mask") is not None:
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
    return address, readonly, code, 8 * size, (*shape, *(step // size for step in strides))
