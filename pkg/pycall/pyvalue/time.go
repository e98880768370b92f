package pyvalue

import (
	"strings"
	"sync"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A time crosses as a tuple, since a list may hold a great many, and pickles store it. _times.time_of takes its parts
// in this order, and _times.parts_of gives them. A duration crosses as its nanoseconds.
const (
	timeSeconds      = iota // since 1970
	timeNanoseconds         // beyond those
	timeOffset              // of its zone, in seconds
	timeAbbreviation        // of its zone
	timePlace               // the name of its location, or ""

	// TimeParts is how many there are.
	TimeParts
)

// Time converts a time.Time, as an aware datetime.
func Time() *pycall.Codec[time.Time] {
	return &pycall.Codec[time.Time]{ToPython: GiveTime, FromPython: func(c pycall.Conv, v *wire.Value) time.Time {
		moment, ok := TakeTime(c, v).(time.Time)
		if !ok {
			c.FailType("a datetime", v)
		}
		return moment
	}}
}

// Duration converts a time.Duration, as a timedelta.
func Duration() *pycall.Codec[time.Duration] {
	return &pycall.Codec[time.Duration]{ToPython: GiveDuration, FromPython: takeDuration}
}

func takeDuration(c pycall.Conv, v *wire.Value) time.Duration {
	if v.Kind == wire.KindInt || v.Kind == wire.KindFloat {
		if arrays.TakeReal(c, v, "") != 0 {
			c.Fail(core.Errorf(core.TypeError,
				"want a timedelta, got %v, which has no unit; pass datetime.timedelta(seconds=...)", v))
		}
		return 0
	}
	d, ok := TakeTime(c, v).(time.Duration)
	if !ok {
		c.FailType("a timedelta", v)
	}
	return d
}

// GiveDuration gives a timedelta.
func GiveDuration(c pycall.Conv, d time.Duration, out *wire.Value) {
	*out = wire.IntValue(int(d))
	out.Class = facts.DurationClass
}

// TakeTime returns a time.Time or a time.Duration, or nil if v is neither.
func TakeTime(c pycall.Conv, v *wire.Value) any {
	if v.Kind != wire.KindPython {
		return nil
	}
	parts := c.CallHook(wire.HookTime, v, "", facts.Plain).Items()
	switch len(parts) {
	case 0:
		return nil
	case 1: // the nanoseconds of a duration
		return time.Duration(Int64s.FromPython(c, &parts[0]))
	}
	return TimeOf(c, parts)
}

// TimeOf returns the time that has these parts.
func TimeOf(c pycall.Conv, parts []wire.Value) time.Time {
	moment := time.Unix(Int64s.FromPython(c, &parts[timeSeconds]), int64(parts[timeNanoseconds].Word))
	offset := int(parts[timeOffset].Word)
	abbreviation := Strings.FromPython(c, &parts[timeAbbreviation])
	place := Strings.FromPython(c, &parts[timePlace])
	if place != "" {
		if named := (zone{name: place}).location(); named != nil {
			// The two sides' databases may differ, and Python's offset is the one that the user has seen.
			if _, there := moment.In(named).Zone(); there == offset {
				return moment.In(named)
			}
		}
	}
	if offset == 0 && abbreviation == "UTC" {
		return moment.UTC()
	}
	return moment.In(zone{name: abbreviation, offset: offset, isFixed: true}.location())
}

// A zone is what Python says of a location.
type zone struct {
	name    string
	offset  int
	isFixed bool
}

// locations has one for each zone, since Go's == on times, and so its maps, compare the pointers.
var locations sync.Map

// location returns nil for a name that Go's database lacks.
func (z zone) location() *time.Location {
	known, ok := locations.Load(z)
	if !ok {
		location := time.FixedZone(z.name, z.offset)
		if !z.isFixed {
			location, _ = time.LoadLocation(z.name)
		}
		known, _ = locations.LoadOrStore(z, location)
	}
	return known.(*time.Location)
}

// LocationNamed returns the location for a zone as Arrow writes it: a name, an offset such as +05:30, or nothing for
// UTC. It returns nil for a name that Go's database lacks.
func LocationNamed(name string) *time.Location {
	if name == "" || name == "UTC" {
		return time.UTC
	}
	if parsed, err := time.Parse("-07:00", name); err == nil {
		_, offset := parsed.Zone()
		return zone{offset: offset, isFixed: true}.location()
	}
	return zone{name: name}.location()
}

// GiveTime gives an aware datetime.
func GiveTime(c pycall.Conv, moment time.Time, out *wire.Value) {
	if year := moment.Year(); year < 1 || year > 9999 {
		c.Fail(core.Errorf(core.RangeError, "%v is out of range for a datetime, which has the years 1 to 9999", moment))
	}
	GiveTimeParts(c, moment, out)
	out.Class = facts.TimeClass
}

// GiveTimeParts gives a time as the plain tuple that [TimeOf] reads.
func GiveTimeParts(c pycall.Conv, moment time.Time, out *wire.Value) {
	abbreviation, offset := moment.Zone()
	parts := c.Frame.SetSequence(out, wire.KindTuple, TimeParts)
	parts[timeSeconds] = wire.IntValue(int(moment.Unix()))
	parts[timeNanoseconds] = wire.IntValue(moment.Nanosecond())
	parts[timeOffset] = wire.IntValue(offset)
	c.Frame.SetText(&parts[timeAbbreviation], abbreviation)
	c.Frame.SetText(&parts[timePlace], placeOf(moment))
}

// placeOf returns the name of a time's location, or "" for a fixed offset, whose name may be anything.
func placeOf(moment time.Time) string {
	name := moment.Location().String()
	if moment.Location() == time.Local {
		return "Local"
	}
	if start, end := moment.ZoneBounds(); start.IsZero() && end.IsZero() && !strings.HasPrefix(name, "Etc/") {
		return ""
	}
	return name
}
