package facts

import (
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the runtime package's _numbers.py")

const (
	numbersModule = "../../../python/dlpackgo/runtime/_numbers.py"
	numbersHeader = `"""The numbers that Go and Python share.

Do not edit. pkg/pycall/facts/numbers.go describes them, and says how to render this module again.
"""
`
)

func TestPythonHasTheSameNumbers(t *testing.T) {
	want := renderNumbers(t)
	if *update {
		require.NoError(t, os.WriteFile(numbersModule, []byte(want), 0o644))
	}
	got, err := os.ReadFile(numbersModule)
	require.NoError(t, err)
	assert.Equal(t, want, strings.ReplaceAll(string(got), "\r\n", "\n"), "run this test with -update")
}

// renderNumbers returns the constants of numbers.go as a Python module.
func renderNumbers(t *testing.T) string {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "numbers.go", nil, parser.ParseComments)
	require.NoError(t, err)
	pkg, err := new(types.Config).Check("facts", files, []*ast.File{file}, nil)
	require.NoError(t, err)

	var module strings.Builder
	module.WriteString(numbersHeader)
	for _, decl := range file.Decls {
		group, ok := decl.(*ast.GenDecl)
		if !ok || group.Tok != token.CONST {
			continue
		}
		module.WriteString("\n")
		for line := range strings.Lines(group.Doc.Text()) {
			module.WriteString("# " + line)
		}
		for _, spec := range group.Specs {
			for _, name := range spec.(*ast.ValueSpec).Names {
				value := pkg.Scope().Lookup(name.Name).(*types.Const).Val()
				fmt.Fprintf(&module, "%s = %v\n", pythonName(name.Name), value)
			}
		}
	}
	return module.String()
}

var wordStart = regexp.MustCompile(`\B[A-Z][a-z]`)

// pythonName turns JAXForm into JAX_FORM.
func pythonName(goName string) string {
	goName = strings.ReplaceAll(goName, "NumPy", "Numpy")
	return strings.ToUpper(wordStart.ReplaceAllString(goName, "_$0"))
}
