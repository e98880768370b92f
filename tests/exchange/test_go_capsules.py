"""pkg/capsule, and exchange.Export, as Go code uses them."""

import sys

import dlpeer
import numpy as np
import pytest
from dlpeer import READ_ONLY, Producer


@pytest.mark.parametrize(("legacy", "name"), [(True, "dltensor"), (False, "dltensor_versioned")])
def test_a_new_capsule_holds_the_memory_until_it_is_dropped_or_used(tables, legacy, name):
    p = Producer()
    unused, used = tables.wrap(p, legacy), tables.wrap(p, legacy)
    assert (dlpeer.name_of(unused), dlpeer.peek(unused).data, p.counts) == (name, p.data, (2, 0))
    managed = dlpeer.consume(used)
    del unused, used
    assert p.counts == (2, 1)
    dlpeer.delete(managed)
    assert p.counts == (2, 2)


def test_a_legacy_capsule_cannot_hold_read_only_data(tables):
    p = Producer(flags=READ_ONLY)
    assert dlpeer.peek(tables.wrap(p, False)).flags == READ_ONLY
    with pytest.raises(ValueError, match="read-only"):
        tables.wrap(p, True)
    assert p.counts == (2, 2)


@pytest.mark.parametrize(
    ("versioned", "flags", "opt_in", "readonly"),
    [
        (True, 0, False, False),
        (True, READ_ONLY, True, True),
        (False, 0, False, True),
        (False, 0, True, False),
    ],
)
def test_consume_takes_legacy_data_as_read_only_unless_told(tables, versioned, flags, opt_in, readonly):
    p = Producer(flags=flags)
    capsule = p.capsule(versioned)
    t = tables.consume(capsule, opt_in)
    with pytest.raises(ValueError, match="already used"):
        tables.consume(capsule, opt_in)
    del capsule
    assert (t.data_ptr, t.readonly, p.counts) == (p.data, readonly, (1, 0))
    del t
    assert p.counts == (1, 1)


@pytest.mark.parametrize("value", [None, 3, "a"])
def test_what_is_no_tensor_is_a_type_error(tables, value):
    for call in (lambda x: tables.consume(x, False), tables.take, tables.borrow):
        with pytest.raises(TypeError, match="want"):
            call(value)


def test_export_gives_a_tensor_on_the_same_memory(tables):
    a = np.arange(6.0)[::-2]
    t = tables.give(a)
    assert (type(t), t.data_ptr, t.strides) == (tables.runtime.Tensor, a.ctypes.data, (-2,))


def test_objects_are_counted_exactly(tables):
    a = np.ones(1)
    start = sys.getrefcount(a)
    tables.take(a), tables.borrow(a), tables.has_table(a), tables.take_elsewhere(a)
    assert sys.getrefcount(a) == start
    assert (tables.keep(a), tables.kept() is a) == ("numpy.ndarray", True)
    assert sys.getrefcount(a) == start + 1
    assert tables.keep(3) == "int"
    assert sys.getrefcount(a) == start


@pytest.mark.parametrize("legacy", [False, True])
def test_stats_counts_a_new_capsule_until_its_deleter_runs(tables, legacy):
    before = tables.runtime.stats()

    def live():
        now = tables.runtime.stats()
        return now.live_imports - before.live_imports, now.live_exports - before.live_exports

    unused, used = tables.wrap_own(3, legacy), tables.wrap_own(3, legacy)
    assert live() == (0, 2)
    managed = dlpeer.consume(used)
    del unused, used
    assert live() == (0, 1)
    dlpeer.delete(managed)
    assert live() == (0, 0)
    foreign = tables.wrap(Producer(), legacy)
    assert live() == (1, 0)
    taken = tables.consume(foreign, True), tables.consume(Producer().capsule(not legacy), True)
    assert live()[0] == 3
    del taken
    assert live() == (0, 0)


@pytest.mark.parametrize("kind", [lambda: Producer, dlpeer.with_table], ids=["__dlpack__", "table"])
def test_a_producers_copy_for_go_is_counted_and_can_be_forbidden(tables, kind):
    p = kind()(flags=dlpeer.IS_COPIED)
    # A table lends without a copy.
    for take in [tables.take] + [tables.borrow] * (type(p) is Producer):
        before = tables.runtime.stats().copies
        take(p)
        assert tables.runtime.stats().copies == before + 1
        with tables.runtime.no_copies(), pytest.raises(BufferError, match="no_copies"):
            take(p)
    assert p.counts[0] == p.counts[1]
