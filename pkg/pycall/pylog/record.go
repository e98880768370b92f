package pylog

import (
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// Python's levels.
const (
	Info     = 20
	Warning  = 30
	Critical = 50
)

// A Logger is one of Python's.
type Logger struct {
	watch *capsule.Object              // its _Watch, or nil for the module's own logger
	level atomic.Pointer[atomic.Int32] // the least that it takes, in Python's memory; nil until that is known
}

// Module is the logger that is named after the module.
var Module Logger

// LoggerOf takes what the hook as_logger has answered: a _Watch, and the address of its level.
func LoggerOf(answer *wire.Value) *Logger {
	items := answer.Items()
	l := &Logger{watch: wire.Borrow(items[0].Source).Retain()}
	l.setLevel(&items[1])
	runtime.AddCleanup(l, func(o *capsule.Object) { go o.Close() }, l.watch) // Close waits for the GIL
	return l
}

func (l *Logger) setLevel(address *wire.Value) {
	l.level.Store((*atomic.Int32)(wire.Address(address.Word)))
}

// IsEnabled reports whether the logger may want a record. Python asks again before it handles one.
func (l *Logger) IsEnabled(level int) bool {
	if queue.isClosed.Load() {
		return level >= Warning
	}
	least := l.level.Load()
	isEnabled := least == nil || level >= int(least.Load())
	runtime.KeepAlive(l)
	return isEnabled
}

// A Record is one message. It shares no memory with the code that has logged it.
type Record struct {
	Logger  *Logger
	Level   int
	Time    time.Time
	Message string
	Caller  uintptr // as from runtime.Callers, or 0
	Attrs   Group
}

// A Group becomes a dict.
type Group []Attr

// An Attr's value is nil, or a bool, int64, uint64, float64, string, []byte, time.Time, time.Duration, []any or Group.
type Attr struct {
	Key   string
	Value any
}

// String is for a record that cannot reach Python.
func (r *Record) String() string {
	text := r.Message
	for _, a := range r.Attrs {
		text += fmt.Sprintf(" %s=%v", a.Key, a.Value)
	}
	return text
}

// give gives the arguments of _logs._handle.
func (r *Record) give(c pycall.Conv, out *wire.Value) {
	caller, _ := runtime.CallersFrames([]uintptr{r.Caller}).Next()
	function := caller.Function[strings.LastIndex(caller.Function, "/")+1:]
	parts := []any{
		nil, int64(r.Level), r.Time.UnixNano(), r.Message, caller.File, int64(caller.Line), function, r.Attrs,
	}
	items := c.Frame.SetSequence(out, wire.KindTuple, len(parts))
	for i, part := range parts {
		giveValue(c, part, &items[i])
	}
	if r.Logger.watch != nil {
		c.GiveObject(r.Logger.watch.Retain().Detach(), &items[0])
		runtime.KeepAlive(r.Logger)
	}
}

func giveValue(c pycall.Conv, x any, out *wire.Value) {
	switch x := x.(type) {
	case bool:
		*out = wire.BoolValue(x)
	case int64:
		*out = wire.IntValue(int(x))
	case uint64:
		pyvalue.Number[uint64]().ToPython(c, x, out)
	case float64:
		pyvalue.Number[float64]().ToPython(c, x, out)
	case string:
		c.Frame.SetText(out, x)
	case []byte:
		c.Frame.SetBytes(out, x)
	case time.Time:
		pyvalue.Time().ToPython(c, x, out)
	case time.Duration:
		pyvalue.Duration().ToPython(c, x, out)
	case []any:
		items := c.Frame.SetSequence(out, wire.KindList, len(x))
		for i, item := range x {
			giveValue(c, item, &items[i])
		}
	case Group:
		fields := c.Frame.SetFields(out, len(x))
		for _, a := range x {
			giveValue(c, a.Value, fields.Add(a.Key))
		}
	}
}
