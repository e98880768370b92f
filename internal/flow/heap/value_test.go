package heap

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func randomRefs(random *rand.Rand) []Ref {
	refs := make([]Ref, random.IntN(100))
	for i := range refs {
		refs[i] = Ref{At: Path(random.IntN(4)), Obj: ID(random.IntN(8) - 2), Off: Path(random.IntN(3))}
	}
	return refs
}

// setOf is what the package's own ways to sort and merge must agree with. It is never nil.
func setOf(lists ...[]Ref) Value {
	return append(Value{}, slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(lists...)), CompareRefs))...)
}

func TestValuesAreSets(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	same := func(want, got Value) { require.Equal(t, want, append(Value{}, got...)) }
	var memory arena
	for range 2000 {
		a, b := randomRefs(random), randomRefs(random)
		v, w := setOf(a), setOf(b)
		same(v, Sorted(slices.Clone(a)))
		same(setOf(a, b), v.Union(w))
		same(setOf(a, b), memory.Plus(v, w))
		same(setOf(a, b), slices.Clone(v).Absorb(w))
		same(setOf(a, b), slices.Grow(slices.Clone(v), len(w)).Absorb(w))
		same(setOf(a), v)
		same(setOf(b), w)
		for _, r := range b {
			require.Equal(t, slices.Contains(a, r), v.Has(r))
		}
	}
}

func TestAnArenasValuesDoNotOverlap(t *testing.T) {
	var memory arena
	var copies []Value
	for id := range ID(3 * maxBlock) {
		copies = append(copies, memory.Copy(Value{{Obj: id}}))
	}
	for id, v := range copies {
		_ = append(v, Ref{Obj: Outside})
		require.Equal(t, Value{{Obj: ID(id)}}, v)
	}
}
