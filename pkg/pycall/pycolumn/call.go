package pycolumn

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/columnar"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/failures"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyufunc"
)

// NameFields gives the Python names of the fields of each struct that a column may hold, as [columnar.FieldNames] has
// them. It is called during package initialisation.
func NameFields(names map[string][]string) { columnar.FieldNames = names }

// HasColumns reports whether a column is among the arguments.
func HasColumns(c *pycall.Call) bool {
	return slices.ContainsFunc(c.Args(), func(v wire.Value) bool { return v.Kind == wire.KindColumn })
}

// An Operand is an argument or a result of a column call.
type Operand struct {
	t      *columnar.Type
	arg    int            // -1 for a result
	scalar unsafe.Pointer // the argument of every row, or nil if it is a column
}

// Input returns argument i of a column call. Beside a column, a tensor with axes is one too, unless it is bytes.
//
//go:noinline
func Input[T any](c *pycall.Call, k *pycall.Codec[T], i int) Operand {
	o, v := Operand{t: columnar.TypeOf(reflect.TypeFor[T]()), arg: i}, c.Arg(i)
	isArray := v.Kind == wire.KindTensor && v.TensorRef().Tensor.NDim != 0 && o.t.Pointee().Kind != columnar.Bytes
	if v.Kind != wire.KindColumn && !isArray {
		o.scalar = unsafe.Pointer(new(k.Arg(c, i)))
	}
	return o
}

// Output stands for a result of a column call.
//
//go:noinline
func Output[T any]() Operand { return Operand{t: columnar.TypeOf(reflect.TypeFor[T]()), arg: -1} }

// A mapping is one column call.
type mapping struct {
	c        pycall.Conv
	body     func(*pyufunc.Row) error
	driver   *pyufunc.Driver
	operands []Operand
	inputs   []*input
	outputs  []*output

	errorsToNull bool
	isEager      bool // each result is appended at once, since the next row may overwrite what it refers to

	// The window. Its variables are kept for the next.
	start     int // the row of the columns that is its first
	staged    []pyufunc.StridedPtr
	isSkipped []bool // for each row, whether its results are nulls
	appended  int    // how many of its rows the outputs have
}

// An input is an argument that is a column.
type input struct {
	*reader
	operand int
	slots   columnar.Slots
	digest  uint64 // of the window before the function ran, if that may write it
}

// Map makes a column call. The operands are the inputs and then the outputs, and body works on one row of them.
func Map(call *pycall.Call, body func(*pyufunc.Row) error, operands ...Operand) {
	m := &mapping{c: call.ForResult(), body: body, operands: operands}
	opened := m.open()
	layout := m.layout(opened.Field("is_large").Word != 0)
	for k, o := range operands {
		if o.arg < 0 {
			out := newOutput(o.t, layout, k)
			pycall.Closing(call, out)
			m.outputs = append(m.outputs, out)
		}
	}
	pyufunc.Drive(m.c, m.run, func(row int) string { return fmt.Sprint("row ", row) })
	giveColumns(m.c, opened.Field("call"), m.outputs)
}

// open has Python line the columns up, and returns what _column_hooks.open_columns says of them.
func (m *mapping) open() *wire.Value {
	var columns wire.Value
	var places []int
	fields := m.c.Frame.SetFields(&columns, len(m.operands))
	for k, o := range m.operands {
		if o.arg >= 0 && o.scalar == nil {
			places = append(places, k)
			*fields.Add(m.c.Fn.Params[o.arg].Name) = wire.Value{Kind: wire.KindPython, Source: m.c.Arg(o.arg).Source}
		}
	}
	opened := m.c.CallHookWith(wire.HookOpenColumns, m.c.Arg(m.operands[places[0]].arg), columns, facts.Plain)
	for i, k := range places {
		r := newReader(m.c.ForArg(m.operands[k].arg), m.operands[k].t, &opened.Field("sources").Items()[i], true)
		pycall.Closing(m.c.Call, r)
		r.available() // so that a column of the wrong type is refused before the function runs
		m.inputs = append(m.inputs, &input{reader: r, operand: k})
	}
	// With no result to be a null, an error would go unseen.
	m.errorsToNull = opened.Field("errors_to_null").Word != 0 && m.operands[len(m.operands)-1].arg < 0
	return opened
}

// layout returns that of the results. They have the offsets of the first column, and the zone of the first of times.
func (m *mapping) layout(isLarge bool) columnar.Layout {
	layout := columnar.Layout{
		IsLarge:   isLarge || columnar.HasLargeOffsets(m.inputs[0].format),
		Zone:      "UTC",
		IsLenient: m.errorsToNull,
	}
	for _, in := range slices.Backward(m.inputs) {
		if in.t.Pointee().Kind == columnar.Time && in.format != "" {
			layout.Zone = columnar.ZoneOf(in.format)
		}
	}
	return layout
}

// The sizes of windows. For one core, a window stays in its cache. For several, it is worth waking them for.
const (
	firstWindowRows = 64 // for each core
	windowBytes     = 128 << 10
	parallelBytes   = 1 << 20 // for each core
	windowGrowth    = 8
)

// run works through the windows. It fits each to the size that rows had in the one before.
func (m *mapping) run(d *pyufunc.Driver) {
	m.driver = d
	// A function that runs on several cores cannot be giving out memory that it reuses.
	m.isEager = d.Cores == 1 && slices.ContainsFunc(m.outputs, func(out *output) bool { return out.t.IsMutable })
	budget := windowBytes
	if d.Cores > 1 {
		budget = d.Cores * parallelBytes
	}
	for rows := firstWindowRows * d.Cores; ; {
		n, before := 0, m.size()
		if !d.Convert(func() { n = m.fill(rows) }) || n == 0 {
			return
		}
		if !d.Loop(m.runRows, m.staged, n) || !d.Convert(func() { m.finish(n) }) {
			return
		}
		perRow := (m.size()-before)/n + m.stagedSize()
		rows = min(max(budget/perRow, d.Cores), windowGrowth*rows)
	}
}

// size returns the bytes that have been decoded and built so far.
func (m *mapping) size() (size int) {
	for _, in := range m.inputs {
		size += in.Copied
	}
	for _, out := range m.outputs {
		size += out.size()
	}
	return size
}

// stagedSize returns the bytes of the variables of one row.
func (m *mapping) stagedSize() (size int) {
	for _, o := range m.operands {
		size += max(int(o.t.Go.Size()), 1)
	}
	return size
}

// fill decodes the next window, of at most so many rows, and returns how many it has.
func (m *mapping) fill(most int) int {
	n := most
	for _, in := range m.inputs {
		n = min(n, in.available())
	}
	if n == 0 {
		m.checkEnds()
		return 0
	}
	if n > cap(m.isSkipped) {
		m.stage(n)
	}
	m.isSkipped = m.isSkipped[:n]
	clear(m.isSkipped)
	for _, in := range m.inputs {
		in.read(n, in.slots, m.isSkipped)
		if mayWrite(in.c, in.t) {
			in.digest = in.t.Digest(in.slots, n)
		}
	}
	return n
}

// checkEnds ends the call if only some of the columns have ended. Python has checked those that know their lengths.
func (m *mapping) checkEnds() {
	for _, in := range m.inputs {
		if in.available() > 0 {
			in.c.Fail(core.Errorf(core.ValueError, "it is longer than another column, which has %d rows", m.start))
		}
	}
}

// stage makes the variables for a window of n rows.
func (m *mapping) stage(n int) {
	m.isSkipped = make([]bool, n)
	slots := make([]columnar.Slots, len(m.operands))
	m.staged = make([]pyufunc.StridedPtr, len(m.operands))
	for k, o := range m.operands {
		slots[k] = columnar.Slots{First: o.scalar}
		if o.scalar == nil {
			slots[k] = o.t.New(n)
		}
		m.staged[k] = pyufunc.Strided(slots[k].First, int(slots[k].Step))
	}
	for _, in := range m.inputs {
		in.slots = slots[in.operand]
	}
	for _, out := range m.outputs {
		out.slots = slots[out.operand]
	}
}

// longestRun bounds the search for the next skipped row, which starts again after each error.
const longestRun = 128

// runRows is the body of the window's loop. It runs the function up to the next row that is skipped.
func (m *mapping) runRows(row *pyufunc.Row) error {
	isSkipped := m.isSkipped[row.Start:][:min(row.N, longestRun)]
	if m.isEager {
		isSkipped = isSkipped[:1]
	}
	row.N = countEqual(isSkipped)
	if isSkipped[0] {
		row.At = row.N - 1
		return nil
	}
	if err := m.body(row); err != nil {
		if !m.errorsToNull || m.driver.IsCancelled() || failures.PythonErrorIn(err) != nil {
			return err
		}
		isSkipped[row.At] = true
	}
	if m.isEager && !m.driver.Convert(func() { m.appendUpTo(row.Start + 1) }) {
		return errRefused
	}
	return nil
}

// errRefused only stops the loop. The driver has the cause.
var errRefused = errors.New("a result has been refused")

// countEqual returns how many of the first values are equal.
func countEqual(values []bool) int {
	if other := slices.Index(values, !values[0]); other >= 0 {
		return other
	}
	return len(values)
}

// appendUpTo gives the outputs the window's results before some row.
func (m *mapping) appendUpTo(end int) {
	for m.appended < end {
		from := m.appended
		n := countEqual(m.isSkipped[from:end])
		for _, out := range m.outputs {
			if m.isSkipped[from] {
				out.appendNulls(n)
			} else if done, err := out.current().Append(out.slots.From(from), n); err != nil {
				m.c.Fail(fmt.Errorf("at row %d: %w", m.start+from+done, err))
			}
		}
		m.appended += n
	}
}

// finish ends a window of n rows, on which the function has run.
func (m *mapping) finish(n int) {
	for _, in := range m.inputs {
		if mayWrite(in.c, in.t) && in.digest != in.t.Digest(in.slots, n) {
			in.c.Fail(errWritten)
		}
	}
	m.appendUpTo(n)
	m.start += n
	m.appended = 0
}

var errWritten = core.Errorf(core.ValueError, "the function wrote to it, but to Go a column or a table is read-only")
