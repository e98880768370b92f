package flow

import (
	"go/types"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// copyCauses lists what could cost a copy in a package, one to a line: "mat.Dense.Copy a written".
// It covers functions, and the methods of structs and interfaces, promoted ones included.
func copyCauses(p *Program) (causes []string, functions int) {
	add := func(name string, fn *types.Func, s Summary) {
		functions++
		for i, param := range s.Params {
			prefix := p.Roots[0].Name + "." + name + " " + fn.Signature().Params().At(i).Name()
			if param.Kept != "" {
				causes = append(causes, prefix+" kept")
			}
			if param.Written != "" {
				causes = append(causes, prefix+" written")
			}
			if len(param.Results) > 0 {
				causes = append(causes, prefix+" returned")
			}
		}
	}
	for _, name := range p.Roots[0].Types.Scope().Names() {
		obj := lookup(p, name)
		if fn, ok := obj.(*types.Func); ok && obj.Exported() {
			add(name, fn, p.Function(fn, nil))
		} else if _, ok := obj.(*types.TypeName); ok && obj.Exported() {
			recv := obj.Type()
			if !types.IsInterface(recv) {
				recv = types.NewPointer(recv)
			}
			for sel := range types.NewMethodSet(recv).Methods() {
				if fn := sel.Obj().(*types.Func); fn.Exported() {
					add(name+"."+fn.Name(), fn, p.Method(recv, fn.Name()))
				}
			}
		}
	}
	return causes, functions
}

// TestGonumCopiesNoMore holds gonum to testdata/gonum.txt, from which lines may only ever go.
func TestGonumCopiesNoMore(t *testing.T) {
	allowed, err := os.ReadFile("testdata/gonum.txt")
	require.NoError(t, err)
	for name, least := range map[string]int{"floats": 40, "stat": 50, "mat": 500} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			causes, functions := copyCauses(load(t, "gonum.org/v1/gonum/"+name))
			assert.Greater(t, functions, least)
			assert.NotEmpty(t, causes)
			for _, cause := range causes {
				assert.True(t, strings.Contains(string(allowed), cause+"\n"), cause)
			}
		})
	}
}
