package pycall

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// Context returns the context that Ctrl-C and to_thread cancel. Returning does not cancel it, since a result may
// go on using it.
func (c *Call) Context() context.Context {
	s := c.Supervisor()
	if s.Ctx == nil {
		s.StartContext(c.OuterContext())
	}
	return s.Ctx
}

// TakenContext returns the context that [Call.Context] has made, or nil if the function takes none.
func (c *Call) TakenContext() context.Context {
	if c.Own == nil {
		return nil
	}
	return c.Own.Ctx
}

// A cancellation ends the contexts of all the calls that one to_thread makes.
type cancellation struct {
	ctx      context.Context
	cancel   func()
	observed atomic.Bool
}

// cancellations has the cancellation that is in force on each Python thread. cancellable counts them, so that most
// calls need not look.
var (
	cancellations sync.Map
	cancellable   atomic.Int64
)

// OuterContext returns the context from which the call's own is derived. Whoever asks for it must stop soon after it is
// done.
func (c *Call) OuterContext() context.Context {
	if cancellable.Load() > 0 {
		if found, ok := cancellations.Load(c.Frame.Thread); ok {
			found.(*cancellation).observed.Store(true)
			return found.(*cancellation).ctx
		}
	}
	return context.Background()
}

var cancellationCodec = Receiver[*cancellation]("a cancellation")

// newCancellation gives a cancellation that is not in force yet.
func newCancellation(c Conv) {
	ctx, cancel := context.WithCancel(context.Background())
	c.GiveHandle(&cancellation{ctx: ctx, cancel: cancel}, false, facts.OpaqueClass, c.Next)
}

// setCancelScope puts a cancellation in force on this thread, or with None ends that.
func setCancelScope(c Conv) {
	if c.Arg(0).Kind == wire.KindNone {
		cancellations.Delete(c.Frame.Thread)
		cancellable.Add(-1)
	} else {
		cancellations.Store(c.Frame.Thread, cancellationCodec.Arg(c.Call, 0))
		cancellable.Add(1)
	}
}

// cancelCalls cancels the contexts, and gives whether any call is going to notice.
func cancelCalls(c Conv) {
	x := cancellationCodec.Arg(c.Call, 0)
	x.cancel()
	c.Frame.Result = wire.BoolValue(x.observed.Load())
}
