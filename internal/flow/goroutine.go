package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"

	"github.com/dlpackgo/dlpackgo/internal/flow/code"
	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
	"github.com/dlpackgo/dlpackgo/internal/flow/join"
)

// A task is a goroutine. It is evaluated in the frame that starts it and again
// in each caller that it may outlive, since they can still send it work.
type task struct {
	call                   // its site is the instruction of this frame that leads to the start
	origin ssa.Instruction // the go statement, wherever that is
	join.Goroutine
	ran int // its size when it was last evaluated, plus one
}

func (t *task) values() []heap.Value { return append([]heap.Value{t.target, t.Group}, t.args...) }

func (t *task) size() int {
	n := heap.Count(t.Many)
	for _, v := range t.values() {
		n += len(v)
	}
	return n
}

func (t task) translated(translate func(heap.Value) heap.Value) task {
	t.target = translate(t.target)
	t.Group = translate(t.Group)
	t.args = slices.Clone(t.args)
	for i, arg := range t.args {
		t.args[i] = translate(arg)
	}
	t.Events = join.Trace{}
	t.Parents = nil
	t.ran = 0
	return t
}

func (t *task) merge(other *task) {
	t.target = t.target.Union(other.target)
	t.Group = t.Group.Union(other.Group)
	t.Many = true
	t.args = slices.Clone(t.args)
	for i, arg := range other.args {
		t.args[i] = t.args[i].Union(arg)
	}
}

func (t *task) sameStart(other *task) bool {
	return t.origin == other.origin && t.static == other.static && len(t.args) == len(other.args)
}

func (f *frame) spawn(t task) {
	if f.mode == sharing {
		// Whether it is waited for makes no difference to what it touches.
		f.note(spawns, heap.Unknown)
		t.trace = new(join.Trace)
		own := f.notesOf(func() { f.dispatch(t.call) })
		f.notes = f.notes.Absorb(replaceVerb(halfChanges, writtenObjects(own)))
		return
	}
	f.spawned++
	i := slices.IndexFunc(f.tasks, func(known *task) bool { return known.site == t.site && known.sameStart(&t) })
	if i >= 0 {
		f.tasks[i].merge(&t)
	} else {
		i = len(f.tasks)
		f.tasks = append(f.tasks, &t)
	}
	if child := f.tasks[i]; f.running != nil && !slices.Contains(child.Parents, &f.running.Goroutine) {
		child.Parents = append(child.Parents, &f.running.Goroutine)
	}
}

// runTasks evaluates the goroutines started in this pass, and those that they start.
func (f *frame) runTasks() {
	for again := true; again; {
		again = false
		for i := 0; i < len(f.tasks); i++ {
			t := f.tasks[i]
			if t.ran == t.size()+1 {
				continue
			}
			again = true
			t.ran = t.size() + 1
			t.Events = join.Trace{}
			c, before := t.call, len(f.tasks)
			c.trace, f.running = &t.Events, t
			f.dispatch(c)
			f.running = nil
			if t.Events.Exits {
				const why = "used by a goroutine whose wait is skipped if runtime.Goexit is called"
				f.Keep(t.Events.Stranded, &heap.Reason{What: why, At: t.origin})
			}
			t.Events.Signal(join.Done, t.Group)
			for _, child := range f.tasks[before:] {
				child.Many = child.Many || t.Many
			}
		}
	}
}

func (f *frame) traceAt(instr ssa.Instruction) *join.Trace {
	t := f.traces[instr]
	if t == nil {
		if f.traces == nil {
			f.traces = map[ssa.Instruction]*join.Trace{}
		}
		t = new(join.Trace)
		f.traces[instr] = t
	}
	return t
}

func (f *frame) record(instr ssa.Instruction, t *join.Trace) {
	if len(t.Stranded) > 0 && f.fn != nil && f.Catches(f.fn) {
		f.Keep(t.Stranded, &heap.Reason{What: skippedWait, At: instr})
	}
	if len(t.Used)+len(t.Signals)+len(t.Waits)+len(t.Stranded) > 0 || t.Exits {
		f.traceAt(instr).Include(*t)
	}
}

// synchronise returns the goroutines that may outlive this frame, and the frame's own trace. The frame must be at its
// fixed point. visible is what the caller can reach.
func (f *frame) synchronise(visible heap.Value) (running []task, own join.Trace) {
	if f.mode == sharing {
		return nil, own
	}
	s := join.Schedule{
		Heap: f.Heap, Index: f.Index, Fn: f.fn, Inputs: f.inputs, Visible: visible,
		Values: f.values, Live: f.live, Traces: f.traces, Spend: f.spend,
	}
	for _, t := range f.tasks {
		t.Start = t.site
		t.Given = t.values()
		s.Tasks = append(s.Tasks, &t.Goroutine)
	}
	own = s.Synchronise(f.mode != coarse)
	for _, t := range f.tasks {
		if t.Joined {
			continue
		}
		if i := slices.IndexFunc(running, func(known task) bool { return known.sameStart(t) }); i >= 0 {
			running[i].merge(t)
			continue
		}
		outliving := *t
		outliving.Many = t.Many || code.Repeats(t.site)
		running = append(running, outliving)
	}
	return running, own
}

const skippedWait = "used by a goroutine whose wait is skipped if a panic is recovered"
