package flow

import (
	"cmp"
	"math/bits"
	"slices"
)

// A path selects a field of a field of a struct, first field in the low bits.
// All elements of an array, slice or channel share one path. A path that would
// grow too long stays as it is, which merges the fields below it.
type path uint64

const (
	stepBits = 10
	maxSteps = 6
	stepMask = 1<<stepBits - 1
)

// field returns the path of the i-th field, tuple component or captured variable.
func field(i int) path { return path(i%stepMask + 1) }

// Where a map keeps its keys and values.
var mapKey, mapValue = field(0), field(1)

func (p path) width() int { return (bits.Len64(uint64(p)) + stepBits - 1) / stepBits * stepBits }

func (p path) join(q path) path { return (p | q<<p.width()) & (1<<(stepBits*maxSteps) - 1) }

func (p path) hasPrefix(q path) bool { return p&(1<<q.width()-1) == q }

// An objID is an index into a heap, or, if negative, shared memory: Go memory
// that outlives the call and whose contents are unknown. Below outside, each
// number stands for one package variable and all that can be reached from it.
type objID int32

const outside objID = -1

func (id objID) shared() bool { return id < 0 }

// A ref says that the part of a value at one path may point into an object.
// It also holds for every field below that path, so a ref with an empty path
// describes a value whose layout is unknown.
type ref struct {
	at  path
	obj objID
	off path // where in the object it points
}

func compareRefs(a, b ref) int {
	return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.obj, b.obj), cmp.Compare(a.off, b.off))
}

// A value is a sorted set of refs. It is never changed in place. Numbers, nil
// and pointers to new memory that holds only numbers are all the empty value.
type value []ref

var unknown = pointerTo(outside)

func pointerTo(id objID) value { return value{{obj: id}} }

// sorted turns refs in any order, with repeats, into a value.
func sorted(refs []ref) value {
	slices.SortFunc(refs, compareRefs)
	return slices.Compact(refs)
}

func (v value) has(r ref) bool {
	_, found := slices.BinarySearchFunc(v, r, compareRefs)
	return found
}

func (v value) union(w value) value {
	if len(v) == 0 {
		return w
	}
	for i, r := range w {
		if !v.has(r) {
			return sorted(slices.Concat(v, w[i:]))
		}
	}
	return v
}

func (v value) filter(keep func(ref) bool) value {
	var out value
	for _, r := range v {
		if keep(r) {
			out = append(out, r)
		}
	}
	return out
}

func (v value) rewrite(change func(ref) ref) value {
	if len(v) == 0 {
		return nil
	}
	out := make([]ref, len(v))
	for i, r := range v {
		out[i] = change(r)
	}
	return sorted(out)
}

// part returns the component of v at p.
func (v value) part(p path) value {
	if p == 0 {
		return v
	}
	var out []ref
	for _, r := range v {
		if r.at.hasPrefix(p) || p.hasPrefix(r.at) {
			r.at >>= p.width()
			out = append(out, r)
		}
	}
	return sorted(out)
}

// under returns a value whose component at p is v.
func (v value) under(p path) value {
	if p == 0 {
		return v
	}
	return v.rewrite(func(r ref) ref { r.at = p.join(r.at); return r })
}

// offset returns the address of the component at p of what v points to.
func (v value) offset(p path) value {
	return v.rewrite(func(r ref) ref {
		if !r.obj.shared() {
			r.off = r.off.join(p)
		}
		return r
	})
}

// smeared forgets the layout of v.
func (v value) smeared() value { return v.rewrite(func(r ref) ref { r.at = 0; return r }) }

// objects returns a pointer to each object that v points into.
func (v value) objects() value { return v.rewrite(func(r ref) ref { return ref{obj: r.obj} }) }

func (v value) sharedPart() value { return v.filter(func(r ref) bool { return r.obj.shared() }) }

func (v value) localPart() value { return v.filter(func(r ref) bool { return !r.obj.shared() }) }

// globalPart returns the refs into package variables.
func (v value) globalPart() value { return v.filter(func(r ref) bool { return r.obj < outside }) }
