package flow

import (
	"encoding/binary"
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
)

// An input is the part of a caller's heap that a callee can reach, numbered
// afresh so that calls from anywhere share a summary if their shapes agree.
type input struct {
	values   []heap.Value // parameters, captured variables, and the panic under way
	objects  []heap.Object
	members  [][]heap.ID // for each object, those of the caller that it stands for
	standIns [][]heap.ID // likewise, for each stand-in
	shape    string
}

// Callees see the package variables at each place in their input as one
// stand-in, numbered down from here. Otherwise every combination would be a shape.
const firstStandIn heap.ID = -1 << 24

func (in *input) callerObjects(id heap.ID) []heap.ID {
	if id.Shared() {
		return in.standIns[firstStandIn-id]
	}
	return in.members[id]
}

func (in *input) hideGlobals(v heap.Value) heap.Value {
	if !slices.ContainsFunc(v, func(r heap.Ref) bool { return r.Obj < heap.Outside }) {
		return v
	}
	var out []heap.Ref
	for i, r := range v {
		switch {
		case r.Obj >= heap.Outside:
			out = append(out, r)
		case i > 0 && v[i-1].At == r.At: // package variables sort first
			last := &in.standIns[len(in.standIns)-1]
			*last = append(*last, r.Obj)
		default:
			out = append(out, heap.Ref{At: r.At, Obj: firstStandIn - heap.ID(len(in.standIns))})
			in.standIns = append(in.standIns, []heap.ID{r.Obj})
		}
	}
	return out
}

// A scratch is the room in which inputs are made. Most are only looked up, and the next input overwrites them.
type scratch struct {
	index   []heap.ID // for each of the caller's objects, one more than its number in the input, or 0
	queue   []heap.ID // the caller's objects that have one
	objects []heap.Object
	refs    []heap.Ref
	key     []byte
}

// project extracts the input of a call. Deep in a recursion it merges objects
// of one origin, since a structure that grows with each call has no last shape.
func (f *frame) project(fn *ssa.Function, values []heap.Value) *input {
	active := 0
	for _, caller := range f.stack {
		if caller == fn {
			active++
		}
	}
	s := &f.scratch
	s.index = slices.Grow(s.index[:0], len(f.Objects))[:len(f.Objects)]
	for _, id := range s.queue {
		s.index[:cap(s.index)][id] = 0
	}
	s.queue, s.refs = s.queue[:0], s.refs[:0]
	in := &input{values: values, objects: s.objects[:0]}
	renumber := func(v heap.Value) heap.Value {
		start := len(s.refs)
		for _, r := range v {
			if !r.Obj.Shared() {
				if s.index[r.Obj] == 0 {
					s.index[r.Obj], s.queue = 1+in.admit(&f.Objects[r.Obj], active >= 2), append(s.queue, r.Obj)
				}
				r.Obj = s.index[r.Obj] - 1
			}
			s.refs = append(s.refs, r)
		}
		return heap.Sorted(s.refs[start:])
	}
	for i, v := range values {
		values[i] = renumber(v)
	}
	for i := 0; i < len(s.queue); i++ {
		contents := renumber(f.Objects[s.queue[i]].Contents)
		o := &in.objects[s.index[s.queue[i]]-1]
		o.Contents = o.Contents.Union(contents)
		f.spend(1 + len(contents))
	}
	s.objects, in.members = in.objects, make([][]heap.ID, len(in.objects))
	for i, ids := 0, slices.Clone(s.queue); i < len(ids); i++ {
		if members := &in.members[s.index[ids[i]]-1]; *members == nil {
			*members = ids[i : i+1 : i+1]
		} else {
			*members = append(*members, ids[i])
		}
	}
	for i, v := range values {
		values[i] = in.hideGlobals(v)
	}
	for i := range in.objects {
		in.objects[i].Contents = in.hideGlobals(in.objects[i].Contents)
	}
	in.shape = f.shapeOf(in)
	return in
}

// leaveScratch gives the input memory of its own.
func (in *input) leaveScratch() {
	own := func(v heap.Value) heap.Value { return append(heap.Value(nil), v...) }
	in.objects = slices.Clone(in.objects)
	for i := range in.objects {
		in.objects[i].Contents = own(in.objects[i].Contents)
	}
	for i := range in.values {
		in.values[i] = own(in.values[i])
	}
}

// forgetOrigins makes the objects fn's own. A summary may depend on where they came from only if the shape says that.
func (in *input) forgetOrigins(fn *ssa.Function) {
	for i := range in.objects {
		in.objects[i].Origin = heap.Origin{Site: fn, Role: 1 + i}
	}
}

func (in *input) admit(o *heap.Object, merge bool) heap.ID {
	for i := 0; merge && i < len(in.objects); i++ {
		if known := &in.objects[i]; known.Origin == o.Origin && known.Kind == o.Kind && known.Typ == o.Typ && known.Fn == o.Fn {
			known.Plural = known.Syncs
			return heap.ID(i)
		}
	}
	in.objects = append(in.objects, heap.Object{Kind: o.Kind, Typ: o.Typ, Fn: o.Fn, Origin: o.Origin, Syncs: o.Syncs, Plural: o.Plural})
	return heap.ID(len(in.objects) - 1)
}

func (a *analysis) shapeOf(in *input) string {
	key := a.scratch.key[:0]
	encode := func(v heap.Value) {
		key = binary.AppendUvarint(key, uint64(len(v)))
		for _, r := range v {
			key = binary.AppendUvarint(key, uint64(r.At))
			key = binary.AppendVarint(key, int64(r.Obj))
			key = binary.AppendUvarint(key, uint64(r.Off))
		}
	}
	for _, v := range in.values {
		encode(v)
	}
	for _, o := range in.objects {
		key = append(key, byte(o.Kind), byte(heap.Count(o.Syncs, o.Plural)))
		switch o.Kind {
		case heap.Box:
			key = binary.AppendUvarint(key, uint64(a.TypeID(o.Typ)))
		case heap.Closure:
			key = binary.AppendUvarint(key, uint64(a.treatmentOf(o.Fn).id))
		}
		if a.mode.mergesSites() {
			if a.originIDs[o.Origin] == 0 {
				a.originIDs[o.Origin] = len(a.originIDs) + 1
			}
			key = binary.AppendUvarint(key, uint64(a.originIDs[o.Origin]))
		}
		encode(o.Contents)
	}
	a.scratch.key = key
	return string(key)
}
