package pycall

import (
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// describe tells C how to call the function with some key.
func describe(c Conv) {
	key := c.ForArg(0).TakeString(c.Arg(0))
	fn := FunctionNamed(key)
	if fn == nil {
		// It is a built-in of a feature that is not linked, for which a pickle from another build may ask.
		failures.AbortCall(core.Errorf(core.ValueError, "this build of the package has nothing that needs %q", key))
	}
	d := wire.Description{
		Number:        fn.number,
		Label:         fn.Label,
		IsVariadic:    fn.Variadic,
		IsConstructor: fn.IsConstructor,
		ShortUpTo:     fn.ShortUpTo,
	}
	for i := range fn.Params {
		d.Params = append(d.Params, describeParam(fn, &fn.Params[i]))
	}
	if fn.Field != nil {
		found, _ := handles.Structs[fn.Field.Class].Pointer.Elem().FieldByName(fn.Field.Name)
		dtype, _ := reflection.DTypeOf(found.Type)
		d.Field = &wire.FieldDescription{Class: fn.Field.Class, Offset: found.Offset, DType: dtype}
	}
	c.Frame.GiveDescription(d)
}

func describeParam(fn *Function, p *facts.Param) wire.ParamDescription {
	d := wire.ParamDescription{
		Name:        p.Name,
		Where:       fn.where(p),
		Mode:        p.Mode,
		IsWritten:   p.Written || p.Exposure != 0,
		IsOptional:  p.Optional,
		IsCount:     p.IsCount,
		TakesColumn: p.TakesColumn,
		PackedClass: p.PackedClass,
	}
	if p.PackedClass != 0 {
		d.PackedSize = handles.Structs[p.PackedClass].Pointer.Elem().Size()
	}
	return d
}
