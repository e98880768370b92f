package analyse

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestExplain(t *testing.T) {
	m, err := fromSource(t, `package p

type Index struct{ rows [][]float32 }

var calls int

func (ix *Index) Add(row []float32) { ix.rows = append(ix.rows, row) }

//dlpackgo:copy x
func FillTail(x []float32, f func([]float32)) []float32 { calls++; f(x); return x[1:] }

func Double(n int) int { return 2 * n }
`)
	require.NoError(t, err)
	for name, want := range map[string]string{
		"Index.Add": `Index.Add is Index.add():
  self may be changed, so the call has it alone
  row is kept: stored in field Index.rows (p.go:7)
  row is not written
  it keeps the GIL up to a size of 500 for row
`,
		"fill_tail": `FillTail is fill_tail():
  x is not kept
  x is written: passed to a Python callable (p.go:10)
  x may be part of result 1
  x is copied, by its directive
  f is not kept
  f gets copies of tensors, which Go may use again
  variable example.com/p.calls may be changed, so the call has it alone
  it releases the GIL
`,
		"Double": `Double is double():
  it has only values, and uses no variable that another call changes
  it keeps the GIL
`,
	} {
		got, err := m.Explain(name)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	_, err = m.Explain("Add")
	assert.EqualError(t, err, `--explain: no function or method is bound as "Add"; write Func or Type.Method`)
}
