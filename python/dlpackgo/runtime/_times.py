"""Go's times and durations as Python's. Many packages have them, so datetime is imported only for use."""

from ._bind import function
from ._hints import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    import datetime

_parts = function(":time")


class Time:
    __slots__ = ()

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"

    def to_datetime(self) -> "datetime.datetime":
        """Return it as an aware datetime with the same offset, rounded down to a microsecond."""
        import datetime

        seconds, nanoseconds, offset, name = _parts(self)
        shift = datetime.timedelta(seconds=offset)
        zone = (
            datetime.timezone(shift, name) if name and (offset or name != "UTC") else datetime.timezone(shift)
        )
        epoch = datetime.datetime(1970, 1, 1, tzinfo=zone)
        return epoch + datetime.timedelta(0, seconds + offset, nanoseconds // 1000)


class Duration:
    __slots__ = ()

    def to_timedelta(self: Any) -> "datetime.timedelta":
        """Return it as a timedelta, rounded towards zero to a microsecond."""
        import datetime

        return datetime.timedelta(microseconds=abs(self) // 1000 * (-1 if self < 0 else 1))
