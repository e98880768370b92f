"""The other side of an exchange: producers that record, tables that count, and a look inside capsules.

The C half is peer.c. The structs are declared here from the specification, apart from the product's.
"""

import ctypes as c
import os
from types import SimpleNamespace

CPU, CUDA, CUDA_HOST, OPENCL, VULKAN, METAL, VPI, ROCM, ROCM_HOST = 1, 2, 3, 4, 7, 8, 9, 10, 11
EXTENSION, CUDA_MANAGED, ONEAPI, WEBGPU, HEXAGON, MAIA, TRAINIUM, TPU, TPU_HOST, ASCEND = range(12, 22)
READ_ONLY, IS_COPIED, PADDED = 1, 2, 4
WORKS, RAISES, FAILS_SILENTLY, GIVES_NULL, DELETES_AND_RAISES, KEEPS_AND_RAISES = range(6)
FUNCTIONS = ("allocate", "from_object", "to_object", "borrow", "current_stream")

# Nothing is mapped here, so reading a tensor at this address from the host ends the process.
UNMAPPED = 0x7F00_0000_0000_1000


class Descriptor(c.Structure):
    _fields_ = [
        ("data", c.c_uint64),
        ("device", c.c_int32 * 2),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    ]

    def read(self):
        return SimpleNamespace(
            data=self.data,
            byte_offset=self.byte_offset,
            device=tuple(self.device),
            dtype=(self.code, self.bits, self.lanes),
            shape=tuple(self.shape[: self.ndim]),
            strides=tuple(self.strides[: self.ndim]) if self.strides else None,
        )


class Legacy(c.Structure):
    _fields_ = [("tensor", Descriptor), ("context", c.c_void_p), ("deleter", c.c_void_p)]


class Versioned(c.Structure):
    _fields_ = [
        ("version", c.c_uint32 * 2),
        ("context", c.c_void_p),
        ("deleter", c.c_void_p),
        ("flags", c.c_uint64),
        ("tensor", Descriptor),
    ]


class Table(c.Structure):
    _fields_ = [("version", c.c_uint32 * 2), ("prev_api", c.c_void_p), *((f, c.c_void_p) for f in FUNCTIONS)]


class Source(c.Structure):
    _fields_ = [
        ("tensor", Descriptor),
        ("version", c.c_uint32 * 2),
        ("flags", c.c_uint64),
        *((name, c.c_long) for name in ("has_deleter", "exports", "deletes", "deletes_with_exception")),
    ]


class State(c.Structure):
    _fields_ = [
        *((name, c.c_long) for name in (*FUNCTIONS, "behaviour")),
        ("stream", c.c_uint64),
        ("stream_device", c.c_int32 * 2),
        ("allocation", c.c_void_p),
        ("prototype", Descriptor),
        ("prototype_shape", c.c_int64 * 64),
        ("received", c.c_void_p),
    ]


def load(path=None):
    """Load the compiled peer.c: a subprocess finds it through the environment."""
    global with_gil, without_gil, state
    path = os.fspath(path or os.environ["DLPACKGO_TEST_PEER"])
    with_gil, without_gil = c.PyDLL(path), c.CDLL(path)
    with_gil.peer_capsule.restype = c.py_object
    with_gil.peer_export.restype = c.c_void_p
    state = State.in_dll(with_gil, "peer_state")


def calls():
    """Return how often each of the table's functions has been called, leaving out those that have not."""
    return {name: getattr(state, name) for name in FUNCTIONS if getattr(state, name)}


def _api(name, result, *parameters):
    return c.PYFUNCTYPE(result, *parameters)((name, c.pythonapi))


_new = _api("PyCapsule_New", c.py_object, c.c_void_p, c.c_char_p, c.c_void_p)
_get_name = _api("PyCapsule_GetName", c.c_char_p, c.py_object)
_set_name = _api("PyCapsule_SetName", c.c_int, c.py_object, c.c_char_p)
_get_pointer = _api("PyCapsule_GetPointer", c.c_void_p, c.py_object, c.c_char_p)
_USED = {Versioned: b"used_dltensor_versioned", Legacy: b"used_dltensor"}


def _immortal(value):
    """Keep memory that C points to, even through finalisation."""
    c.pythonapi.Py_IncRef(c.py_object(value))
    return value


def name_of(capsule):
    return _get_name(capsule).decode()


def capsule_of(struct, name):
    return _new(c.addressof(_immortal(struct)), _immortal(name), None)


def _inside(capsule):
    kind = {"dltensor_versioned": Versioned, "dltensor": Legacy}[name_of(capsule)]
    return kind.from_address(_get_pointer(capsule, _get_name(capsule)))


def peek(capsule):
    """Return what an unused capsule says, and leave it unused."""
    managed = _inside(capsule)
    seen = managed.tensor.read()
    seen.has_deleter = bool(managed.deleter)
    if isinstance(managed, Versioned):
        seen.version, seen.flags = tuple(managed.version), managed.flags
    return seen


def consume(capsule):
    """Take the managed tensor out of a capsule. The caller must delete it."""
    managed = _inside(capsule)
    _set_name(capsule, _USED[type(managed)])
    return managed


def delete(managed):
    c.PYFUNCTYPE(None, c.c_void_p)(managed.deleter)(c.addressof(managed))


def table_of(cls):
    return Table.from_address(_get_pointer(cls.__dlpack_c_exchange_api__, b"dlpack_exchange_api"))


def _int64s(values):
    return None if values is None else (c.c_int64 * len(values))(*values)


class Producer:
    """A tensor with any descriptor, by default the float32 values 0 to 5. It records each __dlpack__ call."""

    def __init__(
        self,
        shape=(6,),
        strides=None,
        *,
        ndim=None,
        dtype=(2, 32, 1),
        device=(CPU, 0),
        data=None,
        byte_offset=0,
        flags=0,
        version=(1, 3),
        has_deleter=True,
    ):
        self.memory = _immortal((c.c_float * 64)(*range(64)))
        self.data = c.addressof(self.memory) if data is None else data
        self.device, self.asked = device, []
        ndim = len(shape) if ndim is None else ndim
        tensor = Descriptor(self.data, device, ndim, *dtype, _int64s(shape), _int64s(strides), byte_offset)
        self.source = _immortal(Source(tensor, version, flags, has_deleter))
        self.source_address = c.addressof(self.source)

    @property
    def counts(self):
        """How many managed tensors it has made, and how many deleters have run."""
        return self.source.exports, self.source.deletes

    def capsule(self, versioned=True):
        return with_gil.peer_capsule(c.byref(self.source), versioned)

    def __dlpack__(self, **keywords):
        self.asked.append(keywords)
        return self.capsule(versioned="max_version" in keywords)

    def __dlpack_device__(self):
        return self.device


class OldProducer(Producer):
    """A producer from before DLPack 1.0, which knows no keyword but stream."""

    def __dlpack__(self, **keywords):
        self.asked.append(keywords)
        if keywords.keys() - {"stream"}:
            raise TypeError("__dlpack__() got an unexpected keyword argument")
        return self.capsule(versioned=False)


def table(version=(1, 3), prev=None, null=()):
    """Return a table of peer.c's functions, but for those named in null."""
    functions = [None if f in null else c.cast(getattr(with_gil, f"peer_{f}"), c.c_void_p) for f in FUNCTIONS]
    return _immortal(Table(version, c.addressof(prev) if prev else None, *functions))


def with_table(attribute=None):
    """Return a new Producer class whose __dlpack_c_exchange_api__ is a table, or any other value."""
    attribute = table() if attribute is None else attribute
    if isinstance(attribute, Table):
        attribute = capsule_of(attribute, b"dlpack_exchange_api")
    return type("Tabled", (Producer,), {"__dlpack_c_exchange_api__": attribute})
