package flow

import (
	"encoding/binary"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// An input is the part of a caller's heap that a callee can reach, numbered
// afresh so that calls from anywhere share a summary if their shapes agree.
type input struct {
	values   []value // parameters, captured variables, and the panic under way
	objects  []object
	members  [][]objID // for each object, those of the caller that it stands for
	standIns [][]objID // likewise, for each stand-in
	shape    string
}

// Callees see the package variables at each place in their input as one
// stand-in, numbered down from here. Otherwise every combination would be a shape.
const firstStandIn objID = -1 << 24

func (in *input) callerObjects(id objID) []objID {
	if id.shared() {
		return in.standIns[firstStandIn-id]
	}
	return in.members[id]
}

func (in *input) hideGlobals(v value) value {
	if !slices.ContainsFunc(v, func(r ref) bool { return r.obj < outside }) {
		return v
	}
	var out []ref
	for i, r := range v {
		switch {
		case r.obj >= outside:
			out = append(out, r)
		case i > 0 && v[i-1].at == r.at: // package variables sort first
			last := &in.standIns[len(in.standIns)-1]
			*last = append(*last, r.obj)
		default:
			out = append(out, ref{at: r.at, obj: firstStandIn - objID(len(in.standIns))})
			in.standIns = append(in.standIns, []objID{r.obj})
		}
	}
	return out
}

// project extracts the input of a call. Deep in a recursion it merges objects
// of one origin, since a structure that grows with each call has no last shape.
func (f *frame) project(fn *ssa.Function, values []value) *input {
	active := 0
	for _, c := range f.stack {
		if c.fn == fn {
			active++
		}
	}
	in := &input{values: values}
	var index map[objID]objID
	var queue []objID
	renumber := func(r ref) ref {
		if r.obj.shared() {
			return r
		}
		id, seen := index[r.obj]
		if !seen {
			id = in.admit(r.obj, &f.objects[r.obj], active >= 2)
			if index == nil {
				index = map[objID]objID{}
			}
			index[r.obj], queue = id, append(queue, r.obj)
		}
		r.obj = id
		return r
	}
	for i, v := range values {
		values[i] = v.rewrite(renumber)
	}
	for i := 0; i < len(queue); i++ {
		contents := f.objects[queue[i]].contents.rewrite(renumber)
		o := &in.objects[index[queue[i]]]
		o.contents = o.contents.union(contents)
		f.spend(1 + len(contents))
	}
	for i, v := range values {
		values[i] = in.hideGlobals(v)
	}
	for i := range in.objects {
		in.objects[i].contents = in.hideGlobals(in.objects[i].contents)
	}
	in.shape = f.shapeOf(in)
	return in
}

func (in *input) admit(id objID, o *object, merge bool) objID {
	for i := 0; merge && i < len(in.objects); i++ {
		if known := &in.objects[i]; known.origin == o.origin && known.kind == o.kind && known.typ == o.typ && known.fn == o.fn {
			known.plural = known.syncs
			in.members[i] = append(in.members[i], id)
			return objID(i)
		}
	}
	in.objects = append(in.objects, object{kind: o.kind, typ: o.typ, fn: o.fn, origin: o.origin, syncs: o.syncs, plural: o.plural})
	in.members = append(in.members, []objID{id})
	return objID(len(in.objects) - 1)
}

func (p *Program) shapeOf(in *input) string {
	key := make([]byte, 0, 128)
	encode := func(v value) {
		key = binary.AppendUvarint(key, uint64(len(v)))
		for _, r := range v {
			key = binary.AppendUvarint(key, uint64(r.at))
			key = binary.AppendVarint(key, int64(r.obj))
			key = binary.AppendUvarint(key, uint64(r.off))
		}
	}
	for _, v := range in.values {
		encode(v)
	}
	for _, o := range in.objects {
		key = append(key, byte(o.kind), byte(count(o.syncs)+count(o.plural)))
		switch o.kind {
		case box:
			key = binary.AppendUvarint(key, uint64(p.typeID(o.typ)))
		case closure:
			key = binary.AppendUvarint(key, uint64(p.treatmentOf(o.fn).id))
		}
		encode(o.contents)
	}
	return string(key)
}
