package program

import (
	"go/format"
	"go/parser"
	"go/token"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyTablesOfConstantsAreEmptied(t *testing.T) {
	const unchanged = ""
	for source, want := range map[string]string{
		`var t = [3]int{1, -2, 3}`:                        `var t = [3]int{}`,
		`var t = map[string][]int{"a": {1}}`:              `var t = map[string][]int{}`,
		`var t = &T{Sizes: []int{1, 2}, Run: run}`:        `var t = &T{Sizes: []int{}, Run: run}`,
		`var t = [...][2]int{{1, 2}, {3, 4}}`:             `var t = [...][2]int{{}, {}}`,
		`var t = [...]int{1, 2}`:                          unchanged,
		`var t = []func(){run}`:                           unchanged,
		`var t = []int{math.MaxInt8}`:                     unchanged,
		`var t = func() []int { return []int{1, 2, 3} }`:  unchanged,
		`func table() []int { return []int{1, 2, 3, 4} }`: unchanged,
	} {
		fset := token.NewFileSet()
		file, err := parser.ParseFile(fset, "", "package p; "+source, 0)
		require.NoError(t, err)
		emptyTables(file)
		var got strings.Builder
		require.NoError(t, format.Node(&got, fset, file.Decls[0]))
		if want == unchanged {
			want = source
		}
		assert.Equal(t, want, got.String())
	}
}
