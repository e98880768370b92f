package pycall

import (
	"reflect"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// Some Go types that have classes are also made from Python's own objects: times, and Arrow's data.

// foreignAs returns an argument that is no Go object as a T, if T has such a form and the argument is in it.
func foreignAs[T any](c *Call, v *value) (x T, ok bool) {
	t := reflect.TypeFor[T]()
	switch {
	case v.kind == kindObject || v.kind == kindNone:
	case t == reflect.TypeFor[*time.Time]():
		if moment, is := c.takeTime(v).(time.Time); is {
			return any(&moment).(T), true
		}
	case Arrow.FormOf != nil && Arrow.FormOf(t) != "":
		if imported := c.importArrow(v, t); imported != nil {
			if x, ok = imported.(T); !ok {
				c.fail(core.Errorf(core.TypeError, "want %v, got %v, which is a %T; cast it first", t, v, imported))
			}
		}
	}
	return x, ok
}

// takeTime returns a time.Time or a time.Duration, or nil if v is neither.
func (c *Call) takeTime(v *value) any {
	if v.kind != kindPython {
		return nil
	}
	parts := c.ask(hookTime, v, "", facts.Plain).items()
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return Number[time.Duration]().take(c, &parts[0])
	}
	moment := time.Unix(Number[int64]().take(c, &parts[0]), int64(parts[1].word))
	offset, name, place := int(parts[2].word), text.take(c, &parts[3]), text.take(c, &parts[4])
	if offset == 0 && name == "UTC" {
		return moment.UTC()
	}
	if location, err := time.LoadLocation(place); place != "" && err == nil {
		if _, there := moment.In(location).Zone(); there == offset {
			return moment.In(location)
		}
	}
	return moment.In(time.FixedZone(name, offset))
}

func isDuration[T any]() bool { return reflect.TypeFor[T]() == reflect.TypeFor[time.Duration]() }

// readDurations turns the timedeltas in v, or v itself, into numbers.
func (c *Call) readDurations(v *value) {
	v.each(kindPython, func(v *value) bool {
		if d, ok := c.takeTime(v).(time.Duration); ok {
			v.kind, v.word = kindInt, uint64(d)
		}
		return true
	})
}

// timeParts gives the seconds and nanoseconds since 1970, and the zone's offset and name.
func timeParts(c *Call) {
	moment := Receiver[*time.Time]("Time").Arg(c, 0)
	name, offset := moment.Zone()
	out := c.frame.sequence(&c.frame.result, kindTuple, 4)
	out[0], out[1], out[2] = intValue(int(moment.Unix())), intValue(moment.Nanosecond()), intValue(offset)
	c.frame.text(&out[3], name)
}
