"""Named integers and strings that have constants are open enums."""

import enum
import http
import json
import pickle

import pytest


def test_constants_are_members(idioms):
    assert idioms.Red is idioms.Default is idioms.Colour.Red is idioms.colour_of(0)
    assert idioms.JSON is idioms.Encoding.JSON is idioms.encoding_of("json")
    assert [member.name for member in idioms.Colour] == ["Red", "Green", "Blue"]
    bases = {"Colour": enum.IntEnum, "Weight": enum.IntEnum, "Encoding": enum.StrEnum, "Month": enum.IntEnum}
    bases |= dict.fromkeys(["Access", "Signal", "Wide", "FileMode"], enum.IntFlag)
    assert all(issubclass(getattr(idioms, name), base) for name, base in bases.items())


def test_a_string_is_its_value_and_has_its_type_in_go(idioms):
    assert (idioms.JSON, f"{idioms.JSON}", json.dumps(idioms.JSON), {"json": 1}[idioms.JSON]) == (
        "json",
        "json",
        '"json"',
        1,
    )
    assert (idioms.JSON.suffix(), idioms.type_of(idioms.JSON), idioms.type_of(idioms.Red)) == (
        ".json",
        "idioms.Encoding",
        "idioms.Colour",
    )
    assert idioms.same_encoding("yaml") is idioms.YAML


def test_they_are_open(idioms):
    for unlisted, value in [
        (idioms.colour_of(9), 9),
        (idioms.encoding_of("toml"), "toml"),
        (idioms.signal_of(-2), -2),
    ]:
        twin = pickle.loads(pickle.dumps(unlisted))
        assert (unlisted, unlisted.value, unlisted.name, type(unlisted)(value)) == (value, value, None, value)
        assert (type(twin), twin, {value: 1}[twin]) == (type(unlisted), value, 1)
    assert repr(idioms.Colour(9)) == "<Colour: 9>"
    with pytest.raises(ValueError, match="not a valid Colour"):
        idioms.Colour("Red")


def test_flags_combine_as_in_go(idioms):
    both = idioms.MayRead | idioms.MayWrite
    assert (type(both), list(both), idioms.bits_of(both)) == (
        idioms.Access,
        [idioms.MayRead, idioms.MayWrite],
        3,
    )
    assert idioms.MayRun not in both and idioms.access_of(7) is idioms.MayAll
    assert (idioms.bits_of(idioms.access_of(0x81) & ~idioms.MayRead), idioms.bits_of(~idioms.MayRead)) == (
        0x80,
        0xFE,
    )
    assert (~idioms.Hup, idioms.signal_of(-1) & ~idioms.Hup) == (-2, -2)
    assert idioms.same_wide(idioms.Top | idioms.Bottom) == 2**63 + 1 and idioms.same_wide(2**63) is idioms.Top
    mode = idioms.same_mode(idioms.Private | idioms.FileMode.ModeDir)
    assert (mode.is_dir(), mode.perm(), type(idioms.Private)) == (True, 0o600, idioms.FileMode)


def test_a_member_of_another_enum_is_refused(idioms):
    assert (idioms.paint(idioms.Blue, idioms.Bold), idioms.paint(2, 2)) == ("2 2", "2 2")
    assert idioms.corner([[0, 1], [idioms.Red, idioms.Blue]]) is idioms.Blue
    for call in [
        lambda: idioms.paint(idioms.Bold, idioms.Blue),
        lambda: idioms.paint(http.HTTPStatus.OK, 1),
        lambda: idioms.mix(idioms.Red, idioms.MayRead),
        lambda: idioms.corner([[0, 1], [idioms.Red, idioms.Bold]]),
        lambda: idioms.same_encoding(http.HTTPMethod.GET),
    ]:
        with pytest.raises(TypeError, match="want (Colour|Encoding), got a member of"):
            call()
