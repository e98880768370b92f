package pycall

import (
	"slices"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// The analysis assumes that Go implements every interface, and that a container is the call's own. These are the facts for a
// call of which that may not hold.
type factVariants struct{ withPythonImpl, withGoContainer *Function }

// KeptImplementations counts the Python objects that Go keeps behind its interfaces.
var KeptImplementations atomic.Int64

func variantsOf(fn *Function) *factVariants {
	fills := func(p facts.Param) bool { return p.StoresOtherArgs }
	if !slices.ContainsFunc(fn.Params, fills) && !slices.ContainsFunc(fn.Params, func(p facts.Param) bool { return p.Exposure != 0 }) {
		return nil
	}
	exposed, filled := *fn, *fn
	exposed.Params = slices.Clone(fn.Params)
	for i := range exposed.Params {
		p := &exposed.Params[i]
		p.Written, p.Kept = p.Written || p.Exposure != 0, p.Kept || p.Exposure == facts.ByReference
	}
	filled.Params = slices.Clone(exposed.Params)
	for i := range filled.Params {
		if slices.ContainsFunc(fn.Params[:i], fills) || slices.ContainsFunc(fn.Params[i+1:], fills) {
			filled.Params[i].Kept = true
		}
	}
	return &factVariants{&exposed, &filled}
}

// selectFacts picks the facts that hold for the call's arguments.
func selectFacts(c *Call, d *factVariants) {
	inPython, filled := KeptImplementations.Load() > 0, false
	for i := range c.Fn.Params {
		inPython = inPython || c.Fn.Params[i].Implementable && c.Arg(i).IsPythons()
		filled = filled || c.Fn.Params[i].StoresOtherArgs && c.Frame.HasParts != 0 && c.Arg(i).HasParts()
	}
	switch {
	case filled:
		c.Fn = d.withGoContainer
	case inPython:
		c.Fn = d.withPythonImpl
	default:
		for i := range c.Fn.Params {
			if !c.Fn.Params[i].Written {
				c.Arg(i).Each(wire.KindTensor, func(v *wire.Value) bool { v.Flags |= wire.FlagUnchanged; return true })
			}
		}
	}
}
