"""Takes Python's and NumPy's times and durations apart for Go."""

import datetime

from ._errors import RangeError, argument_in
from ._hints import Any
from ._routes import loaded

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
SECOND = 10**9
_NANOSECONDS = {"W": 604800 * SECOND, "D": 86400 * SECOND, "h": 3600 * SECOND, "m": 60 * SECOND}
_NANOSECONDS |= {"s": SECOND, "ms": 10**6, "us": 1000, "ns": 1}


def _nanoseconds(span: datetime.timedelta) -> int:
    return (span.days * 86400 + span.seconds) * SECOND + span.microseconds * 1000


def parts_of(value: Any, where: str) -> tuple[Any, ...] | None:
    """Return a duration's nanoseconds, or a time's seconds, nanoseconds, offset, zone name and location."""
    is_numpy = isinstance(value, loaded("numpy", "datetime64") | loaded("numpy", "timedelta64"))
    if not is_numpy and not isinstance(value, datetime.datetime | datetime.timedelta):
        return None
    if value != value:
        raise ValueError(f"{where}: NaT is no time; fill or drop it first")
    if is_numpy:
        return _numpy_parts(value, where)
    if isinstance(value, datetime.timedelta):
        return (_nanoseconds(value) + getattr(value, "nanoseconds", 0),)  # pandas has those
    offset = value.utcoffset()
    if offset is None:
        raise ValueError(
            f"{where}: a naive datetime could be in any zone; "
            f"pass {argument_in(where)}.replace(tzinfo=...) or .astimezone()"
        )
    since = _nanoseconds(datetime.datetime.__sub__(value, EPOCH)) + getattr(value, "nanosecond", 0)
    place = getattr(value.tzinfo, "key", None) or ""
    return *divmod(since, SECOND), _nanoseconds(offset) // SECOND, value.tzname() or "", place


def _numpy_parts(value: Any, where: str) -> tuple[Any, ...]:
    import numpy

    is_time = value.dtype.kind == "M"
    unit, step = numpy.datetime_data(value.dtype)
    if is_time and unit in ("Y", "M"):
        value, unit, step = value.astype("datetime64[D]"), "D", 1
    if unit not in _NANOSECONDS:
        raise RangeError(f"{where}: {value.dtype} is no whole number of nanoseconds; convert it with astype")
    nanoseconds = int(value.view("int64")) * step * _NANOSECONDS[unit]
    return (*divmod(nanoseconds, SECOND), 0, "UTC", "") if is_time else (nanoseconds,)
