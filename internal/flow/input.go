package flow

import (
	"encoding/binary"
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
)

// An input is the part of a caller's heap that a callee can reach, numbered
// afresh so that calls from anywhere share a summary if their shapes agree.
type input struct {
	callee   *treatment
	shares   int          // of the budget
	values   []heap.Value // parameters, captured variables, and the panic under way
	objects  []heap.Object
	members  [][]heap.ID    // for each object, those of the caller that it stands for
	standIns [][]heap.ID    // likewise, for each stand-in
	origins  []*heap.Origin // of the objects, if sites are merged
	layout   []byte         // all else that a summary is the answer to
	shape    []byte         // the layout, and then the origins

	index []heap.ID // for each of the caller's objects, one more than its number here, or 0
	queue []heap.ID // the caller's objects that have one

	// What the slices above are cut from.
	ids        []heap.ID
	refs       []heap.Ref
	translated []heap.Ref
}

// Callees see the package variables at each place in their input as one
// stand-in, numbered down from here. Otherwise every combination would be a shape.
const firstStandIn heap.ID = -1 << 24

// project extracts the input of a call. Deep in a recursion it merges objects
// of one origin, since a structure that grows with each call has no last shape.
func (f *frame) project(callee *treatment, values []heap.Value) *input {
	active := 0
	for _, caller := range f.stack {
		if caller == callee.fn {
			active++
		}
	}
	in := &f.scratch().input
	in.reset(len(f.Objects))
	in.callee, in.shares = callee, 1
	if len(f.stack) == 0 {
		in.shares = f.group.shares
	}
	for _, v := range values {
		in.values = append(in.values, in.renumber(f.Heap, v, active >= 2))
	}
	for i := 0; i < len(in.queue); i++ {
		id := in.queue[i]
		contents := in.renumber(f.Heap, f.Objects[id].Contents, active >= 2)
		o := &in.objects[in.index[id]-1]
		o.Contents = o.Contents.Union(contents)
		f.spend(1 + len(contents))
	}
	for i, v := range in.values {
		in.values[i] = in.hideGlobals(v)
	}
	for i := range in.objects {
		in.objects[i].Contents = in.hideGlobals(in.objects[i].Contents)
	}
	for i := 0; f.mode.mergesSites() && i < len(in.objects); i++ {
		in.origins = append(in.origins, in.objects[i].Origin)
	}
	in.layout = f.appendLayout(in.shape[:0], in)
	in.shape = appendOrigins(in.layout, in.origins)
	return in
}

// reset empties the input, for a caller with so many objects.
func (in *input) reset(objects int) {
	for _, id := range in.queue {
		in.index[id] = 0
	}
	if missing := objects - len(in.index); missing > 0 {
		in.index = append(in.index, make([]heap.ID, missing)...)
	}
	in.values = in.values[:0]
	in.objects = in.objects[:0]
	in.origins = in.origins[:0]
	in.members = in.members[:0]
	in.standIns = in.standIns[:0]
	in.queue = in.queue[:0]
	in.ids = in.ids[:0]
	in.refs = in.refs[:0]
}

// renumber returns a value of the caller's as the callee sees it, and admits the objects that it points to.
func (in *input) renumber(caller *heap.Heap, v heap.Value, merge bool) heap.Value {
	start := len(in.refs)
	for _, r := range v {
		if !r.Obj.Shared() {
			if in.index[r.Obj] == 0 {
				in.index[r.Obj] = 1 + in.admit(r.Obj, &caller.Objects[r.Obj], merge)
				in.queue = append(in.queue, r.Obj)
			}
			r.Obj = in.index[r.Obj] - 1
		}
		in.refs = append(in.refs, r)
	}
	return heap.Sorted(in.refs[start:])
}

func (in *input) admit(id heap.ID, o *heap.Object, merge bool) heap.ID {
	for i := 0; merge && i < len(in.objects); i++ {
		known := &in.objects[i]
		if known.Origin == o.Origin && known.Kind == o.Kind && known.Typ == o.Typ && known.Fn == o.Fn {
			known.MultiInstance = known.Syncs
			in.members[i] = append(in.members[i], id)
			return heap.ID(i)
		}
	}
	in.objects = append(in.objects, heap.Object{
		Kind: o.Kind, Typ: o.Typ, Fn: o.Fn, Origin: o.Origin, Syncs: o.Syncs, MultiInstance: o.MultiInstance,
	})
	in.members = append(in.members, in.only(id))
	return heap.ID(len(in.objects) - 1)
}

// only returns a list of one object.
func (in *input) only(id heap.ID) []heap.ID {
	in.ids = append(in.ids, id)
	return slices.Clip(in.ids[len(in.ids)-1:])
}

// hideGlobals replaces the package variables in v by stand-ins. It overwrites v.
func (in *input) hideGlobals(v heap.Value) heap.Value {
	out, start := v[:0], 0
	for _, r := range v {
		if r.Obj >= heap.Outside {
			out = append(out, r)
			continue
		}
		// Package variables sort first among the refs at one place.
		if len(out) == 0 || out[len(out)-1].At != r.At {
			out = append(out, heap.Ref{At: r.At, Obj: firstStandIn - heap.ID(len(in.standIns))})
			in.standIns = append(in.standIns, nil)
			start = len(in.ids)
		}
		in.ids = append(in.ids, r.Obj)
		in.standIns[len(in.standIns)-1] = in.ids[start:]
	}
	return out
}

// forCaller returns a value of the summary's in terms of the caller's heap. The next call overwrites it.
func (in *input) forCaller(v heap.Value) heap.Value {
	if len(v) == 0 {
		return nil
	}
	out := in.translated[:0]
	for _, r := range v {
		var ids []heap.ID
		switch {
		case !r.Obj.Shared():
			ids = in.members[r.Obj]
		case r.Obj <= firstStandIn:
			ids = in.standIns[firstStandIn-r.Obj]
		default:
			out = append(out, r)
		}
		for _, id := range ids {
			out = append(out, heap.Ref{At: r.At, Obj: id, Off: r.Off})
		}
	}
	in.translated = out
	return heap.Sorted(out)
}

func (a *analysis) appendLayout(key []byte, in *input) []byte {
	key = append(key, byte(a.mode), byte(in.shares), byte(heap.Count(a.withArrow)))
	key = binary.AppendUvarint(key, uint64(in.callee.id))
	key = binary.AppendUvarint(key, uint64(len(in.objects)))
	for _, v := range in.values {
		key = appendValue(key, v)
	}
	for i := range in.objects {
		o := &in.objects[i]
		key = append(key, byte(o.Kind), byte(heap.Count(o.Syncs, o.MultiInstance)))
		switch o.Kind {
		case heap.Box:
			key = binary.AppendUvarint(key, uint64(a.TypeID(o.Typ)))
		case heap.Closure:
			key = binary.AppendUvarint(key, uint64(a.treatmentOf(o.Fn).id))
		}
		key = appendValue(key, o.Contents)
	}
	return key
}

func appendOrigins(key []byte, origins []*heap.Origin) []byte {
	for _, o := range origins {
		key = binary.AppendUvarint(key, uint64(o.Number))
	}
	return key
}

func appendValue(key []byte, v heap.Value) []byte {
	key = binary.AppendUvarint(key, uint64(len(v)))
	for _, r := range v {
		key = binary.AppendUvarint(key, uint64(r.At))
		key = binary.AppendVarint(key, int64(r.Obj))
		key = binary.AppendUvarint(key, uint64(r.Off))
	}
	return key
}
