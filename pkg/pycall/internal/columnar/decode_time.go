package columnar

import (
	"strings"
	"time"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// times decodes timestamps and dates. Those that have no zone are in UTC, as a datetime64 is.
func (d *Decoding) times(a *wire.ArrowData) (decodeFunc, error) {
	const secondsPerDay = 24 * 60 * 60
	values := a.Buffer(1)
	if a.Format == daysFormat {
		return eachRow(func(row int, to unsafe.Pointer) error {
			*(*time.Time)(to) = time.Unix(int64(numberAt[int32](values, a.Offset+row))*secondsPerDay, 0).UTC()
			return nil
		}), nil
	}
	if a.Format != dateFormat && !strings.HasPrefix(a.Format, timestampFormat) {
		return nil, nil
	}
	location := d.Location(ZoneOf(a.Format))
	if location == nil {
		return nil, core.Errorf(core.ValueError, "Go knows no time zone %q; convert it to UTC", ZoneOf(a.Format))
	}
	unit := int64(units[a.Format[2]])
	perSecond := int64(time.Second) / unit
	return eachRow(func(row int, to unsafe.Pointer) error {
		count := numberAt[int64](values, a.Offset+row)
		*(*time.Time)(to) = time.Unix(count/perSecond, count%perSecond*unit).In(location)
		return nil
	}), nil
}

// An interval is a row of the array in which DuckDB has its durations.
type interval struct {
	months, days int32
	rest         time.Duration
}

func intervals(a *wire.ArrowData) decodeFunc {
	const day = 24 * time.Hour
	return eachRow(func(row int, to unsafe.Pointer) error {
		span := numberAt[interval](a.Buffer(1), a.Offset+row)
		if span.months != 0 {
			return core.Errorf(core.ValueError, "an interval of %d months has no fixed length", span.months)
		}
		days := time.Duration(span.days) * day
		total := days + span.rest
		if days/day != time.Duration(span.days) || (total < days) != (span.rest < 0) {
			return core.Errorf(core.RangeError, "%d days are out of range for a time.Duration", span.days)
		}
		*(*time.Duration)(to) = total
		return nil
	})
}

func durations(a *wire.ArrowData) decodeFunc {
	if a.Format == intervalFormat {
		return intervals(a)
	}
	if !strings.HasPrefix(a.Format, durationFormat) {
		return nil
	}
	values, unit := a.Buffer(1), units[a.Format[2]]
	return eachRow(func(row int, to unsafe.Pointer) error {
		count := numberAt[time.Duration](values, a.Offset+row)
		if count*unit/unit != count {
			return core.Errorf(core.RangeError, "%d times %v is out of range for a time.Duration", count, unit)
		}
		*(*time.Duration)(to) = count * unit
		return nil
	})
}
