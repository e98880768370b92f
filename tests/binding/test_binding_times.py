"""Times are datetimes, and durations are timedeltas."""

import copy
import datetime as dt
import pickle
import random
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.host_only

PARIS = ZoneInfo("Europe/Paris")
REPEATED_HOUR = 1729990800  # when the clocks of Paris show 02:00 for the second time, on 2024-10-27


def test_a_named_zone_follows_its_clock_changes(idioms):
    noon = dt.datetime(2024, 3, 30, 12, 0, 0, 5, PARIS)
    later = idioms.later(noon, dt.timedelta(days=1))
    assert isinstance(later, dt.datetime) and later.tzinfo is PARIS
    assert later.isoformat() == "2024-03-31T13:00:00.000005+02:00"
    assert (later - dt.timedelta(days=1)).isoformat() == "2024-03-30T13:00:00.000005+01:00"
    assert idioms.between(noon, later) == dt.timedelta(1)


@pytest.mark.parametrize("seconds", [0, REPEATED_HOUR - 3600, REPEATED_HOUR, -(10**10)])
@pytest.mark.parametrize("nanoseconds", [0, 1000, 999_999_999])
@pytest.mark.parametrize("zone", ["UTC", "Local", "Europe/Paris", "Etc/GMT+5"])
def test_a_time_goes_back_unchanged(idioms, seconds, nanoseconds, zone):
    moment, in_utc = idioms.instant(seconds, nanoseconds, zone), idioms.instant(seconds, nanoseconds, "UTC")
    assert (moment, hash(moment)) == (in_utc, hash(in_utc))
    assert moment < idioms.instant(seconds, nanoseconds + 1, zone) and moment != idioms.instant(
        seconds + 3600, 0, zone
    )
    for same in (moment, copy.deepcopy(moment), pickle.loads(pickle.dumps(moment, 2))):
        assert idioms.zone_of(same) == zone and idioms.identical(same, moment)
        assert idioms.between(idioms.instant(seconds, 0, "UTC"), same) == idioms.span(nanoseconds)


def test_a_time_is_equal_to_pythons_and_to_pandas(idioms):
    plain = dt.datetime(1970, 1, 1, 1, 0, 1, tzinfo=PARIS)
    assert {plain: 1}[idioms.instant(1, 0, "UTC")] == 1 and plain < idioms.instant(1, 1, "UTC")
    assert {idioms.instant(1, 1, "UTC"): 1}[pd.Timestamp(10**9 + 1, tz="UTC")] == 1
    assert idioms.instant(0, 0, "UTC") not in (dt.date(1970, 1, 1), dt.datetime(1970, 1, 1), pd.NaT, 0)
    assert repr(idioms.instant(1, 1, "UTC")).endswith("0, 0, 1, tzinfo=datetime.timezone.utc, nanosecond=1)")
    assert pd.Series([idioms.instant(1, 0, "UTC")]).dt.second.tolist() == [1]


def test_fixed_zones_keep_their_names(idioms):
    for name, offset in [("CET", 7200), ("", -1800), ("Europe/Paris", 60)]:
        moment = idioms.at_offset(0, name, offset)
        assert (moment.utcoffset().total_seconds(), idioms.zone_of(moment)) == (offset, name)


@pytest.mark.parametrize("zone", [dt.UTC, PARIS, dt.timezone(dt.timedelta(hours=2))])
def test_one_datetime_is_one_key(idioms, zone):
    moment = dt.datetime(2024, 1, 1, tzinfo=zone)
    assert idioms.tally([moment] * 3) == {moment: 3}


def test_a_map_is_sorted_by_its_times(idioms):
    days = [dt.datetime(2024, 1, day, tzinfo=dt.UTC) for day in range(1, 21)]
    assert list(idioms.tally(days[::-1])) == days


def test_arithmetic_keeps_nanoseconds(idioms):
    rng = random.Random(0)
    for _ in range(200):
        a, b = (rng.randrange(-(10**13), 10**13) or 1 for _ in range(2))
        x, y, start = idioms.span(a), idioms.span(b), idioms.instant(0, 7, "UTC")
        results = x + y, x - y, -x, abs(x), 3 * x, x // 7, x % y, (start + x) - start, (x + start - y) - start
        assert list(map(idioms.nanoseconds, results)) == [
            a + b,
            a - b,
            -a,
            abs(a),
            3 * a,
            a // 7,
            a % b,
            a,
            a - b,
        ]
        assert (x < y, x == y, x / y, x // y, x.total_seconds()) == (a < b, a == b, a / b, a // b, a / 1e9)
        assert idioms.nanoseconds(pickle.loads(pickle.dumps(x))) == a
    assert idioms.span(1) and not idioms.span(0) and idioms.span(3) * 0.5 == idioms.span(4) / 2
    moment = idioms.instant(0, 7, "UTC")
    assert [
        t.nanosecond
        for t in (moment.astimezone(PARIS), moment.replace(hour=1), moment.replace(microsecond=0))
    ] == [7, 7, 0]


def test_fields_are_values(idioms):
    start = dt.datetime(2024, 1, 1, tzinfo=dt.UTC)
    meeting = idioms.Meeting(start, length=dt.timedelta(hours=1), breaks=[idioms.Patience])
    read = meeting.start
    meeting.postpone()
    assert (read, meeting.start.hour, meeting.end, meeting.breaks) == (
        start,
        1,
        None,
        [dt.timedelta(seconds=1.5)],
    )
    assert idioms.Meeting().start == dt.datetime(1, 1, 1, tzinfo=dt.UTC)
    assert idioms.month_of(start) is idioms.Month.January


def test_numpys_and_pandas_values(idioms):
    assert idioms.longest(np.timedelta64(2, "ms"), pd.Timedelta(7, "ns")) == dt.timedelta(milliseconds=2)
    assert idioms.latest(np.array(["1960", "1969-12-31T23:59:59.5"], "M8[ns]")).timestamp() == -0.5
    assert idioms.spans(np.array([1, 2], "m8[s]")) == [dt.timedelta(seconds=1), dt.timedelta(seconds=2)]
    assert (idioms.type_of(idioms.instant(0, 0, "UTC")), idioms.type_of(dt.timedelta())) == (
        "time.Time",
        "time.Duration",
    )


@pytest.mark.parametrize(
    ("moment", "want"),
    [
        (np.datetime64("2500-02"), "2500-02-01T00:00:00Z"),
        (
            pd.Timestamp("1950-01-01 00:00:00.000000001", tz="Asia/Kolkata"),
            "1950-01-01T00:00:00.000000001+05:30",
        ),
        (pd.Timestamp(np.datetime64("20000-01-02"), tz="UTC"), "20000-01-02T00:00:00Z"),
        (dt.datetime(9999, 12, 31, tzinfo=dt.timezone(-dt.timedelta(hours=3))), "9999-12-31T00:00:00-03:00"),
    ],
    ids=range(4),
)
def test_no_part_of_a_time_is_lost(idioms, moment, want):
    assert idioms.format(moment) == want


def test_wrong_times(idioms):
    now = dt.datetime.now(dt.UTC)
    assert idioms.later(now, 0) == now
    for args, error, message in [
        ((dt.datetime(2024, 1, 1), 0), ValueError, r"'t': a naive datetime.*pass t\.replace"),
        ((np.datetime64("NaT"), 0), ValueError, "'t': NaT"),
        ((pd.NaT, 0), ValueError, "'t': NaT"),
        ((dt.timedelta(), 0), TypeError, "'t': want a datetime"),
        ((now, now), TypeError, "'by': want a timedelta"),
        ((now, 5), TypeError, "'by'.*no unit"),
        ((now, 0.5), TypeError, "'by'.*no unit"),
        ((now, dt.timedelta(days=200_000)), OverflowError, "'by'.*out of range"),
        ((now, pd.Timedelta(np.timedelta64(10**15, "s"))), OverflowError, "'by'.*out of range"),
        ((now, np.timedelta64(1, "M")), ValueError, "'by'.*no whole number"),
        ((dt.datetime(9999, 12, 31, tzinfo=dt.UTC), dt.timedelta(1)), OverflowError, "years 1 to 9999"),
    ]:
        with pytest.raises(error, match=message):
            idioms.later(*args)
    for bare in ([1], np.array([1])):
        with pytest.raises(TypeError, match="'all'"):
            idioms.spans(bare)
