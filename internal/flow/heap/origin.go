package heap

import "golang.org/x/tools/go/ssa"

// An Origin tells the objects of a heap apart. Everything that one instruction allocates under the same nearest
// callers is one object. Each Origin exists once, so they are compared by address.
type Origin struct {
	Site    any // the instruction or function that made it
	Number  int // of the site and its role
	callers int
	called  map[ssa.Instruction]*Origin
}

const nearestCallers = 2

// Origins are those of one program.
type Origins map[role]*Origin

type role struct {
	site  any
	index int
}

// Origin returns that of a site's objects. The index tells them apart, if it makes several.
func (all Origins) Origin(site any, index int) *Origin {
	o := all[role{site, index}]
	if o == nil {
		o = &Origin{Site: site, Number: len(all)}
		all[role{site, index}] = o
	}
	return o
}

// under returns o as it is seen from a call, which may be nil.
func (o *Origin) under(call ssa.Instruction) *Origin {
	if call == nil || o.callers == nearestCallers {
		return o
	}
	if o.called == nil {
		o.called = map[ssa.Instruction]*Origin{}
	}
	if o.called[call] == nil {
		o.called[call] = &Origin{Site: o.Site, Number: o.Number, callers: o.callers + 1}
	}
	return o.called[call]
}
