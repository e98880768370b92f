package pycall

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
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
		if structs := c.ask(hookArrow, v, Arrow.FormOf(t), facts.Plain).items(); structs != nil {
			imported, err := Arrow.Import(t, address(structs[0].word), address(structs[1].word))
			c.must(err)
			core.CollectSoon(true)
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

// Arrow is filled in by the generated code of a module that uses arrow-go, on which this package must not depend.
// A form is "array", "stream" or "schema". Its structs are those of Arrow's C data interface: a schema and an array, or one.
var Arrow struct {
	FormOf func(t reflect.Type) string // "" if t is none of Arrow's
	Import func(t reflect.Type, first, second unsafe.Pointer) (any, error)
	Export func(x any, form string, first, second unsafe.Pointer)
}

func address(word uint64) unsafe.Pointer { return unsafe.Pointer(core.At[byte](uintptr(word))) }

func exportArrow(c *Call) {
	x, _ := objectAs[any](c, c.arg(0))
	Arrow.Export(x, text.Arg(c, 1), address(Number[uint64]().Arg(c, 2)), address(Number[uint64]().Arg(c, 3)))
}

// Foreign returns a handle on read-only memory that is not Go's. release runs once that is closed, and Python has
// dropped every result that lies inside the memory.
func Foreign(memory []byte, release func()) (*dlpack.Tensor, error) {
	d := elements{unsafe.Pointer(unsafe.SliceData(memory)), []int{len(memory), 1}, dlpack.DTypeOf[byte]()}.descriptor()
	t, err := dlpack.Adopt(&d, dlpack.ReadOnly, releaser(release))
	if err == nil {
		_, err = dlpack.ViewOf[byte](t) // which makes it known to dlpack.Lookup
		core.Dropped(len(memory))
	}
	return t, err
}

type releaser func()

func (r releaser) Release() { r() }
