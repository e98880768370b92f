package pycall

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// usageOf returns whether each parameter is written, and whether it is kept.
func usageOf(fn *Function) (written, kept []bool) {
	for _, p := range fn.Params {
		written = append(written, p.Written)
		kept = append(kept, p.Kept)
	}
	return written, kept
}

func TestMostFunctionsHaveNoVariants(t *testing.T) {
	assert.Nil(t, variantsOf(&Function{Params: make([]facts.Param, 2)}))
}

func TestPythonMayWriteWhatIsExposedAndKeepWhatItGetsByReference(t *testing.T) {
	fn := &Function{Params: make([]facts.Param, 3)}
	fn.Params[1].Exposure = facts.AsCopy
	fn.Params[2].Exposure = facts.ByReference
	before := slices.Clone(fn.Params)
	written, kept := usageOf(variantsOf(fn).withPythonImpl)
	assert.Equal(t, []bool{false, true, true}, written)
	assert.Equal(t, []bool{false, false, true}, kept)
	assert.Equal(t, before, fn.Params)
}

func TestAGoContainerKeepsTheOtherArguments(t *testing.T) {
	fn := &Function{Params: make([]facts.Param, 3)}
	fn.Params[1].StoresOtherArgs = true
	variants := variantsOf(fn)
	_, kept := usageOf(variants.withGoContainer)
	assert.Equal(t, []bool{true, false, true}, kept)
	_, kept = usageOf(variants.withPythonImpl)
	assert.Equal(t, []bool{false, false, false}, kept)
}

func TestACallGetsTheFactsForWhoeverImplementsItsInterface(t *testing.T) {
	// call returns whether the exposed tensor counts as written, and the flags that C finds on it.
	call := func(implementation uint32) (isWritten bool, flags uint32) {
		params := make([]facts.Param, 2)
		params[1].Exposure = facts.AsCopy
		params[0].Implementable = true
		dispatch(&Function{Params: params, Run: func(c *Call) {
			isWritten = c.Fn.Params[1].Written
			flags = uint32(c.Arg(1).Flags)
		}}, wire.Value{Kind: implementation}, wire.Value{Kind: wire.KindTensor})
		return isWritten, flags
	}
	isWritten, flags := call(wire.KindNone)
	assert.False(t, isWritten)
	assert.EqualValues(t, wire.FlagUnchanged, flags)

	isWritten, flags = call(wire.KindPython)
	assert.True(t, isWritten)
	assert.Zero(t, flags)

	keptImplementations.Add(1)
	defer keptImplementations.Add(-1)
	isWritten, _ = call(wire.KindNone)
	assert.True(t, isWritten, "Go may call an implementation that it has kept")
}
