"""A GPU argument lasts until its stream has passed the work that Go queued."""

import time

import dlpeer
import pytest
from dlpeer import CUDA, CUDA_MANAGED, UNMAPPED, Producer, with_table


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def temporary(kind=Producer, device=CUDA):
    return kind(device=(device, 0), data=UNMAPPED)


CALLS = {
    "an argument": lambda streams, tables, p: streams.stream_of(p),
    "a Tensor": lambda streams, tables, p: streams.stream_of(streams.runtime.from_dlpack(p)),
    "a Tensor on no stream": lambda streams, tables, p: tables.borrow(
        tables.runtime.from_dlpack(p, stream=-1)
    ),
    "a dropped result": lambda streams, tables, p: streams.echo(p),
    "in a list": lambda streams, tables, p: streams.count([b"host", temporary(), p], False),
    "a panic": lambda streams, tables, p: pytest.raises(RuntimeError, streams.count, [p], True).type,
    "exchange.Borrow": lambda streams, tables, p: tables.borrow(p),
}


@pytest.mark.parametrize("device", [CUDA, CUDA_MANAGED])
@pytest.mark.parametrize("call", CALLS)
def test_it_is_released_when_the_stream_has_passed_and_nothing_waits(streams, tables, driver, call, device):
    p = temporary(device=device)
    before = [module.runtime.stats().live_imports for module in (streams, tables)]
    with driver.scene("busy.1"):
        CALLS[call](streams, tables, p)
        assert p.counts == (1, 0)
    eventually(lambda: p.counts == (1, 1))
    eventually(lambda: [module.runtime.stats().live_imports for module in (streams, tables)] == before)
    assert not [call for call in driver() if "Synchronize" in call]


def test_the_stream_is_the_one_that_go_worked_on(streams, driver, peer):
    tabled, plain, peer.stream = temporary(with_table()), temporary(), 112
    with driver.scene("busy.112"):
        assert streams.streams_of(plain, tabled) == ("0x70", "0x70")
        assert plain.counts == tabled.counts == (1, 0)
    eventually(lambda: plain.counts == tabled.counts == (1, 1))


def test_a_call_during_a_capture_adds_only_its_own_work(streams, driver, peer):
    p, peer.stream = temporary(with_table()), 112
    with driver.scene("capture", "capture.112"):
        streams.stream_of(p)
    assert (driver(), p.counts) == ([], (1, 1))


def test_memory_dropped_during_a_capture_is_reported_once_and_freed_later(streams, driver, capfd):
    first, second = streams.zeros(0, 112, 1), streams.zeros(0, 112, 1)
    with driver.scene("capture", "capture.112"):
        del first, second
    assert "cuMemFree" not in driver()
    (line,) = capfd.readouterr().err.splitlines()
    assert "cuda:0 could not be freed" in line and "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED" in line
    kept = streams.zeros(0, 112, 1)
    assert (driver()[:3], kept.device) == (["cuCtxSynchronize", "cuMemFree", "cuMemFree"], (CUDA, 0))


@pytest.mark.parametrize("finishes", [False, True])
def test_python_may_exit_while_arguments_are_held(streams, driver, isolated, finishes):
    code = f"""
        import atexit, os, pathlib, dlpeer, streams

        dlpeer.load()
        busy = pathlib.Path(os.environ["DLPACKGO_TEST_DRIVER_LOG"] + ".busy.1")
        busy.touch()
        for _ in range(200):
            streams.stream_of(dlpeer.Producer(device=({dlpeer.CUDA}, 0), data=dlpeer.UNMAPPED))
        print(streams.runtime.stats().live_imports)
        if {finishes}:
            atexit.register(busy.unlink)
    """
    assert isolated(code) == ["200"]
