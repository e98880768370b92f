package join

import (
	"slices"

	"github.com/dlpackgo/dlpackgo/internal/flow/heap"
)

// A signalKind is a way to let another goroutine go on.
type signalKind uint8

const (
	Done    signalKind = iota // WaitGroup.Done
	Send                      // on a channel
	Closing                   // of a channel
	Adding                    // WaitGroup.Add, which nobody waits for
)

// A signal is something that another goroutine can wait for.
type signal struct {
	kind    signalKind
	on      heap.Ref
	early   bool // borrowed memory may be used afterwards, so it proves nothing
	many    bool // it may be given more than once
	late    bool // it may come after a wait in the same trace
	lingers bool // the goroutine may go on to follow pointers

	// A worker signals after each job that it takes from a channel, its feed.
	perJob bool
	feed   heap.Ref
}

// A waitKind is a way to block until a signal comes.
type waitKind uint8

const (
	GroupWait waitKind = iota // WaitGroup.Wait
	Receive                   // once
	collect                   // once in each turn of a counted loop
	drain                     // until the channel is closed
)

// A wait blocks on one WaitGroup or channel.
type wait struct {
	kind    waitKind
	on      heap.Ref
	fragile bool // a panic may skip it
}

// A Trace is what an instruction, a call or a goroutine does that bears on when goroutines end.
type Trace struct {
	Used     heap.Value // the borrowed memory that it may read or write
	Signals  []signal   // that it may give
	Waits    []wait     // that it is sure to make, unless it panics
	Stranded heap.Value // what the goroutines can reach that a panic would leave running
	Exits    bool       // whether it may call runtime.Goexit
}

func (t *Trace) Use(v heap.Value) { t.Used = t.Used.Union(v) }

// Signal records a signal on v. Unless v is one known object, nobody can rely on it.
func (t *Trace) Signal(kind signalKind, v heap.Value) {
	for _, r := range v.LocalPart().WithoutLayout() {
		t.Signals = append(t.Signals, signal{kind: kind, on: r, early: len(v) > 1})
	}
}

// Wait records a wait on v, if that is one known object.
func (t *Trace) Wait(kind waitKind, v heap.Value) {
	if r, ok := only(v); ok {
		t.Waits = append(t.Waits, wait{kind: kind, on: r})
	}
}

// only returns the one local object that v points to, if that is all it does.
func only(v heap.Value) (heap.Ref, bool) {
	if len(v) != 1 || v[0].Obj.Shared() {
		return heap.Ref{}, false
	}
	return heap.Ref{Obj: v[0].Obj, Off: v[0].Off}, true
}

func (t *Trace) Include(other Trace) {
	t.Use(other.Used)
	t.Stranded = t.Stranded.Union(other.Stranded)
	t.Exits = t.Exits || other.Exits
	t.Signals = append(t.Signals, other.Signals...)
	t.Waits = append(t.Waits, other.Waits...)
}

// IncludeOneOf adds the traces of callees of which any one may run; more than those, if several is set.
// Then no wait is sure, and a signal proves nothing unless each callee that uses borrowed memory gives it.
func (t *Trace) IncludeOneOf(ways []*Trace, several bool) {
	for _, way := range ways {
		if several || len(ways) > 1 {
			way.Waits = nil
		}
		for i, given := range way.Signals {
			way.Signals[i].early = given.early || several || slices.ContainsFunc(ways, func(other *Trace) bool {
				isSame := func(g signal) bool { return g.kind == given.kind && g.on == given.on }
				return len(other.Used) > 0 && !slices.ContainsFunc(other.Signals, isSame)
			})
		}
		t.Include(*way)
	}
}

// Translated returns the trace in terms of another heap.
func (t Trace) Translated(translate func(heap.Value) heap.Value) Trace {
	out := Trace{Used: translate(t.Used), Stranded: translate(t.Stranded), Exits: t.Exits}
	for _, s := range t.Signals {
		targets := translate(heap.Value{s.on})
		s.early = s.early || len(targets) > 1
		if s.perJob {
			feed, ok := only(translate(heap.Value{s.feed}))
			s.feed, s.early = feed, s.early || !ok
		}
		for _, target := range targets {
			s.on = target
			out.Signals = append(out.Signals, s)
		}
	}
	for _, w := range t.Waits {
		var ok bool
		w.on, ok = only(translate(heap.Value{w.on}))
		if ok {
			out.Waits = append(out.Waits, w)
		}
	}
	return out
}

// mergeSignal adds s to a list that has one entry for each kind and object.
func mergeSignal(list []signal, s signal) []signal {
	for i := range list {
		if known := &list[i]; known.kind == s.kind && known.on == s.on {
			known.early = known.early || s.early || known.perJob && s.perJob && known.feed != s.feed
			known.many = known.many || s.many
			known.late = known.late || s.late
			known.lingers = known.lingers || s.lingers
			if s.perJob {
				known.perJob, known.feed = true, s.feed
			}
			return list
		}
	}
	return append(list, s)
}

// IncludeCallback adds the trace of a call that may be left out or repeated, so that it proves nothing.
func (t *Trace) IncludeCallback(other Trace) {
	other.Waits = nil
	for i := range other.Signals {
		other.Signals[i].early, other.Signals[i].many = true, true
	}
	t.Include(other)
}

// A TraceSize counts the facts in a trace, to tell when a recursion has stopped adding any.
type TraceSize struct{ uses, waits, sureWaits, signals int }

func (t *Trace) Size() TraceSize {
	n := TraceSize{uses: len(t.Used) + len(t.Stranded) + heap.Count(t.Exits), waits: len(t.Waits)}
	for _, w := range t.Waits {
		n.sureWaits += heap.Count(!w.fragile)
	}
	for _, s := range t.Signals {
		n.signals += 1 + heap.Count(s.early, s.many, s.late, s.lingers)
	}
	return n
}
