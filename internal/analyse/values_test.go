package analyse

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

func TestWhichPackagesNeedNumPy(t *testing.T) {
	for declarations, want := range map[string]bool{
		"func F(x []float64, n int) (float64, []byte, []string)":     false,
		"func F(x float64) float64":                                  false,
		"type V []int\nfunc (V) M() V":                               false,
		"//dlpackgo:returns torch\nfunc F() []float64":               false,
		"func F() []uint8":                                           true,
		"func F() map[string][2]int":                                 true,
		"func F() any":                                               true,
		"func F(visit func([]float64))":                              true,
		"type I interface{ M([]int) }\nfunc F(I)":                    true,
		"type T struct{ X []int }":                                   true,
		"var X [2]int":                                               true,
		"//dlpackgo:returns like=x\nfunc F(x []int) []byte":          true,
		"type V []int\n//dlpackgo:returns numpy\nfunc (V) M() (v V)": true,
	} {
		source := "package p\n" + declarations
		if !strings.HasPrefix(declarations, "var") && !strings.HasSuffix(declarations, "}") {
			source += " { panic(0) }"
		}
		m, err := fromSource(t, source)
		require.NoError(t, err, declarations)
		assert.Equal(t, want, m.NeedsNumPy(), declarations)

		m, err = fromSource(t, source, "* returns list")
		require.NoError(t, err, declarations)
		want := strings.Contains(declarations, "returns like") || strings.Contains(declarations, "returns numpy")
		assert.Equal(t, want, m.NeedsNumPy(), declarations)
	}
}

func TestAGlobReachesFieldsAndVariablesButNoOwnForm(t *testing.T) {
	m, err := fromSource(t, `package p

type T struct{ Data []float64 }

var Table []int

//dlpackgo:returns torch
func Own() []int   { return nil }
func Named() []int { return nil }
func Count() int   { return 0 }
`, "Named returns jax", "* returns list optional", "T.* returns tensor")
	require.NoError(t, err)
	got := map[string]facts.Returns{}
	for _, fn := range m.AllFunctions() {
		got[fn.Key] = fn.Returns
	}
	assert.Subset(t, got, map[string]facts.Returns{
		"T.data": {Form: facts.TensorForm, Optional: true}, "table": {Form: facts.ListForm, Optional: true},
		"own": {Form: facts.TorchForm, Optional: true}, "named": {Form: facts.JAXForm, Optional: true},
		"count": {Form: facts.ListForm},
	})
}

func TestAReturnsDirectiveMustFit(t *testing.T) {
	for directive, want := range map[string]string{
		"numpy": "gives no array", "optional": "no result is a slice or a map", "array": "no result is bytes",
		"shape=n": `parameter "n" takes no tensor`,
	} {
		source := "package p\n//dlpackgo:returns " + directive + "\nfunc F(x []int, n int) string { return `` }"
		_, err := fromSource(t, source)
		assert.ErrorContains(t, err, want)
	}
	_, err := fromSource(t, "package p\n//dlpackgo:returns numpy list\nfunc F() []int { return nil }")
	assert.ErrorContains(t, err, "names one form, not numpy and list")
}

func TestWhichConstantsAreFlags(t *testing.T) {
	for constants, want := range map[string]bool{
		"A T = 1 << iota; B":                  true,
		"A T = 1; B T = 2; C T = 4":           true,
		"A T = 1; B T = 2; C T = 4; D T = 7":  true,
		"A T = 0; B T = 1; C T = 2; D T = 16": true,
		"A T = 1; B T = 2":                    false,
		"A T = iota + 1; B; C; D":             false,
		"A T = iota; B; C; D; E; F; G; H; I":  false,
		"A T = iota; B; C; D; Max T = 1 << 8": false,
		"A T = 1 << iota; B; C; All T = -1":   false,
	} {
		m, err := fromSource(t, "package p\ntype T int\nconst ("+constants+")")
		require.NoError(t, err, constants)
		assert.Equal(t, want, m.Classes[0].IsFlags, constants)
	}
}
