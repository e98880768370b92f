package pycall

import (
	"slices"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// The analysis assumes that Go implements every interface, and that a container is the call's own. A factVariants has
// the facts for the calls in which that may not hold.
type factVariants struct {
	withPythonImpl  *Function // Python may implement an interface, and so write or keep the arguments exposed to it
	withGoContainer *Function // also, the function may store its arguments in a container that Go holds
}

// keptImplementations counts the Python objects that Go keeps behind its interfaces.
var keptImplementations atomic.Int64

// CountKeptImplementation adds 1 or -1 to that count.
func CountKeptImplementation(delta int64) { keptImplementations.Add(delta) }

// variantsOf returns nil if the function's facts hold for all arguments.
func variantsOf(fn *Function) *factVariants {
	storesOthers := func(p facts.Param) bool { return p.StoresOtherArgs }
	isExposed := func(p facts.Param) bool { return p.Exposure != 0 }
	if !slices.ContainsFunc(fn.Params, storesOthers) && !slices.ContainsFunc(fn.Params, isExposed) {
		return nil
	}
	pythonImpl, goContainer := *fn, *fn
	pythonImpl.Params = slices.Clone(fn.Params)
	for i := range pythonImpl.Params {
		p := &pythonImpl.Params[i]
		p.Written = p.Written || p.Exposure != 0
		p.Kept = p.Kept || p.Exposure == facts.ByReference
	}
	goContainer.Params = slices.Clone(pythonImpl.Params)
	for i := range goContainer.Params {
		if slices.ContainsFunc(fn.Params[:i], storesOthers) || slices.ContainsFunc(fn.Params[i+1:], storesOthers) {
			goContainer.Params[i].Kept = true
		}
	}
	return &factVariants{withPythonImpl: &pythonImpl, withGoContainer: &goContainer}
}

// selectFacts picks the facts that hold for the call's arguments.
func selectFacts(c *Call, variants *factVariants) {
	hasPythonImpl := keptImplementations.Load() > 0
	hasGoContainer := false
	for i := range c.Fn.Params {
		p := &c.Fn.Params[i]
		hasPythonImpl = hasPythonImpl || p.Implementable && c.Arg(i).IsPythons()
		hasGoContainer = hasGoContainer || p.StoresOtherArgs && c.Frame.HasParts != 0 && c.Arg(i).HasParts()
	}
	switch {
	case hasGoContainer:
		c.Fn = variants.withGoContainer
	case hasPythonImpl:
		c.Fn = variants.withPythonImpl
	default:
		// C was told that an exposed argument is written, and in this call it is not.
		for i := range c.Fn.Params {
			if !c.Fn.Params[i].Written {
				c.Arg(i).Each(wire.KindTensor, func(v *wire.Value) bool {
					v.Flags |= wire.FlagUnchanged
					return true
				})
			}
		}
	}
}
