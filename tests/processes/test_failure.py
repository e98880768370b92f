"""No goroutine ends the process, and Go does not go on with results that never came."""

import pytest

WAYS = ["go", "deferred", "not deferred", "results", "semaphore", "nested"]

# Each script starts with this.
START = """
        import numpy as np, pipeline as p
        from pipeline.runtime import BrokenError, GoPanic

        error, reports = KeyError("refused"), []
        threading.excepthook = lambda report: reports.append(report.exc_value)

        def refuse(*args):
            raise error

        def all_but_three(n):
            return refuse() if n == 3 else n + 1
"""


@pytest.mark.system
def test_a_goroutines_panic_is_raised_by_its_call_however_that_waits(either_script):
    done = either_script(f"""{START}
        x = np.arange(4, dtype="f4")
        for how in {WAYS!r}:
            for _ in range(50):
                panic = raised(p.pick, x, [0, 9, 2, 7], how)
                assert type(panic) is GoPanic and "index out of range" in str(panic), (how, panic)
                assert "pipeline.Pick.func1" in panic.stack
                assert p.pick(x, [3, 1], how).tolist() == [3, 1]
        print(reports)
    """)
    assert (done.stdout, done.stderr) == ("[]\n", "")


def test_such_a_call_lets_go_of_its_arguments_and_goroutines(script):
    done = script(f"""{START}
        mapper, before = p.Mapper(), p.goroutines()
        for how in "go", "deferred", "results", "semaphore", "nested":
            raised(lambda: p.pick(mapper.map(5), [0, 99, 1], how))
        print(eventually(lambda: (mapper.released(), p.goroutines()) == (5, before)))
    """)
    assert done.stdout == "True\n"


@pytest.mark.system
def test_exit_is_system_exit_and_goexit_is_a_panic(script):
    done = script(f"""{START}
        for elsewhere in False, True:
            print(repr(raised(p.quit, "exit", elsewhere)), repr(raised(p.quit, "fatal", elsewhere)))
        print(type(raised(p.quit, "goexit", False)).__name__, p.quit("goexit", True), reports)
    """)
    assert done.stdout.splitlines() == ["SystemExit(3) SystemExit(1)"] * 2 + ["GoPanic None []"]
    assert done.stderr.count("giving up") == 2


def test_an_uncaught_exit_runs_finally_blocks_and_gives_its_status(script):
    code = """
        import pipeline

        try:
            pipeline.quit("exit", True)
        finally:
            print("finally")
    """
    done = script(code, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (3, "finally\n", "")


@pytest.mark.system
def test_a_panic_that_no_call_waits_for_goes_to_the_hook_and_touches_no_call(script):
    done = script(f"""{START}
        box = p.new_mailbox()
        p.panic_later(50)
        threading.Thread(target=lambda: eventually(lambda: reports) and time.sleep(0.1) or box.put(7)).start()
        print(box.get(), [type(x).__name__ for x in reports], "nobody is waiting" in str(reports[0]))
    """)
    assert done.stdout == "7 ['GoPanic'] True\n"


def test_so_does_one_whose_call_lasts_only_for_an_object(script):
    done = script(f"""{START}
        session = p.open_doomed(200)[0]
        print(eventually(lambda: len(reports) == 1), session.alive())
    """)
    assert done.stdout == "True True\n"


def test_by_default_that_prints_it(script):
    done = script("""
        import io, pipeline

        sys.stderr = io.StringIO()
        pipeline.panic_later(20)
        print(eventually(lambda: "GoPanic: a goroutine: panic: nobody is waiting" in sys.stderr.getvalue()))
    """)
    assert done.stdout == "True\n"


def test_nothing_is_committed_after_a_callable_raises_on_a_goroutine(either_script):
    done = either_script(f"""{START}
        for how in {WAYS!r}:
            for _ in range(30):
                table, x = p.Table(rows=[1, 2, 3, 4, 5]), np.arange(1.0, 6.0)
                assert raised(table.retain, how, lambda row: all_but_three(row) > 0) is error
                assert table.rows.tolist() == [1, 2, 3, 4, 5], how
                assert raised(p.map_in_place, x, how, all_but_three) is error
                assert x[2] == 3 and set(x - np.arange(1, 6)) <= {{0, 1}}, (how, x)
        print(reports)
    """)
    assert (done.stdout, done.stderr) == ("[]\n", "")


def test_a_call_raises_once_its_other_goroutines_have_ended(script):
    done = script(f"""{START}
        running = set()

        def slow_to_refuse(i):
            running.add(i)
            p.sleep(20 * i)
            running.remove(i)
            refuse()

        print(raised(p.parallel, 4, slow_to_refuse) is error, running, time.sleep(0.1), reports)
    """)
    assert done.stdout == "True set() None []\n"


def test_a_generator_that_raises_is_not_the_end_of_a_channel(script):
    done = script(f"""{START}
        table = p.Table(rows=[7])
        print(raised(table.replace, map(all_but_three, range(9))) is error, table.rows.tolist())
        print(raised(table.replace, p.square(map(all_but_three, range(9)))) is error, table.rows.tolist())
        inbox = p.new_inbox(str(all_but_three(n)) for n in (2, 3))
        print(inbox.receive(), raised(inbox.receive) is error, raised(inbox.receive) is error, reports)
    """)
    assert done.stdout.splitlines() == ["True [7]", "True [7]", "3 True True []"]


def test_gos_own_recover_sees_an_exception(script):
    done = script(f"""{START}
        import http.client

        def get(path):
            connection = http.client.HTTPConnection(server.url().removeprefix("http://"), timeout=60)
            connection.request("GET", path)
            return connection.getresponse().read()

        print(p.recovering(refuse))
        with p.new_server(lambda path: refuse() if path == "/bad" else path) as server:
            answers = in_threads(lambda i: p.sleep(300) if i else raised(get, "/bad"), 2)
            print(isinstance(answers[0], ConnectionError), answers[1], get("/good"), reports)
    """)
    assert done.stdout.splitlines() == ["KeyError: 'refused'", "True True b'/good' []"]


def test_a_call_does_not_wait_for_a_pools_dead_worker(script):
    done = script(f"""{START}
        with p.new_pool(2, lambda n: p.sleep(100) and all_but_three(n)) as pool:
            broken = raised(pool.run, 3)
            print(type(broken).__name__, broken.__cause__ is error, reports == [error], pool.run(1))
            print(*(type(raised(pool.run, job)).__name__ for job in (3, 1)))
    """)
    assert done.stdout.splitlines() == ["BrokenError True True 2", "BrokenError BrokenError"]


def test_an_object_that_is_left_half_changed_is_broken(script):
    done = script(f"""{START}
        table, other, tally = p.Table(rows=[1, 2, 3, 4]), p.Table(rows=[1]), p.new_tally(None)
        tags, members = tally.tags, {{tally}}
        assert raised(table.rewrite, all_but_three) is error and raised(tally.visit, refuse) is error
        for use in (
            lambda: table.set(0, 0), lambda: table.rows, lambda: tally.steps, lambda: len(tags),
            lambda: p.add_to_all([tally], 1),
        ):
            broken = raised(use)
            assert type(broken) is BrokenError and broken.__cause__ is error, broken
        other.rewrite(all_but_three)
        print(other.rows.tolist(), tally in members, issubclass(BrokenError, RuntimeError))
    """)
    assert done.stdout == "[2] True True\n"


def test_a_broken_object_is_freed_although_its_exception_leads_back_to_it(script):
    done = script("""
        import gc, weakref, pipeline as p

        def work():
            table = p.Table(rows=[1, 2])
            raised(table.rewrite, lambda row: table.missing)
            return weakref.ref(table)

        alive = work()
        gc.collect()
        print(alive())
    """)
    assert done.stdout == "None\n"


def test_a_failure_that_leaves_an_object_sound_does_not_break_it(script):
    done = script(f"""{START}
        table, account, vault = p.Table(rows=[1]), p.Account(balance=5), p.Vault(coins=[8])
        assert type(raised(table.set, 9, 0)) is GoPanic
        assert raised(account.update, refuse) is raised(vault.carefully, refuse) is error
        table.set(0, 2)
        account.update(all_but_three)
        slowly = lambda: time.sleep(0.3)
        in_threads(lambda i: raised(vault.carefully, refuse) if i % 2 else vault.carefully(slowly), 4)
        print(table.rows.tolist(), account.balance, vault.coin(0))
    """)
    assert done.stdout == "[2] 6 8\n"


def test_a_lock_that_a_failure_has_left_locked_hangs_nothing(script):
    done = script(f"""{START}
        def check(first, *uses):
            print(all(type(e) is BrokenError and e.__cause__ is first for e in map(raised, uses)))

        with p.Vault(coins=[8]) as vault:
            check(raised(vault.carelessly, refuse), lambda: vault.coin(0), lambda: vault.coins)
        vault = p.Vault(coins=[8])
        check(raised(vault.coin, 9), lambda: vault.coin(0), lambda: vault.coins)

        vault, inside = p.Vault(coins=[8]), threading.Event()
        hold = lambda: raised(vault.carelessly, lambda: inside.set() or time.sleep(0.3) or refuse())
        wait = lambda: inside.wait() and raised(vault.coin, 0)
        print(*(type(e).__name__ for e in in_threads(lambda i: (hold, wait)[i](), 2)))

        raised(p.under_ledger, refuse)
        broken = raised(p.under_ledger, print)
        print(type(broken).__name__, broken.__cause__)
    """)
    assert done.stdout.splitlines() == [
        "True",
        "True",
        "KeyError BrokenError",
        "BrokenError KeyError: 'refused'",
    ]
