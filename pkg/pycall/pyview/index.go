package pyview

import (
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// This file reads indexes and slices by the rules of a Python list.

func intArg(c pycall.Conv, i int) int { return int(pyvalue.Int64s.FromPython(c, c.Arg(i))) }

// indexArg returns the index of the element that the second argument names, counting from the end if that is negative.
func indexArg(c pycall.Conv, p *handles.Part) int {
	i, n := intArg(c, 1), p.Variable.Len()
	if i < -n || i >= n {
		c.Fail(core.Errorf("IndexError", "index %d is out of range for %d items", i, n))
	}
	return (i + n) % n
}

// sliceArgs returns the elements that a Python slice selects. Its start, stop and step follow the view as arguments.
func sliceArgs(c pycall.Conv, p *handles.Part) (start, step, count int) {
	step = intArg(c, 3)
	start, count = sliceBounds(p.Variable.Len(), intArg(c, 1), intArg(c, 2), step)
	return start, step, count
}

// sliceBounds returns the first index that [start:stop:step] selects of n items, and how many it selects.
func sliceBounds(n, start, stop, step int) (first, count int) {
	lowest, highest := 0, n
	if step < 0 {
		lowest, highest = -1, n-1
	}
	bound := func(i int) int {
		if i < 0 {
			i += n
		}
		return min(max(i, lowest), highest)
	}
	first = bound(start)
	if distance := bound(stop) - first; distance != 0 && (distance > 0) == (step > 0) {
		count = 1 + (abs(distance)-1)/abs(step)
	}
	return first, count
}

func abs(n int) int { return max(n, -n) }
