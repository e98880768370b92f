"""What the build knows of a Go function, and a framework must know before it runs that."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Operand:
    """A parameter or a result."""

    kind: Literal["number", "tensor", "written", "str", "other"]  # "written" is a tensor that Go may write
    dtypes: tuple[str, ...]  # in each instance of a generic function; "" for any, or for none
    # Each extent is a number, a name, or "_" for any. It is None if no directive gives the extents.
    shape: tuple[str, ...] | None = None

    # Of a parameter.
    name: str = ""
    takes_none: bool = False
    optional: bool = False

    # Of a result.
    shape_of: str = ""  # the parameter whose shape it has, in place of extents

    @property
    def is_tensor(self) -> bool:
        return self.kind in ("tensor", "written")

    @property
    def is_float(self) -> bool:
        """Whether it is in some instance."""
        return any("float" in dtype or (self.is_tensor and not dtype) for dtype in self.dtypes)


@dataclass(frozen=True, kw_only=True)
class Function:
    """A function or a method. One that has no tensor, and is no function of numbers, has only its label."""

    label: str  # in messages, such as "Index.search()"
    params: tuple[Operand, ...] = ()
    results: tuple[Operand, ...] = ()
    elementwise: bool = False  # all of those are numbers, so it takes arrays for them too
    gives_new: bool = False  # each result is memory that nothing else refers to
    backward: str = ""  # the key of the function that gives its gradients
