"""Importing a module again, and in a subinterpreter."""

import textwrap

import pytest

from support import run_python

pytestmark = pytest.mark.host_only

# Each gives the module as `first`, and then as `second`.
AGAIN = {
    "patch.dict": """
        with mock.patch.dict(sys.modules):
            import keeping as first
        import keeping as second
    """,
    "reload": """
        import keeping as second
        first = snapshot(second)
        importlib.reload(second.runtime)
        importlib.reload(second)
    """,
    "reload of every submodule": """
        import keeping as second
        first = snapshot(second)
        for name in submodules():
            importlib.reload(sys.modules[name])
    """,
    "only the package deleted": """
        import keeping as first
        del sys.modules["keeping"]
        import keeping as second
    """,
    "every submodule deleted": """
        import keeping as first
        for name in submodules():
            del sys.modules[name]
        import keeping as second
    """,
    "another name": """
        import keeping as first
        spec = importlib.util.spec_from_file_location("other", first.__file__)
        second = sys.modules["other"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(second)
    """,
}

BEFORE = """
    import faulthandler, importlib.util, pickle, types
    from unittest import mock

    def submodules():
        return [name for name in sys.modules if name.partition(".")[0] == "keeping"]

    def snapshot(module):
        runtime = {name: getattr(module.runtime, name) for name in module.runtime.__all__}
        return types.SimpleNamespace(**{**vars(module), "runtime": types.SimpleNamespace(**runtime)})
"""

AFTER = """
    def public(module):
        return {name: getattr(module, name) for name in module.__all__ if name != "runtime"}

    print(public(first) == public(second))
    print(all(getattr(first.runtime, n) is getattr(second.runtime, n) for n in second.runtime.__all__))
    for one, other in (first, second), (second, first):
        error = raised(one.fail, "sentinel")
        tensor = pickle.loads(pickle.dumps(one.runtime.from_dlpack(b"ab")))
        with other.runtime.no_copies():
            refusal = raised(tensor.__dlpack__)
        print(
            isinstance(error, other.ErrEmpty) and isinstance(error, other.runtime.GoError),
            type(pickle.loads(pickle.dumps(error))) is other.ErrEmpty,
            isinstance(one.new_model([1.0]), other.Model),
            isinstance(tensor, other.runtime.Tensor) and isinstance(tensor.dtype, other.runtime.DType),
            type(pickle.loads(pickle.dumps(refusal))) is type(refusal) and "no_copies" in str(refusal),
        )
    print(hasattr(faulthandler.enable.__wrapped__, "__wrapped__"))
"""


@pytest.mark.parametrize("way", AGAIN)
def test_a_second_import_gives_the_same_classes(script, site, way):
    site.build("./tests/fixtures/keeping")
    done = script("".join(map(textwrap.dedent, [BEFORE, AGAIN[way], AFTER])))
    assert done.stdout.splitlines() == ["True", "True", *["True True True True True"] * 2, "False"]


def test_a_second_import_gives_the_same_enums_and_undoes_patches(script, site):
    site.build("./tests/fixtures/kinds")
    done = script("""
        import pickle
        from unittest import mock

        with mock.patch.dict(sys.modules):
            import kinds as first
        first.length = None
        member = pickle.loads(pickle.dumps(first.Mode.Linear))
        import kinds as second

        print(member is first.Mode.Linear is second.Mode.Linear, second.length("abc"))
    """)
    assert done.stdout == "True 3\n"


def test_a_module_of_the_runtime_runs_once_however_late_it_is_loaded(script):
    done = script("""
        import importlib, pipeline

        for name, member in ("_times", "Time"), ("_classes._enums", "IntEnum"), ("_errors", "GoError"):
            name = f"pipeline.runtime.{name}"
            first = getattr(importlib.import_module(name), member)
            reloaded = getattr(importlib.reload(sys.modules[name]), member)
            del sys.modules[name]
            print(reloaded is first, getattr(importlib.import_module(name), member) is first)
    """)
    assert done.stdout.splitlines() == ["True True"] * 3


def test_faults_stay_panics_when_faulthandler_is_imported_again(script):
    done = script("""
        from unittest import mock

        for _ in range(3):
            with mock.patch.dict(sys.modules):
                import pipeline as first
        import faulthandler, pipeline

        for switch in faulthandler.enable, faulthandler.disable:
            switch()
            panicked = isinstance(raised(pipeline.peek, None), first.runtime.GoPanic)
            print(panicked, hasattr(switch.__wrapped__, "__wrapped__"))
    """)
    assert done.stdout.splitlines() == ["True False"] * 2


def test_dlpackgo_itself_can_be_imported_again():
    done = run_python("""
        import pickle, sys
        from unittest import mock

        with mock.patch.dict(sys.modules):
            import dlpackgo as first
        try:
            first.from_dlpack(None)
        except first.NotATensorError as error:
            copy = pickle.loads(pickle.dumps(error))
        import dlpackgo as second

        print(type(copy) is second.NotATensorError, first.GoError is second.GoError, len(second.zeros(2)))
    """)
    assert done.stdout == "True True 2\n"


@pytest.mark.parametrize("main_first", [False, True])
@pytest.mark.parametrize("config", ["legacy", "isolated"])
def test_a_subinterpreter_is_refused_and_the_main_one_carries_on(either_script, config, main_first):
    done = either_script(
        f"""
        if {main_first}:
            import pipeline
        if sys.version_info >= (3, 13):
            import _interpreters as interpreters

            other = interpreters.create({config!r})
        else:
            import _xxsubinterpreters as interpreters

            other = interpreters.create(isolated={config == "isolated"})
        for _ in range(2):
            interpreters.run_string(other, '''if True:
                try:
                    import pipeline
                    pipeline.runtime.from_dlpack(bytearray(4), copy=True)
                except ImportError as error:
                    print("subinterpreter" in str(error), flush=True)
            ''')
        interpreters.destroy(other)
        import pipeline

        print(pipeline.runtime.from_dlpack(bytearray(2), copy=True).tolist())
        print(pipeline.parallel(2, lambda i: i + 1).tolist())
    """,
        timeout=30,
    )
    assert done.stdout.splitlines() == ["True", "True", "[0, 0]", "[1, 2]"]


def test_a_missing_hook_fails_the_import(script):
    done = script("""
        import importlib, importlib.util, pathlib, shutil

        shutil.copytree(os.path.dirname(importlib.util.find_spec("pipeline").origin), "private/pipeline")
        sys.path.insert(0, "private")
        with pathlib.Path("private/pipeline/runtime/_exchange/_torch.py").open("a") as module:
            module.write("del bump_torch")
        print(raised(importlib.import_module, "pipeline"))
    """)
    assert done.stdout == "module 'pipeline.runtime._exchange._torch' has no attribute 'bump_torch'\n"
