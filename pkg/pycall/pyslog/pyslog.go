// Package pyslog is the slog.Handler that passes records to package pylog. It also lets a Python logger stand for a
// *slog.Logger. Only a module whose program has log/slog links it.
package pyslog

import (
	"context"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pylog"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyobject"
)

// This is a variable of the patched package slog, to which the linker gives its value from here.
//
//go:linkname newDefault log/slog.dlpackgoHandler
var newDefault = moduleHandler

func moduleHandler() slog.Handler { return &handler{logger: &pylog.Module} }

func init() {
	pyobject.RegisterForeign(pyobject.Foreign{
		Has:        func(t reflect.Type) bool { return t == reflect.TypeFor[*slog.Logger]() },
		FromPython: takeLogger,
		Own:        func(_ pycall.Conv, x any) any { return x },
	})
}

func takeLogger(c pycall.Conv, v *wire.Value, _ reflect.Type) any {
	return slog.New(&handler{logger: pylog.LoggerOf(c.CallHook(wire.HookLogger, v, "", facts.Plain))})
}

type handler struct {
	logger *pylog.Logger
	outer  *handler    // the one from which this was derived, if any, in one of two ways:
	attrs  pylog.Group // by WithAttrs
	group  string      // or by WithGroup
}

// levelOf puts slog's levels, which are four apart, on Python's, which are ten apart.
func levelOf(level slog.Level) int { return max(1, pylog.Info+int(level)*10/4) }

func (h *handler) Enabled(_ context.Context, level slog.Level) bool {
	return h.logger.IsEnabled(levelOf(level))
}

func (h *handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &handler{logger: h.logger, outer: h, attrs: snapshots(attrs)}
}

func (h *handler) WithGroup(name string) slog.Handler {
	return &handler{logger: h.logger, outer: h, group: name}
}

func (h *handler) Handle(_ context.Context, r slog.Record) error {
	pylog.Log(h.record(r))
	return nil
}

func (h *handler) record(r slog.Record) pylog.Record {
	attrs := snapshots(slices.Collect(r.Attrs))
	for at := h; at != nil; at = at.outer {
		if at.group != "" && len(attrs) > 0 {
			attrs = pylog.Group{{Key: at.group, Value: attrs}}
		}
		attrs = slices.Concat(at.attrs, attrs)
	}
	if r.Time.IsZero() {
		r.Time = time.Now()
	}
	return pylog.Record{
		Logger: h.logger, Level: levelOf(r.Level), Time: r.Time, Message: strings.Clone(r.Message),
		Caller: r.PC, Attrs: attrs,
	}
}
