package heap

import (
	"cmp"
	"math/bits"
	"slices"
)

// A Path selects a field of a field of a struct, first field in the low bits.
// All elements of an array, slice or channel share one path. A path that would
// grow too long stays as it is, which merges the fields below it.
type Path uint64

const (
	stepBits = 10
	maxSteps = 6
	StepMask = 1<<stepBits - 1
)

// Field returns the path of the i-th field, tuple component or captured variable.
func Field(i int) Path { return Path(i%StepMask + 1) }

// Where a map keeps its keys and values.
var MapKey, MapValue = Field(0), Field(1)

func (p Path) width() int { return (bits.Len64(uint64(p)) + stepBits - 1) / stepBits * stepBits }

func (p Path) join(q Path) Path { return (p | q<<p.width()) & (1<<(stepBits*maxSteps) - 1) }

func (p Path) hasPrefix(q Path) bool { return p&(1<<q.width()-1) == q }

// An ID is an index into a heap, or, if negative, shared memory: Go memory
// that outlives the call and whose contents are unknown. Below Outside, each
// number stands for one package variable and all that can be reached from it.
type ID int32

const Outside ID = -1

func (id ID) Shared() bool { return id < 0 }

// A Ref says that the part of a value at one path may point into an object.
// It also holds for every field below that path, so a ref with an empty path
// describes a value whose layout is unknown.
type Ref struct {
	At  Path
	Obj ID
	Off Path // where in the object it points
}

func CompareRefs(a, b Ref) int {
	if a.At != b.At {
		return cmp.Compare(a.At, b.At)
	} else if a.Obj != b.Obj {
		return int(a.Obj - b.Obj)
	}
	return cmp.Compare(a.Off, b.Off)
}

// before is CompareRefs(r, other) < 0, in a form that the compiler inlines.
func (r Ref) before(other Ref) bool {
	if r.At != other.At {
		return r.At < other.At
	}
	return r.Obj < other.Obj || r.Obj == other.Obj && r.Off < other.Off
}

// A Value is a sorted set of refs. It is never changed in place. Numbers, nil
// and pointers to new memory that holds only numbers are all the empty value.
type Value []Ref

var Unknown = PointerTo(Outside)

// pointers has the commonest values, so that those need no memory of their own.
var pointers = func() (all [1 << 10]Ref) {
	for i := range all {
		all[i].Obj = ID(i)
	}
	return all
}()

func PointerTo(id ID) Value {
	if id >= 0 && int(id) < len(pointers) {
		return pointers[id : id+1 : id+1]
	}
	return Value{{Obj: id}}
}

// Sorted turns refs in any order, with repeats, into a value.
func Sorted(refs []Ref) Value {
	n := min(len(refs), 1) // so many are in order
	// Most lists are nearly in order, which suits an insertion sort. One that is not runs out of moves.
	moves := 8 * len(refs)
	for i := 1; i < len(refs); i++ {
		r, at := refs[i], n
		for at > 0 && r.before(refs[at-1]) {
			at--
		}
		moves -= n - at
		if moves < 0 {
			refs = append(refs[:n], refs[i:]...)
			slices.SortFunc(refs, CompareRefs)
			return slices.Compact(refs)
		}
		if at > 0 && refs[at-1] == r {
			continue
		}
		for j := n; j > at; j-- {
			refs[j] = refs[j-1]
		}
		refs[at] = r
		n++
	}
	return refs[:n]
}

// Has reports whether r is in v.
func (v Value) Has(r Ref) bool {
	for len(v) > 1 {
		if half := len(v) / 2; r.before(v[half]) {
			v = v[:half]
		} else {
			v = v[half:]
		}
	}
	return len(v) == 1 && v[0] == r
}

// Union returns the refs of both.
func (v Value) Union(w Value) Value {
	if len(v) == 0 {
		return w
	}
	if n := v.lacks(w); n > 0 {
		return merge(make(Value, len(v)+n), v, w)
	}
	return v
}

// Absorb is Union for a v whose memory nothing else uses. It may overwrite v, and shares nothing with w.
func (v Value) Absorb(w Value) Value {
	if n := v.lacks(w); n > 0 {
		return merge(slices.Grow(v, n)[:len(v)+n], v, w)
	}
	return v
}

// lacks counts the refs of w that are not in v.
func (v Value) lacks(w Value) (n int) {
	i := 0
	for _, r := range w {
		for i < len(v) && v[i].before(r) {
			i++
		}
		if i == len(v) || v[i] != r {
			n++
		}
	}
	return n
}

// merge fills out, which has just the length for it, with the refs of two values. It goes backwards, so that out may
// begin where v does.
func merge(out, v, w Value) Value {
	i, k := len(v)-1, len(out)-1
	for j := len(w) - 1; j >= 0; j-- {
		for i >= 0 && w[j].before(v[i]) {
			out[k] = v[i]
			i--
			k--
		}
		if i >= 0 && v[i] == w[j] {
			i--
		}
		out[k] = w[j]
		k--
	}
	copy(out, v[:i+1])
	return out
}

// few refs are gathered on the stack, so that a value is allocated once.
const few = 16

func (v Value) Filter(keep func(Ref) bool) Value {
	out := make(Value, 0, few)
	for _, r := range v {
		if keep(r) {
			out = append(out, r)
		}
	}
	if len(out) == len(v) {
		return v
	}
	return append(Value(nil), out...)
}

// Without returns the refs of v that are not in w, which has no others.
func (v Value) Without(w Value) Value {
	if len(v) == len(w) {
		return nil
	}
	return v.Filter(func(r Ref) bool { return !w.Has(r) })
}

// Rewrite returns v with each ref changed. That is v itself if none is.
func (v Value) Rewrite(change func(Ref) Ref) Value {
	for i, r := range v {
		if change(r) == r {
			continue
		}
		out := slices.Clone(v)
		for j := i; j < len(out); j++ {
			out[j] = change(out[j])
		}
		return Sorted(out)
	}
	return v
}

// Part returns the component of v at p.
func (v Value) Part(p Path) Value {
	if p == 0 {
		return v
	}
	return append(Value(nil), Sorted(v.appendPart(make([]Ref, 0, few), p))...)
}

// appendPart appends the refs of the component of v at p, in any order.
func (v Value) appendPart(out []Ref, p Path) []Ref {
	width := p.width()
	for _, r := range v {
		if r.At&(1<<width-1) == p || p.hasPrefix(r.At) {
			r.At >>= width
			out = append(out, r)
		}
	}
	return out
}

// Under returns a value whose component at p is v.
func (v Value) Under(p Path) Value {
	if p == 0 {
		return v
	}
	return v.Rewrite(func(r Ref) Ref {
		r.At = p.join(r.At)
		return r
	})
}

// Offset returns the address of the component at p of what v points to.
func (v Value) Offset(p Path) Value {
	return v.Rewrite(func(r Ref) Ref {
		if !r.Obj.Shared() {
			r.Off = r.Off.join(p)
		}
		return r
	})
}

// WithoutLayout forgets the layout of v.
func (v Value) WithoutLayout() Value {
	return v.Rewrite(func(r Ref) Ref { return Ref{Obj: r.Obj, Off: r.Off} })
}

// Objects returns a pointer to each object that v points into.
func (v Value) Objects() Value { return v.Rewrite(func(r Ref) Ref { return Ref{Obj: r.Obj} }) }

func (v Value) SharedPart() Value { return v.Filter(func(r Ref) bool { return r.Obj.Shared() }) }

func (v Value) LocalPart() Value { return v.Filter(func(r Ref) bool { return !r.Obj.Shared() }) }

// GlobalPart returns the refs into package variables.
func (v Value) GlobalPart() Value { return v.Filter(func(r Ref) bool { return r.Obj < Outside }) }

// Count returns how many of the facts hold.
func Count(facts ...bool) (n int) {
	for _, holds := range facts {
		if holds {
			n++
		}
	}
	return n
}
