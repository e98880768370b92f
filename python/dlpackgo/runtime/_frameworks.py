"""The ways into torch, JAX and asyncio. Each is loaded when it is first called."""

from collections.abc import Callable

from ._hints import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ParamSpec, TypeVar

    _P = ParamSpec("_P")
    _R = TypeVar("_R")


def torch_op(f: Callable[..., Any], *, name: str | None = None) -> Any:
    """Return a Go function as a torch.library operator, with a gradient if it has a backward.

    A saved program finds the Go objects that are fixed in f by name, or else by their contents.
    """
    from ._ops._torch_op import operator_for

    return operator_for(f, name)


def jax_op(f: Callable[..., Any], *, name: str | None = None) -> Callable[..., Any]:
    """Return a Go function as one that jax.jit and jax.vmap take, and jax.grad if it has a backward.

    An exported program finds the Go objects that are fixed in f by name, or else by their contents.
    """
    from ._ops._jax_op import operator_for

    return operator_for(f, name)


async def to_thread(f: "Callable[_P, _R]", /, *args: "_P.args", **kwargs: "_P.kwargs") -> "_R":
    """Run f off the event loop. Cancelling the task cancels the context of each Go call that f makes."""
    from ._asyncio import run

    return await run(lambda: f(*args, **kwargs))
