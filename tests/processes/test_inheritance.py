"""What a worker process has of its parent's Go objects and package variables."""

import pickle
from pathlib import Path

import pytest


@pytest.mark.forks
def test_a_struct_of_plain_data_crosses_a_fork(either_script):
    done = either_script("""
        import pipeline as p

        class Mine(p.Box):
            pass

        box, mine = p.Box(right=2, bottom=3), Mine(right=4, bottom=4)
        layout = p.Layout(name="page", boxes=[box], labels=["a", "b" * 100], weights=[1.0, 2.0])
        layout.note("one")
        weights = layout.weights

        def child():
            print(box.area(), box.right, type(mine).__name__, mine.area(), layout.name, layout.note("two"))
            layout.labels.append("c" * 100)
            weights[0] = 5
            layout.weights[1] = 6
            for _ in range(3):
                p.filled(1 << 20, 0xFF), p.collect()
            area = layout.boxes[0].area()
            print([len(x) for x in layout.labels], layout.weights.tolist(), weights.tolist(), area)
            box.right = 10
            in_child(lambda: print(box.area(), layout.note("three"), layout.labels[2][:2]))

        in_child(child)
        print(box.area(), len(layout.labels), weights.tolist())
    """)
    assert done.stdout.splitlines() == [
        "6 2 Mine 16 page 5",
        "[1, 100, 100] [5.0, 6.0] [5.0, 6.0] 6",
        "30 6 cc",
        "6 2 [1.0, 2.0]",
    ]


@pytest.mark.forks
@pytest.mark.parametrize("first", ["layout.name", "frame.right, element.right"])
def test_a_part_stays_part_of_its_struct_whichever_is_used_first(script, first):
    done = script(f"""
        import pipeline as p

        layout = p.Layout(boxes=[p.Box(), p.Box()])
        frame, element = layout.frame, layout.boxes[1]

        def child():
            {first}
            frame.right, element.right = 1, 2
            layout.frame.top, layout.boxes[1].top = 3, 4
            frame.left, element.left = 5, 6
            print(layout.frame == frame, layout.boxes[1] == element, frame, element)

        in_child(child)
    """)
    assert (
        done.stdout
        == "True True Box(left=5, top=3, right=1, bottom=0) Box(left=6, top=4, right=2, bottom=0)\n"
    )


SETTINGS = {
    "a variable": ("p.set_gain(5)", "p.gain()", 5),
    "an atomic": ("p.set_offset(5)", "p.offset()", 5),
    "once": ("p.set_unit_once(5)", "p.unit()", 5),
    "by its setter": ("p.set_motto('five')", "p.motto()", "five"),
    "a field of one": ("setattr(p.margin(), 'right', 5)", "p.margin_area()", 5),
    "a map": ("p.enrol(1)", "p.enrolled()", 1),
}


@pytest.mark.forks
def test_a_child_does_not_read_what_only_its_parent_has_configured(script):
    done = script(f"""
        import pipeline as p

        def child(configure, read, want):
            error = raised(eval, read, globals())
            assert type(error) is RuntimeError and "before this process was forked" in str(error), error
            in_child(raised, eval, read, globals())
            assert p.sample(1, 1).tolist() == [1000]
            eval(configure)
            assert eval(read) == want
            in_child(raised, eval, read, globals())

        for name, (configure, read, want) in {SETTINGS!r}.items():
            in_child(eval, read, globals())
            eval(configure)
            in_child(child, configure, read, want)
            assert eval(read) == want
        in_child(lambda: print(raised(p.gain)))
    """)
    assert done.stdout.startswith(
        "gain(): it uses the Go variable pipeline.gain, which set_gain() changed before"
    )


@pytest.mark.forks
def test_a_cache_fills_itself_again_in_a_child(script):
    done = script("""
        import pipeline as p

        p.cached_square(3), p.gain(), p.random()
        in_child(lambda: print(p.cached_square(3), p.cached_square(4), p.gain()))
    """)
    assert (done.stdout, done.stderr) == ("9 16 1\n", "")


@pytest.mark.host_only
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_per_process_makes_its_object_once_in_each_process(script, method):
    done = script(f"""
        import multiprocessing, pipeline as p

        def make(first):
            tally = p.new_tally(None)
            tally.add(first)
            return tally

        def work(add):
            add(1)
            p.add_to_all([add.__self__], 2)
            return add.__self__.total()

        if __name__ == "__main__":
            tally = p.runtime.PerProcess(make, 0)
            print(work(tally.add))
            with multiprocessing.get_context({method!r}).Pool(1) as pool:
                print([pool.apply(work, (tally.add,)) for _ in range(3)])
            print(tally.total())
    """)
    assert done.stdout.splitlines() == ["3", "[3, 5, 7]", "3"]


def test_per_process_stands_for_its_object(pipeline):
    per_process, made = pipeline.runtime.PerProcess, []
    counter = per_process(lambda *, start: made.append(start) or pipeline.new_counter(start), start=4)
    assert (made, repr(per_process(pipeline.new_counter, 1))) == ([], "PerProcess(new_counter, 1)")
    assert (counter.add(1), counter.count, pipeline.peek(counter), made) == (5, 5, 5, [4])
    with pytest.raises(AttributeError, match="other processes would not see 'count'"):
        counter.count = 0
    items = per_process(list, "ab")
    assert (len(items), items[1], list(items), "a" in items) == (2, "b", ["a", "b"], True)
    assert pipeline.parallel(2, per_process(lambda: abs)).tolist() == [0, 1]
    with pytest.raises(TypeError, match="want a callable, got int"):
        per_process(3)


def test_a_stored_version_1_pickle_of_per_process_opens(pipeline):
    """The file stands for users' saved data, so it is never written again."""
    counter, add = pickle.loads(
        Path(__file__).with_name("testdata").joinpath("per_process_v1.pickle").read_bytes()
    )
    assert (add(2), counter.count) == (42, 42)
    with pytest.raises(ValueError, match="PerProcess was pickled in format 2"):
        pipeline.runtime._restore_per_process(2)
