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

// This file has what a call does for an argument that is a part. To use a container or a mirror is to use the objects
// around it, and a race on a Go map ends the process. So the call locks those objects too, whatever the function's own
// facts say.

// AllTypes is the set of types that has every one, in the masks of a [facts.Access].
const AllTypes = ^uint64(0)

var (
	readsAll  = facts.Access{Mode: facts.Reads | facts.HoldsView | facts.UsesMap, Reaches: AllTypes}
	writesAll = facts.Access{
		Mode:    readsAll.Mode | facts.Writes | facts.ChangesMap,
		Reaches: AllTypes,
		Changes: AllTypes,
	}
)

// usePart adds a container, or what lies in a mirror, to the call's lock request.
func usePart(c Conv, request *objlock.Request, v *wire.Value, p *handles.Part) {
	own := c.Param.Access
	if p.Live == nil && (own.Mode&(facts.Reads|facts.Writes) == 0 || own.Mode&facts.MayWait != 0) {
		v.Flags |= wire.FlagPrepared
		preparePartUnlocked(c, p)
		request.Add(p.Lockable(), &c.Param.Access)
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
	request.Add(p.Lockable(), &own)
	p.AddSurroundings(request, around)
}

// mayWrite reports whether a function may write a part that it gets for some parameter.
func mayWrite(param *facts.Param, p *handles.Part) bool {
	if param.Written || param.Access.Mode&facts.Writes != 0 {
		return true
	}
	// A struct that needs no lock synchronises itself, so its facts do not say whether it is written.
	return param.Access.Mode&facts.Reads == 0 && p.Live == nil
}

// preparePart brings a part up to date for a call that has locked it. It arranges that what the call writes either
// reaches Go or makes the call fail.
func preparePart(c Conv, p *handles.Part) {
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

// preparePartUnlocked is preparePart for a function that may wait for another thread, and so must not lock that out
// while it runs. It locks the objects around the part briefly before the call, and again after it.
func preparePartUnlocked(c Conv, p *handles.Part) {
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

// whileLocked runs work with the objects around a part locked.
func whileLocked(c Conv, p *handles.Part, how *facts.Access, work func()) {
	request := &objlock.Request{
		Function: &c.Fn.Function,
		Thread:   c.Frame.Thread,
		Chain:    goroutine.Current().Role().Chain,
	}
	p.AddSurroundings(request, how)
	defer request.Release()
	c.acquire(request)
	work()
}

// FailLost ends a call that has changed a part which Go no longer holds.
func FailLost(c Conv) {
	c.Fail(core.Errorf(core.ValueError,
		"a change would not reach Go, which no longer holds this value where it was read; "+
			"read it again, or change a copy.copy() of it"))
}

// MayHold reports whether Go may have a container after the call, in an object or in a result.
func MayHold(p *facts.Param) bool {
	return p.Kept || p.ContainerKept || p.Access.Mode&(facts.Stored|facts.Returned) != 0
}
