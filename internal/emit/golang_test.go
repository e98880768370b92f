package emit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

func TestFunctionsShareAMapThatIsTheSame(t *testing.T) {
	e := extension()
	module := e.Modules[0]
	fit := *module.Functions[0]
	module.Functions = nil
	for _, variable := range []string{"p.Rate", "p.Seed", "p.Rate"} {
		fn := fit
		fn.Variables = map[string]*facts.Access{variable: {Mode: facts.Reads}}
		module.Functions = append(module.Functions, &fn)
	}
	files, err := Go(e, nil)
	require.NoError(t, err)
	source := string(files["calls.go"])
	assert.Contains(t, source, `var table0 = map[string]*facts.Access{"p.Rate": &facts.Access{Mode: 0x1}}`)
	assert.Contains(t, source, `var table1 = map[string]*facts.Access{"p.Seed": &facts.Access{Mode: 0x1}}`)
	assert.Equal(t, 2, strings.Count(source, "Variables: table0"))
	assert.Equal(t, 1, strings.Count(source, "Variables: table1"))
}
