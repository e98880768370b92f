package flow

import (
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A task is a goroutine. It is evaluated in the frame that starts it and again
// in each caller that it may outlive, since they can still send it work.
type task struct {
	call                   // its site is the instruction of this frame that leads to the start
	origin ssa.Instruction // the go statement, wherever that is
	group  value           // the WaitGroup whose Go method started it
	many   bool            // whether one run of site may start several

	events  trace
	parents []*task // the goroutines of this frame that start it
	ran     int     // its size when it was last evaluated, plus one
}

func (t *task) values() []value { return append([]value{t.target, t.group}, t.args...) }

func (t *task) size() int {
	n := count(t.many)
	for _, v := range t.values() {
		n += len(v)
	}
	return n
}

func (t task) translated(translate func(value) value) task {
	t.target, t.group, t.args = translate(t.target), translate(t.group), slices.Clone(t.args)
	for i, arg := range t.args {
		t.args[i] = translate(arg)
	}
	t.events, t.parents, t.ran = trace{}, nil, 0
	return t
}

func (t *task) merge(other *task) {
	t.target, t.group, t.many = t.target.union(other.target), t.group.union(other.group), true
	t.args = slices.Clone(t.args)
	for i, arg := range other.args {
		t.args[i] = t.args[i].union(arg)
	}
}

func (t *task) sameStart(other *task) bool {
	return t.origin == other.origin && t.static == other.static && len(t.args) == len(other.args)
}

func (f *frame) spawn(t task) {
	if f.mode == sharing {
		// Whether it is waited for makes no difference to what it touches.
		f.note(spawns, unknown)
		t.trace = new(trace)
		f.dispatch(t.call)
		return
	}
	i := slices.IndexFunc(f.tasks, func(known *task) bool { return known.site == t.site && known.sameStart(&t) })
	if i >= 0 {
		f.tasks[i].merge(&t)
	} else {
		i, f.tasks = len(f.tasks), append(f.tasks, &t)
	}
	if child := f.tasks[i]; f.running != nil && !slices.Contains(child.parents, f.running) {
		child.parents = append(child.parents, f.running)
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
			again, t.ran, t.events = true, t.size()+1, trace{}
			c, before := t.call, len(f.tasks)
			c.trace, f.running = &t.events, t
			f.dispatch(c)
			f.running = nil
			if t.events.exits {
				f.keep(t.events.stranded, &reason{what: "used by a goroutine whose wait is skipped if runtime.Goexit is called", at: t.origin})
			}
			t.events.signal(done, t.group)
			for _, child := range f.tasks[before:] {
				child.many = child.many || t.many
			}
		}
	}
}

type signalKind uint8

const (
	done    signalKind = iota // WaitGroup.Done
	send                      // on a channel
	closing                   // of a channel
	adding                    // WaitGroup.Add, which nobody waits for
)

// A signal is something that another goroutine can wait for.
type signal struct {
	kind    signalKind
	on      ref
	early   bool // borrowed memory may be used afterwards, so it proves nothing
	many    bool // it may be given more than once
	late    bool // it may come after a wait in the same trace
	lingers bool // the goroutine may go on to follow pointers

	// A worker signals after each job that it takes from a channel, its feed.
	perJob bool
	feed   ref
}

type waitKind uint8

const (
	groupWait waitKind = iota // WaitGroup.Wait
	receive                   // once
	collect                   // once in each turn of a counted loop
	drain                     // until the channel is closed
)

type wait struct {
	kind    waitKind
	on      ref
	fragile bool // a panic may skip it
}

// A trace is what an instruction, a call or a goroutine does that bears on when goroutines end.
type trace struct {
	used     value    // the borrowed memory that it may read or write
	signals  []signal // that it may give
	waits    []wait   // that it is sure to make, unless it panics
	stranded value    // what the goroutines can reach that a panic would leave running
	exits    bool     // whether it may call runtime.Goexit
}

func (t *trace) use(v value) { t.used = t.used.union(v) }

// signal records a signal on v. Unless v is one known object, nobody can rely on it.
func (t *trace) signal(kind signalKind, v value) {
	for _, r := range v.localPart().smeared() {
		t.signals = append(t.signals, signal{kind: kind, on: r, early: len(v) > 1})
	}
}

func (t *trace) wait(kind waitKind, v value) {
	if r, ok := only(v); ok {
		t.waits = append(t.waits, wait{kind: kind, on: r})
	}
}

// only returns the one local object that v points to, if that is all it does.
func only(v value) (ref, bool) {
	if len(v) != 1 || v[0].obj.shared() {
		return ref{}, false
	}
	return ref{obj: v[0].obj, off: v[0].off}, true
}

func (t *trace) include(other trace) {
	t.use(other.used)
	t.stranded, t.exits = t.stranded.union(other.stranded), t.exits || other.exits
	t.signals, t.waits = append(t.signals, other.signals...), append(t.waits, other.waits...)
}

// includeOneOf adds the traces of callees of which any one may run; more than those, if several is set.
// Then no wait is sure, and a signal proves nothing unless each callee that uses borrowed memory gives it.
func (t *trace) includeOneOf(ways []*trace, several bool) {
	for _, way := range ways {
		if several || len(ways) > 1 {
			way.waits = nil
		}
		for i, given := range way.signals {
			way.signals[i].early = given.early || several || slices.ContainsFunc(ways, func(other *trace) bool {
				return len(other.used) > 0 && !slices.ContainsFunc(other.signals, func(g signal) bool { return g.kind == given.kind && g.on == given.on })
			})
		}
		t.include(*way)
	}
}

func (t trace) translated(translate func(value) value) trace {
	out := trace{used: translate(t.used), stranded: translate(t.stranded), exits: t.exits}
	for _, s := range t.signals {
		targets := translate(value{s.on})
		s.early = s.early || len(targets) > 1
		if s.perJob {
			feed, ok := only(translate(value{s.feed}))
			s.feed, s.early = feed, s.early || !ok
		}
		for _, s.on = range targets {
			out.signals = append(out.signals, s)
		}
	}
	for _, w := range t.waits {
		var ok bool
		if w.on, ok = only(translate(value{w.on})); ok {
			out.waits = append(out.waits, w)
		}
	}
	return out
}

func (f *frame) traceAt(instr ssa.Instruction) *trace {
	t := f.traces[instr]
	if t == nil {
		if f.traces == nil {
			f.traces = map[ssa.Instruction]*trace{}
		}
		t = new(trace)
		f.traces[instr] = t
	}
	return t
}

func (f *frame) record(instr ssa.Instruction, t *trace) {
	if len(t.stranded) > 0 && f.fn != nil && f.catches(f.fn) {
		f.keep(t.stranded, &reason{what: skippedWait, at: instr})
	}
	if len(t.used)+len(t.signals)+len(t.waits)+len(t.stranded) > 0 || t.exits {
		f.traceAt(instr).include(*t)
	}
}

// synchronise returns the goroutines that may outlive this settled frame, and
// the frame's own trace. visible is what the caller can reach.
func (f *frame) synchronise(visible value) ([]task, trace) {
	var own trace
	if f.mode == sharing {
		return nil, own
	}
	for _, v := range f.values {
		if slices.ContainsFunc(v, func(r ref) bool { return f.is(r, foreign) || f.is(r, tensor) }) {
			own.use(f.borrowedPart(v))
		}
	}
	synchronises := len(f.tasks) > 0
	for _, t := range f.traces {
		own.include(trace{used: t.used, stranded: t.stranded, exits: t.exits})
		synchronises = synchronises || len(t.signals)+len(t.waits) > 0
	}
	if !synchronises {
		return nil, own
	}
	s := newSchedule(f, visible)
	catches := f.catches(f.fn)
	own.signals, own.waits = s.signals(), s.certainWaits(catches)
	ordered := !defersAcross(f.fn)
	if !ordered {
		own.waits = nil
		for i := range own.signals {
			own.signals[i].early, own.signals[i].many = true, true
		}
	}
	var running []task
	for _, t := range f.tasks {
		for _, r := range t.events.used.localPart() {
			f.objects[r.obj].concurrent = true
		}
		if f.mode != coarse && ordered && s.joined(t, catches) {
			own.use(t.events.used)
			if !catches && !s.joined(t, true) {
				own.stranded = own.stranded.union(f.reach(t.values()...).localPart())
			}
			for _, given := range t.events.signals {
				given.early, given.many, given.perJob = true, true, false
				own.signals = mergeSignal(own.signals, given)
			}
			continue
		}
		if i := slices.IndexFunc(running, func(known task) bool { return known.sameStart(t) }); i >= 0 {
			running[i].merge(t)
			continue
		}
		outliving := *t
		outliving.many = t.many || repeats(t.site)
		running = append(running, outliving)
	}
	return running, own
}

// mergeSignal adds s to a list that has one entry for each kind and object.
func mergeSignal(list []signal, s signal) []signal {
	for i := range list {
		if known := &list[i]; known.kind == s.kind && known.on == s.on {
			known.early = known.early || s.early || known.perJob && s.perJob && known.feed != s.feed
			known.many, known.late, known.lingers = known.many || s.many, known.late || s.late, known.lingers || s.lingers
			if s.perJob {
				known.perJob, known.feed = true, s.feed
			}
			return list
		}
	}
	return append(list, s)
}

// ancestors returns the goroutines that lead to the start of t.
func (t *task) ancestors() []*task {
	all := slices.Clone(t.parents)
	for i := 0; i < len(all); i++ {
		for _, parent := range all[i].parents {
			if !slices.Contains(all, parent) {
				all = append(all, parent)
			}
		}
	}
	return all
}
