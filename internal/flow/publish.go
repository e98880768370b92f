package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A callee that fills new memory and then lets go of it refills nothing, even on another goroutine. So its writes
// to what it allocates count only if they are late: they may follow a store or a send that lets others find it.

// A publication is memory that an instruction makes reachable from outside the present function.
type publication struct {
	site      ssa.Instruction
	stored    value
	unordered bool
	shared    bool // it comes out again as shared memory, with no identity
}

func (f *frame) publish(addr, v value, site ssa.Instruction) {
	for _, r := range addr {
		if f.mode != freshness || len(v) == 0 || int(r.obj) >= f.inputs {
			continue
		}
		if !r.obj.shared() {
			f.objects[r.obj].received = f.objects[r.obj].received.union(v.localPart().objects())
		}
		f.publications = append(f.publications, publication{site, v, f.disordered, f.lasts(r)})
	}
}

func (f *frame) markLateWrites() {
	for _, p := range f.publications {
		found := f.reach(p.stored).localPart()
		f.spend(len(found))
		for _, r := range found {
			o := &f.objects[r.obj]
			isKnown := o.late && (!p.shared || slices.Contains(f.edits, anyEdit))
			if isKnown || o.written == nil || !f.writtenAfter(lentPiece{piece{obj: r.obj}, p.site, p.unordered}) {
				continue
			}
			if o.late = true; p.shared {
				f.edits = f.edits.with(anyEdit)
			}
		}
	}
}
