package pycolumn

import (
	"errors"
	"time"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/columnar"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// An objectDecoder converts a chunk of Python's objects, each by the rules for one argument.
type objectDecoder struct {
	c        pycall.Conv
	decoding *columnar.Decoding
	t        *columnar.Type
	objects  []wire.Value
}

var times, durations = pyvalue.Time(), pyvalue.Duration()

// decode is as [columnar.Decoder.Decode].
func (d objectDecoder) decode(from, n int, to columnar.Slots, isSkipped []bool) (done int, err error) {
	refusal := failures.CatchPanic(func() {
		for ; done < n; done++ {
			if v := &d.objects[from+done]; v.Kind == wire.KindNone {
				err = d.t.TakeNull(to.At(done), isSkipped, done)
			} else {
				err = d.take(d.t, v, to.At(done))
			}
			if err != nil {
				return
			}
		}
	})
	if refusal == nil {
		return done, err
	}
	// A codec's refusal starts with the argument's name, which the reader puts before the row instead.
	cause := errors.Unwrap(refusal)
	switch {
	case cause == nil || failures.PythonErrorIn(refusal) != nil:
		return done, refusal
	case core.ClassOf(cause) == core.TypeError:
		return done, mismatch(d.t, &d.objects[from+done])
	}
	return done, cause
}

func mismatch(t *columnar.Type, v *wire.Value) error {
	return &columnar.Mismatch{Want: t.String(), Got: v.String()}
}

// take stores an object in the variable at p.
func (d objectDecoder) take(t *columnar.Type, v *wire.Value, p unsafe.Pointer) error {
	switch {
	case v.Kind == wire.KindNone:
		return t.TakeNull(p, nil, 0)
	case t.Kind == columnar.Pointer:
		return d.take(t.Elem, v, t.NewPointee(p).First)
	case t.Kind == columnar.String && v.Kind == wire.KindStr:
		return d.decoding.SetText(t, p, v.Bytes())
	case (t.Kind == columnar.String || t.Kind == columnar.Bytes) && v.Kind == wire.KindBytes:
		return d.decoding.SetText(t, p, v.Bytes())
	case t.Kind == columnar.List || t.Kind == columnar.Bytes:
		return d.takeItems(t, v, p)
	case t.Kind == columnar.Struct && v.Kind == wire.KindDict:
		return d.takeFields(t, v.Items(), p)
	case t.Kind == columnar.Number || t.Kind == columnar.Bool:
		arrays.TakeNumber(d.c, v, t.DType, p)
	case t.Kind == columnar.Time:
		*(*time.Time)(p) = times.FromPython(d.c, v)
	case t.Kind == columnar.Duration:
		*(*time.Duration)(p) = durations.FromPython(d.c, v)
	default:
		return mismatch(t, v)
	}
	return nil
}

func (d objectDecoder) takeItems(t *columnar.Type, v *wire.Value, p unsafe.Pointer) error {
	sequence := v
	if v.Kind == wire.KindPython { // such as the ndarray that pandas makes of an Arrow list
		sequence = d.c.CallHook(wire.HookItems, v, "set", facts.Plain)
	}
	if !sequence.IsSequence() {
		return mismatch(t, v)
	}
	items := sequence.Items()
	slots, err := t.NewItems(p, len(items))
	for i := 0; err == nil && i < len(items); i++ {
		err = d.take(t.Elem, &items[i], slots.At(i))
	}
	return err
}

// takeFields fills in a struct from a dict's keys, each of which is followed by its value.
func (d objectDecoder) takeFields(t *columnar.Type, items []wire.Value, p unsafe.Pointer) error {
	names := make([]string, len(items)/2)
	for i := range names {
		names[i] = d.c.TakeString(&items[2*i])
	}
	matches, err := t.MatchFields(names)
	for i := 0; err == nil && i < len(matches); i++ {
		err = d.take(matches[i].Type, &items[2*matches[i].Column+1], unsafe.Add(p, matches[i].Offset))
	}
	return err
}
