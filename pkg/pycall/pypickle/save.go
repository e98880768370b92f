package pypickle

import (
	"reflect"
	"slices"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/pycall"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/reflection"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/internal/wire"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/pyvalue"
)

// A saver writes one state.
type saver struct {
	pycall.Conv
	*graph
	queue []*node // the new nodes, in the order of their numbers
}

// Save gives the state of the first argument, as a part of the graph that is the second.
func Save(call *pycall.Call) {
	c := call.ForResult()
	s := saver{Conv: c, graph: graphs.Arg(call, 1)}
	_, o := pycall.PointerOf[any](c.ForArg(0), c.Arg(0), "a Go object")
	s.saveState(spanBehind(reflect.ValueOf(o.Value)), &c.Frame.Result)
}

// saveState gives the state of the struct at root, and adds its nodes to the graph.
func (s *saver) saveState(root reflection.Span, out *wire.Value) {
	moved := s.survey(s.Conv, root)

	state := s.Frame.SetSequence(out, wire.KindTuple, 4)
	state[1] = wire.IntValue(s.count)
	s.refer(root, &state[0])
	moves := s.Frame.SetSequence(&state[3], wire.KindList, len(moved))
	for i, n := range moved {
		pair := s.Frame.SetSequence(&moves[i], wire.KindTuple, 2)
		pair[0] = wire.IntValue(n.number)
		s.refer(n.Span, &pair[1])
	}
	var saved []wire.Value
	for i := 0; i < len(s.queue); i++ { // the queue grows meanwhile
		saved = append(saved, wire.Value{})
		if n := s.queue[i]; n.m.IsValid() {
			s.saveEntries(n.m, &saved[i])
		} else {
			s.saveSpan(n.Span, &saved[i])
		}
	}
	copy(s.Frame.SetSequence(&state[2], wire.KindList, len(saved)), saved)
	for _, n := range s.queue {
		s.supersede(n)
	}
}

// numberOf returns a node's number, and queues the node if it is new. Numbers go by first use, and not by address, so
// that equal structs have equal pickles.
func (s *saver) numberOf(n *node) wire.Value {
	if n.number < 0 {
		n.number = s.count
		s.count++
		s.queue = append(s.queue, n)
	}
	return wire.IntValue(n.number)
}

// refer gives a reference to some memory, and returns its node.
func (s *saver) refer(memory reflection.Span, out *wire.Value) *node {
	var n *node
	var index int
	var way []reflection.Inset
	if memory.Type.Size() == 0 {
		n = &node{Span: memory, number: -1} // the survey finds no memory for it
	} else {
		n = s.nodeAround(memory)
		index, way, _ = n.Locate(memory)
	}
	reference := s.Frame.SetSequence(out, wire.KindTuple, 5)
	reference[0] = s.numberOf(n)
	reference[1] = wire.IntValue(index)
	reference[2] = wire.IntValue(memory.Count)
	if way == nil {
		out.Count = 3
		return n
	}
	if typeNamed(typeName(n.Type)) != n.Type {
		refuseToPickle(s.Conv, fieldName{of: n.Type}, "has no class, and something points into it")
	}
	s.Frame.SetText(&reference[3], typeName(n.Type))
	t := n.Type
	steps := s.Frame.SetSequence(&reference[4], wire.KindList, len(way))
	for i, step := range way {
		if step.IsField {
			s.Frame.SetText(&steps[i], t.Field(step.Index).Name)
			t = t.Field(step.Index).Type
		} else {
			steps[i] = wire.IntValue(step.Index)
			t = t.Elem()
		}
	}
	return n
}

func (s *saver) save(v reflect.Value, out *wire.Value) {
	switch howSaved(v) {
	case asNumber:
		dt, _ := reflection.DTypeOf(v.Type())
		*out = wire.NumberValue(dt, v.Addr().UnsafePointer())
	case asText:
		s.Frame.SetText(out, v.String())
	case asTime:
		pyvalue.GiveTimeParts(s.Conv, v.Interface().(time.Time), out)
	case asTensor:
		s.saveTensor(savedTensor(s.Conv, v), out)
	case asMarshaled:
		data, err := marshalerOf(v).MarshalBinary()
		s.Check(err)
		s.Frame.SetBytes(out, data)
	case asParts:
		s.saveParts(v, out)
	}
}

func (s *saver) saveParts(v reflect.Value, out *wire.Value) {
	switch t := v.Type(); t.Kind() {
	case reflect.Pointer:
		s.refer(spanBehind(v), out).isPointedTo = true
	case reflect.Slice:
		if v.Len() == 0 {
			s.Frame.SetSequence(out, wire.KindList, 0)
		} else {
			s.refer(spanBehind(v), out).isSliced = true
		}
	case reflect.Map:
		reference := s.Frame.SetSequence(out, wire.KindTuple, 3)
		reference[0] = s.numberOf(s.maps[v.Pointer()])
		reference[1] = wire.IntValue(0)
		reference[2] = wire.IntValue(0)
	case reflect.Array:
		s.saveSpan(reflection.SpanOf(v.Slice(0, v.Len())), out)
	case reflect.Struct:
		items := s.Frame.SetSequence(out, wire.KindDict, t.NumField())
		for i := range t.NumField() {
			s.Frame.SetText(&items[2*i], t.Field(i).Name)
			s.save(reflection.FieldOf(v, i), &items[2*i+1])
		}
	case reflect.Interface:
		pair := s.Frame.SetSequence(out, wire.KindTuple, 2)
		s.Frame.SetText(&pair[0], typeName(v.Elem().Type()))
		s.save(reflection.VariableOf(v.Elem()), &pair[1])
	}
}

func (s *saver) saveSpan(memory reflection.Span, out *wire.Value) {
	if dt, numbers := reflection.DTypeOf(memory.Type); numbers {
		pair := s.Frame.SetSequence(out, wire.KindTuple, 2)
		s.Frame.SetText(&pair[0], dt.String())
		s.Frame.SetBytes(&pair[1], memory.Bytes())
		return
	}
	items := s.Frame.SetSequence(out, wire.KindList, memory.Count)
	for i := range items {
		s.save(memory.Variable(i), &items[i])
	}
}

// saveEntries saves a map, sorted by key.
func (s *saver) saveEntries(m reflect.Value, out *wire.Value) {
	type entry struct {
		key wire.Value
		x   reflect.Value
	}
	entries := make([]entry, 0, m.Len())
	for key, x := range m.Seq2() {
		entries = append(entries, entry{x: x})
		s.save(reflection.VariableOf(key), &entries[len(entries)-1].key)
	}
	slices.SortFunc(entries, func(a, b entry) int { return wire.CompareKeys(&a.key, &b.key) })
	items := s.Frame.SetSequence(out, wire.KindList, 2*len(entries))
	for i, e := range entries {
		items[2*i] = e.key
		s.save(reflection.VariableOf(e.x), &items[2*i+1])
	}
}
