"""Names, constants, docstrings, signatures and the build report."""

import datetime
import inspect
import pickle

import pytest

AWKWARD = "./tests/fixtures/testdata/awkward"


def test_colliding_functions_are_all_there(awkward):
    names = ["http_server", "http_server_", "http_server__", "runtime_", "property", "set_count"]
    want = ["HTTPServer", "HttpServer", "Http_server", "Runtime", "Property", "SetCount"]
    assert [getattr(awkward, name)() for name in names] == want
    assert awkward.runtime.__name__ == "awkward.runtime"


def test_names_that_python_normalises(awkward):
    assert (awkward.wide(), awkward.wide_()) == ("plain", "fullwidth")
    assert awkward.micro(1, 2) == 12
    assert awkward.größe(länge=3) == 3


def test_a_star_import_gives_every_name(awkward):
    scope = {}
    exec("from awkward import *", scope)
    assert set(scope) - {"__builtins__"} == {name for name in dir(awkward) if not name.startswith("_")}


@pytest.mark.parametrize(
    ("name", "signature"),
    [
        ("lambda_", "(from_: int, in_: int, self: int, lambda_: int) -> NDArray[int64]"),
        ("cases", "(n: int, n_: int, arg2: bool, n__: int) -> int"),
        ("unnamed", "(arg0: int, arg1: str) -> None"),
        ("größe", "(länge: int) -> int"),
        ("waits", "(n: int) -> int"),
        ("quoted", "()"),
        ("signed", "(x: NDArray[float64]) -> None"),
    ],
)
def test_signatures(awkward, name, signature):
    assert str(inspect.signature(getattr(awkward, name))) == signature


def test_variadic_and_method_signatures(kinds):
    for join in (kinds.join, kinds.Methods().join):
        assert str(inspect.signature(join)) == "(sep: str, *parts: str) -> str"


def test_renamed_parameters_are_keywords(awkward):
    assert awkward.lambda_(lambda_=4, self=3, in_=2, from_=1).tolist() == [1, 2, 3, 4]
    assert awkward.cases(n__=3, arg2=True, n_=2, n=1) == 123


def test_members(awkward):
    m = awkward.Members(class_=1, self_=2, id=3, id_=4)
    assert (m.class_, m.self_, m.id, m.id_, m.id__(), m.pass_(self_=5), m.property()) == (1, 2, 3, 4, 2, 5, 1)


@pytest.mark.parametrize("name", "GoHandle CGoHandle GoClass Enum Tensor C False_ Größen Point".split())
def test_class_names(awkward, name):
    cls = getattr(awkward, name)
    assert (cls.__name__, cls.__module__, cls(n=3).n) == (name, "awkward", 3)


def test_a_class_of_another_package_takes_that_packages_name(awkward):
    corner = awkward.corner()
    assert (type(corner), corner.y, str(corner.add(corner))) == (awkward.ImagePoint, 2, "(2,4)")


def test_an_alias_takes_the_class_of_its_type(awkward):
    assert awkward.takes_alias(awkward.Text("body")) == "body"


def test_variables_are_read_and_set_by_functions(awkward):
    awkward.set_count_(4)
    assert awkward.count() == 4


def test_functions_pickle_by_name(kinds):
    assert pickle.loads(pickle.dumps(kinds.div_mod)) is kinds.div_mod
    assert (kinds.div_mod.__name__, kinds.div_mod.__module__) == ("div_mod", "kinds")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("Script", '"""\nraise SystemExit(1)\n\'\\ \0 \udcff \u2028 😀'),
        ("Long", "0123456789" * 10),
        ("Huge", 1 << 100),
        ("Lowest", -(1 << 63)),
        ("Third", 1 / 3),
        ("Narrow", 0.10000000149011612),
        ("Whole", 2.0),
        ("Root", -1 - 2j),
        ("Letter", 97),
        ("Yes", True),
    ],
    ids=lambda value: ascii(value)[:12],
)
def test_constants_are_exact(awkward, name, value):
    assert (type(getattr(awkward, name)), getattr(awkward, name)) == (type(value), value)


def test_an_enum_with_keywords_and_an_alias(awkward):
    assert dict(awkward.Level.__members__) == {"None_": -1, "True_": 0, "High": 1, "Top": 1}


def test_comments_stay_text(awkward):
    assert awkward.quoted.__doc__ == (
        'Quoted ends a docstring: """; raise SystemExit(1); \\N{x} \\x {0} %s {{.}} */ `é` "'
    )
    text = awkward.Text
    for documented in (awkward, text, text.body, text.show, awkward.ErrText, awkward.Level):
        assert documented.__doc__.endswith(' """ \\')


def test_a_docstring_keeps_its_lines_and_loses_its_directives(awkward):
    assert awkward.signed.__doc__ == "Signed(a, b)\n--\n\nlooks like a signature.\n\n\tindented"


def sections(report):
    found = {}
    for line in report.splitlines():
        if line.startswith("  "):
            found[next(reversed(found))].append(line.strip())
        else:
            found[line.rstrip(":")] = []
    return found


def test_the_report_names_each_skipped_declaration(site):
    skipped = sections(site.build(AWKWARD).report)["Skipped"]
    want = "Endless TakesChannel TakesUnsafe"
    assert sorted(line.split()[0] for line in skipped) == sorted(want.split())
    line = next(line for line in skipped if line.startswith("TakesChannel (awkward.go:"))
    assert "): parameter c: chan int has no Python form" in line


def test_the_report_names_what_was_renamed(site):
    renamed = sections(site.build(AWKWARD).report)["Renamed"]
    assert "HttpServer is http_server_, because http_server is taken or a keyword" in renamed


def test_the_report_says_what_is_copied_and_why(site):
    copied = dict(
        line.split(": ", 1) for line in sections(site.build("./tests/fixtures/keeping").report)["Copied"]
    )
    assert "keeping.go:" in copied["keep_in_variable() argument 'x'"]
    assert "channel" in copied["keep_in_channel() argument 'x'"]
    assert "Retain" in copied["keep_tensor() argument 't'"]
    assert copied["new_model() argument 'weights'"] == (
        "held by a result; if Go does not keep it, say --directive 'NewModel borrow weights'"
    )
    assert [name for name in copied if name.startswith(("double", "retain", "Model.dot"))] == []


def test_an_enum_may_be_too_wide_for_an_int64(awkward):
    assert awkward.AllBits is awkward.Mask((1 << 64) - 1) is awkward.Mask.AllBits


def test_a_duration_constant_is_a_timedelta(awkward):
    assert awkward.Second == datetime.timedelta(seconds=1)
