"""Python's threads share Go objects and package variables."""

import pytest

WRITERS = {
    "method": ("tally.add(i)", "tally.total()"),
    "list of objects": ("p.add_to_all([tally], i)", "sum(tally.counts().values())"),
    "interface": ("p.add_through(tally, i)", "tally.total()"),
    "iterator": ("list(tally.keys(1))", "tally.total()"),
    "package variable": ("p.enrol(i)", "p.enrolled()"),
    "part and whole": ("(tally.add_word, words.add)[thread % 2](i)", "words.len()"),
    "part that was read": ("tally.words.add(i)", "tally.words.len()"),
    "part of two": ("(tally, other)[thread % 2].add_word(i)", "words.len()"),
}


def test_no_write_is_lost(either_script):
    done = either_script(f"""
        import pipeline as p

        for name, (write, count) in {WRITERS!r}.items():
            words = p.new_words()
            tally, other = p.new_tally(words), p.new_tally(words)
            write, count = eval("lambda thread, i: " + write), eval("lambda: " + count)

            def work(thread):
                for i in range(3000 * thread, 3000 * thread + 3000):
                    write(thread, i)
                    if i % 500 == 0:
                        count()

            in_threads(work, 4)
            print(name, count())
    """)
    assert done.stdout.splitlines() == [f"{name} 12000" for name in WRITERS]


def test_fields_and_variables_are_never_torn(either_script):
    done = either_script("""
        import pipeline as p

        tally, texts = p.Tally(), ["a", "b" * 4000]
        cases = [
            (lambda: tally.name, lambda x: setattr(tally, "name", x), texts),
            (lambda: tally.tags, lambda x: setattr(tally, "tags", x), [["a"], ["b"] * 50]),
            (lambda: tally.extra, lambda x: setattr(tally, "extra", x), [7, "seven"]),
            (p.motto, p.set_motto, texts),
        ]
        for get, put, values in cases:
            put(values[0])

            def work(thread):
                return sum(put(values[(i + thread) % 2]) or get() not in values for i in range(10_000))

            print(sum(in_threads(work, 4)))
    """)
    assert done.stdout.split() == ["0"] * 4


@pytest.mark.parametrize(
    ("call", "together"),
    [
        ("tallies[0].look", True),
        ("tallies[thread].train", True),
        ("tallies[0].train_together", True),
        ("tallies[0].train", False),
        ("(tallies[0].look, tallies[0].train)[thread]", False),
    ],
)
def test_only_calls_that_would_race_take_turns(script, call, together):
    done = script(f"""
        import pipeline as p

        words, meeting = p.new_words(), p.Meeting()
        tallies = [p.new_tally(words), p.new_tally(words)]
        print(all(in_threads(lambda thread: {call}(meeting, 2, {30_000 if together else 300}), 2)))
    """)
    assert done.stdout == f"{together}\n"


def test_objects_that_use_each_other_do_not_deadlock(either_script):
    done = either_script("""
        import pipeline as p

        pair = [p.new_tally(None), p.new_tally(None)]
        in_threads(lambda thread: [pair[thread].merge(pair[1 - thread]) for _ in range(5000)], 2)
        print(*(tally.total() for tally in pair))
    """)
    assert done.stdout == "5000 5000\n"


def test_a_type_that_synchronises_itself_does_not_deadlock(either_script):
    done = either_script("""
        import pipeline as p

        box = p.new_mailbox()
        through = lambda x: p.add_through(box, x)
        for put, get in (box.put, box.get), (box.add, box.receive), (through, box.receive):
            jobs = [lambda: sum(get() for _ in range(1000)), lambda: [put(i) for i in range(1000)]]
            print(in_threads(lambda thread: jobs[thread](), 2)[0])
        print(max(in_threads(lambda _: [box.lock() or box.unlock() for _ in range(1000)][-1], 4)))
        in_threads(lambda thread: box.serve() if thread else time.sleep(0.1) or box.close(), 2)
    """)
    assert done.stdout.split() == ["499500"] * 3 + ["4000"]


@pytest.mark.parametrize("visit", ["visit", "visit_elsewhere"])
def test_a_callback_may_use_its_object_again(either_script, visit):
    done = either_script(f"""
        import pipeline as p

        tally = p.new_tally(None)
        visit = tally.{visit}
        in_threads(lambda _: [visit(lambda: visit(lambda: tally.add(1))) for _ in range(200)], 4)
        print(tally.total())
        for key in tally.keys(3):
            tally.add(key)
        print(tally.total())
    """)
    assert done.stdout.split() == ["4000", "4006"]


def test_a_call_has_its_object_for_as_long_as_its_callback_takes(either_script):
    done = either_script("""
        import pipeline as p

        account = p.Account()
        in_threads(lambda _: account.update(lambda n: time.sleep(0.3) or n + 1), 4)
        print(account.balance)

        def update_inside_another(_):
            account.update(lambda n: time.sleep(0.001) or n + 1)

        in_threads(lambda _: p.feed(50, update_inside_another), 4)
        p.parallel(8, lambda i: update_inside_another(i) or 0)
        print(account.balance)
    """)
    assert done.stdout.split() == ["4", "212"]


def test_of_callbacks_that_wait_for_each_others_objects_one_raises(script):
    done = script("""
        import pipeline as p

        pair, inside = [p.Account(), p.Account()], threading.Barrier(2)

        def transfer(thread):
            try:
                pair[thread].update(lambda n: (inside.wait(), pair[1 - thread].update(abs), n + 1)[2])
            except RuntimeError as error:
                return "deadlock" in str(error)

        print(set(in_threads(transfer, 2)) == {True, None}, sorted(account.balance for account in pair))
    """)
    assert done.stdout == "True [0, 1]\n"


def test_close_ends_a_call_that_is_blocked_in_a_read(script):
    done = script("""
        import pipeline as p

        class Source:
            reading, closed = threading.Event(), threading.Event()

            def read(self, size):
                self.reading.set()
                return b"" if self.closed.wait(60) else b"x"

            def close(self):
                self.closed.set()

        tap = p.new_tap(Source())
        print(in_threads(lambda thread: Source.reading.wait() and tap.close() if thread else tap.draw(), 2))
    """)
    assert done.stdout == "[0, None]\n"


def test_a_map_that_a_goroutine_writes_under_the_structs_mutex_can_be_used(either_script):
    done = either_script("""
        import pipeline as p

        registry = p.new_registry()
        registry.start()
        entries = registry.entries
        for i in range(300):
            assert set(entries.values()) <= {1} and len(registry.entries) <= 500 and registry.size() <= 500
            entries[i] = 1
            p.feed(1, lambda _: list(entries))
        registry.stop()
        print("done")
    """)
    assert done.stdout == "done\n"


def test_a_type_of_which_only_some_methods_lock_can_be_shared(either_script):
    done = either_script("""
        import pipeline as p

        registry = p.new_registry()
        uses = registry.put, lambda _: registry.size(), lambda _: registry.peruse(abs), registry.put
        in_threads(lambda thread: [uses[thread](i) for i in range(1000)], 4)
        print(registry.size() == len(registry.entries))
    """)
    assert done.stdout == "True\n"


def test_a_guarded_field_can_be_read_by_whoever_has_the_lock(script):
    done = script("""
        import pipeline as p

        registry, seen = p.new_registry(), []
        registry.put(0)
        registry.locked(lambda: seen.append((len(registry.entries), registry.size())))
        print(seen == [(registry.size(),) * 2], {registry.entries[key] for key in registry.keys()})
    """)
    assert done.stdout == "True {1}\n"


def test_a_number_is_read_and_set_at_once_so_a_thread_can_watch_a_long_call_and_stop_it(script):
    done = script("""
        import pipeline as p

        tally = p.Tally()
        runner = threading.Thread(target=tally.run)
        runner.start()
        print(eventually(lambda: tally.steps > 0))
        tally.stop = True
        runner.join()
    """)
    assert done.stdout == "True\n"


def test_ctrl_c_ends_the_wait_for_a_turn(script):
    done = script("""
        import pipeline as p

        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits SIG_IGN
        tally, meeting = p.new_tally(p.new_words()), p.Meeting()
        trainer = threading.Thread(target=tally.train, args=(meeting, 2, 60_000))
        trainer.start()
        eventually(meeting.arrived)
        signal_when(lambda: not time.sleep(0.2))
        print(type(raised(tally.add, 1)).__name__)
        p.new_tally(None).look(meeting, 2, 0)
        trainer.join()
        print(tally.total())
    """)
    assert done.stdout == "KeyboardInterrupt\n0\n"
