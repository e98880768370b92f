package pycall

import (
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/internal/goroutine"
	"github.com/dlpackgo/dlpackgo/pkg/internal/objlock"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// This file has what a call does for an argument that is a part. To use a container or a mirror is to use the objects around it,
// and Go's maps do not survive a race. So the call takes its turn on those too, whatever the function's own facts say.

const AllTypes = ^uint64(0)

var (
	readsAll  = facts.Access{Mode: facts.Reads | facts.HoldsView | facts.UsesMap, Reaches: AllTypes}
	writesAll = facts.Access{Mode: readsAll.Mode | facts.Writes | facts.ChangesMap, Reaches: AllTypes, Changes: AllTypes}
)

// usePart adds a container, or what lies in a mirror, to the call's ticket.
func usePart(c Conv, t *objlock.Request, v *wire.Value, p *handles.Part) {
	own := c.Param.Access
	if p.Live == nil && (own.Mode&(facts.Reads|facts.Writes) == 0 || own.Mode&facts.MayWait != 0) {
		v.Flags |= wire.FlagAttended
		attendApart(c, p)
		t.Add(p.Lockable(), &c.Param.Access)
		return
	}
	around := &readsAll
	own.Mode = own.Mode&^facts.MayWait | facts.Reads
	if mayWrite(c.Param, p) {
		own.Mode |= facts.Writes
		around = &writesAll
	}
	if p.Live != nil && MayHold(c.Param) {
		own.Mode |= facts.Returned
	}
	t.Add(p.Lockable(), &own)
	p.AddSurroundings(t, around)
}

// mayWrite reports whether a function may write a part that it gets for some parameter.
func mayWrite(param *facts.Param, p *handles.Part) bool {
	if param.Written || param.Access.Mode&facts.Writes != 0 {
		return true
	}
	// A struct that takes no turn looks after itself, and may be written all the same.
	return param.Access.Mode&facts.Reads == 0 && p.Live == nil
}

// attend readies a part for a call that has its turn, and sees to it that what the call writes reaches Go or fails.
func attend(c Conv, p *handles.Part) {
	if p.Parent == nil && p.Link != handles.AsLost {
		return
	}
	p.Refresh()
	if c.Param != nil && !mayWrite(c.Param, p) {
		return
	}
	if !p.IsCurrent() {
		if p.Live != nil && c.Param != nil && c.Param.Written {
			FailLost(c) // since a change to its items would not show below
		}
		before := reflection.VariableOf(p.Variable)
		c.Queue(storedPhase, func() {
			if !reflection.SameBits(p.Variable, before) {
				p.Variable.Set(before)
				FailLost(c)
			}
		})
	} else if p.HasMirrors() {
		c.Queue(storedPhase, p.StoreBack)
	}
}

// attendApart is attend for a function that may wait for another thread, and so cannot keep that out while it runs. It takes one
// short turn before the call's own, and another after it.
func attendApart(c Conv, p *handles.Part) {
	whileLocked(c, p, &readsAll, p.Refresh)
	before := reflection.VariableOf(p.Variable)
	c.Queue(unlockedPhase, func() {
		if reflection.SameBits(p.Variable, before) {
			return
		}
		whileLocked(c, p, &writesAll, func() {
			if !p.IsCurrent() {
				p.Variable.Set(before)
				FailLost(c)
			}
			p.StoreBack()
		})
	})
}

func whileLocked(c Conv, p *handles.Part, how *facts.Access, work func()) {
	t := &objlock.Request{Function: &c.Fn.Function, Thread: c.Frame.Thread, Chain: goroutine.Current().Role().Chain}
	p.AddSurroundings(t, how)
	defer t.Release()
	c.acquire(t)
	work()
}

func FailLost(c Conv) {
	c.Fail(core.Errorf(core.ValueError, "a change would not reach Go, which no longer holds this value where it was read; "+
		"read it again, or change a copy.copy() of it"))
}

// MayHold reports whether Go may have a container after the call, in an object or in a result.
func MayHold(p *facts.Param) bool {
	return p.Kept || p.ContainerKept || p.Access.Mode&(facts.Stored|facts.Returned) != 0
}
