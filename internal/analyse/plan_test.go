package analyse

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/internal/mapping"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

var loadPlanned = sync.OnceValues(func() (*Extension, error) { return load(".", "./testdata/planned") })

// planned returns a function of testdata/planned, by its Python name.
func planned(t *testing.T, name string) *Function {
	e, err := loadPlanned()
	require.NoError(t, err)
	return functionOf(t, e, name)
}

func TestTheModeOfAFirstParameter(t *testing.T) {
	for name, want := range map[string]facts.Mode{
		"text":          facts.Plain,
		"half":          facts.Numbers,
		"sum":           facts.Vector,
		"clear":         facts.Lend,
		"shaped":        facts.Lend,
		"generic":       facts.Lend,
		"rest":          facts.Lend,
		"lookup":        facts.Lend,
		"handle":        facts.Own,
		"count":         facts.Structs,
		"count_rest":    facts.Plain,
		"call":          facts.Python,
		"call_rest":     facts.Python,
		"series_length": facts.Views,
	} {
		assert.Equal(t, want, planned(t, name).Params[0].Mode, name)
	}
}

func TestATensorIsOwnedWhilePythonMayRun(t *testing.T) {
	for _, name := range []string{"with_callable", "with_interface", "with_sequence", "steps"} {
		assert.Equal(t, facts.Own, planned(t, name).Params[0].Mode, name)
	}
}

func TestAListStaysInTheFrameOnlyIfNothingCanReferToItLater(t *testing.T) {
	for name, want := range map[string]bool{
		"sum": true, "keep": false, "copied": false, "fails": false, "head": false, "labelled": false, "spawn": false,
	} {
		p := planned(t, name).Params[0]
		assert.Equal(t, facts.Vector, p.Mode, name)
		assert.Equal(t, want, p.Transient, name)
	}
	assert.False(t, planned(t, "clear").Params[0].Transient, "it is not packed at all")
}

func TestStructsArePackedOnlyIfGoDoesNotWriteThem(t *testing.T) {
	count := planned(t, "count")
	point := count.typeOf(count.Params[0]).Elem.Class
	assert.GreaterOrEqual(t, point.Number, facts.FirstClass)
	assert.Equal(t, point.Number, count.Params[0].PackedClass)
	assert.Zero(t, planned(t, "move").Params[0].PackedClass)
	assert.Zero(t, planned(t, "count_rest").Params[0].PackedClass)
}

func TestModeIsTheMostThatAnyPartNeeds(t *testing.T) {
	float := &Type{Mapping: mapping.Float}
	floats := &Type{Mapping: mapping.Slice, Elem: float}
	tensors := &Type{Mapping: mapping.List, Elem: &Type{Mapping: mapping.Tensor}}
	assert.Equal(t, facts.Plain, ModeFor(float))
	assert.Equal(t, facts.Lend, ModeFor(&Type{Mapping: mapping.Map, Key: float, Elem: floats}))
	assert.Equal(t, facts.Own, ModeFor(floats, tensors))
}

func TestOnlyTheContainersOfACallableAreReadBack(t *testing.T) {
	ofSlice := planned(t, "with_callable").Instances[0].Params[1].Signature
	assert.Equal(t, facts.Plain, ofSlice.ParamsMode())
	assert.Equal(t, facts.Lend, ofSlice.ResultsMode())

	ofMap := planned(t, "call").Instances[0].Params[0].Signature
	assert.Equal(t, facts.Lend, ofMap.ParamsMode())
	assert.Equal(t, facts.Plain, ofMap.ResultsMode())
}

func TestTheItemsOfAViewAreOwnedIfTheyHoldTensors(t *testing.T) {
	params := planned(t, "lookup").Instances[0].Params
	assert.True(t, params[0].MayBeView())
	assert.Equal(t, facts.Views, params[0].ItemMode())
	assert.Equal(t, facts.Plain, params[1].ItemMode())
}

func TestACallClosesItsTensorsUnlessItIsAnAccessor(t *testing.T) {
	for name, want := range map[string]bool{"handle": true, "shared": false, "head": false} {
		fn := planned(t, name)
		assert.Equal(t, want, fn.MustClose(fn.Instances[0].Results[0]), name)
	}
}

func TestGoCallsDirectlyWhatNeedsNothingFromTheCallPath(t *testing.T) {
	for name, want := range map[string]bool{
		"half": true, "sum": true, "clear": true,
		"keep": false, "copied": false, "shaped": false, "head": false, "spawn": false, "generic": false,
		"handle": false,
	} {
		assert.Equal(t, want, planned(t, name).CanCallDirectly(), name)
	}
}
