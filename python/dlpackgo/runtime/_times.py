"""Go's times and durations as Python's, and back. pyvalue/time.go describes the parts that cross.

Go counts nanoseconds, so each class here keeps those that its base has no room for, as pandas' classes do.
"""

import operator
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from ._cache import cache
from ._errors import RangeError, argument_in
from ._exchange._routes import loaded
from ._hints import Any
from ._pickle import TIME_VERSION, check_format, latest

EPOCH = datetime(1970, 1, 1)
SECOND = 10**9
_UNITS = {"W": 604800 * SECOND, "D": 86400 * SECOND, "h": 3600 * SECOND, "m": 60 * SECOND}
_UNITS |= {"s": SECOND, "ms": 10**6, "us": 1000, "ns": 1}


def _length(span: timedelta) -> int:
    """Return the nanoseconds of any timedelta."""
    whole = (span.days * 86400 + span.seconds) * SECOND + span.microseconds * 1000
    return whole + int(getattr(span, "nanoseconds", 0))


def _instant(moment: datetime) -> int:
    """Return the nanoseconds from 1970 to a datetime, by its own clock if it is naive."""
    days = moment.toordinal() - EPOCH.toordinal()
    seconds = days * 86400 + moment.hour * 3600 + moment.minute * 60 + moment.second
    on_the_clock = seconds * SECOND + moment.microsecond * 1000 + int(getattr(moment, "nanosecond", 0))
    return on_the_clock - _length(moment.utcoffset() or timedelta())


def _as(cls: type[datetime], t: datetime) -> Any:
    return cls(t.year, t.month, t.day, t.hour, t.minute, t.second, t.microsecond, t.tzinfo, fold=t.fold)


def _is_ours_to_handle(other: object) -> bool:
    """Report whether an operand is a datetime other than pandas', which does its own arithmetic."""
    return isinstance(other, datetime) and not hasattr(other, "asm8")


def _compare_times(compare: Callable[[Any, Any], Any]) -> Callable[["Time", object], Any]:
    inherited = getattr(datetime, f"__{compare.__name__}__")

    def method(self: "Time", other: Any) -> Any:
        if isinstance(other, loaded("pandas", "Timestamp")):
            return (
                compare(_instant(self), _numpy_nanoseconds(other.asm8, "comparing"))
                if other.tz
                else NotImplemented
            )
        if _is_ours_to_handle(other) and (self.utcoffset() is None) == (other.utcoffset() is None):
            # The base holds no time of an hour that a clock repeats equal to one of another zone.
            return compare(_instant(self), _instant(other))
        return NotImplemented if hasattr(other, "asm8") else inherited(self, other)

    return method


class Time(datetime):
    """A datetime that came from Go. ``nanosecond`` has what lies below its microsecond."""

    nanosecond = 0
    _place = ""  # the name of its location in Go, where tzinfo does not tell that

    __eq__ = _compare_times(operator.eq)
    __ne__ = _compare_times(operator.ne)
    __lt__ = _compare_times(operator.lt)
    __le__ = _compare_times(operator.le)
    __gt__ = _compare_times(operator.gt)
    __ge__ = _compare_times(operator.ge)

    def __hash__(self) -> int:
        if self.nanosecond:
            return hash(_instant(self))
        return hash(self.astimezone(UTC)._plain() if self.fold and self.tzinfo else self._plain())

    def _plain(self) -> datetime:
        return _as(datetime, self)  # type: ignore[no-any-return]

    def __add__(self, span: timedelta) -> "Time":
        if not isinstance(span, timedelta):
            return NotImplemented
        microseconds, nanosecond = divmod(_length(span) + self.nanosecond, 1000)
        return time_from(self._plain() + timedelta(microseconds=microseconds), nanosecond)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        if isinstance(other, timedelta):
            return self + duration(-_length(other))
        if not _is_ours_to_handle(other):
            return NotImplemented
        return duration(
            _length(datetime.__sub__(self, other)) + self.nanosecond - getattr(other, "nanosecond", 0)
        )

    def __rsub__(self, other: Any) -> Any:
        return -(self - other) if _is_ours_to_handle(other) else NotImplemented

    def astimezone(self, tz: tzinfo | None = None) -> "Time":
        return time_from(self._plain().astimezone(tz), self.nanosecond)

    def replace(self, *args: Any, **changes: Any) -> "Time":
        """Return it with some fields changed. A new microsecond has nothing below it."""
        keeps_fraction = len(args) < 7 and "microsecond" not in changes
        return time_from(self._plain().replace(*args, **changes), self.nanosecond if keeps_fraction else 0)

    __replace__ = replace

    def __repr__(self) -> str:
        plain = repr(self._plain())
        return f"{plain[:-1]}, nanosecond={self.nanosecond})" if self.nanosecond else plain

    def __reduce_ex__(self, protocol: Any, /) -> tuple[Any, ...]:
        return latest(_restore_time), (
            TIME_VERSION,
            self._plain().replace(fold=0),
            self.fold,
            self.nanosecond,
            self._place,
        )


def time_from(plain: datetime, nanosecond: int, place: str = "") -> Time:
    moment: Time = _as(Time, plain)
    if nanosecond:
        moment.nanosecond = nanosecond
    if place:
        moment._place = place
    return moment


@cache
def _named_zone(place: str) -> tzinfo | None:
    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(place)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        return None


def time_of(seconds: int, nanoseconds: int, offset: int, abbreviation: str, place: str) -> Time:
    """Return the datetime for a Go time."""
    microseconds, nanosecond = divmod(nanoseconds, 1000)
    shift = timedelta(seconds=offset)
    clock = EPOCH + timedelta(0, seconds + offset, microseconds)
    zone = None if place in ("", "Local") else _named_zone(place)
    if zone:
        for fold in (0, 1):
            candidate = clock.replace(tzinfo=zone, fold=fold)
            if candidate.utcoffset() == shift:
                return time_from(candidate, nanosecond)
    is_named = abbreviation and (offset or abbreviation != "UTC")
    fixed = timezone(shift, abbreviation) if is_named else timezone(shift)
    return time_from(clock.replace(tzinfo=fixed), nanosecond, place)


def _on_lengths(apply: Callable[[int, int], Any]) -> Callable[["Duration", object], Any]:
    def method(self: "Duration", other: Any) -> Any:
        return apply(_length(self), _length(other)) if isinstance(other, timedelta) else NotImplemented

    return method


class Duration(timedelta):
    """A timedelta that came from Go. ``nanoseconds`` has what lies below its microseconds."""

    nanoseconds = 0

    __eq__ = _on_lengths(operator.eq)
    __ne__ = _on_lengths(operator.ne)
    __lt__ = _on_lengths(operator.lt)
    __le__ = _on_lengths(operator.le)
    __gt__ = _on_lengths(operator.gt)
    __ge__ = _on_lengths(operator.ge)
    __add__ = __radd__ = _on_lengths(lambda ours, theirs: duration(ours + theirs))
    __sub__ = _on_lengths(lambda ours, theirs: duration(ours - theirs))
    __rsub__ = _on_lengths(lambda ours, theirs: duration(theirs - ours))
    __mod__ = _on_lengths(lambda ours, theirs: duration(ours % theirs))
    __rmod__ = _on_lengths(lambda ours, theirs: duration(theirs % ours))
    __divmod__ = _on_lengths(lambda ours, theirs: (ours // theirs, duration(ours % theirs)))
    __rtruediv__ = _on_lengths(lambda ours, theirs: theirs / ours)
    __rfloordiv__ = _on_lengths(lambda ours, theirs: theirs // ours)

    def __hash__(self) -> int:
        return hash(_length(self)) if self.nanoseconds else timedelta.__hash__(self)

    def __bool__(self) -> bool:
        return _length(self) != 0

    def __neg__(self) -> "Duration":
        return duration(-_length(self))

    def __pos__(self) -> "Duration":
        return self

    def __abs__(self) -> "Duration":
        return duration(abs(_length(self)))

    def __mul__(self, factor: float) -> "Duration":
        if not isinstance(factor, int | float):
            return NotImplemented
        numerator, denominator = factor.as_integer_ratio()
        return _rounded(_length(self) * numerator, denominator)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        if isinstance(other, timedelta):
            return _length(self) / _length(other)
        if not isinstance(other, int | float):
            return NotImplemented
        numerator, denominator = other.as_integer_ratio()
        return _rounded(_length(self) * denominator, numerator)

    def __floordiv__(self, other: Any) -> Any:
        if isinstance(other, timedelta):
            return _length(self) // _length(other)
        return duration(_length(self) // other) if isinstance(other, int) else NotImplemented

    def total_seconds(self) -> float:
        return _length(self) / SECOND

    def __repr__(self) -> str:
        plain = repr(timedelta(self.days, self.seconds, self.microseconds))
        return f"{plain[:-1]}, nanoseconds={self.nanoseconds})" if self.nanoseconds else plain

    def __reduce__(self) -> tuple[Any, ...]:
        return latest(_restore_duration), (TIME_VERSION, _length(self))


def duration(nanoseconds: int) -> Duration:
    microseconds, rest = divmod(nanoseconds, 1000)
    span = Duration(microseconds=microseconds)
    if rest:
        span.nanoseconds = rest
    return span


def _rounded(numerator: int, denominator: int) -> Duration:
    return duration((2 * numerator + denominator) // (2 * denominator))


def _restore_time(version: int, *fields: Any) -> Time:
    check_format("time", version, TIME_VERSION)
    moment, fold, nanosecond, place = fields
    return time_from(moment.replace(fold=fold), nanosecond, place)


def _restore_duration(version: int, *fields: Any) -> Duration:
    check_format("duration", version, TIME_VERSION)
    return duration(*fields)


def parts_of(value: Any, where: str) -> tuple[Any, ...] | None:
    """Return the arguments of time_of() for a time, those of duration() for a duration, or else None."""
    if type(value) is loaded("numpy", "ndarray") and value.ndim == 0:
        value = value[()]
    is_numpy = isinstance(value, loaded("numpy", "datetime64") | loaded("numpy", "timedelta64"))
    if not is_numpy and not isinstance(value, datetime | timedelta):
        return None
    if value != value:
        raise ValueError(f"{where}: NaT is no time; fill or drop it first")
    if is_numpy:
        nanoseconds = _numpy_nanoseconds(value, where)
        return (*divmod(nanoseconds, SECOND), 0, "UTC", "") if value.dtype.kind == "M" else (nanoseconds,)
    # pandas' values reach further than their bases, whose fields then hold something else.
    exact = _numpy_nanoseconds(value.asm8, where) if hasattr(value, "asm8") else None
    if isinstance(value, timedelta):
        return (_length(value) if exact is None else exact,)
    offset = value.utcoffset()
    if offset is None:
        raise ValueError(
            f"{where}: a naive datetime could be in any zone; "
            f"pass {argument_in(where)}.replace(tzinfo=...) or .astimezone()"
        )
    zone = value.tzinfo
    place = getattr(zone, "key", None) or getattr(zone, "zone", None) or getattr(value, "_place", "")
    is_unnamed = (
        isinstance(zone, timezone) and zone is not UTC and zone.tzname(None) == timezone(offset).tzname(None)
    )
    abbreviation = "" if is_unnamed and offset else value.tzname() or ""
    since = _instant(value) if exact is None else exact
    return *divmod(since, SECOND), _length(offset) // SECOND, abbreviation, place


def _numpy_nanoseconds(value: Any, where: str) -> int:
    import numpy

    unit, step = numpy.datetime_data(value.dtype)
    if value.dtype.kind == "M" and unit in ("Y", "M"):
        value = value.astype("datetime64[D]")
        unit = "D"
        step = 1
    if unit not in _UNITS:
        raise RangeError(f"{where}: {value.dtype} is no whole number of nanoseconds; convert it with astype")
    return int(value.view("int64")) * step * _UNITS[unit]
