"""Arguments that Go reaches indirectly are copied when they have to be, and only then."""

import jax.numpy as jnp
import numpy as np
import pytest

pytestmark = pytest.mark.host_only

PACKAGE = "./tests/fixtures/indirect"


@pytest.fixture
def indirect(site):
    return site.load(PACKAGE)


def increment(x):
    np.from_dlpack(x)[...] += 1


@pytest.fixture(params=["field", "options", "variable", "pool", "error"])
def write(request, indirect):
    """A function that adds one to its argument, by way of something that hides the write."""
    indirect.set_preprocess(increment)
    return {
        "field": indirect.Trainer(transform=increment).run,
        "options": lambda x: indirect.fit(x, indirect.Options(transform=increment)),
        "variable": indirect.prepare,
        "pool": indirect.write_through_pool,
        "error": indirect.write_through_error,
    }[request.param]


def test_a_hidden_write_reaches_a_strided_array(write):
    x = np.zeros(4, np.float32)
    write(x[::2])
    assert x.tolist() == [1, 0, 1, 0]


def test_a_hidden_write_leaves_a_jax_array_alone(write):
    x = jnp.zeros(4, jnp.float32)
    with pytest.raises(ValueError, match="read-only"):
        write(x)
    assert x.tolist() == [0, 0, 0, 0]


@pytest.mark.parametrize("name", ["keep_through_pool", "keep_through_error", "keep_if_fast"])
def test_what_is_kept_out_of_sight_is_a_copy(indirect, name):
    x = np.float32([1, 2, 3])
    getattr(indirect, name)(x)
    x[:] = 0
    assert np.from_dlpack(indirect.kept()).tolist() == [1, 2, 3]


@pytest.mark.parametrize("name", ["waits_for_another", "recovers", "exits"])
def test_a_goroutine_that_is_left_behind_has_its_own_copy(site, name):
    site.build(PACKAGE)
    done = site.run_python(f"""
        import numpy as np
        import indirect

        x = np.ones(1 << 22, np.float32)  # large enough to be unmapped when it is freed
        indirect.{name}(x)
        del x
        print(indirect.finish())
    """)
    assert float(done.stdout) == 1 << 22


def test_a_deferred_wait_needs_no_copy(indirect):
    x = np.zeros(2, np.float32)
    with indirect.runtime.no_copies():
        indirect.recovers_but_defers_wait(x)
    assert x.tolist() == [1, 1]


def values(sequence):
    return [np.from_dlpack(item["x"]).tolist() for item in list(sequence)]


def test_a_buffer_inside_any_is_copied_only_if_it_is_refilled(indirect):
    assert values(indirect.refilled_in_any()) == [[0], [1], [2]]
    with indirect.runtime.no_copies():
        assert values(indirect.new_in_any()) == [[0], [1], [2]]


def test_the_api_is_that_of_the_build_that_is_compiled(indirect):
    assert indirect.Lanes == indirect.go_lanes() == 8
    assert not hasattr(indirect, "only_pure")
