package build

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyADebugBuildIsCompiledWithDWARF(t *testing.T) {
	assert.Equal(t, "all=-dwarf=false", defaultFlags(Options{}).Value("gcflags"))
	assert.Equal(t, "all=-dwarf=false", defaultFlags(Options{IsLocal: true}).Value("gcflags"))
	assert.Empty(t, defaultFlags(Options{Debug: true}))
}
