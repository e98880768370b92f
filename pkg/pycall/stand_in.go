package pycall

import (
	"reflect"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
)

// Generated code cannot write some types, such as unexported ones. It converts a stand-in, which is a type that it can
// write, and this file moves values between the two by reflection.

// Invoke calls fn on the variables that args point to, and sets those that results point to.
func Invoke(call *Call, fn reflect.Value, args, results []any) {
	c := call.ForResult()
	if !fn.IsValid() {
		c.FailType("an object of its own class", c.Arg(0))
	}
	in := make([]reflect.Value, len(args))
	for i := range args {
		in[i] = reflect.New(fn.Type().In(i)).Elem()
		assignStandIn(c, in[i], reflect.ValueOf(args[i]).Elem())
	}
	invoke := fn.Call
	if fn.Type().IsVariadic() {
		invoke = fn.CallSlice
	}
	for i, result := range invoke(in) {
		assignStandIn(c, reflect.ValueOf(results[i]).Elem(), result)
	}
	// The function may have written to a slice that is a copy of its stand-in.
	for i, given := range in {
		if ours := reflect.ValueOf(args[i]).Elem(); ours.Kind() == reflect.Slice && !given.CanConvert(ours.Type()) {
			assignItems(c, ours, given)
		}
	}
}

// Assign is how an accessor sets a variable of a real type from its stand-in, or the other way round.
func Assign(c *Call, to, from reflect.Value) { assignStandIn(ForAccessor(c), to, from) }

// ForAccessor returns the context of the value that a setter assigns, or of the object that a getter reads.
func ForAccessor(c *Call) Conv {
	if len(c.Fn.Params) == 0 {
		return c.ForResult()
	}
	return c.ForArg(len(c.Fn.Params) - 1)
}

// assignStandIn sets a variable of a real type from its stand-in, or the other way round.
func assignStandIn(c Conv, to, from reflect.Value) {
	if !to.IsValid() || !from.IsValid() {
		c.FailType("an object of its own class", c.Arg(0))
	}
	want := to.Type()
	if from.Kind() == reflect.Interface {
		from = from.Elem()
	}
	if !from.IsValid() { // it was a nil interface
		if want.Kind() == reflect.Struct {
			c.Fail(core.Errorf(core.TypeError, "want %v, got None", want))
		}
		to.SetZero()
		return
	}
	switch got := from.Type(); {
	case got.AssignableTo(want):
		to.Set(from)
	case got.Kind() == reflect.Pointer && got.Elem().AssignableTo(want):
		to.Set(from.Elem())
	case want.Kind() == reflect.Pointer && got == want.Elem() && from.CanAddr():
		to.Set(from.Addr())
	case got.Kind() != want.Kind() || got.Kind() == reflect.Pointer || got.Kind() == reflect.Struct:
		if want.Kind() != reflect.Interface || !reflect.PointerTo(got).Implements(want) {
			c.Fail(core.Errorf(core.TypeError, "want %v, got a Go %v", want, got))
		}
		to.Set(reflection.VariableOf(from).Addr())
	case got.ConvertibleTo(want):
		to.Set(from.Convert(want))
	case got.Kind() == reflect.Slice && !from.IsNil():
		to.Set(reflect.MakeSlice(want, from.Len(), from.Len()))
		fallthrough
	case got.Kind() == reflect.Array:
		assignItems(c, to, from)
	case got.Kind() == reflect.Map && !from.IsNil():
		to.Set(reflect.MakeMapWithSize(want, from.Len()))
		for key, item := range from.Seq2() {
			k, x := reflect.New(want.Key()).Elem(), reflect.New(want.Elem()).Elem()
			assignStandIn(c, k, key)
			assignStandIn(c, x, item)
			to.SetMapIndex(k, x)
		}
	case got.Kind() == reflect.Func:
		c.Fail(core.Errorf(core.TypeError, "want %v, got a Go %v", want, got))
	default:
		to.SetZero()
	}
}

func assignItems(c Conv, to, from reflect.Value) {
	for i := range from.Len() {
		assignStandIn(c, to.Index(i), from.Index(i))
	}
}
