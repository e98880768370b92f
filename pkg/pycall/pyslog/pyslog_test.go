package pyslog

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/slogtest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/pylog"
)

func mapOf(group pylog.Group) map[string]any {
	all := map[string]any{}
	for _, a := range group {
		all[a.Key] = a.Value
		if members, ok := a.Value.(pylog.Group); ok {
			all[a.Key] = mapOf(members)
		}
	}
	return all
}

// recorder keeps the last record, in the form that slogtest wants.
type recorder struct {
	*handler
	last *map[string]any
}

func (r recorder) WithAttrs(attrs []slog.Attr) slog.Handler {
	return recorder{r.handler.WithAttrs(attrs).(*handler), r.last}
}

func (r recorder) WithGroup(name string) slog.Handler {
	return recorder{r.handler.WithGroup(name).(*handler), r.last}
}

func (r recorder) Handle(_ context.Context, given slog.Record) error {
	record := r.record(given)
	*r.last = mapOf(record.Attrs)
	(*r.last)[slog.MessageKey] = record.Message
	(*r.last)[slog.LevelKey] = record.Level
	if !given.Time.IsZero() { // Python's records always have one
		(*r.last)[slog.TimeKey] = record.Time
	}
	return nil
}

func TestTheHandlerFollowsSlogsRules(t *testing.T) {
	var last map[string]any
	slogtest.Run(t,
		func(*testing.T) slog.Handler { return recorder{&handler{logger: new(pylog.Logger)}, &last} },
		func(*testing.T) map[string]any { return last })
}

func TestLevels(t *testing.T) {
	for level, want := range map[slog.Level]int{
		slog.LevelDebug: 10, slog.LevelInfo: 20, slog.LevelInfo + 2: 25, slog.LevelError: 40, -100: 1,
	} {
		assert.Equal(t, want, levelOf(level))
	}
}

func TestASnapshotSharesNothing(t *testing.T) {
	data, numbers := []byte("ab"), []float32{1}
	got := snapshot(map[string]any{"all": []any{data, numbers, errors.New("no"), struct{ X int }{2}, nil}}, 0)
	clear(data)
	clear(numbers)
	assert.Equal(t, pylog.Group{{Key: "all", Value: []any{[]byte("ab"), []any{1.0}, "no", "{X:2}", nil}}}, got)
}

func TestWhatPythonCannotHoldIsText(t *testing.T) {
	assert.Equal(t, "0001-01-01 00:00:00 +0000 UTC", snapshot(time.Time{}, 0))
	endless := []any{nil}
	endless[0] = endless
	assert.Equal(t, []any{"..."}, snapshot(endless, maxNesting-1))
}
