package pyiter

import (
	"iter"
	"reflect"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pycallback"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// Seq converts an iter.Seq. C reads the items of an argument in the given mode.
func Seq[S ~func(func(T) bool), T any](mode facts.Mode, elem *pycall.Codec[T]) *pycall.Codec[S] {
	return &pycall.Codec[S]{
		FromPython: func(c pycall.Conv, v *wire.Value) S {
			return takeSequence[S](c, v, mode, func(c pycall.Conv, item *wire.Value) func(func(T) bool) bool {
				x := elem.FromPython(c, item)
				return func(yield func(T) bool) bool { return yield(x) }
			}, nil)
		},
		ToPython: func(c pycall.Conv, seq S, out *wire.Value) {
			if seq != nil {
				giveSequence(c, seq, isScalar[T](), out, elem.ToPython, func(yield func(T) bool) {
					seq(func(x T) bool { return yield(x) || discard(x) })
				})
			}
		},
	}
}

// SeqOrError converts an iter.Seq2 of values and errors. An error is what next() raises.
func SeqOrError[S ~func(func(T, error) bool), T any](mode facts.Mode, elem *pycall.Codec[T]) *pycall.Codec[S] {
	return seq2[S](mode, isScalar[T](),
		func(c pycall.Conv, item *wire.Value) (T, error) { return elem.FromPython(c, item), nil },
		func(c pycall.Conv, x T, err error, out *wire.Value) {
			c.Check(err)
			elem.ToPython(c, x, out)
		},
		func(yield func(T, error) bool, err error) { yield(*new(T), err) })
}

// SeqOfPairs converts any other iter.Seq2, as tuples.
func SeqOfPairs[S ~func(func(K, V) bool), K, V any](
	mode facts.Mode, key *pycall.Codec[K], elem *pycall.Codec[V],
) *pycall.Codec[S] {
	return seq2[S](mode, isScalar[K]() && isScalar[V](),
		func(c pycall.Conv, item *wire.Value) (K, V) {
			if !item.IsSequence() || item.Count != 2 {
				c.FailType("a pair", item)
			}
			return key.FromPython(c, &item.Items()[0]), elem.FromPython(c, &item.Items()[1])
		},
		func(c pycall.Conv, k K, x V, out *wire.Value) {
			pair := c.Frame.SetSequence(out, wire.KindTuple, 2)
			key.ToPython(c, k, &pair[0])
			elem.ToPython(c, x, &pair[1])
		}, nil)
}

// seq2 converts an iter.Seq2, whose pairs take and give convert. ofScalars says that Go cannot change a pair that it
// has yielded, and onError is that of takeSequence.
func seq2[S ~func(func(K, V) bool), K, V any](
	mode facts.Mode, ofScalars bool,
	take func(pycall.Conv, *wire.Value) (K, V),
	give func(pycall.Conv, K, V, *wire.Value),
	onError func(func(K, V) bool, error),
) *pycall.Codec[S] {
	givePair := func(c pycall.Conv, p pyvalue.Pair[K, V], out *wire.Value) { give(c, p.Key, p.Value, out) }
	return &pycall.Codec[S]{
		FromPython: func(c pycall.Conv, v *wire.Value) S {
			return takeSequence[S](c, v, mode, func(c pycall.Conv, item *wire.Value) func(func(K, V) bool) bool {
				k, x := take(c, item)
				return func(yield func(K, V) bool) bool { return yield(k, x) }
			}, onError)
		},
		ToPython: func(c pycall.Conv, seq S, out *wire.Value) {
			if seq != nil {
				giveSequence(c, seq, ofScalars, out, givePair, func(yield func(pyvalue.Pair[K, V]) bool) {
					seq(func(k K, x V) bool { return yield(pyvalue.Pair[K, V]{Key: k, Value: x}) || discard(k, x) })
				})
			}
		},
	}
}

// discard closes the tensors that a stopped sequence has given away, and returns false.
func discard(values ...any) bool {
	for _, x := range values {
		if t, ok := x.(*dlpack.Tensor); ok && t != nil {
			t.Close()
		}
	}
	return false
}

// giveSequence gives an iterator over inGo, which is Go's func. items is the same func as an iter.Seq.
func giveSequence[T any](
	c pycall.Conv, inGo any, ofScalars bool, out *wire.Value, give func(pycall.Conv, T, *wire.Value), items iter.Seq[T],
) {
	var src *source
	if c.Fn.RunsAhead && c.Request == nil { // a call that locks something may have been given a view
		src = newSourceAhead(c, give, items)
	} else {
		src = newSource(c, give, func(<-chan struct{}) iter.Seq[T] { return items })
	}
	src.inheritLocks(c)
	src.stepped = keepStepped(c)
	// An iterator locks objects, copies buffers that are refilled, and cancels and stops what the call has left
	// running. Where none of that is needed, Go may range over the func directly.
	refills := !ofScalars && (!c.Fn.FreshYields || c.Fn.Reuse.Buffers || c.Fn.Reuse.Pointers != nil)
	if src.uses == nil && !refills && c.TakenContext() == nil && !src.supervisor.HasInputs() {
		src.inGo = reflect.ValueOf(inGo)
	}
	src.restarts = true
	giveIterator(c, src, out)
}

// isUnused reports whether the iterator still stands for all of a sequence, which can then be ranged over as often as
// Go allows.
func (it *iterator) isUnused() bool {
	return it.restarts && !it.started.Load() && !it.isStopped() && !it.hasReadAhead()
}

// isSequence reports whether Go may range over the iterator's own func in its place, as a value of type t.
func (it *iterator) isSequence(t reflect.Type) bool {
	return it.isUnused() && it.inGo.IsValid() && it.inGo.CanConvert(t)
}

// restart gives another iterator over the sequence of an unused one, and otherwise None.
func restart(c pycall.Conv) {
	if it := iterators.Arg(c.Call, 0); it.isUnused() {
		giveIterator(c, it.source, c.Next)
	}
}

// takeSequence returns an argument as a sequence, or nil. read converts an item, and returns what yields it. With
// onError, an exception goes there and ends the sequence.
func takeSequence[S ~func(Y), Y any](
	c pycall.Conv, v *wire.Value, mode facts.Mode,
	read func(pycall.Conv, *wire.Value) func(Y) bool, onError func(Y, error),
) S {
	if v.Kind == wire.KindNone && c.Param.Nilable {
		return nil
	}
	if it, ok := pyobject.ObjectAs[*iterator](c, v); ok && it.isSequence(reflect.TypeFor[S]()) {
		return it.inGo.Convert(reflect.TypeFor[S]()).Interface().(S)
	}
	asked := c.CallHook(wire.HookSteps, v, "", facts.Python)
	if asked.Kind != wire.KindCallable {
		c.FailType("an iterable", v)
	}
	// as_steps in runtime/_convert/_iterables.py describes this callable.
	steps := pycallback.NewCallback(c, asked, c.Param, facts.Modes{Results: mode})
	runs := new(atomic.Int64)
	return func(yield Y) {
		run := runs.Add(1)
		var next func(Y) bool
		give := func(c pycall.Conv) { pyvalue.Int64s.Pass(c, run) }
		take := takeItem(func(c pycall.Conv, item *wire.Value) { next = read(c, item) })
		for {
			next = nil
			if onError == nil {
				steps.InvokeOrRaise(1, give, take)
			} else if err := steps.Invoke(1, give, take); err != nil {
				onError(yield, err)
			}
			if next == nil || !next(yield) {
				break
			}
		}
		// Go has left its loop early. If it keeps the sequence, Python must forget this run, or they would pile up.
		if next != nil && steps.Caller == nil {
			steps.InvokeOrRaise(1, func(c pycall.Conv) { pyvalue.Int64s.Pass(c, -run) }, nil)
		}
	}
}

// takeItem returns a reader of a callable's result that is a tuple of one item, or None at the end.
func takeItem(read func(c pycall.Conv, item *wire.Value)) func(pycall.Conv) {
	return func(c pycall.Conv) {
		if c.Arg(0).Kind != wire.KindNone {
			read(c, &c.Arg(0).Items()[0])
		}
	}
}
