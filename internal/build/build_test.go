package build

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/internal/toolchain"
)

var python = toolchain.Python{Keywords: []string{"lambda"}, StandardModules: []string{"math"}}

func TestCheckName(t *testing.T) {
	for _, name := range []string{"a", "my_lib2", "_native", "Upper"} {
		assert.NoError(t, CheckName(name, python))
	}
	for _, name := range []string{"", "_", "2d", "my-lib", "a.b", "../a", "a b", "a\n", "naïve", "{{.X}}", "$(x)"} {
		assert.ErrorContains(t, CheckName(name, python), "not a valid Python package name", name)
	}
	assert.ErrorContains(t, CheckName("lambda", python), "is a Python keyword")
	assert.ErrorContains(t, CheckName("math", python), "hidden by Python's own module")
}

func TestDefaultNameCanBeImported(t *testing.T) {
	assert.Equal(t, "floats", DefaultName("floats", python))
	assert.NoError(t, CheckName(DefaultName("math", python), python))
	assert.NoError(t, CheckName(DefaultName("lambda", python), python))
}
