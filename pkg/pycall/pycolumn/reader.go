package pycolumn

import (
	"errors"
	"fmt"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/columnar"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// A reader copies the rows of one column into Go's variables. It must be closed.
type reader struct {
	columnar.Decoding
	c      pycall.Conv
	t      *columnar.Type
	source *wire.Value // its _source.Source
	chunks *wire.Value // Python's iterator over those
	field  string      // of the struct that the column is for, or ""
	row    int         // how many it has read

	// The current chunk has a frame of its own, so that what it keeps alive goes when the next one comes.
	scratch  wire.PythonCall
	format   string // "" for objects
	decode   func(from, n int, to columnar.Slots, isSkipped []bool) (done int, err error)
	at, end  int
	hasEnded bool
}

// newReader returns a reader. skipsNulls says that its caller takes a null for any type.
func newReader(c pycall.Conv, t *columnar.Type, source *wire.Value, skipsNulls bool) *reader {
	// pandas writes a null among floats as NaN. Where a null would be an error, that is just the number.
	keepsNaN := t.Kind == columnar.Number && !skipsNulls
	r := &reader{c: c, t: t, source: source}
	r.chunks = c.CallHookWith(wire.HookOpenChunks, source, wire.BoolValue(keepsNaN), facts.Python)
	r.Location = pyvalue.LocationNamed
	r.scratch = wire.NewPythonCall()
	return r
}

// Close releases the current chunk.
func (r *reader) Close() error {
	r.scratch.End()
	r.scratch.Free()
	return nil
}

// available returns how many rows can be read at once. That is 0 only at the end.
func (r *reader) available() int {
	for r.at == r.end && !r.hasEnded {
		r.nextChunk()
	}
	return r.end - r.at
}

func (r *reader) nextChunk() {
	r.scratch.End()
	call := &pycall.Call{Frame: r.scratch.NewFrame(), Fn: r.c.Fn, Own: r.c.Supervisor()}
	c := pycall.Conv{Call: call, Param: r.c.Param, Policy: r.c.Policy}
	chunk := c.CallHook(wire.HookNextChunk, r.chunks, "", facts.Plain)
	r.at = 0
	r.hasEnded = chunk.Kind == wire.KindNone
	data := chunk.ArrowData()
	if data == nil {
		objects := chunk.Field("objects").Items()
		r.end = len(objects)
		r.decode = objectDecoder{c, &r.Decoding, r.t, objects}.decode
		return
	}
	decoder, err := r.NewDecoder(r.t, data)
	if mismatch, ok := err.(*columnar.Mismatch); ok {
		err = r.explain(mismatch.Want, "")
	}
	r.must(err)
	r.end = data.Length
	r.decode = decoder.Decode
	r.format = data.Values().Format
}

// read converts n of the available rows. isSkipped is as for [columnar.Decoder.Decode].
func (r *reader) read(n int, to columnar.Slots, isSkipped []bool) {
	done, err := r.decode(r.at, n, to, isSkipped)
	if mismatch, ok := errors.AsType[*columnar.Mismatch](err); ok {
		err = r.explain(mismatch.Want, mismatch.Got+" in ") // the type of a column of objects says little
	}
	if err != nil && failures.PythonErrorIn(err) != nil {
		failures.AbortCall(err)
	} else if err != nil {
		r.must(fmt.Errorf("at row %d: %w", r.row+done, err))
	}
	r.at += n
	r.row += n
}

// explain returns an error that has the column's type, and the cast, in the words of its library.
func (r *reader) explain(want, beforeType string) error {
	words := r.c.CallHook(wire.HookDescribeColumn, r.source, r.t.String(), facts.Plain)
	remedy := "cast it first"
	if cast := words.Field("cast").Bytes(); len(cast) > 0 && r.field != "" {
		remedy = fmt.Sprintf("convert that column with .%s", cast)
	} else if len(cast) > 0 {
		remedy = fmt.Sprintf("pass %s.%s", r.c.Param.Name, cast)
	}
	return core.Errorf(core.TypeError, "want %s, got %s%s; %s", want, beforeType, words.Field("type").Bytes(), remedy)
}

// must ends the call if err is not nil.
func (r *reader) must(err error) {
	if err != nil && r.field != "" {
		err = columnar.InField(r.field, err)
	}
	r.c.Must(err)
}
