package pyobject

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/strided"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// dynamic is the ItemCodec of a container that came inside an interface, or holds numbers.
type dynamic struct{}

// DynamicContents converts the items of a container by reflection, where no codec was generated for them.
var DynamicContents = &pycall.Contents{Key: dynamicKey{}, Elem: dynamic{}, Mode: facts.Plain}

func (dynamic) GiveFrom(c pycall.Conv, variable reflect.Value, out *wire.Value) {
	if shape, _ := reflection.Unnest(variable.Type()); len(shape) > 1 && reflection.IsNumbers(variable.Type()) {
		giveBlockCopy(c, variable, strided.BlockOf(variable.Type()), out)
		return
	}
	giveAny(c, &descent{root: variable}, variable, 0, out)
}

func (d dynamic) GiveHeld(c pycall.Conv, at handles.Location, out *wire.Value) {
	t := at.Variable.Type()
	class := classOf[reflect.PointerTo(t)]
	switch {
	case t.Kind() == reflect.Interface:
		holdBoxed(c, at, d, out)
	case reflection.IsNumbers(t) && t.Kind() == reflect.Array && !class.isLive && t.Elem() != reflect.TypeFor[byte]():
		HoldNumbers(c, at, strided.BlockOf(t), out)
	case !isPartType(c, t):
		d.GiveFrom(c, at.Variable, out)
	case t.Kind() == reflect.Struct:
		HoldStruct(c, at, class.number, class.byValue || at.Link == handles.AsBoxed, out)
	case class.isLive:
		GiveLive(c, at, class.contents, class.number, out)
	case class.contents != nil:
		GiveLive(c, at, class.contents, 0, out)
	default:
		GiveLive(c, at, DynamicContents, 0, out)
	}
}

func (d dynamic) TakeInto(c pycall.Conv, v *wire.Value, variable reflect.Value) {
	t := variable.Type()
	if v.Kind == wire.KindObject && takeLive(c, v, variable) {
		return
	}
	switch items := v.Items(); {
	case reflection.IsNumbers(t) && t.Kind() == reflect.Array:
		if v.Kind == wire.KindBytes {
			v = c.CallHook(wire.HookAny, v, "", facts.Own)
		}
		arrays.FillBlock(c, reflection.SpanAt(variable).Bytes(), v, strided.BlockOf(t))
	case reflection.IsNumbers(t):
		EnumCheck(t)(c, v)
		arrays.TakeNumber(c, v, strided.BlockOf(t).DType, variable.Addr().UnsafePointer())
	case t.Kind() == reflect.Slice && v.IsSequence():
		variable.Set(reflect.MakeSlice(t, len(items), len(items)))
		for i := range items {
			d.TakeInto(c, &items[i], variable.Index(i))
		}
	case t.Kind() == reflect.Map && v.Kind == wire.KindDict:
		variable.Set(pyvalue.TakeEntries(c, items, t, DynamicContents))
	default:
		takeAnyAs(c, v, variable)
	}
}

// takeAnyAs sets a variable to what an any would make of a value, if that fits.
func takeAnyAs(c pycall.Conv, v *wire.Value, variable reflect.Value) {
	t := variable.Type()
	canBeNil := t.Kind() == reflect.Interface || t.Kind() == reflect.Pointer || reflection.IsSliceOrMap(t.Kind())
	switch x := reflect.ValueOf(takeAny(c, v)); {
	case !x.IsValid() && canBeNil:
		variable.SetZero()
	case x.IsValid() && x.Type().AssignableTo(t):
		variable.Set(x)
	case x.Kind() == reflect.String && t.Kind() == reflect.String:
		variable.SetString(x.String())
	case x.Kind() == reflect.Pointer && x.Type().Elem() == t:
		variable.Set(x.Elem())
	default:
		c.FailType("a Go "+t.String(), v)
	}
}

// dynamicKey is dynamic for the keys of a map.
type dynamicKey struct{ dynamic }

func (d dynamicKey) TakeInto(c pycall.Conv, v *wire.Value, variable reflect.Value) {
	if variable.Type() != reflect.TypeFor[any]() {
		d.dynamic.TakeInto(c, v, variable)
		return
	}
	key := takeAnyKey(c, v)
	variable.Set(reflect.ValueOf(&key).Elem())
}

func (dynamicKey) GiveFrom(c pycall.Conv, variable reflect.Value, out *wire.Value) {
	giveAnyKey(c, &descent{root: variable}, variable, 0, out)
}
