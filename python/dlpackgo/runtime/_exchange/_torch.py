"""Guards against the torch tensors that export wrongly, or not at all."""

import os
import sys
from collections.abc import Callable

from .._cache import cache
from .._errors import argument_in
from .._hints import Any, NoReturn
from ._routes import has_tangent, loaded


def plainly() -> Any:
    """Return a context in which a subclass of torch.Tensor cannot refuse or change an answer."""
    return loaded("torch._C", "DisableTorchFunction")()


@cache
def describe_torch() -> dict[str, object]:
    """Return the fields of a dlg_torch, without the numbers if they cannot be found.

    torch promises no layout, so each word is searched for in tensors whose state is known, and is used
    only if it alone agrees with all of them.
    """

    def only_word(addresses: list[int], array: Any, agrees: Callable[[tuple[int, ...]], bool]) -> int:
        columns = zip(*(array.from_address(address) for address in addresses), strict=True)
        (index,) = (i for i, column in enumerate(columns) if agrees(column))
        return index

    torch = sys.modules["torch"]
    without_layout: dict[str, object] = {
        "detach": torch.Tensor.detach,
        "forward_ad": vars(torch.autograd.forward_ad),
    }
    if os.environ.get("DLPACKGO_TORCH_LAYOUT") == "0":
        return without_layout
    try:
        import ctypes

        with plainly(), torch.inference_mode(False):
            probes = [
                torch.zeros(2, device="cpu"),
                torch.zeros(2, device="cpu")._neg_view().detach(),
                torch.zeros(2, dtype=torch.complex64, device="cpu").conj().detach(),
                torch.zeros(2, device="cpu", requires_grad=True),
            ]
            plain, negated, conjugated, tracked = probes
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
            return without_layout
        impls = [t._cdata for t in probes]
        keys = tuple(torch._C._dispatch_keys(t).raw_repr() for t in probes)
        object_words = ctypes.c_uint64 * (torch._C.TensorBase.__basicsize__ // 8)
        impl_words = ctypes.c_uint64 * 22
        impl = only_word([id(t) for t in probes], object_words, tuple(impls).__eq__)
        keys_word = only_word(impls, impl_words, keys.__eq__)
        with_and_without = [tracked._cdata, plain._cdata, stored[0]._cdata]
        autograd = only_word(with_and_without, impl_words, lambda w: w[0] > 0xFFFF and not any(w[1:]))

        owners = [t._cdata for t in versioned]
        counter = only_word(owners, impl_words, lambda w: w[0] == w[1] != w[2] and all(w[:3]) and not w[3])
        for t in [versioned[0]] * 7 + [versioned[2]] * 11:
            torch.autograd.graph.increment_version(t)
        counters = [impl_words.from_address(owner)[counter] for owner in owners[:3]]
        version = only_word(counters, ctypes.c_uint32 * 6, tuple(t._version for t in versioned[:3]).__eq__)

        library = ctypes.CDLL(torch._C.__file__)
        lazy_deleter = ctypes.cast(library["_ZN3c104impl3cow11cow_deleterEPv"], ctypes.c_void_p).value or 0
        storages = [t.untyped_storage()._cdata for t in stored]
        storage_words = ctypes.c_uint64 * 8
        storage = only_word([t._cdata for t in stored], impl_words, tuple(storages).__eq__)
        data = only_word(storages, storage_words, addresses.__eq__)
        deleter = only_word(storages, storage_words, lambda w: w[0] != w[1] == lazy_deleter)

        # bool c10::TensorImpl::requires_grad() const
        requires_grad = library["_ZNK3c1010TensorImpl13requires_gradEv"]
        requires_grad.restype = ctypes.c_bool
        requires_grad.argtypes = [ctypes.c_void_p]
        if requires_grad(plain._cdata) or not requires_grad(tracked._cdata):
            return without_layout
        address = ctypes.cast(requires_grad, ctypes.c_void_p).value or 0
        lazy = (keys[1] | keys[2]) & ~keys[0]
        if lazy.bit_count() != 2:
            return without_layout
        return without_layout | {
            "impl_word": impl,
            "keys_word": keys_word,
            "autograd_word": autograd,
            "counter_word": counter,
            "version_index": version,
            "storage_word": storage,
            "data_word": data,
            "deleter_word": deleter,
            "lazy_deleter": lazy_deleter,
            "tracks_grad": address,
            "lazy_keys": lazy,
        }
    except Exception:
        return without_layout


def check_torch(tensor: Any, where: str) -> None:
    """Refuse a torch tensor whose memory does not hold all that it means."""
    with plainly():
        requires_grad = tensor.requires_grad
        conjugated = tensor.is_conj()
        negated = tensor.is_neg()
    if requires_grad:
        raise BufferError(
            f"{where}: the tensor requires grad, which would be lost; pass {argument_in(where)}.detach()"
        )
    if has_tangent(tensor):
        raise BufferError(
            f"{where}: the tensor has a tangent, which would be lost; pass {argument_in(where)}.detach()"
        )
    if conjugated:
        raise BufferError(
            f"{where}: the tensor is conjugated lazily; pass {argument_in(where)}.resolve_conj()"
        )
    if negated:
        raise BufferError(f"{where}: the tensor is negated lazily; pass {argument_in(where)}.resolve_neg()")


def is_lazy_clone(tensor: Any) -> bool:
    ask = getattr(sys.modules["torch._C"], "_is_cow_tensor", None)
    return ask is not None and ask(tensor)


def storage_of(tensor: Any) -> tuple[int, bool]:
    """Return the address of a tensor's storage and whether a lazy clone shares it, which stays lazy."""
    with plainly():
        first = getattr(tensor, "const_data_ptr", tensor.data_ptr)()
        return first and first - tensor.storage_offset() * tensor.element_size(), is_lazy_clone(tensor)


def keep_torch(tensor: Any) -> object:
    """Return what keeps the memory of an exported tensor in place: normally its origin (origin.c)."""
    try:
        with plainly(), loaded("torch._C", "_DisableTorchDispatch")():
            # set_() and assignment to .data free the storage of the tensor, but not of an alias.
            alias = loaded("torch", "Tensor").detach(tensor)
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
    with plainly():
        if origin.is_inference() or exported.is_inference() or exported.device != origin.device:
            return exported
        view = origin.detach()
        view.data = exported
        return view


def bump_torch(tensor: Any) -> None:
    with plainly():
        if not tensor.is_inference():
            sys.modules["torch"].autograd.graph.increment_version(tensor)


def explain_torch(error: BaseException, where: str) -> NoReturn:
    reason = str(error).partition("\n")[0][:120]
    raise BufferError(
        f"{where}: torch cannot exchange this tensor ({reason}); it takes dense, unquantised ones"
    ) from None


def check_storage(tensor: Any, where: str) -> None:
    try:
        storage = tensor.untyped_storage()
    except RuntimeError:
        return
    if tensor.numel() and not tensor.is_nested:
        last = sum((n - 1) * step for n, step in zip(tensor.shape, tensor.stride(), strict=True))
        needed = (tensor.storage_offset() + last + 1) * tensor.element_size()
        if storage.device.type == "meta" or storage.nbytes() < needed:
            raise BufferError(f"{where}: malformed tensor: its storage is fake or has been freed")
