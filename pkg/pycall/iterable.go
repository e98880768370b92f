package pycall

import (
	"context"
	"reflect"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// An iterable is one of Python's, which Go ranges over or receives from.
type iterable struct {
	step *Callback // gives the next item of the run with some number, in a tuple, or None
	runs atomic.Int64
}

func (c *Call) takeIterable(v *value, p *facts.Param, mode facts.Mode) *iterable {
	step := c.ask(hookSteps, v, "", facts.Python)
	if step.kind != kindCallable {
		c.failType("an iterable", v)
	}
	return &iterable{step: c.callback(step, p, Modes{Results: mode})}
}

// start begins a run, and returns the arguments of Invoke for one step of it. That calls read if there is an item.
func (it *iterable) start(read func(c *Call, item *value)) (give, take func(*Call)) {
	run := it.runs.Add(1)
	return func(c *Call) { Number[int64]().Return(c, run) }, func(c *Call) {
		if c.param = &c.fn.Params[resultParam]; c.arg(0).kind != kindNone {
			read(c, &c.arg(0).items()[0])
		}
	}
}

// ranging returns the body of a sequence over an argument, or nil. read converts an item, and returns what yields it. With
// onError, an exception goes there and ends the sequence.
func ranging[Y any](c *Call, v *value, mode facts.Mode, read func(*Call, *value) func(Y) bool, onError func(Y, error)) func(Y) {
	if v.kind == kindNone && c.param.Nilable {
		return nil
	}
	it := c.takeIterable(v, c.param, mode)
	return func(yield Y) {
		var next func(Y) bool
		give, take := it.start(func(c *Call, item *value) { next = read(c, item) })
		for more := true; more; more = next != nil && next(yield) {
			if next = nil; onError == nil {
				it.step.InvokeOrRaise(1, give, take)
			} else if err := it.step.Invoke(1, give, take); err != nil {
				onError(yield, err)
			}
		}
	}
}

// Channel converts a channel that is received from.
func Channel[C ~chan T | ~<-chan T, T any](mode facts.Mode, elem *Codec[T]) *Codec[C] {
	return &Codec[C]{
		take: func(c *Call, v *value) (ch C) {
			if it, ok := objectAs[*iterator](c, v); ok && it.channel.IsValid() && it.channel.Type().AssignableTo(reflect.TypeFor[C]()) {
				reflect.ValueOf(&ch).Elem().Set(it.channel)
			} else if v.kind != kindNone {
				reflect.ValueOf(&ch).Elem().Set(reflect.ValueOf(feed(c, v, mode, elem)))
			}
			return ch
		},
		give: func(c *Call, ch C, out *value) {
			if ch == nil {
				return
			}
			var it *iterator
			it = giveIterator(c, out, elem.give, func(yield func(T) bool) {
				for {
					select {
					case x, open := <-ch:
						if !open || !yield(x) {
							return
						}
					case <-it.life.Done():
						return
					}
				}
			})
			it.uses, it.channel = nil, reflect.ValueOf(ch) // a receive runs none of the package's code, so it takes no turn
		},
	}
}

// feed returns a channel to which a goroutine sends the items of an argument, reading one ahead. It stops with the call,
// or if Go keeps the channel, with the iterator that the call returns, if any.
func feed[T any](c *Call, v *value, mode facts.Mode, elem *Codec[T]) chan T {
	it, ch, s, kept := c.takeIterable(v, &keptParam, mode), make(chan T), c.supervisor(), c.param.Kept
	life, stop := context.WithCancel(context.Background())
	s.atEnd(func(lasted bool) {
		if lasted || !kept {
			stop()
		}
	})
	c.rare.starters = append(c.rare.starters, func() {
		go func() {
			defer core.CollectSoon(true)
			defer close(ch)
			defer stop()
			var item *T
			give, take := it.start(func(c *Call, v *value) { item = new(elem.take(c, v)) })
			for more := true; more; item = nil {
				if interrupted, failure := it.step.invoke(nil, 1, give, take); failure != nil && life.Err() == nil {
					s.failOrTellAll(failure, interrupted)
				}
				if more = item != nil; more {
					select {
					case ch <- *item:
					case <-life.Done():
						return
					}
				}
			}
		}()
	})
	return ch
}
