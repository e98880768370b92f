"""Guards against the torch tensors that export wrongly, or not at all."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from .errors import _name
    from .negotiate import CPU, Taken, _ask
    from .routes import _loaded


def _plainly() -> Any:
    """Return a context in which a subclass of torch.Tensor cannot refuse or change an answer."""
    return _loaded("torch._C", "DisableTorchFunction")()


@functools.cache
def _describe_torch() -> tuple[object, ...]:
    """Return the fields of a dlg_torch."""
    torch = sys.modules["torch"]
    return torch.Tensor.requires_grad, torch.Tensor.detach, *_find_torch_fields(torch)


def _find_torch_fields(torch: Any) -> tuple[int, ...]:
    """Return the numbers of a dlg_torch, or zeros.

    torch promises no layout, so each word is searched for in tensors whose state is known, and is used
    only if it alone agrees with all of them.
    """

    def only_word(addresses: list[int], array: Any, agrees: Callable[[tuple[int, ...]], bool]) -> int:
        columns = zip(*(array.from_address(address) for address in addresses), strict=True)
        (index,) = (i for i, column in enumerate(columns) if agrees(column))
        return index

    unknown = (0,) * 10
    if os.environ.get("DLPACKGO_TORCH_LAYOUT") == "0":
        return unknown
    try:
        import ctypes

        with _plainly(), torch.inference_mode(False):
            plain, negated, conjugated, tracked = probes = [
                torch.zeros(2, device="cpu"),
                torch.zeros(2, device="cpu")._neg_view().detach(),
                torch.zeros(2, dtype=torch.complex64, device="cpu").conj().detach(),
                torch.zeros(2, device="cpu", requires_grad=True),
            ]
            # The first two share a version counter, the third only their memory, and the last has none.
            versioned = [plain, plain.detach(), plain.data]
            stored = [torch.zeros(2, device="cpu"), torch.zeros(2, device="cpu")]
            addresses = tuple(t.data_ptr() for t in stored)
            stored[1] = stored[1]._lazy_clone()
            with torch.inference_mode():
                versioned.append(torch.zeros(2, device="cpu"))
        if any(type(t) is not torch.Tensor for t in probes) or not (
            negated.is_neg() and conjugated.is_conj()
        ):
            return unknown
        impls = [t._cdata for t in probes]
        keys = tuple(torch._C._dispatch_keys(t).raw_repr() for t in probes)
        object_words = ctypes.c_uint64 * (torch._C.TensorBase.__basicsize__ // 8)
        impl_words = ctypes.c_uint64 * 22
        impl = only_word([id(t) for t in probes], object_words, tuple(impls).__eq__)
        keys_word = only_word(impls, impl_words, keys.__eq__)

        owners = [t._cdata for t in versioned]
        counter = only_word(owners, impl_words, lambda w: w[0] == w[1] != w[2] and all(w[:3]) and not w[3])
        for t in [versioned[0]] * 7 + [versioned[2]] * 11:
            torch.autograd.graph.increment_version(t)
        counters = [impl_words.from_address(owner)[counter] for owner in owners[:3]]
        version = only_word(counters, ctypes.c_uint32 * 6, tuple(t._version for t in versioned[:3]).__eq__)

        library = ctypes.CDLL(torch._C.__file__)
        lazy_deleter = ctypes.cast(library["_ZN3c104impl3cow11cow_deleterEPv"], ctypes.c_void_p).value or 0
        storages, storage_words = [t.untyped_storage()._cdata for t in stored], ctypes.c_uint64 * 8
        storage = only_word([t._cdata for t in stored], impl_words, tuple(storages).__eq__)
        data = only_word(storages, storage_words, addresses.__eq__)
        deleter = only_word(storages, storage_words, lambda w: w[0] != w[1] == lazy_deleter)

        # bool c10::TensorImpl::requires_grad() const
        requires_grad = library["_ZNK3c1010TensorImpl13requires_gradEv"]
        requires_grad.restype, requires_grad.argtypes = ctypes.c_bool, [ctypes.c_void_p]
        if requires_grad(plain._cdata) or not requires_grad(tracked._cdata):
            return unknown
        address = ctypes.cast(requires_grad, ctypes.c_void_p).value or 0
        lazy = (keys[1] | keys[2]) & ~keys[0]
        fields = impl, keys_word, counter, version, storage, data, deleter, lazy_deleter, address, lazy
        return fields if lazy.bit_count() == 2 else unknown
    except Exception:
        return unknown


def check_torch(tensor: Any, where: str) -> None:
    """Refuse a torch tensor whose memory does not hold all that it means."""
    with _plainly():
        requires_grad, conjugated, negated = tensor.requires_grad, tensor.is_conj(), tensor.is_neg()
    if requires_grad:
        raise BufferError(
            f"{where}: the tensor requires grad, which would be lost; pass {_name(where)}.detach()"
        )
    if conjugated:
        raise BufferError(f"{where}: the tensor is conjugated lazily; pass {_name(where)}.resolve_conj()")
    if negated:
        raise BufferError(f"{where}: the tensor is negated lazily; pass {_name(where)}.resolve_neg()")


def _is_lazy_clone(tensor: Any) -> bool:
    ask = getattr(sys.modules["torch._C"], "_is_cow_tensor", None)
    return ask is not None and ask(tensor)


def storage_of(tensor: Any) -> tuple[int, bool]:
    """Return the address of a tensor's storage and whether a lazy clone shares it, which stays lazy."""
    with _plainly():
        first = getattr(tensor, "const_data_ptr", tensor.data_ptr)()
        return first and first - tensor.storage_offset() * tensor.element_size(), _is_lazy_clone(tensor)


def hold_torch(tensor: Any) -> object:
    """Return what keeps the memory of an exported tensor in place: normally its origin (origin.c)."""
    try:
        with _plainly(), _loaded("torch._C", "_DisableTorchDispatch")():
            # set_() and assignment to .data free the storage of the tensor, but not of an alias.
            alias = _loaded("torch", "Tensor").detach(tensor)
            if not alias.numel():
                return None
            address, is_lazy = storage_of(alias)
            # A read-only export leaves a lazy clone on memory that its next write abandons. One more clone
            # keeps that memory alive and unchanged.
            return alias._lazy_clone() if is_lazy else (alias, address)
    except RuntimeError:
        return None  # it has no memory of its own, so the export is of something else


def share_version(exported: Any, origin: Any) -> object:
    """Return the exported tensor with the version counter of its origin, as a view of that would have."""
    with _plainly():
        if origin.is_inference() or exported.is_inference() or exported.device != origin.device:
            return exported
        view = origin.detach()
        view.data = exported
        return view


def bump_torch(tensor: Any) -> None:
    with _plainly():
        if not tensor.is_inference():
            sys.modules["torch"].autograd.graph.increment_version(tensor)


def explain_torch(error: BaseException, where: str) -> NoReturn:
    reason = str(error).partition("\n")[0][:120]
    raise BufferError(
        f"{where}: torch cannot exchange this tensor ({reason}); it takes dense, unquantised ones"
    ) from None


def _check_storage(tensor: Any, where: str) -> None:
    try:
        storage = tensor.untyped_storage()
    except RuntimeError:
        return
    if tensor.numel() and not tensor.is_nested:
        last = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
        needed = (tensor.storage_offset() + last + 1) * tensor.element_size()
        if storage.device.type == "meta" or storage.nbytes() < needed:
            raise BufferError(f"{where}: malformed tensor: its storage is fake or has been freed")


def _ask_torch(value: Any, where: str, stream: object, device: Any, copy: object) -> Taken:
    own = (_loaded("torch", "Tensor"), _loaded("torch.utils.dlpack", "ReadOnlyTensorWrapper"))
    overridden = all(type(value).__dlpack__ is not getattr(cls, "__dlpack__", None) for cls in own)
    with _plainly():
        if not overridden and (value.is_meta or value.is_nested):
            explain_torch(RuntimeError("it is a meta or nested tensor"), where)
        # An override may deal with gradients, and torch's own method refuses them, but not a lazy negation.
        if not overridden or value.is_neg():
            check_torch(value, where)
        # Asked to copy, torch would read the memory before anyone has checked that it is there.
        if copy or device:
            _check_storage(value, where)
        is_cuda = value.is_cuda
        # Given any device, torch makes a lazy clone real.
        if device == (CPU, 0) and value.is_cpu and _is_lazy_clone(value):
            device = None
    try:
        taken = _ask(value, where, stream, device, copy)
    except (RuntimeError, TypeError) as error:
        if overridden or (isinstance(error, TypeError) and "dispatch failed" not in str(error)):
            raise
        explain_torch(error, where)
    if copy and is_cuda and not taken.moved:
        # torch makes the stream wait first and copies afterwards. A second export waits for the copy.
        value.__dlpack__(stream=taken.stream)
    return taken
