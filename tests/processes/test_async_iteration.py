"""Go's iterators in asyncio's tasks. Each of these would hang if it failed."""

import textwrap

import pytest


@pytest.fixture
def task(either_script):
    def run(body):
        source = "import asyncio, pipeline\nfrom pipeline.runtime import to_thread\nasync def main():\n"
        source += textwrap.indent(textwrap.dedent(body), "    ") + "\nasyncio.run(main())"
        return either_script(source, timeout=60).stdout

    return run


def test_async_for(task):
    shown = task("""
        probe = pipeline.Probe()
        print([x async for x in probe.generate(3)], [x.tolist() async for x in pipeline.refilled(2)])
        shared = probe.count(300)

        async def share():
            return [x async for x in shared]

        print(sorted(sum(await asyncio.gather(share(), share(), share()), [])) == list(range(300)))
        shards = pipeline.shards()
        first = await anext(shards)
        (error,) = await asyncio.gather(anext(shards), return_exceptions=True)
        print(first, type(error).__name__, await anext(shards), await anext(shards, "end"))
    """)
    assert shown == "[0, 1, 2] [[0.0, 0.0], [1.0, 1.0]]\nTrue\n0 ErrCorrupt 2 end\n"


def test_a_wait_that_is_cancelled_loses_nothing(task):
    shown = task("""
        inbox = pipeline.new_inbox(None)
        letters = inbox.letters()
        for wait in (lambda: anext(letters), lambda: to_thread(next, letters)):
            for _ in range(3):
                try:
                    await asyncio.wait_for(wait(), 0.01)
                except TimeoutError:
                    print("-", end="")
            inbox.post("a"), inbox.post("b"), inbox.post("c")
            print(pipeline.new_inbox(letters).receive(), await wait(), next(letters))
    """)
    assert shown == "---a b c\n" * 2


def test_waiting_takes_no_thread_and_ends_with_the_iterator(task):
    shown = task("""
        before = pipeline.goroutines()
        inboxes = [pipeline.new_inbox(None) for _ in range(100)]
        waits = [asyncio.ensure_future(anext(inbox.letters())) for inbox in inboxes]
        await asyncio.sleep(0)
        inboxes[-1].post("last")
        print(await waits.pop(), threading.active_count())
        for wait in waits:
            wait.cancel()
        await asyncio.wait(waits)
        del waits, wait
        import gc

        gc.collect()
        print(eventually(lambda: pipeline.goroutines() < before + 20))

        probe = pipeline.Probe()
        stalled = probe.stall()
        await anext(stalled)
        waiting = asyncio.ensure_future(anext(stalled, "closed"))
        await to_thread(eventually, lambda: probe.counts()[0])
        await stalled.aclose()
        print(await waiting, probe.counts())
    """)
    assert shown == "last 1\nTrue\nclosed (1, 0, 1)\n"


def test_the_end_is_not_mistaken(task):
    shown = task("""
        numbers = pipeline.Probe().generate(1)
        print(await to_thread(next, numbers), await to_thread(next, numbers, "end"))
        for wait in (to_thread(next, numbers), anext(pipeline.mapped(1, lambda _: next(iter(()))))):
            (error,) = await asyncio.gather(wait, return_exceptions=True)
            print(type(error).__name__, type(error.__cause__).__name__)
    """)
    assert shown == "0 end\n" + "RuntimeError StopIteration\n" * 2
