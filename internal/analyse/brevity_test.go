package analyse

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

const briefSource = `package p

import (
	"context"
	"iter"
	"slices"
	"time"
)

type Point struct{ X float64 }

type Fault struct{}

func (*Fault) Error() string { return "" }

func Move(p *Point, by float64)           { p.X += by }
func Read(p Point) float64                { return p.X }
func Zeros(scale, n int) []float64        { return make([]float64, n) }
func First[T float32 | float64](x []T) T  { return x[0] }
func Later(t time.Time) time.Time         { return t }
func Ignores(ctx context.Context)         {}
func Rest(x ...int)                       {}
func Faulty() *Fault                      { return nil }
func Boxed() any                          { return nil }

func Values(x []int) iter.Seq[int]        { return slices.Values(x) }
func Points(p []*Point) iter.Seq[*Point]  { return slices.Values(p) }
func Rows(x [][]int) iter.Seq[[]int]      { return slices.Values(x) }
func Xs(p *Point) iter.Seq[float64]       { return func(yield func(float64) bool) { yield(p.X) } }
func Calls(f func() int) iter.Seq[int]    { return func(yield func(int) bool) { yield(f()) } }

//dlpackgo:borrow x
func Borrowed(x []int) iter.Seq[int] { return slices.Values(x) }
`

func TestACallIsShortOnlyIfItsConversionsAreToo(t *testing.T) {
	e, err := fromSource(t, briefSource)
	require.NoError(t, err)
	for name, want := range map[string]facts.Brevity{
		"move":  {ShortUpTo: 500, ConvertsNoObjects: true},
		"first": {ShortUpTo: 500, ConvertsNoObjects: true},
		"read":  {ShortUpTo: 500},
		"zeros": {ShortUpTo: 500},
		"later": {}, "ignores": {}, "rest": {}, "faulty": {}, "boxed": {},
	} {
		assert.Equal(t, want, functionOf(t, e, name).Brevity, name)
	}
	zeros := functionOf(t, e, "zeros").Params
	assert.Equal(t, []bool{false, true}, []bool{zeros[0].IsCount, zeros[1].IsCount})

}

func TestASequenceRunsAheadOnlyWithItsOwnArgumentsAndPlainItems(t *testing.T) {
	e, err := fromSource(t, briefSource)
	require.NoError(t, err)
	for name, want := range map[string]bool{
		"values": true, "points": false, "rows": false, "xs": false, "borrowed": false, "calls": false,
	} {
		assert.Equal(t, want, functionOf(t, e, name).RunsAhead, name)
	}
}
