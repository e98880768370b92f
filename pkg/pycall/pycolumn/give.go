package pycolumn

import (
	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/arrays"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/columnar"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
)

// An output is one result of a column call.
type output struct {
	t       *columnar.Type
	layout  columnar.Layout
	operand int
	slots   columnar.Slots
	chunks  []*columnar.Builder
	full    int // the size of all chunks but the last

	// chunkOffsets is the offset from which a chunk with 32-bit offsets gets no more rows.
	chunkOffsets int
}

// newOutput returns an empty one, which must be closed.
func newOutput(t *columnar.Type, layout columnar.Layout, operand int) *output {
	first := columnar.NewBuilder(t, layout)
	return &output{t: t, layout: layout, operand: operand, chunks: []*columnar.Builder{first}, chunkOffsets: 1 << 30}
}

// current returns the chunk that takes the next rows.
func (out *output) current() *columnar.Builder {
	last := out.chunks[len(out.chunks)-1]
	if out.layout.IsLarge || last.LargestOffset() < out.chunkOffsets {
		return last
	}
	out.full += last.Size()
	out.chunks = append(out.chunks, columnar.NewBuilder(out.t, out.layout))
	return out.current()
}

func (out *output) appendNulls(n int) {
	for range n {
		out.chunks[len(out.chunks)-1].AppendNull()
	}
}

func (out *output) size() int { return out.full + out.chunks[len(out.chunks)-1].Size() }

// Close frees what has not been given.
func (out *output) Close() error {
	for _, chunk := range out.chunks {
		chunk.Release()
	}
	return nil
}

// giveColumns makes the outputs the results of a call, for which open_columns has returned the given object.
func giveColumns(c pycall.Conv, call *wire.Value, outputs []*output) {
	var results wire.Value
	columns := c.Frame.SetSequence(&results, wire.KindList, len(outputs))
	for i, out := range outputs {
		chunks := c.Frame.SetSequence(&columns[i], wire.KindList, len(out.chunks))
		for k, chunk := range out.chunks {
			giveArray(c, chunk, &chunks[k])
		}
	}
	answer := c.CallHookWith(wire.HookGiveColumns, call, results, facts.Python)
	c.GiveObject(wire.Borrow(answer.Source).Retain().Detach(), c.Next)
}

// giveArray gives what has been built, as the arguments of an _arrow_data.ArrowData.
func giveArray(c pycall.Conv, b *columnar.Builder, out *wire.Value) {
	fields := c.Frame.SetFields(out, 7)
	fields.AddText("format", b.Format())
	fields.AddText("name", b.Name)
	*fields.Add("length") = wire.IntValue(b.Length)
	*fields.Add("null_count") = wire.IntValue(b.NullCount)
	*fields.Add("is_nullable") = wire.BoolValue(b.IsNullable())

	vectors := b.TakeBuffers()
	buffers := c.Frame.SetSequence(fields.Add("buffers"), wire.KindList, len(vectors))
	for i, vector := range vectors {
		if vector != nil {
			r := arrays.NewTensorRef(c, &buffers[i])
			r.Describe(vector, wire.Allocate[int](c.Frame, 2))
			r.Own(vector)
			buffers[i].SetForm(facts.TensorForm)
		}
	}
	children := c.Frame.SetSequence(fields.Add("children"), wire.KindList, len(b.Children))
	for i, child := range b.Children {
		giveArray(c, child, &children[i])
	}
}
