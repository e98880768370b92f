// Package neighbours finds nearest neighbours, exactly, with a k-d tree.
package neighbours

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// ErrCount means that a search asked for no neighbours, or for more than there are points.
var ErrCount = errors.New("k is out of range")

// An Index holds a set of points. It never changes, so any number of threads may search it.
type Index struct {
	points []float32 // row by row
	dim    int

	// The tree, as row numbers. The middle of a range is its root, and the halves are its subtrees,
	// split along the axes in turn.
	tree []int
}

// NewIndex indexes the rows of a matrix, which must be row-major: from Python, order=C makes it so.
//
//dlpackgo:arg points shape=(n,d) order=C
func NewIndex(points dlpack.View[float32]) (*Index, error) {
	if points.Dim(1) == 0 {
		return nil, fmt.Errorf("%w: the points have no coordinates", dlpack.ErrShape)
	}
	// The index keeps the slice. dlpackgo sees that, and hands this function a copy of Python's array.
	ix := &Index{points: points.Data(), dim: points.Dim(1), tree: make([]int, points.Dim(0))}
	for i := range ix.tree {
		ix.tree[i] = i
	}
	ix.split(ix.tree, 0)
	return ix, nil
}

// Len returns the number of points.
func (ix *Index) Len() int { return len(ix.tree) }

// Search returns, for each row of a row-major matrix, the row numbers of the k nearest points and
// their Euclidean distances, nearest first.
//
//dlpackgo:arg queries shape=(m,d) order=C
func (ix *Index) Search(
	queries dlpack.View[float32], k int,
) (rows dlpack.MutView[int], distances dlpack.MutView[float32], err error) {
	if k < 1 || k > ix.Len() {
		return rows, distances, fmt.Errorf("%w: want 1 to %d, got %d", ErrCount, ix.Len(), k)
	}
	if queries.Dim(1) != ix.dim {
		return rows, distances, fmt.Errorf("%w: want %d coordinates, got %d", dlpack.ErrShape, ix.dim, queries.Dim(1))
	}
	// Nothing can catch a panic in another goroutine, so whatever may fail happens before they start.
	data, count := queries.Data(), queries.Dim(0)
	rows, distances = dlpack.Make[int](count, k), dlpack.Make[float32](count, k)

	var wg sync.WaitGroup
	workers := min(runtime.GOMAXPROCS(0), count)
	for worker := range workers {
		wg.Go(func() {
			best := make([]match, 0, k)
			for q := worker * count / workers; q < (worker+1)*count/workers; q++ {
				for i, m := range ix.visit(ix.tree, 0, data[q*ix.dim:][:ix.dim], best) {
					rows.Set(m.row, q, i)
					distances.Set(float32(math.Sqrt(m.squared)), q, i)
				}
			}
		})
	}
	wg.Wait()
	return rows, distances, nil
}

func (ix *Index) point(row int) []float32 { return ix.points[row*ix.dim:][:ix.dim] }

func (ix *Index) split(tree []int, axis int) {
	if len(tree) < 2 {
		return
	}
	slices.SortFunc(tree, func(a, b int) int { return cmp.Compare(ix.point(a)[axis], ix.point(b)[axis]) })
	middle, next := len(tree)/2, (axis+1)%ix.dim
	ix.split(tree[:middle], next)
	ix.split(tree[middle+1:], next)
}

type match struct {
	row     int
	squared float64 // distance
}

// visit adds a subtree's points to best, which stays sorted and within its capacity.
func (ix *Index) visit(tree []int, axis int, query []float32, best []match) []match {
	if len(tree) == 0 {
		return best
	}
	middle, next := len(tree)/2, (axis+1)%ix.dim
	root := ix.point(tree[middle])
	best = offer(best, match{tree[middle], squaredDistance(root, query)})

	near, far := tree[:middle], tree[middle+1:]
	gap := float64(query[axis]) - float64(root[axis])
	if gap > 0 {
		near, far = far, near
	}
	best = ix.visit(near, next, query, best)
	if len(best) < cap(best) || gap*gap < best[len(best)-1].squared {
		best = ix.visit(far, next, query, best)
	}
	return best
}

func offer(best []match, m match) []match {
	at, _ := slices.BinarySearchFunc(best, m, func(a, b match) int { return cmp.Compare(a.squared, b.squared) })
	if at == cap(best) {
		return best
	}
	return slices.Insert(best[:min(len(best), cap(best)-1)], at, m)
}

func squaredDistance(a, b []float32) (sum float64) {
	for i := range a {
		d := float64(a[i]) - float64(b[i])
		sum += d * d
	}
	return sum
}
