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

// A Value is a sorted set of refs. It is never changed in place. Numbers, nil
// and pointers to new memory that holds only numbers are all the empty value.
type Value []Ref

var Unknown = PointerTo(Outside)

func PointerTo(id ID) Value { return Value{{Obj: id}} }

// Sorted turns refs in any order, with repeats, into a value.
func Sorted(refs []Ref) Value {
	for i := 1; i < len(refs); i++ {
		if CompareRefs(refs[i-1], refs[i]) >= 0 {
			slices.SortFunc(refs, CompareRefs)
			return slices.Compact(refs)
		}
	}
	return refs
}

// Has reports whether r is in v.
func (v Value) Has(r Ref) bool {
	_, found := slices.BinarySearchFunc(v, r, CompareRefs)
	return found
}

// Union returns the refs of both.
func (v Value) Union(w Value) Value {
	if len(v) == 0 {
		return w
	}
	return v.Plus(w)
}

// Plus is Union for a w that may be overwritten afterwards.
func (v Value) Plus(w Value) Value {
	i := 0
	for j, r := range w {
		for i < len(v) && CompareRefs(v[i], r) < 0 {
			i++
		}
		if i == len(v) || v[i] != r {
			return merge(append(make(Value, 0, len(v)+len(w)-j), v[:i]...), v[i:], w[j:])
		}
	}
	return v
}

// merge appends the refs of two values to out.
func merge(out, v, w Value) Value {
	for len(v) > 0 && len(w) > 0 {
		switch order := CompareRefs(v[0], w[0]); {
		case order < 0:
			out = append(out, v[0])
			v = v[1:]
		case order > 0:
			out = append(out, w[0])
			w = w[1:]
		default:
			v = v[1:]
		}
	}
	return append(append(out, v...), w...)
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

// Rewrite returns v with each ref changed.
func (v Value) Rewrite(change func(Ref) Ref) Value {
	if len(v) == 0 {
		return nil
	}
	out := make([]Ref, len(v))
	for i, r := range v {
		out[i] = change(r)
	}
	return Sorted(out)
}

// Part returns the component of v at p.
func (v Value) Part(p Path) Value {
	if p == 0 {
		return v
	}
	out := make(Value, 0, few)
	for _, r := range v {
		if r.At.hasPrefix(p) || p.hasPrefix(r.At) {
			r.At >>= p.width()
			out = append(out, r)
		}
	}
	return Sorted(append(Value(nil), out...))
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
