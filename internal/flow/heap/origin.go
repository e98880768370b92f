package heap

import (
	"sync/atomic"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/memo"
)

// An Origin tells the objects of a heap apart. Everything that one instruction allocates under the same nearest
// callers is one object. Each Origin exists once, so they are compared by address.
type Origin struct {
	Site    any // the instruction or function that made it
	Number  int // of the site and its role
	callers int
	called  memo.Table[ssa.Instruction, *Origin]
}

const nearestCallers = 2

// Origins are those of one program. They are safe for concurrent use.
type Origins struct {
	byRole memo.Table[role, *Origin]
	count  atomic.Int64
}

type role struct {
	site  any
	index int
}

// Origin returns that of a site's objects. The index tells them apart, if it makes several.
func (all *Origins) Origin(site any, index int) *Origin {
	return all.byRole.Get(role{site, index}, func() *Origin {
		return &Origin{Site: site, Number: int(all.count.Add(1))}
	})
}

// under returns o as it is seen from a call, which may be nil.
func (o *Origin) under(call ssa.Instruction) *Origin {
	if call == nil || o.callers == nearestCallers {
		return o
	}
	return o.called.Get(call, func() *Origin {
		return &Origin{Site: o.Site, Number: o.Number, callers: o.callers + 1}
	})
}
