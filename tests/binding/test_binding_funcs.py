"""Funcs that Go gives, channels, and iterables as parameters."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest


def test_options(idioms):
    table = np.ones(3, np.float32)
    option = idioms.with_table(table)
    table[:] = 0
    level, kept = idioms.configure(idioms.with_level(3), option)
    assert (level, kept.tolist(), isinstance(option, idioms.Option), callable(option)) == (
        3,
        [1, 1, 1],
        True,
        False,
    )
    for wrong in (print, idioms.adder(1), 3):
        with pytest.raises(TypeError, match="'options': want a idioms.Option that Go has made"):
            idioms.configure(wrong)


def test_a_func_is_callable_and_mixes_with_pythons(idioms):
    assert idioms.adder(2)(3) == 5
    assert idioms.apply_all(1, [idioms.adder(2), lambda x: 10 * x]) == 30


def test_a_func_of_another_type_is_refused(idioms):
    with pytest.raises(TypeError, match="got a Go idioms.Metric; .* lambda"):
        idioms.apply_all(1, [idioms.default_metric()])


def test_a_func_goes_back_as_itself(idioms):
    searcher = idioms.Searcher()
    assert searcher.metric is None
    for metric in (idioms.default_metric(), idioms.first_gap, idioms.Metric(idioms.first_gap)):
        searcher.metric = metric
        assert idioms.name_of_metric(searcher.metric).endswith("idioms.FirstGap")
    assert (searcher.metric([3], [1]), searcher.metric.twice([3], [1])) == (2, 4)
    assert idioms.Metric(lambda a, b: a[0] * b[0]).twice([3], [2]) == 12
    searcher.metric = None
    assert searcher.metric is None


@pytest.mark.parametrize("call", [lambda m, f, x: f(x), lambda m, f, x: m.feed(x, f)])
def test_a_func_may_keep_its_argument(idioms, call):
    hoarder, x = idioms.hoarder(), np.full(3, 7.0)
    call(idioms, hoarder, x)
    x[:] = 0
    assert call(idioms, hoarder, x) == 7


def test_threads_take_turns_on_a_closure(site, idioms):
    site.run_python("""
        from concurrent.futures import ThreadPoolExecutor
        import idioms

        counter = idioms.counter()
        with ThreadPoolExecutor(4) as pool:
            assert max(pool.map(lambda _: max(counter() for _ in range(5000)), range(4))) == 20000
    """)


def test_a_variadic_callable(idioms):
    seen = []
    idioms.log(lambda *args: seen.append(args))
    assert seen == [("%d %s", 1, "a")]


def test_a_callable_gets_a_transaction_as_itself(idioms):
    assert idioms.transact(lambda ledger: ledger.new_page().add(10)) == 9


def test_a_context_result_is_an_object(idioms):
    assert idioms.stopped().deadline()[1] is False
    with pytest.raises(idioms.runtime.GoError, match="canceled"):
        idioms.stopped().err()


def test_channels(idioms):
    assert list(idioms.count(3)) == [0, 1, 2]
    assert (idioms.drain([1, 2.5]), idioms.drain(np.arange(4.0)), idioms.drain(iter(()))) == (3.5, 6, 0)
    assert list(idioms.labels(x for x in range(2))) == list(idioms.labels(idioms.count(2))) == ["#0", "#1"]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(idioms.drain, [range(100)] * 4)) == [4950] * 4


def test_a_failing_iterable_fails_the_call(idioms):
    def failing():
        yield 1
        raise KeyError("source")

    for call in (idioms.drain, idioms.sum_twice, lambda source: list(idioms.labels(source))):
        with pytest.raises(KeyError, match="source"):
            call(failing())
    with pytest.raises(TypeError, match="'in_'.*want a float, got str"):
        idioms.drain([1, "a"])
    with pytest.raises(TypeError, match="'in_': want an iterable, got int"):
        idioms.drain(3)


def test_no_goroutine_outlives_its_use(idioms):
    before = idioms.goroutines()
    for _ in range(20):
        assert (idioms.head(itertools.count(5)), next(idioms.count(10**9))) == (5, 0)
    deadline = time.monotonic() + 20
    while idioms.goroutines() > before + 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    assert idioms.goroutines() <= before + 2


def test_a_sequence_starts_over(idioms):
    assert (idioms.sum_twice([1, 2]), idioms.sum_twice(np.arange(3))) == (6, 6)
