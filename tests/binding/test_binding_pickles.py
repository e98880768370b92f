"""Structs that pickle and copy, and what repr shows of them."""

import base64
import copy
import datetime as dt
import io
import pickle
import threading
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest

FITTED = dt.datetime(2024, 1, 2, tzinfo=dt.UTC)
IN_PARIS = dt.datetime(2024, 7, 1, 12, tzinfo=ZoneInfo("Europe/Paris"))

# A list of model(), a Line, a Celsius and a Ring, as format version 1 wrote it. Never regenerate it.
VERSION_1 = """
gASVowMAAAAAAABdlCiMDmlkaW9tcy5ydW50aW1llIwPX3Jlc3RvcmVfb2JqZWN0lJOUKEsBjAZpZGlvbXOUjAVNb2RlbJSTlIwGbGl0dGxl
lF2UKH2UKIwETmFtZZSMAW2UjAdXZWlnaHRzlIwHZmxvYXQ2NJRDEAAAAAAAAPA/AAAAAAAAAECUhpSMBVNjYWxllEsBjARUYWdzlF2UKIwB
YZRdlIwBYpRhZYwGQ29ybmVylF2UKIwHZmxvYXQ2NJRDEAAAAAAAAPA/AAAAAAAAAECUhpSMB2Zsb2F0NjSUQxAAAAAAAAAIQAAAAAAAABBA
lIaUZYwFU2hhcGWUjDoqZ2l0aHViLmNvbS9kbHBhY2tnby9kbHBhY2tnby90ZXN0cy9maXh0dXJlcy9pZGlvbXMuU3F1YXJllEsChpSMBUV4
dHJhlIwXbWFwW3N0cmluZ11pbnRlcmZhY2Uge32UXZQojAFrlIwOW11pbnRlcmZhY2Uge32UXZQojANpbnSUSwGGlIw6Z2l0aHViLmNvbS9k
bHBhY2tnby9kbHBhY2tnby90ZXN0cy9maXh0dXJlcy9pZGlvbXMuQ2Vsc2l1c5RHQAAAAAAAAACGlGWGlGWGlIwGUGFyZW50lEsDjAZGaXR0
ZWSUQw8BAAAADt0lSQAAAAAA//+UjARIb29rlE51Q0gBAAAAR0ZBAAIAAAAAAAAAAgAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA8D8A
AAAAAAAAAAAAAAAAAAAAAAAAAAAA8D+UfZSMBFNpZGWUR0AAAAAAAAAAc32UKIwETmFtZZSMAnVwlIwHV2VpZ2h0c5ROjAVTY2FsZZROjARU
YWdzlE6MBkNvcm5lcpRdlCiMB2Zsb2F0NjSUQxAAAAAAAAAAAAAAAAAAAAAAlIaUjAdmbG9hdDY0lEMQAAAAAAAAAAAAAAAAAAAAAJSGlGWM
BVNoYXBllE6MBUV4dHJhlE6MBlBhcmVudJROjAZGaXR0ZWSUTowESG9va5ROdWV0lFKUaAMoSwFoBIwETGluZZSTlGgHXZRDBVsxLDJdlGF0
lFKUaAGMDl9yZXN0b3JlX3ZhbHVllJOUKEsBaASMB0NlbHNpdXOUk5SMCGJ1aWx0aW5zlIwFZmxvYXSUk5RHQBQAAAAAAACFlHSUUpRoUChL
AWgEjARSaW5nlJOUaFOMBGxpc3SUk5RdlChdlChLAEsAZV2UKEsDSwRlZYWUdJRSlGUu
"""


def model(m):
    extra, corner = {"k": [1, m.Celsius(2)]}, [[1, 2], [3, 4]]
    return m.Model("m", [1, 2], np.eye(2), {"a": ["b"]}, corner, m.Square(2), extra, m.Model("up"), FITTED)


def contents(x):
    arrays = [np.asarray(field).tolist() for field in (x.weights, x.scale, x.corner)]
    return (
        x.name,
        arrays,
        x.tags,
        x.shape.area(),
        x.extra,
        type(x.extra["k"][1]),
        x.parent.name,
        x.fitted,
    )


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_every_kind_of_field(idioms, clone):
    original = model(idioms)
    twin = clone(original)
    assert (contents(twin), twin == original) == (contents(original), True)
    twin.weights[0] = 9
    assert original.weights[0] == 1
    assert [clone(idioms.Model(weights=x)).has_weights() for x in (None, [])] == [False, True]


def test_what_was_stored_opens(idioms):
    stored, line, celsius, ring = pickle.loads(base64.b64decode(VERSION_1))
    assert contents(stored) == contents(model(idioms))
    assert (line.at(3), celsius.fahrenheit(), ring.length()) == (7, 41, 5)


def test_a_newer_format_is_refused(idioms):
    restore, (version, *fields), _ = idioms.Square(1).__reduce_ex__(5)
    with pytest.raises(ValueError, match="pickled in format 3"):
        restore(version + 1, *fields)
    with pytest.raises(ValueError, match="does not fit Go's idioms.XY"):
        restore(version, idioms.XY, *fields[1:])


def test_a_long_circle_of_pointers(idioms):
    assert copy.copy(idioms.chain(20_000)).circle() == 20_000


def test_marshalling_methods(idioms):
    named = copy.copy(idioms.NamedLine(idioms.fit([0, 1], [1, 3]), "n"))
    assert (named.at(3), named.name) == (7, "n")


def test_what_cannot_be_pickled(idioms):
    for x, message in [
        (idioms.Model(hook=abs), "idioms.Model.Hook is a func"),
        (idioms.Queue(), "lives in this process"),
    ]:
        with pytest.raises(TypeError, match=message):
            pickle.dumps(x)


CLONES = [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]


@pytest.mark.parametrize("clone", CLONES)
def test_objects_share_what_they_shared(idioms, clone):
    parent = idioms.Model("up", tags={})
    a, b = idioms.Model(parent=parent, tags=parent.tags), idioms.Model(parent=parent)
    a, b, twin = clone([a, b, parent])
    a.parent.name = "changed"
    a.tags["k"] = []
    assert (b.parent.name, twin.name, twin.tags, parent.name) == ("changed", "changed", {"k": []}, "up")


def test_a_list_of_linked_nodes_has_each_once(idioms):
    def size(n):
        nodes = [idioms.chain(n)]
        while len(nodes) < n:
            nodes.append(nodes[-1].parent)
        return len(pickle.dumps(nodes))

    assert size(400) < 2.2 * size(200)


def test_a_pickle_that_is_made_during_another_is_apart_from_it(idioms):
    shared = idioms.Model("shared")

    class Nested:
        def __reduce__(self):
            return pickle.loads, (pickle.dumps(shared),)

    a, inner, b = pickle.loads(
        pickle.dumps([idioms.Model(parent=shared), Nested(), idioms.Model(parent=shared)])
    )
    a.parent.name = "changed"
    assert (b.parent.name, inner.name) == ("changed", "shared")


def test_picklers_may_take_turns(idioms):
    files, model = [io.BytesIO(), io.BytesIO()], idioms.Model("m")
    picklers = [pickle.Pickler(file) for file in files]
    for pickler in picklers * 2:
        pickler.dump(idioms.Model(parent=model))
    for file in files:
        unpickler = pickle.Unpickler(io.BytesIO(file.getvalue()))
        assert [unpickler.load().parent.name for _ in range(2)] == ["m", "m"]


def shares_of(tangle):
    tangle.counts["k"], tangle.data[1], tangle.points[1].x, tangle.home.y = 1, 7, 8, 9
    return tangle.tally, tangle.tail.tolist(), tangle.best.x, tangle.across


SHARES = {"k": 1}, [7, 3], 8, 9


@pytest.mark.parametrize("clone", [copy.copy, *CLONES])
def test_the_fields_of_one_struct_share_what_they_shared(idioms, clone):
    original = idioms.new_tangle()
    assert (shares_of(clone(original)), original) == (SHARES, idioms.new_tangle())


@pytest.mark.parametrize("clone", CLONES)
@pytest.mark.parametrize("order", [1, -1])
def test_a_part_stays_inside_its_struct(idioms, clone, order):
    original = idioms.new_tangle()
    tangle, home, point = clone([original, original.home, original.points[2]][::order])[::order]
    home.x, point.x = 1, 2
    assert (tangle.home.x, tangle.points[2].x, original) == (1, 2, idioms.new_tangle())


def test_a_pointer_into_a_later_object_is_refused(idioms):
    tangle = idioms.new_tangle()
    pointing = idioms.Tangle(best=tangle.points[0])
    with pytest.raises(
        TypeError, match="points to a idioms.XY that lies inside this one.*put this one first"
    ):
        copy.deepcopy([pointing, tangle])
    tangle, pointing = copy.deepcopy([tangle, pointing])
    pointing.best.x = 5
    assert tangle.points[0].x == 5


def test_equal_structs_have_equal_pickles(idioms):
    tags = {str(i): [str(i)] for i in range(50)}
    alone = pickle.dumps(idioms.Model(tags=tags))
    other = pickle.Pickler(io.BytesIO())
    other.dump(idioms.Model())
    assert pickle.dumps(idioms.Model(tags=tags)) == alone


def sample(m):
    made = m.new_sample()
    made.taken = m.Stamp(IN_PARIS)
    return made


def assert_is_sample(x):
    x.flat[0] = 9
    assert (x.square.tolist(), x.column.tolist(), x.label.tolist()) == ([[9, 2], [3, 4]], [9, 3], [0, 0])
    assert (x.label.dtype.name, x.taken.time, x.taken.time.tzinfo) == ("bfloat16", IN_PARIS, IN_PARIS.tzinfo)


@pytest.mark.parametrize("clone", CLONES)
def test_views_tensors_and_times(idioms, clone):
    assert_is_sample(clone(sample(idioms)))
    assert clone(idioms.Model(fitted=IN_PARIS, extra=IN_PARIS)).extra.tzinfo == IN_PARIS.tzinfo
    assert clone(idioms.Sample(square=np.zeros((0, 3), "f4"))).square.shape == (0, 3)


def assert_is_network(x):
    x.params[:] *= 10
    assert (x.weights.tolist(), x.bias.tolist()) == ([[10, 20], [40, 50]], [30, 60])
    assert x.backward.tolist() == [60, 50, 40, 30, 20, 10]


@pytest.mark.parametrize("clone", [copy.copy, *CLONES])
def test_matrices_stay_over_the_slice_of_their_struct(idioms, clone):
    original = idioms.new_network()
    assert_is_network(clone(original))
    assert original == idioms.new_network()
    original.reset()
    assert clone(original).weights.shape == (0, 0)


def test_gaps_that_nothing_shares_are_left_out(idioms):
    narrow, wide = (pickle.dumps(idioms.new_narrow_network(width)) for width in (3, 100_000))
    assert (wide, pickle.loads(wide).bias.tolist()) == (narrow, [0, 7])


@pytest.mark.host_only
def test_a_data_loaders_workers_give_structs_of_views(site, idioms):
    site.run_python(
        """
        import idioms
        from torch.utils.data import DataLoader

        loader = DataLoader(range(2), num_workers=1, collate_fn=lambda _: idioms.new_sample(), timeout=60)
        assert [sample.square.tolist() for sample in loader] == [[[1, 2], [3, 4]]] * 2
        """
    )


def test_what_version_2_stored_opens(idioms):
    home, tangle, stored, twin, network = pickle.loads(
        (Path(__file__).parent / "testdata" / "structs_v2.pickle").read_bytes()
    )
    assert (shares_of(tangle), home.y, contents(twin)) == (SHARES, 9, contents(model(idioms)))
    assert_is_sample(stored)
    assert_is_network(network)


@pytest.mark.parametrize(
    ("base", "value"), [("Square", 2), ("Celsius", 2), ("Ring", np.zeros((1, 2))), ("Bag", {})]
)
def test_a_subclass_keeps_its_slots_and_chooses_its_state(idioms, base, value):
    class Slotted(getattr(idioms, base)):
        __slots__ = ("colour",)

    class Choosy(getattr(idioms, base)):
        def __getstate__(self):
            return "state"

        def __setstate__(self, state):
            self.restored = state

    slotted, choosy = Slotted(value), Choosy(value)
    slotted.colour, choosy.lock = "red", threading.Lock()
    assert (copy.deepcopy(slotted).colour, vars(copy.deepcopy(choosy))) == ("red", {"restored": "state"})


def test_a_subclass_keeps_its_attributes(idioms):
    class Tile(idioms.Square):
        def __init__(self, colour):
            super().__init__(2)
            self.colour = colour

    twin = copy.deepcopy(Tile("red"))
    assert (type(twin), twin.colour, twin.area()) == (Tile, "red", 4)


def test_repr_shows_the_fields(idioms):
    assert repr(idioms.XY(1, 2)) == "XY(x=1.0, y=2.0)"
    assert repr(idioms.chain(1)).count("Model(") == 3


@pytest.mark.host_only
def test_a_fitted_object_reaches_dask_workers(site, idioms):
    site.run_python(
        """
        import idioms, numpy as np
        from distributed import Client

        if __name__ == "__main__":
            x, y = np.random.default_rng(0).normal(size=(2, 50))
            line = idioms.fit(x, y)
            with Client(n_workers=1, dashboard_address=None) as client:
                there = client.gather(client.map(lambda at, line: line.at(at), [0.0, 2.0], line=line))
            assert there == [line.at(0), line.at(2)]
            np.testing.assert_allclose(there, np.polyval(np.polyfit(x, y, 1), [0, 2]))
        """,
        timeout=300,
    )


@pytest.mark.host_only
def test_values_that_were_stored_as_classes_and_tensors_still_open(idioms, kinds):
    stored = pickle.loads((Path(__file__).parent / "testdata" / "values_v1.pickle").read_bytes())
    moment = idioms.instant(1710054000, 123_456_789, "UTC")
    end = dt.datetime(2024, 3, 10, 8, tzinfo=dt.UTC)
    want = {
        "time": moment,
        "zero time": idioms.Meeting().start,
        "duration": idioms.span(-1_500_000_001),
        "month": idioms.Month.March,
        "blob": idioms.Blob(b"abab"),
        "blob from a list": idioms.Blob(b"\1\2"),
        "id": idioms.ID(b"\1\2\3\4"),
        "packet": idioms.Packet(b"abc", b"xy", b"abcd"),
        "ids": [b"abcd"],
        "colour": idioms.Green,
        "unnamed colour": idioms.Colour(9),
        "flags": idioms.MayRead | idioms.MayWrite,
        "encoding": idioms.JSON,
        "mode": idioms.FileMode(0o644),
    }
    for name, value in want.items():
        assert (type(stored[name]), stored[name]) == (type(value), value), name
    assert (stored["time"].utcoffset(), bytes(stored["bytes"])) == (dt.timedelta(hours=-4), b"abc")
    meeting = stored["meeting"]
    assert (meeting.start, meeting.end, meeting.note) == (moment, end, end)
    assert list(map(idioms.nanoseconds, [meeting.length, *meeting.breaks])) == [90_000_000_001, 1, 2]

    errors = [
        stored[name] for name in ("code error", "no sheet", "status", "raised", "sentinel", "two kinds")
    ]
    assert list(map(str, errors)) == ["code", "no sheet a", "status 7", "status 3", "odd", "both"]
    code, sheet, status, _, sentinel, both = errors
    assert (code.code, code.data.tolist(), sheet.args_, status.retryable()) == (404, [1], 2, True)
    assert type(sentinel) is idioms.ErrOdd and isinstance(both, idioms.ErrOdd) and isinstance(both, TypeError)

    grey, colour = [[1000, 5000]], [[[0, 1000, 2000, 65535], [4000, 5000, 6000, 65535]]]
    images = *stored["images"], stored["scan"].depth
    assert [image.tolist() for image in images] == [grey, grey, colour, colour, grey]


def test_stored_times_and_exceptions_open(idioms):
    stored = (Path(__file__).parent / "testdata" / "times_and_errors_v1.pickle").read_bytes()
    moment, span, missing, code, sheet, mismatch = pickle.loads(stored)
    assert (moment, idioms.zone_of(moment), span) == (idioms.instant(1, 2, "UTC"), "Local", idioms.span(-3))
    assert isinstance(missing, FileNotFoundError) and (missing.filename, missing.results) == (
        "missing",
        (b"",),
    )
    assert isinstance(code, EOFError) and (code.is_fatal(), code.data.tolist()) == (True, [1])
    assert (str(sheet), mismatch.value) == ("no sheet a", "string")
