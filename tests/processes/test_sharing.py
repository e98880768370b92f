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


def test_a_callback_may_wait_for_a_thread_that_uses_its_object(script):
    done = script("""
        import pipeline as p

        tally = p.new_tally(None)
        tally.visit(lambda: in_threads(tally.add, 3))
        print(tally.total())
    """)
    assert done.stdout == "5\n"


def test_callbacks_that_use_each_others_objects_do_not_deadlock(script):
    done = script("""
        import pipeline as p

        pair, inside = [p.new_tally(None), p.new_tally(None)], threading.Barrier(2)
        in_threads(lambda thread: pair[thread].visit(lambda: (inside.wait(), pair[1 - thread].add(1))), 2)
        print(*(tally.total() for tally in pair))
    """)
    assert done.stdout == "3 3\n"


def test_a_number_is_not_read_halfway_through_a_call(either_script):
    done = either_script("""
        import pipeline as p

        tally = p.Tally()

        def work(thread):
            return sum((tally.stride() or 0) if thread else tally.steps % 2 for _ in range(20_000))

        print(sum(in_threads(work, 2)), tally.steps)
    """)
    assert done.stdout == "0 40000\n"


def test_a_thread_can_watch_a_long_call_and_stop_it(script):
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
