"""Each built module has its own Go runtime, and they share a process and each other's tensors."""

import sys

import pytest

pytestmark = [pytest.mark.system, pytest.mark.two_modules, pytest.mark.usefixtures("twin")]


def test_modules_share_tensors_but_not_counts_variables_or_objects(script):
    done = script("""
        import pipeline as one, pipeline_twin as two

        mapper = one.Mapper()
        t = mapper.map(1)
        two.scale(t, 3)
        echoed = two.echo(t)
        print(echoed.data_ptr == t.data_ptr, one.sum(echoed), one.runtime.stats(), two.runtime.stats())
        del t
        print(mapper.released(), echoed.tolist()[0])
        del echoed
        print(mapper.released(), sum(one.runtime.stats()[:2] + two.runtime.stats()[:2]))
        one.set_gain(4)
        print(two.gain(), type(raised(two.peek, one.new_counter(1))).__name__)
    """)
    assert done.stdout.splitlines() == [
        "True 48.0 Stats(live_imports=0, live_exports=1, copies=0)"
        " Stats(live_imports=1, live_exports=0, copies=0)",
        "0 3.0",
        "1 0",
        "1 TypeError",
    ]


@pytest.mark.forks
def test_every_runtime_keeps_preemption_and_panics_also_after_a_fork(script):
    done = script("""
        import faulthandler, dlpackgo, pipeline as one

        faulthandler.enable()
        import pipeline_twin as two

        def check(*modules):
            for module in modules:
                panicked = isinstance(raised(module.peek, None), module.runtime.GoPanic)
                print(module.collect_while_spinning(), panicked)

        check(one, two)
        in_child(check, two, one, two)
        faulthandler.disable()
        check(one, two)
    """)
    assert done.stdout.splitlines() == ["2 True"] * 7


@pytest.mark.forks
def test_a_module_first_imported_in_a_child_works_beside_an_inherited_one(script):
    done = script("""
        import pipeline as one

        inherited = one.sample(1, 2)

        def child():
            import pipeline_twin as two

            print(two.sum(inherited), two.collect_while_spinning())
            for module in one, two:
                print(type(raised(module.peek, None)).__name__, module.collect_while_spinning())

        in_child(child)
    """)
    assert done.stdout.splitlines() == ["2001.0 2", "GoPanic 2", "GoPanic 2"]


def test_one_modules_goroutines_call_and_release_into_the_other(script):
    done = script("""
        import pipeline as one, pipeline_twin as two

        print(one.parallel(4, lambda i: int(two.sum(two.sample(i, 1)))).tolist())
        print(one.parallel(2, lambda i: two.collect_while_spinning()).tolist())
        print(isinstance(raised(one.parallel, 2, lambda i: two.peek(None)), two.runtime.GoPanic))
        print(isinstance(raised(one.feed, 1, lambda t: two.peek(None)), two.runtime.GoPanic))
        mapper, shelf = two.Mapper(), one.Shelf()
        for i in range(100):
            shelf.put(mapper.map(i))
        shelf.clear()
        print(mapper.released())
    """)
    assert done.stdout.splitlines() == ["[0, 1000, 2000, 3000]", "[2, 2]", "True", "True", "100"]


@pytest.mark.linux
def test_a_module_maps_no_libpython_of_its_own(script):
    done = script("""
        def libraries():
            with open("/proc/self/maps") as maps:
                return {line.split()[-1] for line in maps if ".so" in line}

        before = libraries()
        import pipeline

        added = libraries() - before
        print(os.path.realpath(pipeline._ext.__file__) in added, [n for n in added if "libpython" in n])
    """)
    assert done.stdout == "True []\n"


def test_a_second_module_is_refused_where_it_would_share_the_firsts_place_in_a_thread(script):
    """That is on Windows, once other libraries have taken the thread-local slots that Go can use."""
    done = script("""
        import ctypes

        while sys.platform == "win32" and ctypes.windll.kernel32.TlsAlloc() < 64:
            pass
        import pipeline

        try:
            import pipeline_twin
        except ImportError as error:
            print("thread-local slots" in str(error), pipeline.parallel(2, abs).tolist())
        else:
            print(pipeline.parallel(2, lambda i: pipeline_twin.parallel(2, abs)[i]).tolist())
    """)
    assert done.stdout == ("True [0, 1]\n" if sys.platform == "win32" else "[0, 1]\n")
