package symbol

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const source = `package lib

import "unsafe"

type (
	hidden     struct{ next *hidden }
	Pair[K, V any] struct{ k K; v V }
	Alias      = []hidden
)

var (
	v0  byte
	v1  uint16
	v2  unsafe.Pointer
	v3  error
	v4  any
	v5  *hidden
	v6  Alias
	v7  [3][]int
	v8  [4][]int
	v9  map[string]<-chan int
	v10 map[string]chan int
	v11 func()
	v12 func(int, ...string) (hidden, error)
	v13 func(int, []string) (hidden, error)
	v14 struct{ hidden; x int "tag" }
	v15 struct{ hidden hidden; x int "tag" }
	v16 struct{ hidden; x int }
	v17 interface{ error; secret(hidden) }
	v18 Pair[int, Pair[string, *hidden]]
	v19 Pair[int, int]
)

func Generic[T any](x []T) {
	type hidden struct{}
	var local []hidden
	_ = local
}
`

// check loads the source afresh, as another process would.
func check(t *testing.T) (*types.Package, *Table) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "lib.go", source, 0)
	require.NoError(t, err)
	pkg, err := (&types.Config{Importer: importer.Default()}).Check("example.com/lib", fset, []*ast.File{file}, nil)
	require.NoError(t, err)
	return pkg, NewTable(func(path string) *types.Package { return map[string]*types.Package{pkg.Path(): pkg}[path] })
}

func TestAnotherLoadFindsEachTypeAndVariable(t *testing.T) {
	first, firstTable := check(t)
	second, secondTable := check(t)
	names := map[Name]bool{}
	for _, variable := range first.Scope().Names() {
		if !strings.HasPrefix(variable, "v") {
			continue
		}
		want := second.Scope().Lookup(variable)
		name, err := firstTable.NameOfObject(first.Scope().Lookup(variable))
		require.NoError(t, err)
		assert.Same(t, want, secondTable.Object(name))

		name, err = firstTable.NameOfType(first.Scope().Lookup(variable).Type())
		require.NoError(t, err)
		got, err := secondTable.Type(name)
		require.NoError(t, err)
		assert.True(t, types.Identical(want.Type(), got), "%s became %s", want, got)
		names[name] = true
	}
	assert.Len(t, names, 20)
}

func TestWhatAFunctionDeclaresHasNoName(t *testing.T) {
	pkg, table := check(t)
	scope := pkg.Scope().Lookup("Generic").(*types.Func).Scope()
	for _, variable := range []string{"x", "local"} {
		_, err := table.NameOfType(scope.Lookup(variable).Type())
		assert.ErrorIs(t, err, ErrUnnamed, variable)
		_, err = table.NameOfObject(scope.Lookup(variable))
		assert.ErrorIs(t, err, ErrUnnamed, variable)
	}
}
