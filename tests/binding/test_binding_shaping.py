"""What makes a binding feel hand-written: constructors, dicts, pointers, indexing, names and help."""

import gc
import inspect
import pickle
import pydoc
import weakref
from types import MappingProxyType

import numpy as np
import pytest


def test_a_class_calls_its_packages_constructor(idioms):
    glossary = idioms.Glossary()
    assert (glossary.define("a", "b"), glossary.limit) == (1, 10)
    idioms.Roster().enrol("a")  # which would panic on a zero value
    assert (len(idioms.Ramp(3)), len(idioms.Ramp(n=4))) == (3, 4)
    with pytest.raises(idioms.runtime.GoError, match="a negative size"):
        idioms.Ramp(-1)


def test_fields_are_set_after_the_constructor(idioms):
    for glossary in (idioms.Glossary(title="t", limit=0), idioms.Glossary("t", 0)):
        assert (glossary.title, glossary.limit, glossary.define("a", "b")) == ("t", 0, 1)
    ramp = idioms.Ramp(2, label="two")
    assert (ramp.label, len(ramp)) == ("two", 2)


def test_arguments_that_fit_no_constructor_are_fields_or_an_error(idioms):
    assert (len(idioms.Ramp()), idioms.Ramp("named").label) == (0, "named")
    with pytest.raises(TypeError, match=r"Ramp\(\) argument 'n': want an int"):
        idioms.Ramp("a", print)
    with pytest.raises(TypeError, match=r"Ramp\(\) takes the arguments \(n, hook\), or the fields label"):
        idioms.Ramp(size=1)


def test_an_error_inside_a_constructor_is_not_taken_for_a_misfit(idioms):
    with pytest.raises(TypeError, match="has no len"):
        idioms.Ramp(1, lambda: len(1))


def test_a_subclass_gets_the_constructor_and_is_collected(idioms):
    class Watched(idioms.Ramp):
        def __init__(self):
            super().__init__(2, self.note)

        def note(self):
            self.noted = True

    watched = Watched()
    assert (watched.noted, len(watched), str(inspect.signature(Watched))) == (True, 2, "()")
    gone = weakref.ref(watched)
    del watched
    for _ in range(3):
        gc.collect()
    assert gone() is None


def test_indexing_is_a_lists(idioms):
    ramp = idioms.Ramp(4)
    labels = [label for _, label in ramp]
    assert (labels, ramp[3][0].tolist(), ramp[np.int64(-2)][0].tolist()) == (
        [0, 1, 0, 1],
        [3, 9],
        [2, 4],
    )
    assert [x[0] for x, _ in ramp[::-2]] == [3, 1]
    for index in (4, -5):
        with pytest.raises(IndexError, match=f"Ramp index {index} is out of range for length 4"):
            ramp[index]
    with pytest.raises(TypeError, match="integers or slices, not float"):
        ramp[1.0]
    assert not hasattr(idioms.Memo, "__getitem__")


@pytest.mark.host_only
def test_it_is_a_map_style_dataset(idioms):
    from torch.utils.data import DataLoader

    batches = [(x.tolist(), y.tolist()) for x, y in DataLoader(idioms.Ramp(3), batch_size=2)]
    assert batches == [([[0, 0], [1, 1]], [0, 1]), ([[2, 4]], [0])]


def test_a_dict_stands_for_a_struct(idioms):
    words = idioms.Glossary()
    fields = {
        "name": "a",
        "margin": {"left": 1},
        "panes": [{"top": 2}, idioms.Margin(3, 4)],
        "weights": np.arange(6.0)[::-2],
        "on_draw": lambda: 7,
        "words": words,
        "inner": MappingProxyType({"name": "b"}),
    }
    before = dict(fields)
    assert idioms.show_layout(fields) == "a{1 0} [{0 2} {3 4}] [5 3 1] drew 7 terms 1 > b{0 0} [] []"
    assert fields.keys() == before.keys() and all(fields[name] is before[name] for name in before)
    assert words.define("other", "") == 2
    assert idioms.total_left({"left": 1}, {}, idioms.Margin(2)) == 3

    layout = idioms.Layout(margin={"top": 5})
    layout.panes.append({"left": 6})
    assert (layout.margin, layout.panes) == (idioms.Margin(0, 5), [idioms.Margin(6, 0)])


def test_a_bad_dict_is_an_error(idioms):
    with pytest.raises(TypeError, match="argument 'l': Layout has no field 'Name'; did you mean 'name'?"):
        idioms.show_layout({"Name": "a"})
    with pytest.raises(TypeError, match="Margin has no field 1; it has left, top"):
        idioms.show_layout({"margin": {1: 1}})
    with pytest.raises(TypeError, match="Layout.name argument 'value': want a str"):
        idioms.show_layout({"name": 1})
    with pytest.raises(TypeError, match="want Setting, got dict"):
        idioms.Setting.show({})


def test_what_go_writes_to_the_struct_reaches_the_dict(idioms):
    inner = {"weights": [1.0]}
    fields = {"name": "a", "panes": [{"left": 1}, {"top": 2}], "inner": inner, "on_draw": None}
    idioms.fill_layout(fields)
    panes = [{"left": 1, "top": 1}, {"top": 2}]
    assert fields == {"name": "a", "panes": panes, "inner": inner, "on_draw": None}
    assert inner == {"weights": [1.0], "name": "plain"}

    idioms.fill_layout(MappingProxyType({"name": "nothing to fill in"}))
    with pytest.raises(ValueError, match="wrote to name, but a mappingproxy is read-only"):
        idioms.fill_layout(MappingProxyType({}))


@pytest.mark.parametrize(
    ("start", "text", "want"),
    [
        (None, '{"a": [1, "b", null]}', {"a": [1.0, "b", None]}),
        (0, "7", 7),
        ("", '"é"', "é"),
        (b"", '"aGk="', b"hi"),
        ([9, 9, 9], "[true]", [True]),
        ((), "[1]", [1.0]),
        ({"kept": 1}, '{"new": 2}', {"kept": 1, "new": 2.0}),
    ],
    ids=repr,
)
def test_a_ref_is_a_pointer_to_its_values_type(idioms, start, text, want):
    before = repr(start)
    ref = idioms.runtime.ref(start)
    idioms.unmarshal(text, ref)
    assert (type(ref.value), ref.value, repr(start)) == (type(want), want, before)


def test_a_ref_keeps_a_value_that_go_leaves_alone(idioms):
    row = ("a", 2)
    ref = idioms.runtime.ref(row)
    assert (idioms.pointee(ref), ref.value is row, repr(ref)) == (
        "*[]interface {} [a 2]",
        True,
        "ref(('a', 2))",
    )
    assert idioms.pointee(idioms.runtime.ref(np.arange(6)[::-2])) == "*[]int [5 3 1]"
    with pytest.raises(TypeError, match="cannot copy or pickle a ref"):
        pickle.dumps(ref)


def test_a_ref_to_a_struct_is_its_pointer_even_if_it_goes_by_value(idioms):
    square = idioms.Square(1)
    idioms.unmarshal('{"Side": 3}', idioms.runtime.ref(square))
    assert square.side == 3


def test_a_ref_that_go_keeps_carries_writes_both_ways(idioms):
    ref = idioms.runtime.ref({})
    setting = idioms.bind_setting(ref)
    setting.parse('{"a": 1}')
    assert ref.value == {"a": 1}
    setting.parse('{"a": 2}')
    ref.value["b"] = 3
    assert idioms.pointee(ref) == "*map[string]interface {} map[a:2 b:3]"
    ref.value = {"c": 4}
    with pytest.raises(TypeError, match="ref.value"):
        ref.value = "no dict"
    assert (setting.show(), ref.value) == ("*map[string]interface {} map[c:4]", {"c": 4})


def test_arg_ref_passes_a_pointer_unasked(idioms):
    items, entries, square, ref = [1, 2, 3], {"a": 1}, idioms.Square(), idioms.runtime.ref()
    for text, target in [('["x"]', items), ('{"b": 2}', entries), ('{"Side": 2}', square), ("[1]", ref)]:
        idioms.unmarshal_into(text, target)
    assert (items, entries, square.side, ref.value) == (["x"], {"a": 1, "b": 2}, 2, [1])

    number, word = idioms.runtime.ref(0), idioms.runtime.ref("")
    assert (idioms.scan_into("4 five", number, word), number.value, word.value) == (2, 4, "five")
    for immutable in (None, 1, (1,)):
        with pytest.raises(ValueError, match=r"the function wrote to it.*pass runtime.ref\(x\)"):
            idioms.unmarshal_into("[2]" if immutable == (1,) else "2", immutable)


def test_an_interface_puts_a_python_object_in_an_any(idioms):
    class Reverser:
        def rewrite(self, text):
            return text[::-1]

    class Doubler(idioms.Rewriter):
        def rewrite(self, text):
            return text * 2

    reverser, shouter = Reverser(), idioms.Shouter()
    wrapped = idioms.Rewriter(reverser)
    steps = [idioms.Prioritised(step) for step in (wrapped, Doubler(), idioms.Rewriter(shouter))]
    assert (idioms.rewrite_with("ab", *steps), wrapped.rewrite("ab")) == ("BABA", "ba")
    assert steps[0].value is reverser and idioms.Rewriter(shouter) is shouter
    with pytest.raises(TypeError, match=r"got .*Reverser; to pass it .* write Interface\(x\)"):
        idioms.Prioritised(Reverser())
    with pytest.raises(TypeError, match=r"has no method rewrite\(\)"):
        idioms.Rewriter(object())
    with pytest.raises(TypeError, match="Rewriter is an interface, so it takes one object"):
        idioms.Rewriter()


def test_a_chosen_name_stands_everywhere(idioms):
    place = idioms.place_at(1, 2)
    assert repr(pickle.loads(pickle.dumps(place))) == "Place(latitude=1.0, lon=2.0)"
    assert idioms.northmost(np.array([(3, 0), (5, 0)], idioms.Place.dtype)) == 5
    assert idioms.Place.dtype.names == ("latitude", "lon")
    assert not {"GeoPt", "mk_geo_pt"} & set(dir(idioms))


@pytest.mark.host_only
def test_a_chosen_name_is_the_columns(idioms):
    import pandas as pd

    frame = idioms.place_at(pd.Series([1.0, 3.0]), 2)
    assert (list(frame), idioms.northmost(frame)) == (["latitude", "lon"], 3)


def test_an_unexported_type_is_there_but_not_shown(idioms):
    name = type(idioms.build("a")).__name__
    assert getattr(idioms, name) is type(idioms.build("a"))
    assert name not in {*idioms.__all__, *dir(idioms)}
    assert f"class {name}(" not in pydoc.plain(pydoc.render_doc(idioms))
    assert [name for name in dir(idioms) if name.startswith("_") and not name.startswith("__")] == []


@pytest.mark.parametrize(
    ("path", "want"),
    [
        ("unmarshal", "(text: str, v: Any) -> None"),
        ("total_left", "(*margins: Margin) -> int"),
        ("Ramp.at", "(self, i: int) -> tuple[NDArray[float32], int]"),
        ("Ramp", "(n: int, hook: Callable[[], object] | None = None) -> None"),
        ("Prioritised", "(value: Any = None, priority: int = 0) -> None"),
        ("Place", "(latitude: float = 0.0, lon: float = 0.0) -> None"),
    ],
)
def test_help_shows_types_and_defaults(idioms, path, want):
    shown = pydoc.locate(f"idioms.{path}")
    assert str(inspect.signature(shown)) == want
    assert want in pydoc.plain(pydoc.render_doc(shown))


def test_no_default_is_an_ellipsis(idioms):
    assert "Ellipsis" not in pydoc.render_doc(idioms)
