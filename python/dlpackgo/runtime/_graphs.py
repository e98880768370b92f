"""Lets the structs of one pickle, or of one deep copy, share what they shared in Go.

A struct is not told which pickler it is being written by. So it has that write a Graph ahead of its contents.
A pickler reduces an object only once, and keeps it alive: if the Graph is reduced again, this is another
pickler, which needs one of its own.
"""

import _thread
import weakref

from ._bind import function
from ._hints import Any

_new_graph = function(":graph")
_unpickle = function(":unpickle")
_threads = _thread._local()  # each has the Graphs that it has begun, the newest last


class Graph:
    """What Go has written of a pickle so far, or has read of it."""

    __slots__ = ("__weakref__", "in_go", "objects", "readers")

    def __init__(self) -> None:
        self.in_go = _new_graph()
        self.readers = 0  # the picklers that have reduced it
        self.objects: list[Any] = []  # that have been restored

    def __reduce__(self) -> tuple[Any, ...]:
        self.readers += 1
        return _restore_graph, ()

    def restore(self, instance: Any, state: Any) -> None:
        """Give a new object the struct that was pickled."""
        struct, moved = _unpickle(instance, state, self.in_go)
        instance._swap(struct)
        self.objects.append(instance)
        for serial, place in moved:
            self.objects[serial]._swap(place)


def _restore_graph() -> Graph:
    return Graph()


def _begun() -> list[weakref.ref[Graph]]:
    graphs: list[weakref.ref[Graph]] = vars(_threads).setdefault("graphs", [])
    return graphs


def _begin() -> Graph:
    graph = Graph()
    _begun()[:] = *(earlier for earlier in _begun() if earlier()), weakref.ref(graph)
    return graph


def _newest() -> Graph:
    for reference in reversed(_begun()):
        if graph := reference():
            return graph
    return Graph()  # so that a pickle is the same whether or not another is being written


class Contents:
    """Those of a struct, which are saved once the pickler has been through its graph."""

    __slots__ = ("graph", "readers", "struct")

    def __init__(self, struct: Any) -> None:
        self.struct = struct
        self.graph = _newest()
        self.readers = self.graph.readers

    def _saved_in(self, graph: Graph) -> tuple[Graph, Any]:
        return graph, type(self.struct)._save(self.struct, graph.in_go)

    def _saved(self) -> tuple[Graph, Any]:
        is_own = self.graph.readers == self.readers
        return self._saved_in(self.graph if is_own else _begin())

    def alone(self) -> tuple[Graph, Any]:
        """Return a graph to restore it in, and its state, for a copy that has no memo."""
        return Graph(), self._saved_in(Graph())[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (self._saved(),)

    def __deepcopy__(self, memo: dict[int, Any]) -> tuple[Graph, Any]:
        import copy

        graph, state = self._saved()
        return copy.deepcopy(graph, memo), state
