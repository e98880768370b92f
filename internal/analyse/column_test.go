package analyse

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichFunctionsTakeColumns(t *testing.T) {
	for name, want := range map[string]bool{
		"of_cells": true, "half": true,
		"of_nothing": false, "of_list": false, "of_rest": false, "of_uint8": false,
		"of_complex": false, "to_map": false, "to_chain": false, "to_url": false, "to_shape": false,
	} {
		assert.Equal(t, want, planned(t, name).Instances[0].TakesColumns, name)
	}
}

func TestAColumnIsLookedForWhereItsErrorCanSayWhy(t *testing.T) {
	assert.True(t, planned(t, "to_url").Params[0].TakesColumn)
	assert.False(t, planned(t, "of_complex").Params[0].TakesColumn, "it is an array there")
}

func TestAReceiverIsNoColumn(t *testing.T) {
	word := planned(t, "of_word").Instances[0].Params[0].Class
	pad, trim := word.Methods[0], word.Methods[1]
	assert.Equal(t, []bool{false, true}, []bool{pad.Params[0].TakesColumn, pad.Params[1].TakesColumn})
	assert.False(t, trim.Instances[0].TakesColumns)
}

func TestComplexNumbersComeFromATableButMakeNone(t *testing.T) {
	waves := planned(t, "to_waves").Instances[0].Results[0]
	assert.True(t, waves.TakesRows())
	assert.False(t, waves.CanBeFrame())
}

func TestFieldsAreNamedAtAnyDepth(t *testing.T) {
	assert.Equal(t, map[string][]string{"Name HTTPs Inner": {"name", "https", "inner"}, "Sum": {"sum"}},
		ColumnFields(planned(t, "of_cells").Instances[0].Results))
}
