"""Who keeps memory alive, where deleters may run, and that nothing grows."""

import ctypes
import gc
import itertools
import weakref

import dlpeer
import numpy as np
import pytest
import torch

import dlpackgo


def churn():
    """Reuse what has been freed, on both heaps. Dropping this much makes Go collect."""
    for _ in range(3):
        dlpackgo.zeros(40 << 20, "uint8")
    return [(dlpackgo.zeros(1000, "int64"), np.zeros(1000, np.int64)) for _ in range(50)]


@pytest.mark.parametrize("make", [dlpackgo.arange, np.arange, torch.arange])
def test_data_outlives_whichever_side_is_dropped_first(make):
    survivors = []
    for keep in range(5):
        source = make(1000)
        t = dlpackgo.from_dlpack(source)
        survivors.append([t, np.from_dlpack(t), t.torch(), memoryview(t), t.__dlpack__()][keep])
    del source, t
    churn()
    assert [dlpackgo.from_dlpack(x).tolist() for x in survivors] == [list(range(1000))] * 5


def test_the_source_goes_with_its_last_holder_and_no_collection():
    for order in itertools.permutations(range(3)):
        a = np.ones(3)
        alive, t = weakref.ref(a), dlpackgo.from_dlpack(a)
        holders = dict(enumerate([t, torch.from_dlpack(t), t.numpy()]))
        del a, t
        gc.disable()
        try:
            assert [holders.pop(i) is None or alive() is not None for i in order] == [True, True, False]
        finally:
            gc.enable()


def test_a_foreign_deleter_never_sees_a_pending_exception():
    p = dlpeer.Producer()
    for holder in (lambda t: t, lambda t: t.__dlpack__(), np.from_dlpack):
        with pytest.raises(LookupError, match="pending"):
            dlpeer.with_gil.peer_drop_while_raising(ctypes.py_object([holder(dlpackgo.from_dlpack(p))]))
    assert (p.counts, p.source.deletes_with_exception) == ((3, 3), 0)


# Each of these kinds of memory is released by a different path.
EXPORTS = """
    import ctypes, weakref
    import numpy as np
    import dlpackgo, dlpeer, tables

    dlpeer.load()
    producer, finalised = dlpeer.Producer(), []

    def watched():
        a = np.ones(3)
        weakref.finalize(a, finalised.append, 1)
        return a

    def exports():
        capsules = [
            t.__dlpack__(max_version=(1, 3))
            for t in (
                dlpackgo.zeros(3),
                dlpackgo.zeros(1 << 20),
                dlpackgo.from_dlpack(watched()),
                dlpackgo.from_dlpack(watched(), copy=False),
                dlpackgo.from_dlpack(memoryview(watched())),
                dlpackgo.from_dlpack(tables.echo(producer)),
            )
        ]
        capsules.append(tables.wrap(watched(), False))
        return [ctypes.byref(dlpeer.consume(capsule)) for capsule in capsules]
"""


@pytest.mark.parametrize(
    "deleter",
    [
        "with_gil.peer_delete",
        "without_gil.peer_delete",
        "without_gil.peer_delete_on_new_thread",
        "with_gil.peer_delete_while_raising",
    ],
)
def test_our_deleter_runs_anywhere(tables, isolated, deleter):
    lines = isolated(f"""{EXPORTS}
    def report():
        print(dlpackgo.stats()[:2], tables.runtime.stats()[:2], producer.counts, len(finalised))

    pending, raised = exports(), 0
    report()
    for managed in pending:
        try:
            dlpeer.{deleter}(managed)
        except LookupError:
            raised += 1
    report()
    print(raised, producer.source.deletes_with_exception)
    """)
    raised = 7 if "raising" in deleter else 0
    assert lines == ["(4, 2) (2, 0) (1, 0) 0", "(0, 0) (0, 0) (1, 1) 4", f"{raised} 0"]


def test_our_deleter_runs_after_finalisation(tables, isolated):
    lines = isolated(f"""{EXPORTS}
    for managed in exports() + exports():
        dlpeer.with_gil.peer_delete_at_exit(managed, ctypes.byref(producer.source))
    """)
    assert lines == ["initialised=0 deleted=14 source_deletes=2"]


def test_go_memory_needs_no_gil_to_be_released(isolated):
    lines = isolated("""
        import ctypes
        import dlpackgo, dlpeer

        dlpeer.load()
        for n in (3, 1 << 24):
            managed = dlpeer.consume(dlpackgo.zeros(n).__dlpack__(max_version=(1, 3)))
            dlpeer.with_gil.peer_delete_on_new_thread(ctypes.byref(managed))  # joins with the GIL held
        print(dlpackgo.stats().live_exports)
    """)
    assert lines == ["0"]


def test_a_long_chain_of_round_trips_is_released(isolated):
    lines = isolated("""
        import numpy as np
        import dlpackgo

        for step in (np.from_dlpack, np.asarray, memoryview, lambda t: t.__dlpack__()):
            t = dlpackgo.zeros(1)
            for _ in range(50_000):
                t = dlpackgo.from_dlpack(step(t))
            del t
            print(dlpackgo.stats()[:2])
    """)
    assert lines == ["(0, 0)"] * 4


RESIDENT = """
    import mmap
    import numpy as np
    import dlpackgo

    def resident_mb():
        with open("/proc/self/statm") as statm:
            return int(statm.read().split()[1]) * mmap.PAGESIZE / 1e6
"""


def test_a_million_round_trips_leave_nothing(isolated):
    # On a fast machine, Go lets 16 MB of garbage gather, which is no leak. GOGC makes that 4 MB.
    counts, grown = isolated(
        f"""{RESIDENT}
    a, ours = np.ones(16), dlpackgo.zeros(16)

    def trips(n):
        for _ in range(n // 4):
            np.from_dlpack(dlpackgo.from_dlpack(a))
            dlpackgo.from_dlpack(np.from_dlpack(ours))
            dlpackgo.from_dlpack(ours.__dlpack__()).__dlpack__()
            np.asarray(dlpackgo.arange(4))

    trips(1000)
    before, start = dlpackgo.stats(), resident_mb()
    trips(1_000_000)
    print(dlpackgo.stats() == before)
    print(resident_mb() - start)
    """,
        GOGC="25",
    )
    assert counts == "True"
    assert float(grown) < 10


def test_exchanging_a_gigabyte_adds_no_resident_memory(isolated):
    # Untouched pages are not resident, so a copy would show and so would a pass that writes.
    same, grown = isolated(f"""{RESIDENT}
    start = resident_mb()
    a = np.zeros(1 << 30, np.uint8)
    t = dlpackgo.from_dlpack(a)
    views = [np.from_dlpack(t), t.numpy(), np.from_dlpack(dlpackgo.from_dlpack(t.__dlpack__()))]
    print([view.ctypes.data == a.ctypes.data for view in views])
    print(resident_mb() - start)
    """)
    assert same == "[True, True, True]"
    assert float(grown) < 5
