"""Go calls that an asyncio task awaits. Those that only cancellation ends run in a process of their own."""

import asyncio
import contextvars

import numpy as np
import pytest


def test_results_errors_and_context_variables(ops):
    variable = contextvars.ContextVar("variable")

    async def main():
        variable.set(7)
        assert await ops.runtime.to_thread(ops.digits, 1, 2, c=3) == 123
        assert await ops.runtime.to_thread(variable.get) == 7
        with pytest.raises(ops.ErrNegative):
            await ops.runtime.to_thread(ops.root, np.array([-1.0]))

    asyncio.run(main())


PRELUDE = """
        import asyncio, threading
        import numpy as np, operators as ops
        from operators.runtime import to_thread

        async def cancelled(*call):
            before, task = ops.naps(), asyncio.create_task(to_thread(*call))
            while ops.naps() == before:
                await asyncio.sleep(0.01)
            try:
                async with asyncio.timeout(0):
                    await task
            except TimeoutError:
                return task.cancelled()
"""


def test_cancelling_stops_go_and_waits_for_it(site, ops):
    done = site.run_python(f"""{PRELUDE}
        async def main():
            marks, other = np.zeros(1, int), asyncio.create_task(to_thread(ops.nap_until_done, 1.0))
            while not ops.naps():
                await asyncio.sleep(0.01)
            assert await cancelled(ops.mark_when_done, marks) and marks[0] == 1
            assert await cancelled(lambda: ops.nap_until_done(seconds=1e6))
            assert await cancelled(ops.nap, np.broadcast_to(0.01, 10**6))
            await other  # and the thread that was cancelled serves again
            await asyncio.gather(*(asyncio.to_thread(ops.nap_until_done, 0.01) for _ in range(8)))

        asyncio.run(main())
    """)
    assert done.stderr == ""


def test_what_cannot_be_cancelled_is_left_to_finish(site, ops):
    done = site.run_python(f"""{PRELUDE}
        released = threading.Event()

        async def main():
            assert await cancelled(lambda: (ops.nap(0), released.wait(), 1 / 0))
            released.set()

        asyncio.run(main())
    """)
    assert done.stderr == ""
