package snippet

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(t *testing.T, text string) (name string, file *File, err error) {
	name = filepath.Join(t.TempDir(), "my text.go")
	require.NoError(t, os.WriteFile(name, []byte(text), 0o666))
	file, err = Read(name)
	return name, file, err
}

func TestEveryPlaceAndCommentStays(t *testing.T) {
	const function = "//dlpackgo:parallel\n  func F() { fmt.Println() }\n"
	for text, want := range map[string]struct {
		pkg  string
		line int
	}{
		function:                                    {"cell", 2},
		"\uFEFF" + function:                         {"cell", 2},
		"// Doc.\r\npackage lib\r\n" + function:     {"lib", 4},
		"package main // pasted\n" + function:       {"cell", 3},
		"import \"os\"\nvar _ os.File\n" + function: {"cell", 4},
	} {
		name, file, err := read(t, text)
		require.NoError(t, err)
		fset := token.NewFileSet()
		parsed, err := parser.ParseFile(fset, "cell.go", file.Source, parser.ParseComments)
		require.NoError(t, err)

		f := parsed.Decls[len(parsed.Decls)-1].(*ast.FuncDecl)
		at := fset.Position(f.Pos())
		assert.Equal(t, []any{want.pkg, name, want.line, 3}, []any{parsed.Name.Name, at.Filename, at.Line, at.Column})
		assert.Equal(t, "//dlpackgo:parallel", f.Doc.List[len(f.Doc.List)-1].Text)
		assert.Contains(t, pathsOf(parsed), "fmt")
	}
}

func TestMissingImportsAreAdded(t *testing.T) {
	for text, want := range map[string][]string{
		"var _ = rand.IntN(3)":                             {"math/rand/v2"},
		"var _, _ = rand.Reader, slog.Info":                {"crypto/rand", "log/slog"},
		"func F(dlpack.View[int8], *mat.Dense)":            {alwaysAtHand[0], "gonum.org/v1/gonum/mat"},
		"func F(mat struct{ X int }) int { return mat.X }": nil,
		"import mat \"math\"\nvar _ = mat.Pi":              {"math"},
		"import \"example.com/mat/v2\"\nvar _ = mat.Pi":    {"example.com/mat/v2"},
	} {
		_, file, err := read(t, text)
		require.NoError(t, err)
		assert.Equal(t, want, file.Imports, text)
	}
}

func TestASyntaxErrorNamesTheTextsOwnLine(t *testing.T) {
	name, _, err := read(t, "func F() int {\n\treturn 1 +\n}\n")
	assert.EqualError(t, err, name+":3:1: expected operand, found '}'")
}
