package mapping

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

// matchesDefinedData reports whether m takes a type that is defined from a basic type or a container, as in `type IDs
// []int`.
func matchesDefinedData(m *Mapping) bool {
	matches := func(underlying types.Type) bool {
		return m.Match(types.NewNamed(types.NewTypeName(token.NoPos, nil, "Defined", nil), underlying, nil))
	}
	byteType := types.Universe.Lookup("byte").Type().(*types.Basic)
	for _, basic := range append(slices.Clone(types.Typ[types.Bool:types.UnsafePointer+1]), byteType) {
		list, array := types.NewSlice(basic), types.NewArray(basic, 2)
		if slices.ContainsFunc([]types.Type{
			basic, list, array, types.NewSlice(list), types.NewSlice(array), types.NewArray(array, 2),
			types.NewMap(basic, basic), types.NewMap(array, basic), types.NewMap(basic, types.NewStruct(nil, nil)),
		}, matches) {
			return true
		}
	}
	return false
}

// missing lists the parts that m needs and lacks.
func missing(m *Mapping) (parts []string) {
	seen := m.Memory != Hidden
	for _, part := range []struct {
		name  string
		lacks bool
	}{
		{"Names or Match", m.Names == nil && m.Match == nil},
		// No container can hold these.
		{"Only", m.Only == Anywhere && m.Memory&(Sequence|Channel|Reference|Hidden) != 0},
		{"Memory", m.Memory == 0},
		{"Base", m.Base == "" && m.Match != nil && matchesDefinedData(m)},
		{"Codec", seen && m.Codec == ""},
		{"Accepts", seen && m.Only != Result && m.Accepts == ""},
		{"Gives", seen && m.Only != Parameter && m.Gives == ""},
		{"InAny", m.InAny == 0},
		{"Names for InAny", m.InAny == Offered && m.Names == nil},
	} {
		if part.lacks {
			parts = append(parts, part.name)
		}
	}
	return parts
}

func TestEveryMappingIsWhole(t *testing.T) {
	assert.Equal(t, []string{"Names or Match", "Memory", "Codec", "Accepts", "Gives", "InAny"}, missing(new(Mapping)))
	for _, m := range All {
		assert.Empty(t, missing(m), "%+v", m)

		without := *m
		without.Only, without.Base = Anywhere, ""
		noticed := missing(&without)
		if m.Only != Anywhere {
			assert.True(t, slices.Contains(noticed, "Only") || slices.Contains(noticed, "Accepts"),
				"without Only: %+v", m)
		}
		if m.Base != "" && m.Match != nil {
			assert.Contains(t, noticed, "Base", "%+v", m)
		}
	}
}

func TestEveryCodecIsDeclared(t *testing.T) {
	declared := map[string]bool{}
	top, _ := filepath.Glob("../../pkg/pycall/*.go")
	below, _ := filepath.Glob("../../pkg/pycall/*/*.go")
	for _, name := range append(top, below...) {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil {
				declared[filepath.Base(filepath.Dir(name))+"."+fn.Name.Name] = true
			}
		}
	}
	for _, m := range All {
		assert.True(t, m.Memory == Hidden || declared[regexp.MustCompile(`^\w+\.\w+`).FindString(m.Codec)], m.Codec)
	}
}

func TestEveryNameIsATypeThatHasItsMapping(t *testing.T) {
	loaded := map[string]*types.Package{}
	packageOf := func(path string) *types.Package {
		if loaded[path] == nil {
			found, err := packages.Load(&packages.Config{Mode: packages.NeedTypes}, path)
			require.NoError(t, err)
			loaded[path] = found[0].Types
		}
		return loaded[path]
	}
	for _, m := range All {
		for _, name := range m.Names {
			named := Lookup(name, packageOf)
			assert.Same(t, m, Of(named), name)
			if types.IsInterface(named) && m.Memory&Header != 0 {
				assert.NotEmpty(t, m.Forms, "the analysis must know what stands behind %s", name)
			}
		}
		for _, form := range m.Forms {
			assert.NotNil(t, Lookup(form, packageOf), form)
		}
	}
}

func TestTheMostSpecificMappingWins(t *testing.T) {
	for spelling, want := range map[string]*Mapping{
		"bool": Bool, "uint8": Int, "float32": Float, "complex64": Complex, "string": String,
		"[]byte": Bytes, "[]uint8": Slice, "[4]byte": ByteArray, "[4]uint8": Array, "[][]byte": Rows,
		"[][]int": Rows, "[][][]int": List, "[]string": List, "[3]int": Array, "map[string]int": Map,
		"struct{}": Struct, "*struct{}": Pointer, "interface{ M() }": Interface, "any": Any, "func(int)": Func,
		"func(func(int) bool)": Seq, "func(func(error) bool)": Seq, "func(func(int, error) bool)": SeqOrError,
		"func(func(int, int) bool)": SeqOfPairs, "func(func() bool)": Func, "uintptr": Uintptr, "chan<- int": nil,
		"<-chan int": Receiving, "[][2]int": Records, "[]struct{ X int }": Records,
		"[]struct{ x int }": List, "[2][2]int": Array,
		"[2]string": FixedList, "map[int]struct{}": Set, "map[any]int": Map, "*int": Optional,
		"*[]int": Box, "**int": nil, "error": Error,
	} {
		value, err := types.Eval(token.NewFileSet(), nil, token.NoPos, spelling)
		require.NoError(t, err)
		assert.Same(t, want, Of(value.Type), spelling)
	}
}
