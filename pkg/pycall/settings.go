package pycall

import (
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/handles"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// A forked child's package variables start over. So each process notes which variables it has changed, in C's memory,
// which a child inherits. A call fails rather than read a variable that only an ancestor has changed.
//
// A cache is exempt, since it can be filled again. A variable counts as a cache if the function that changes it has
// results or other effects, and as a setting if that function only configures.

// A settingNote has the last change of each kind to one variable.
type settingNote struct {
	changed    change // in any way
	configured change
	edited     change // through an object that Python has of it
}

// A change says who last changed a variable. Its high 32 bits are one more than the generation of the process, and its
// low 32 bits are the number of the function. It is 0 if there has been no change.
type change struct{ atomic.Uint64 }

func (ch *change) note(fn *Function) {
	ch.Store(uint64(wire.Generation()+1)<<32 | uint64(fn.number))
}

// lost returns the function that has made the change, if that was in an ancestor of this process.
func (ch *change) lost() *Function {
	last := ch.Load()
	if uint32(last>>32) == wire.Generation()+1 {
		return nil
	}
	return functions[uint32(last)]
}

// settingNotes returns the note for each of settingNames.
var settingNotes = sync.OnceValue(func() []settingNote {
	size := uintptr(len(settingNames)+1) * unsafe.Sizeof(settingNote{})
	return unsafe.Slice((*settingNote)(wire.ForkNotes(size)), len(settingNames))
})

func noteOn(name string) *settingNote { return &settingNotes()[settingNumbers[name]] }

// These number the variables. The numbers are the same in a forked child as in its parent.
var (
	settingNumbers = map[string]int{}
	settingNames   []string
)

func registerSettings(s facts.Settings) {
	for _, name := range slices.Concat(s.Changes, s.Gives) {
		if _, known := settingNumbers[name]; !known {
			settingNumbers[name] = len(settingNames)
			settingNames = append(settingNames, name)
		}
	}
}

// noteSettings precedes a function that changes variables, or an object that may be one.
func noteSettings(c *Call) {
	s := &c.Fn.Settings
	for _, name := range s.Changes {
		n := noteOn(name)
		n.changed.note(c.Fn)
		if s.Configures {
			n.configured.note(c.Fn)
			n.edited.Store(0)
		}
	}
	if s.Edits && c.Receiver != nil {
		for _, name := range c.Receiver.Variables() {
			noteOn(name).edited.note(c.Fn)
		}
	}
}

// settingsOfResults returns the variables that the call's results are part of, or nil.
func settingsOfResults(c *Call) *[]string {
	if c.Fn.Settings.Gives != nil {
		return &c.Fn.Settings.Gives
	}
	if c.Fn.IsDirectAccess && c.Receiver != nil {
		return c.Receiver.SettingNames.Load()
	}
	return nil
}

// mayLackSettings reports whether this is a forked child, and its module has package variables that calls change.
func mayLackSettings() bool { return settingNames != nil && wire.Generation() != 0 }

// checkSettings fails if the function would read what an ancestor of this process has set.
func checkSettings(c *Call) {
	s, names := &c.Fn.Settings, c.Fn.Settings.Reads
	if s.ReadsAny {
		names = settingNames
	}
	for _, name := range names {
		n, changes := noteOn(name), slices.Contains(s.Changes, name)
		if changes && s.Configures {
			continue
		}
		refuseLost(c, name, &n.configured)
		if !changes && !s.ReadsAny { // otherwise it may be a cache, which the function fills again
			refuseLost(c, name, &n.changed)
		}
		if len(c.Fn.Params) > 0 || !slices.Contains(s.Gives, name) { // otherwise Python may be about to edit it again
			refuseLost(c, name, &n.edited)
		}
	}
	c.eachObject(func(v *wire.Value, o *handles.Object) {
		if s.Edits && v == c.Arg(0) || s.ReadsPart || c.Fn.TakesBroken {
			return
		}
		for _, name := range o.Variables() {
			refuseLost(c, name, &noteOn(name).edited)
		}
	})
}

func refuseLost(c *Call, name string, ch *change) {
	if fn := ch.lost(); fn != nil {
		c.ForResult().Fail(core.Errorf(core.RuntimeError,
			"it uses the Go variable %s, which %s changed before this process was forked, and "+
				"Go's variables start over in a child; do that in the worker too, as in worker_init_fn",
			name, fn.Label))
	}
}
