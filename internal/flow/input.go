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

// project extracts the input of a call. Deep in a recursion it merges objects
// of one origin, since a structure that grows with each call has no last shape.
func (f *frame) project(fn *ssa.Function, values []heap.Value) *input {
	active := 0
	for _, caller := range f.stack {
		if caller == fn {
			active++
		}
	}
	in := &input{values: values}
	var index map[heap.ID]heap.ID
	var queue []heap.ID
	renumber := func(r heap.Ref) heap.Ref {
		if r.Obj.Shared() {
			return r
		}
		id, seen := index[r.Obj]
		if !seen {
			id = in.admit(r.Obj, &f.Objects[r.Obj], active >= 2)
			if index == nil {
				index = map[heap.ID]heap.ID{}
			}
			index[r.Obj], queue = id, append(queue, r.Obj)
		}
		r.Obj = id
		return r
	}
	for i, v := range values {
		values[i] = v.Rewrite(renumber)
	}
	for i := 0; i < len(queue); i++ {
		contents := f.Objects[queue[i]].Contents.Rewrite(renumber)
		o := &in.objects[index[queue[i]]]
		o.Contents = o.Contents.Union(contents)
		f.spend(1 + len(contents))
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

// forgetOrigins makes the objects fn's own. A summary may depend on where they came from only if the shape says that.
func (in *input) forgetOrigins(fn *ssa.Function) {
	for i := range in.objects {
		in.objects[i].Origin = heap.Origin{Site: fn, Role: 1 + i}
	}
}

func (in *input) admit(id heap.ID, o *heap.Object, merge bool) heap.ID {
	for i := 0; merge && i < len(in.objects); i++ {
		if known := &in.objects[i]; known.Origin == o.Origin && known.Kind == o.Kind && known.Typ == o.Typ && known.Fn == o.Fn {
			known.Plural = known.Syncs
			in.members[i] = append(in.members[i], id)
			return heap.ID(i)
		}
	}
	in.objects = append(in.objects, heap.Object{Kind: o.Kind, Typ: o.Typ, Fn: o.Fn, Origin: o.Origin, Syncs: o.Syncs, Plural: o.Plural})
	in.members = append(in.members, []heap.ID{id})
	return heap.ID(len(in.objects) - 1)
}

func (a *analysis) shapeOf(in *input) string {
	key := make([]byte, 0, 128)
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
	return string(key)
}
