"""What an interface or an `any` holds is the same after a trip through Python."""

import numpy as np
import pytest


def test_a_struct_value_still_equals_itself(values):
    assert [values.which(m) for m in (values.manhattan(), values.doubled())] == ["manhattan", "doubled"]


def test_values_and_pointers_keep_their_form(values):
    assert [values.type_of(e) for e in values.eithers()] == ["values.Either", "*values.Either"]


def test_assigning_a_field_to_itself_changes_nothing(values):
    config = values.new_config()
    config.metric, config.extra = config.metric, config.extra
    assert config.types() == "values.Either values.Either"


def test_a_struct_made_in_python_takes_the_form_that_the_package_expects(values):
    made = [values.L1(), values.Weighted(2), values.Weighted(3)]
    assert [values.which(m) for m in made] == ["manhattan", "doubled", "other"]
    assert values.type_of(values.Either()) == "*values.Either"


def test_a_map_in_an_any_is_sorted(values):
    assert "".join(values.boxed("map")) == "abcdefghijklmnopqrstuvwxyz"


BOXED = {
    "dense": ([[1, 2], [3, 4]], "*mat.Dense"),
    "transpose": ([[1, 3], [2, 4]], "*mat.Dense"),
    "vector": ([1, 2], "[]float64"),
    "symmetric": ([[1, 2], [2, 4]], "*mat.Dense"),
    "image": ([[1, 2]], "*image.Gray"),
    "array": ([1, 2], "[]int32"),
}


@pytest.mark.parametrize("kind", BOXED)
def test_a_matrix_in_an_any_is_an_array_that_go_takes_back(values, kind):
    array = values.boxed(kind)
    assert type(array) is np.ndarray
    assert (array.tolist(), values.type_of(array)) == BOXED[kind]


def test_an_override_is_honoured_or_warned_of(values):
    class Flat(values.Weighted):
        def distance(self, a, b):
            return 0.0

    class Child(Flat):
        pass

    class Patched(values.Weighted):
        pass

    patched = Patched(1)
    patched.distance = lambda a, b: 0.0
    assert [values.measure(metric) for metric in (Flat(1), Child(1), patched)] == [0, 0, 0]
    assert type(values.Config(metric=Flat(1)).metric) is Flat
    with pytest.warns(RuntimeWarning, match="Flat overrides Weighted.distance"):
        values.type_of(Flat(1))


@pytest.mark.filterwarnings("error")
def test_a_subclass_may_override_what_the_interface_lacks(values):
    class Renamed(values.Weighted):
        def name(self):
            return super().name().upper()

    assert (values.measure(Renamed(3)), Renamed(3).name()) == (3, "WEIGHTED")
