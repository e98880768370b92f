package heap

// An arena is the memory for the values that one heap makes. Most of those last only as long as the heap's function is
// being evaluated, so the next function overwrites them, and the collector has nothing to do.
type arena struct {
	block []Ref // the latest; the collector frees the earlier ones
	used  int
}

const (
	firstBlock = 1 << 6
	maxBlock   = 1 << 11
)

func (a *arena) take(n int) Value {
	if a.used+n > len(a.block) {
		a.block = make([]Ref, max(n, firstBlock, min(2*len(a.block), maxBlock)))
		a.used = 0
	}
	a.used += n
	return a.block[a.used-n : a.used : a.used]
}

// Copy returns a copy of v, which is valid until the heap is Reset.
func (a *arena) Copy(v Value) Value {
	if len(v) == 0 {
		return nil
	}
	out := a.take(len(v))
	copy(out, v)
	return out
}

// Plus returns the refs of both values, in one that shares nothing with w and is valid until the heap is Reset.
func (a *arena) Plus(v, w Value) Value {
	if n := v.lacks(w); n > 0 {
		return merge(a.take(len(v)+n), v, w)
	}
	return v
}
